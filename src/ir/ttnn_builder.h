/* Building common TTNN ops. Each returns its operand when it would change nothing. */
#pragma once

#include "ir/builder.h"

tg_value *tg_ttnn_reshape(tg_builder *b, tg_value *x, tg_ints dims);
tg_value *tg_ttnn_permute(tg_builder *b, tg_value *x, tg_ints permutation);
/* As in NumPy: dimensions are added in front, and sizes of 1 repeat. */
tg_value *tg_ttnn_broadcast(tg_builder *b, tg_value *x, tg_ints dims);
/* Elements `begin` to `end` along one dimension. */
tg_value *tg_ttnn_slice(tg_builder *b, tg_value *x, int dim, int64_t begin, int64_t end);
tg_value *tg_ttnn_typecast(tg_builder *b, tg_value *x, tg_dtype dtype);
/* A tensor of `type` whose elements have these bits. */
tg_value *tg_ttnn_full(tg_builder *b, const tg_type *type, uint64_t bits);
/* An elementwise op. Its operands broadcast, and its result has `dtype`. */
tg_value *tg_ttnn_elementwise(tg_builder *b, tg_opcode code, tg_dtype dtype, tg_values operands);
/* The same, for operands of the result's type. */
tg_value *tg_ttnn_unary(tg_builder *b, tg_opcode code, tg_value *x);
tg_value *tg_ttnn_binary(tg_builder *b, tg_opcode code, tg_value *x, tg_value *y);
/* A tensor of rank 0, of a float or an integer type. */
tg_value *tg_ttnn_real(tg_builder *b, tg_dtype dtype, double value);
tg_value *tg_ttnn_integer(tg_builder *b, tg_dtype dtype, int64_t value);
/* 0 up to `count`. */
tg_value *tg_ttnn_arange(tg_builder *b, tg_dtype dtype, int64_t count);
/* A sum, prod, max or min. */
tg_value *tg_ttnn_reduce(tg_builder *b, tg_opcode code, tg_value *x, tg_ints dims, bool keep_dim);
/* As broadcast_in_dim, but sizes of 1 stay: dimension d of `x` becomes dimension positions[d]. */
tg_value *tg_ttnn_place(tg_builder *b, tg_value *x, tg_ints positions, int rank);

/* What `x` is a NumPy broadcast of, at the same rank, or else `x`. */
tg_value *tg_ttnn_unrepeated(tg_value *x);
/* The one element of a `full`, or NULL if `x` is something else. */
const tg_tensor *tg_ttnn_fill_of(const tg_value *x);
/* Whether matmul has a kernel for these types. */
bool tg_ttnn_matmul_takes(tg_dtype operands, tg_dtype result);
