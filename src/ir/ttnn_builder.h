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
