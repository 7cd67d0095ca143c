/* Building common StableHLO ops. Those that could change nothing then return their operand. */
#pragma once

#include "ir/passes.h"

tg_value *tg_emit_constant(tg_builder *b, tg_tensor value);
/* Splats of any type of at most 8 bytes: from an element's bits, or from a real value. */
tg_value *tg_emit_bits(tg_builder *b, const tg_type *type, uint64_t bits);
tg_value *tg_emit_number(tg_builder *b, const tg_type *type, double value);
tg_value *tg_emit_zeros(tg_builder *b, const tg_type *type);

/* The result has the type of `x`. */
tg_value *tg_emit_unary(tg_builder *b, tg_opcode code, tg_value *x);
tg_value *tg_emit_binary(tg_builder *b, tg_opcode code, tg_value *x, tg_value *y);
tg_value *tg_emit_select(tg_builder *b, tg_value *predicate, tg_value *x, tg_value *y);

tg_value *tg_emit_compare(tg_builder *b, tg_direction direction, tg_value *x, tg_value *y);
tg_value *tg_emit_convert(tg_builder *b, tg_value *x, tg_dtype dtype);
/* Between types of one width. */
tg_value *tg_emit_bitcast(tg_builder *b, tg_value *x, tg_dtype dtype);
tg_value *tg_emit_reshape(tg_builder *b, tg_value *x, tg_ints dims);
/* Dimension d of `x` becomes dimension placement[d] of the result. */
tg_value *tg_emit_broadcast(tg_builder *b, tg_value *x, tg_ints dims, tg_ints placement);
tg_value *tg_emit_slice(tg_builder *b, tg_value *x, tg_ints starts, tg_ints limits,
                        tg_ints strides);

/* Gives a reduction the region that adds its two arguments. */
void tg_add_sum_region(tg_builder *b, tg_op *op);

/* The data of a value that a constant op makes, or NULL. */
const tg_tensor *tg_constant_of(const tg_value *value);

/* 0, 1, ..., count - 1, for a count of at most TG_MAX_RANK. */
tg_ints tg_first_dims(int count);
