/* Making demands, and the nodes that meet them. */
#include "schedule/fusion/fusion.h"

/* How far back a value's demands are searched for an equal one. */
enum { RECENT_DEMANDS = 32 };

tg_node *tg_add_nest_node(tg_scheduler *s, tg_fusion *nest, tg_node node) {
  node.nest = nest;
  tg_node *added = tg_duplicate(s->work, &node, 1, sizeof node);
  TG_PUSH(s->work, nest->nodes, added);
  return added;
}

void tg_meet_by_loading(tg_scheduler *s, tg_node *demand, const tg_view *view) {
  tg_index_map address = tg_address_map(demand->map, view);
  demand->kind = TG_NODE_LOAD;
  demand->buffer = view->buffer;
  demand->map = tg_share_map(s, demand->nest, &address);
}

static tg_node *earlier_demand(const tg_value_state *state, const tg_index_map *map) {
  for (int i = state->demands.count - 1; i >= tg_max(0, state->demands.count - RECENT_DEMANDS); i--)
    if (state->demands.items[i]->map == map) return state->demands.items[i];
  return nullptr;
}

tg_node *tg_demand(tg_scheduler *s, tg_fusion *nest, const tg_value *value, tg_index_map *map) {
  while (tg_is_open_view(s, value)) {
    tg_index_map *inner = tg_map_through_view(s, nest, map, value->op);
    if (!inner) break;
    map = inner;
    value = value->op->operands[0];
  }
  tg_value_state *state = tg_state_of(s, value);
  tg_node *node = earlier_demand(state, map);
  if (node) return node;
  node = tg_add_nest_node(s, nest, (tg_node){.dtype = value->type->dtype, .map = map});
  if (tg_made_by(value, TG_OP_TTNN_FULL) || tg_made_by(value, TG_OP_TTNN_ARANGE)) {
    tg_meet_by_computing(s, node, value->op);
  } else if (!value->op || value->op->code == TG_OP_TTNN_CONSTANT || tg_is_open_view(s, value) ||
             state->facts.block != s->block) {
    tg_view view = tg_operand_view(s, value);
    tg_meet_by_loading(s, node, &view);
  } else {
    TG_PUSH(s->work, state->demands, node);
  }
  return node;
}

static tg_node *apply(tg_scheduler *s, tg_opcode code, tg_node *x, int64_t constant) {
  tg_node *y = tg_add_nest_node(
      s, x->nest, (tg_node){.kind = TG_NODE_CONSTANT, .dtype = x->dtype, .bits = constant});
  return tg_add_nest_node(
      s, x->nest,
      (tg_node){.kind = TG_NODE_APPLY, .dtype = x->dtype, .code = code, .inputs = {x, y}});
}

static void compute_arange(tg_scheduler *s, tg_node *demand, const tg_op *op) {
  int64_t start = tg_get_int(op, TG_KEY_START), step = tg_get_int(op, TG_KEY_STEP);
  bool is_plain = start == 0 && step == 1;
  bool is_short =
      is_plain && tg_result_type(op)->dims[0] <= INT32_MAX && tg_bytes_of(demand->dtype) <= 4;
  tg_node *index = tg_add_nest_node(
      s, demand->nest,
      (tg_node){.kind = TG_NODE_INDEX, .dtype = is_short ? TG_I32 : TG_I64, .map = demand->map});
  demand->kind = TG_NODE_APPLY;
  demand->code = TG_OP_TTNN_TYPECAST;
  demand->inputs[0] =
      is_plain ? index
               : apply(s, TG_OP_TTNN_ADD, apply(s, TG_OP_TTNN_MULTIPLY, index, step), start);
}

static void compute_view(tg_scheduler *s, tg_node *demand, const tg_op *op) {
  tg_index_map *inner = tg_map_through_view(s, demand->nest, demand->map, op);
  if (inner) {
    demand->kind = TG_NODE_SAME;
    demand->inputs[0] = tg_demand(s, demand->nest, op->operands[0], inner);
    return;
  }
  /* A reshape or a bitcast, which is free once its operand is dense. */
  tg_view operand = tg_dense_operand(s, op->operands[0]);
  tg_view view = tg_dense_view(operand.buffer, demand->dtype, tg_dims(tg_result_type(op)));
  view.offset = operand.offset;
  tg_meet_by_loading(s, demand, &view);
}

static void compute_pointwise(tg_scheduler *s, tg_node *demand, const tg_op *op) {
  demand->kind = TG_NODE_APPLY;
  demand->code = op->code;
  demand->is_approximate = tg_get_int(op, TG_KEY_FAST_AND_APPROXIMATE_MODE);
  for (int i = 0; i < op->operand_count; i++) {
    tg_index_map *map =
        tg_broadcast_map(s, demand->nest, demand->map, tg_result_type(op), tg_operand_type(op, i));
    demand->inputs[i] = tg_demand(s, demand->nest, op->operands[i], map);
  }
}

void tg_meet_by_computing(tg_scheduler *s, tg_node *demand, const tg_op *op) {
  if (op->code == TG_OP_TTNN_FULL) {
    demand->kind = TG_NODE_CONSTANT;
    demand->bits = tg_load_bits(demand->dtype, tg_get_tensor(op, TG_KEY_FILL_VALUE)->data, 0);
  } else if (op->code == TG_OP_TTNN_ARANGE) {
    compute_arange(s, demand, op);
  } else if (op->code == TG_OP_TTNN_EMBEDDING) {
    tg_meet_by_looking_up(s, demand, op);
  } else if (tg_role_of(op) == TG_VIEW) {
    compute_view(s, demand, op);
  } else {
    compute_pointwise(s, demand, op);
  }
}
