/* Constants and iota. */
#include "lower/rules.h"

#include <string.h>

static bool is_uniform(const tg_tensor *value) {
  if (value->is_splat) return true;
  int size = tg_bytes_of(value->type->dtype);
  return !memcmp(value->data, (const char *)value->data + size, tg_byte_count(value->type) - size);
}

bool tg_lower_constant(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  const tg_type *type = tg_result_type(op);
  const tg_tensor *value = tg_get_tensor(op, TG_KEY_VALUE);
  if (tg_is_movable(type->dtype) && is_uniform(value))
    return tg_lower_to(r, op, tg_ttnn_full(b, type, tg_load_bits(type->dtype, value->data, 0)));
  tg_value *constant = tg_emit(b, TG_OP_TTNN_CONSTANT, type, (tg_values){});
  tg_set_tensor(b, constant->op, TG_KEY_VALUE, *value);
  return tg_lower_to(r, op, constant);
}

bool tg_lower_iota(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  const tg_type *type = tg_result_type(op);
  if (!tg_is_computable(type->dtype)) return false;
  int64_t dim = tg_get_int(op, TG_KEY_IOTA_DIMENSION);
  tg_value *counts = tg_ttnn_arange(b, type->dtype, type->dims[dim]);
  counts = tg_ttnn_place(b, counts, TG_INTS(dim), type->rank);
  return tg_lower_to(r, op, tg_ttnn_broadcast(b, counts, tg_dims(type)));
}
