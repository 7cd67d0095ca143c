/* The choice, for each op, between computing it where it is used and storing it. */
#include "schedule/fusion/fusion.h"

#include <stdlib.h>

enum {
  MOST_NODES = 1000,  /* in a nest */
  MOST_COPIES = 16,   /* of an op */
  TINY_NEST = 256,    /* iterations, below which a step costs more than any repeated work */
  CHEAP = 6,          /* simple ops, which cost no more than storing and loading their result */
  SMALL_VALUE = 4096, /* elements, which stay in L1 */
  LARGE_VALUE = 1 << 16,
};

/* Starts a nest that stores `to`, and gives the map to its indices. */
static tg_fusion *add_nest(tg_scheduler *s, const tg_view *to, tg_index_map **identity) {
  tg_fusion *nest = TG_NEW(s->work, tg_fusion);
  tg_index_map map = {};
  for (int d = 0; d < to->rank; d++) {
    if (to->dims[d] == 1) continue;
    map.axis[nest->loop_count] = (int8_t)d;
    map.step[nest->loop_count] = 1;
    nest->extents[nest->loop_count++] = to->dims[d];
  }
  tg_view dense = tg_dense_view(nullptr, to->dtype, tg_view_dims(to));
  tg_index_map order = tg_address_map(&map, &dense), address = tg_address_map(&map, to);
  *identity = tg_share_map(s, nest, &map);
  nest->order = tg_share_map(s, nest, &order);
  nest->position = ++s->nest_position;
  tg_output output = {nullptr, to->buffer, tg_share_map(s, nest, &address)};
  TG_PUSH(s->work, nest->outputs, output);
  tg_add_step(s, TG_STEP_NEST, nest);
  return nest;
}

void tg_write_value(tg_scheduler *s, const tg_view *to, const tg_value *value) {
  if (!tg_view_count(to)) return;
  tg_index_map *map;
  tg_fusion *nest = add_nest(s, to, &map);
  if (!value->type->rank) map = tg_share_map(s, nest, &(tg_index_map){});
  tg_node *node = tg_demand(s, nest, value, map);
  nest->outputs.items[0].node = node;
}

void tg_write_values(tg_scheduler *s, const tg_view *to, tg_values values) {
  tg_index_map *map;
  tg_fusion *nest = add_nest(s, to, &map);
  for (int i = 0; i < values.count; i++) {
    tg_node *node = tg_demand(s, nest, values.items[i], map);
    tg_index_map address = tg_address_map(map, &to[i]);
    tg_output output = {node, to[i].buffer, tg_share_map(s, nest, &address)};
    if (i == 0) nest->outputs.count = 0;
    TG_PUSH(s->work, nest->outputs, output);
  }
}

void tg_write_overlaid(tg_scheduler *s, const tg_view *to, const tg_op *op) {
  tg_index_map *map;
  tg_fusion *nest = add_nest(s, to, &map);
  tg_node *root = tg_add_nest_node(s, nest, (tg_node){.dtype = to->dtype, .map = map});
  nest->outputs.items[0].node = root;
  tg_meet_by_overlaying(s, root, op);
}

void tg_write_fill(tg_scheduler *s, const tg_view *to, const tg_tensor *fill) {
  if (!tg_view_count(to)) return;
  tg_index_map *map;
  tg_fusion *nest = add_nest(s, to, &map);
  tg_node constant = {
      .kind = TG_NODE_CONSTANT, .dtype = to->dtype, .bits = tg_load_bits(to->dtype, fill->data, 0)};
  nest->outputs.items[0].node = tg_add_nest_node(s, nest, constant);
}

static bool compute(tg_scheduler *s, tg_node *demand, const tg_op *op, bool may_unroll) {
  if (tg_role_of(op) == TG_REDUCTION) return tg_meet_by_reducing(s, demand, op, may_unroll);
  tg_meet_by_computing(s, demand, op);
  return true;
}

static void compute_in_new_nest(tg_scheduler *s, const tg_value *value) {
  tg_index_map *map;
  tg_fusion *nest = add_nest(s, tg_state_of(s, value)->home, &map);
  nest->is_frozen = tg_facts_of(s, value)->is_frozen;
  tg_node *root = tg_add_nest_node(s, nest, (tg_node){.dtype = value->type->dtype, .map = map});
  nest->outputs.items[0].node = root;
  compute(s, root, value->op, false);
}

static bool ignores_only_swept(const tg_node *demand) {
  return tg_ignored_loops(demand->nest, demand->map) == demand->nest->swept;
}

/* How many times the nest would compute an element for this demand. */
static int64_t evaluations(const tg_node *demand) {
  const tg_fusion *nest = demand->nest;
  return tg_iterations(nest, tg_live_loops(nest) & ~(ignores_only_swept(demand) ? nest->swept : 0));
}

static bool may_grow(const tg_fusion *nest, const tg_facts *facts) {
  return nest->nodes.count < MOST_NODES && (nest->is_frozen || !facts->has_weights);
}

static bool is_worth_repeating(const tg_value *value, const tg_value_state *state) {
  const tg_facts *facts = &state->facts;
  const tg_fusion *first = state->demands.items[0]->nest;
  int64_t count = tg_element_count(value->type);
  double work = 0;
  bool has_one_nest = true;
  TG_EACH(demand, state->demands) {
    if (!may_grow((*demand)->nest, facts)) return false;
    work += (double)evaluations(*demand);
    has_one_nest &= (*demand)->nest == first;
  }
  if (state->demands.count > MOST_COPIES) return false;
  if (work <= 1.25 * (double)count) return true;
  if (has_one_nest && work <= TINY_NEST && state->demands.count <= 2) return true;
  /* Masks and all-pairs terms are far larger than what they are made from. */
  if (count < SMALL_VALUE || 8 * facts->source_count > count) return false;
  return facts->cost <= CHEAP ||
         (has_one_nest && count >= LARGE_VALUE && work <= 4.0 * (double)count);
}

/* What follows from a reduction, and is broadcast back along it, is computed once for each row. */
static void sweep_along_broadcast(const tg_value_state *state) {
  const tg_node *demand = state->demands.items[0];
  if (tg_can_sweep_ignored(demand->nest, demand->map, state->facts.reduced_count))
    demand->nest->swept = tg_ignored_loops(demand->nest, demand->map);
}

static bool compute_where_used(tg_scheduler *s, const tg_value *value) {
  tg_value_state *state = tg_state_of(s, value);
  if (tg_is_snapshot(s, value)) return false;
  if (!is_worth_repeating(value, state)) return false;
  if (tg_role_of(value->op) == TG_REDUCTION && state->demands.count > 1) return false;
  TG_EACH(demand, state->demands)
    if (!compute(s, *demand, value->op, true)) return false;
  return true;
}

/* Whether a nest that meets this demand visits each element of the value once, and runs before
 * anything else needs it. `demand` need not be one of the value's own. */
static bool can_store(const tg_value *value, const tg_value_state *state, const tg_node *demand) {
  const tg_fusion *nest = demand->nest;
  if (nest->position >= state->needed_at || !may_grow(nest, &state->facts) ||
      tg_iterations(nest, tg_moving_loops(nest, demand->map)) != tg_element_count(value->type) ||
      (tg_ignored_loops(nest, demand->map) && !ignores_only_swept(demand)))
    return false;
  TG_EACH(other, state->demands)
    if (*other != demand && (*other)->nest->position <= nest->position) return false;
  return true;
}

static tg_node *earliest_demand(const tg_value_state *state) {
  tg_node *earliest = nullptr;
  TG_EACH(demand, state->demands)
    if (!earliest || (*demand)->nest->position < earliest->nest->position) earliest = *demand;
  return earliest;
}

/* A new demand in a nest that does not use the value, but computes one of its operands anyway. */
static tg_node *demand_beside_operand(tg_scheduler *s, const tg_value *value) {
  const tg_op *op = value->op;
  for (int i = 0; i < op->operand_count && tg_role_of(op) == TG_POINTWISE; i++) {
    const tg_node *shared = earliest_demand(tg_state_of(s, op->operands[i]));
    if (shared && tg_ints_equal(tg_dims(tg_operand_type(op, i)), tg_dims(value->type)) &&
        tg_role_of(op->operands[i]->op) == TG_POINTWISE &&
        shared->nest->is_frozen == tg_is_frozen(s, value) &&
        can_store(value, tg_state_of(s, value), shared))
      return tg_add_nest_node(s, shared->nest,
                              (tg_node){.dtype = value->type->dtype, .map = shared->map});
  }
  return nullptr;
}

static bool store_on_the_way(tg_scheduler *s, const tg_value *value) {
  if (tg_is_snapshot(s, value)) return false;
  const tg_value_state *state = tg_state_of(s, value);
  tg_node *demand = earliest_demand(state);
  if (!demand || !can_store(value, state, demand)) demand = demand_beside_operand(s, value);
  if (!demand) return false;
  tg_index_map address = tg_address_map(demand->map, state->home);
  tg_output output = {demand, state->home->buffer, tg_share_map(s, demand->nest, &address)};
  if (!compute(s, demand, value->op, false)) return false;
  TG_PUSH(s->work, demand->nest->outputs, output);
  return true;
}

/* Stores dimensions in the order in which some nest that reads all of them stores its own. */
static void give_home_like_readers(tg_scheduler *s, const tg_value *value) {
  TG_EACH(demand, tg_state_of(s, value)->demands) {
    const tg_index_map *map = (*demand)->map, *stored = (*demand)->nest->outputs.items[0].address;
    tg_loops moving = tg_moving_loops((*demand)->nest, map);
    if (moving & ~tg_moving_loops((*demand)->nest, stored)) continue;
    int64_t ranks[TG_MAX_RANK];
    for (int d = 0; d < TG_MAX_RANK; d++) ranks[d] = INT64_MAX;
    for (int l = 0; l < TG_MAX_LOOPS; l++)
      if (moving & tg_loop_bit(l))
        ranks[map->axis[l]] = tg_min(ranks[map->axis[l]], llabs(stored->step[l]));
    tg_give_home(s, value, ranks);
    return;
  }
  tg_give_home(s, value, nullptr);
}

static void load_unmet_demands(tg_scheduler *s, const tg_value *value) {
  TG_EACH(demand, tg_state_of(s, value)->demands) {
    if ((*demand)->kind != TG_NODE_DEMAND) continue;
    tg_view view = tg_operand_view(s, value);
    tg_meet_by_loading(s, *demand, &view);
    (*demand)->is_frozen = tg_is_frozen(s, value);
  }
}

void tg_store_for_nests(tg_scheduler *s, const tg_value *value) {
  const tg_value_state *state = tg_state_of(s, value);
  if (tg_made_by(value, TG_OP_TTNN_CONCAT) && !state->home && state->demands.count == 1 &&
      tg_can_overlay(s, value->op) && is_worth_repeating(value, state)) {
    tg_meet_by_overlaying(s, state->demands.items[0], value->op);
    return;
  }
  bool is_assembled = tg_made_by(value, TG_OP_TTNN_CONCAT) || tg_made_by(value, TG_OP_TTNN_PAD);
  if (is_assembled && state->demands.count && !state->home) give_home_like_readers(s, value);
  load_unmet_demands(s, value);
}

void tg_fuse_op(tg_scheduler *s, const tg_op *op) {
  const tg_value *value = op->results[0];
  const tg_value_state *state = tg_state_of(s, value);
  if (op->code == TG_OP_TTNN_CONSTANT || op->code == TG_OP_TTNN_FULL) return;
  if (state->demands.count == 1) sweep_along_broadcast(state);
  if (!state->home) {
    if (!state->demands.count || compute_where_used(s, value)) return;
    give_home_like_readers(s, value);
  }
  if (!store_on_the_way(s, value)) compute_in_new_nest(s, value);
  load_unmet_demands(s, value);
}
