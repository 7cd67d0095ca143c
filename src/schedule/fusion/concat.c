/* Reading a concatenation where its pieces lie. Each is laid over the tile in turn, for the
 * elements whose index along the joined dimension falls within it. */
#include "schedule/fusion/fusion.h"

enum { MOST_PIECES = 8, SHORTEST_RUN = 16 };

/* Otherwise a piece is better computed straight into the joined buffer. */
static bool is_stored_anyway(const tg_scheduler *s, const tg_value *value) {
  while (tg_is_open_view(s, value)) value = value->op->operands[0];
  return !value->op || tg_state_of(s, value)->home || tg_facts_of(s, value)->block != s->block ||
         tg_role_of(value->op) == TG_SOURCE || tg_facts_of(s, value)->uses > 1;
}

bool tg_can_overlay(const tg_scheduler *s, const tg_op *op) {
  const tg_type *type = tg_result_type(op);
  int dim = (int)tg_get_int(op, TG_KEY_DIM);
  int64_t run = tg_ints_product((tg_ints){type->dims + dim, type->rank - dim});
  if (op->operand_count > MOST_PIECES || !tg_is_movable(type->dtype) || run < SHORTEST_RUN)
    return false;
  for (int i = 0; i < op->operand_count; i++)
    if (!is_stored_anyway(s, op->operands[i])) return false;
  return true;
}

void tg_meet_by_overlaying(tg_scheduler *s, tg_node *demand, const tg_op *op) {
  tg_fusion *nest = demand->nest;
  int dim = (int)tg_get_int(op, TG_KEY_DIM);
  tg_view along = {.rank = dim + 1};
  along.strides[dim] = 1;
  tg_index_map position = tg_address_map(demand->map, &along);
  tg_node *index = tg_add_nest_node(
      s, nest,
      (tg_node){.kind = TG_NODE_INDEX, .dtype = TG_I64, .map = tg_share_map(s, nest, &position)});
  tg_node *beneath = nullptr;
  int64_t begin = 0;
  for (int i = 0; i < op->operand_count; i++) {
    if (!tg_operand_type(op, i)->dims[dim]) continue;
    tg_view piece = tg_operand_view(s, op->operands[i]);
    piece.offset -= begin * piece.strides[dim];
    tg_node *load =
        tg_add_nest_node(s, nest, (tg_node){.dtype = demand->dtype, .map = demand->map});
    tg_meet_by_loading(s, load, &piece);
    beneath = tg_add_nest_node(s, nest,
                               (tg_node){.kind = TG_NODE_OVERLAY,
                                         .dtype = demand->dtype,
                                         .map = demand->map,
                                         .inputs = {load, index, beneath},
                                         .limits = {begin, begin + piece.dims[dim]}});
    begin += piece.dims[dim];
  }
  demand->kind = TG_NODE_SAME;
  demand->inputs[0] = beneath;
}
