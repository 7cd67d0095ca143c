/* A reduce that applies one plain operator to each input on its own. */
#include "ir/regions.h"
#include "lower/rules.h"

/* The op that combines input `i` of `count` with its accumulator alone, or NULL. */
static const tg_op *combiner_of(const tg_block *body, int i, int count) {
  const tg_op *op = body->results.items[i]->op;
  if (!op || op->operand_count != 2) return nullptr;
  const tg_value *x = body->arguments.items[i], *y = body->arguments.items[count + i];
  tg_value *const *used = op->operands;
  return (used[0] == x && used[1] == y) || (used[0] == y && used[1] == x) ? op : nullptr;
}

static tg_opcode twin_of(const tg_op *combiner) {
  return tg_elementwise_twin(combiner->code, tg_result_type(combiner)->dtype);
}

static tg_region_kind kind_of(const tg_op *combiner) {
  switch (twin_of(combiner)) {
  case TG_OP_TTNN_ADD: return TG_REGION_ADD;
  case TG_OP_TTNN_MULTIPLY: return TG_REGION_MULTIPLY;
  case TG_OP_TTNN_MAXIMUM:
  case TG_OP_TTNN_LOGICAL_OR: return TG_REGION_MAX;
  case TG_OP_TTNN_MINIMUM:
  case TG_OP_TTNN_LOGICAL_AND: return TG_REGION_MIN;
  default: return TG_REGION_OTHER;
  }
}

static const tg_opcode reductions[] = {
    [TG_REGION_ADD] = TG_OP_TTNN_SUM,
    [TG_REGION_MULTIPLY] = TG_OP_TTNN_PROD,
    [TG_REGION_MAX] = TG_OP_TTNN_MAX,
    [TG_REGION_MIN] = TG_OP_TTNN_MIN,
};

static tg_value *reduce_input(tg_rewriter *r, const tg_op *op, int i, const tg_op *combiner) {
  tg_builder *b = &r->builder;
  const tg_type *type = op->results[i]->type;
  tg_ints dims = tg_get_ints(op, TG_KEY_DIMENSIONS);
  tg_value *x = tg_ttnn_typecast(b, tg_lowered_operand(r, op, i), type->dtype);
  tg_value *init =
      tg_ttnn_typecast(b, tg_lowered_operand(r, op, op->result_count + i), type->dtype);
  if (!tg_element_count(x->type)) return tg_ttnn_broadcast(b, init, tg_dims(type));
  tg_region_kind kind = kind_of(combiner);
  x = tg_ttnn_reduce(b, reductions[kind], x, dims, false);
  if (dims.count && tg_is_identity(kind, init)) return x;
  return tg_ttnn_binary(b, twin_of(combiner), x, init);
}

bool tg_lower_reduce(tg_rewriter *r, const tg_op *op) {
  const tg_block *body = op->regions.items[0];
  int count = op->result_count;
  if (tg_has_effect(op)) return false;
  for (int i = 0; i < count; i++) {
    const tg_op *combiner = combiner_of(body, i, count);
    if (!combiner || kind_of(combiner) == TG_REGION_OTHER ||
        !tg_is_computable(tg_operand_type(op, i)->dtype) ||
        !tg_is_computable(op->results[i]->type->dtype))
      return false;
  }
  for (int i = 0; i < count; i++)
    tg_map_value(r, op->results[i], reduce_input(r, op, i, combiner_of(body, i, count)));
  return true;
}
