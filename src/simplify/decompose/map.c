#include "base/map.h"
#include "simplify/decompose/decompose.h"

typedef struct widening {
  tg_builder *b;
  tg_ints dims;
  tg_map whole; /* for each scalar of the region, by id */
} widening;

static void **whole_slot(widening *w, const tg_value *scalar) {
  return tg_map_slot(w->b->scope, &w->whole, &scalar->id, sizeof scalar->id);
}

/* A scalar that the region does not define is captured. */
static tg_value *whole_of(widening *w, tg_value *scalar) {
  tg_value *whole = *whole_slot(w, scalar);
  return whole ? whole : tg_emit_broadcast(w->b, scalar, w->dims, (tg_ints){});
}

static tg_value *widen(widening *w, const tg_op *op) {
  tg_builder *b = w->b;
  const tg_type *type = tg_tensor_type(b->scope, tg_result_type(op)->dtype, w->dims);
  if (op->code == TG_OP_CONSTANT)
    return tg_emit_constant(b, (tg_tensor){type, tg_constant_of(op->results[0])->data, true});
  tg_values operands = {};
  for (int i = 0; i < op->operand_count; i++)
    TG_PUSH(b->scope, operands, whole_of(w, op->operands[i]));
  return tg_emit_like(b, op, operands, 1, &type)->results[0];
}

tg_value *tg_decompose_map(tg_builder *b, const tg_op *op) {
  if (op->code != TG_OP_MAP) return nullptr;
  const tg_block *region = op->regions.items[0];
  TG_EACH(inner, region->ops) {
    bool is_elementwise =
        (*inner)->code == TG_OP_CONSTANT || tg_ops[(*inner)->code].traits & TG_ELEMENTWISE;
    if (!is_elementwise || tg_result_type(*inner)->rank) return nullptr;
  }
  widening w = {.b = b, .dims = tg_dims(tg_result_type(op))};
  for (int i = 0; i < op->operand_count; i++)
    *whole_slot(&w, region->arguments.items[i]) = op->operands[i];
  TG_EACH(inner, region->ops) {
    tg_value *whole = widen(&w, *inner);
    *whole_slot(&w, (*inner)->results[0]) = whole;
  }
  return whole_of(&w, region->results.items[0]);
}
