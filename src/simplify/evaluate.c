#include "simplify/evaluate.h"

#include "reference/reference.h"

#include <string.h>

static tg_tensor new_tensor(tg_scope *scope, const tg_type *type) {
  return (tg_tensor){type, tg_allocate(scope, tg_max(tg_byte_count(type), 1), 1), false};
}

static tg_tensor expand_splat(tg_scope *scope, tg_tensor splat) {
  tg_tensor dense = new_tensor(scope, splat.type);
  int64_t size = tg_bytes_of(splat.type->dtype), bytes = tg_byte_count(splat.type);
  for (int64_t at = 0; at < bytes; at += size) memcpy((char *)dense.data + at, splat.data, size);
  return dense;
}

tg_tensor *tg_evaluate_into_scope(tg_scope *scope, const tg_op *op, tg_tensor *inputs, int count) {
  for (int i = 0; i < count; i++)
    if (inputs[i].is_splat) inputs[i] = expand_splat(scope, inputs[i]);
  tg_tensor *outputs = TG_NEW_ARRAY(scope, tg_tensor, op->result_count);
  for (int i = 0; i < op->result_count; i++) outputs[i] = new_tensor(scope, op->results[i]->type);
  tg_evaluate_op(scope, op, inputs, outputs);
  return outputs;
}
