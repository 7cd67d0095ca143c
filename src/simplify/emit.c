#include "simplify/emit.h"

tg_value *tg_emit_constant(tg_builder *b, tg_tensor value) {
  tg_value *result = tg_emit(b, TG_OP_CONSTANT, value.type, (tg_values){});
  tg_set_tensor(b, result->op, TG_KEY_VALUE, value);
  return result;
}

tg_value *tg_emit_bits(tg_builder *b, const tg_type *type, uint64_t bits) {
  void *element = TG_NEW(b->scope, uint64_t);
  tg_store_bits(type->dtype, element, 0, bits);
  return tg_emit_constant(b, (tg_tensor){type, element, true});
}

tg_value *tg_emit_number(tg_builder *b, const tg_type *type, double value) {
  bool is_float = tg_is_float(type->dtype);
  return tg_emit_bits(b, type,
                      is_float ? tg_encode_float(type->dtype, value) : (uint64_t)(int64_t)value);
}

tg_value *tg_emit_zeros(tg_builder *b, const tg_type *type) {
  void *element = tg_allocate(b->scope, 1, tg_bytes_of(type->dtype));
  return tg_emit_constant(b, (tg_tensor){type, element, true});
}

tg_value *tg_emit_unary(tg_builder *b, tg_opcode code, tg_value *x) {
  return tg_emit(b, code, x->type, TG_VALUES(x));
}

tg_value *tg_emit_binary(tg_builder *b, tg_opcode code, tg_value *x, tg_value *y) {
  return tg_emit(b, code, x->type, TG_VALUES(x, y));
}

tg_value *tg_emit_select(tg_builder *b, tg_value *predicate, tg_value *x, tg_value *y) {
  return tg_emit(b, TG_OP_SELECT, x->type, TG_VALUES(predicate, x, y));
}

tg_value *tg_emit_compare(tg_builder *b, tg_direction direction, tg_value *x, tg_value *y) {
  const tg_type *type = tg_with_dtype(b->scope, x->type, TG_I1);
  tg_value *result = tg_emit(b, TG_OP_COMPARE, type, TG_VALUES(x, y));
  tg_set_int(b, result->op, TG_KEY_COMPARISON_DIRECTION, direction);
  return result;
}

static tg_value *retype(tg_builder *b, tg_opcode code, tg_value *x, tg_dtype dtype) {
  if (x->type->dtype == dtype) return x;
  return tg_emit(b, code, tg_with_dtype(b->scope, x->type, dtype), TG_VALUES(x));
}

tg_value *tg_emit_convert(tg_builder *b, tg_value *x, tg_dtype dtype) {
  return retype(b, TG_OP_CONVERT, x, dtype);
}

tg_value *tg_emit_bitcast(tg_builder *b, tg_value *x, tg_dtype dtype) {
  return retype(b, TG_OP_BITCAST_CONVERT, x, dtype);
}

static tg_value *emit_view(tg_builder *b, tg_opcode code, tg_value *x, tg_ints dims) {
  return tg_emit(b, code, tg_tensor_type(b->scope, x->type->dtype, dims), TG_VALUES(x));
}

tg_value *tg_emit_reshape(tg_builder *b, tg_value *x, tg_ints dims) {
  return tg_ints_equal(tg_dims(x->type), dims) ? x : emit_view(b, TG_OP_RESHAPE, x, dims);
}

tg_value *tg_emit_broadcast(tg_builder *b, tg_value *x, tg_ints dims, tg_ints placement) {
  if (tg_ints_equal(tg_dims(x->type), dims) && tg_ints_equal(placement, tg_first_dims(dims.count)))
    return x;
  tg_value *result = emit_view(b, TG_OP_BROADCAST_IN_DIM, x, dims);
  tg_set_ints(b, result->op, TG_KEY_BROADCAST_DIMENSIONS, placement);
  return result;
}

tg_value *tg_emit_slice(tg_builder *b, tg_value *x, tg_ints starts, tg_ints limits,
                        tg_ints strides) {
  int64_t sizes[TG_MAX_RANK] = {};
  for (int d = 0; d < starts.count; d++)
    sizes[d] = tg_ceil_div(limits.at[d] - starts.at[d], strides.at[d]);
  tg_ints dims = {sizes, starts.count};
  if (tg_ints_equal(tg_dims(x->type), dims)) return x;
  tg_value *result = emit_view(b, TG_OP_SLICE, x, dims);
  tg_set_ints(b, result->op, TG_KEY_START_INDICES, starts);
  tg_set_ints(b, result->op, TG_KEY_LIMIT_INDICES, limits);
  tg_set_ints(b, result->op, TG_KEY_STRIDES, strides);
  return result;
}

void tg_add_sum_region(tg_builder *b, tg_op *op) {
  tg_builder inner = *b;
  inner.block = tg_add_region(b, op);
  const tg_type *type = tg_scalar_type(b->scope, tg_result_type(op)->dtype);
  tg_value *x = tg_add_argument(b, inner.block, type), *y = tg_add_argument(b, inner.block, type);
  tg_value *sum = tg_emit_binary(&inner, TG_OP_ADD, x, y);
  TG_PUSH(b->scope, inner.block->results, sum);
}

const tg_tensor *tg_constant_of(const tg_value *value) {
  return tg_made_by(value, TG_OP_CONSTANT) ? tg_get_tensor(value->op, TG_KEY_VALUE) : nullptr;
}

tg_ints tg_first_dims(int count) {
  static const int64_t dims[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  static_assert(TG_COUNT_OF(dims) == TG_MAX_RANK, "one entry for each dimension");
  return (tg_ints){dims, count};
}
