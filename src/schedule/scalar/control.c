#include "schedule/scalar/translator.h"

/* What steps would take, in instructions: for a step, a window, and each op fused into one. */
enum { STEP_COST = 20, WINDOW_COST = 8, FUSED_COST = 3 };

static void translate_branch(tg_translator *t, const tg_op *op);

/* Its factors are in cells, which keep their values for as long as it can be used. */
static bool may_put_off(tg_translator *t, const tg_op *op) {
  if (op->code != TG_OP_TTNN_MULTIPLY || !tg_is_float(tg_result_type(op)->dtype) ||
      tg_facts_of(t->s, op->results[0])->uses != 1 || tg_memory_of(t, op->operands[0]) ||
      tg_memory_of(t, op->operands[1]))
    return false;
  tg_cells_of(t, op->operands[0]);
  tg_cells_of(t, op->operands[1]);
  return true;
}

static void translate_planned(tg_translator *t, const tg_op *op) {
  switch (op->code) {
  case TG_OP_TTNN_CONCAT: tg_translate_concat(t, op); break;
  case TG_OP_TTNN_MATMUL: tg_translate_matmul(t, op); break;
  case TG_OP_DYNAMIC_SLICE: tg_translate_dynamic_slice(t, op); break;
  case TG_OP_DYNAMIC_UPDATE_SLICE: tg_translate_dynamic_update(t, op); break;
  case TG_OP_WHILE: tg_translate_while(t, op); break;
  case TG_OP_IF:
  case TG_OP_CASE: translate_branch(t, op); break;
  default: tg_give_up(t);
  }
}

static int cost_in_steps(const tg_op *op, tg_role role) {
  if (op->code == TG_OP_DYNAMIC_SLICE || op->code == TG_OP_DYNAMIC_UPDATE_SLICE) return WINDOW_COST;
  return role == TG_POINTWISE ? FUSED_COST : role == TG_VIEW || role == TG_SOURCE ? 0 : STEP_COST;
}

static void translate_ops(tg_translator *t, const tg_block *block) {
  t->cost_in_steps += STEP_COST;
  TG_EACH(each, block->ops) {
    const tg_op *op = *each;
    tg_role role = tg_role_of(op);
    t->cost_in_steps += cost_in_steps(op, role);
    switch (role) {
    case TG_SOURCE: tg_translate_source(t, op); break;
    case TG_VIEW: tg_translate_view(t, op); break;
    case TG_REDUCTION: tg_translate_reduction(t, op); break;
    case TG_LOOKUP: tg_translate_lookup(t, op); break;
    case TG_PLANNED: translate_planned(t, op); break;
    case TG_POINTWISE:
      if (!may_put_off(t, op)) tg_translate_elementwise(t, op);
    }
  }
}

typedef struct move {
  tg_cell to, from;
} move;

typedef TG_LIST(move) moves;

static bool is_pending(const moves *list, tg_cell cell) {
  TG_EACH(m, *list)
    if (m->from == cell) return true;
  return false;
}

static bool writes_cell(const tg_scalar_instruction *i) {
  return i->code > TG_SCALAR_REPEAT_IF &&
         (i->code < TG_SCALAR_STORE_64 || i->code > TG_SCALAR_STORE_8);
}

/* Has the instruction that computes a move's source write the target instead. It must come after
 * the target's last use, and after any jump since instruction `first`. */
static void absorb_move(tg_translator *t, moves *list, move m, int first) {
  tg_scalar_instruction *code = t->code.items;
  int at = t->code.count - 1;
  for (; at >= first && !(writes_cell(&code[at]) && code[at].to == m.from); at--)
    for (int k = 0; k < 4; k++)
      if (code[at].in[k] == m.to || code[at].code <= TG_SCALAR_REPEAT_IF) return;
  /* What a MOVE writes may be reached by its address, or be written on another path too. */
  if (at < first || code[at].code == TG_SCALAR_MOVE || is_pending(list, m.to)) return;
  code[at].to = m.to;
  while (++at < t->code.count)
    for (int k = 0; k < 4; k++)
      if (code[at].in[k] == m.from) code[at].in[k] = m.to;
  TG_EACH(other, *list)
    if (other->from == m.from) other->from = m.to;
}

/* Makes all the moves as if at once. Instructions from `first` on may be changed to save some. */
static void move_all(tg_translator *t, moves *list, int first) {
  TG_EACH(m, *list)
    if (m->from != m->to) absorb_move(t, list, *m, first);
  TG_EACH(m, *list)
    TG_EACH(other, *list)
      if (other < m && other->to == m->from && other->to != other->from)
        m->from = tg_compute(t, TG_SCALAR_MOVE, m->from, 0, 0);
  TG_EACH(m, *list)
    if (m->from != m->to) tg_add_instruction(t, TG_SCALAR_MOVE, m->to, m->from, 0, 0);
}

/* The memory that a value is the whole of, as it lies, or NULL. */
static tg_memory *whole_memory_of(tg_translator *t, const tg_value *value) {
  tg_memory *memory = tg_memory_of(t, value);
  bool is_whole = memory && memory->result && tg_is_dense(&tg_place_of(t, value)->view) &&
                  tg_element_count(value->type) == tg_element_count(memory->result->type);
  return is_whole ? memory : nullptr;
}

/* Gives an op's result a place that `value` can be handed to: its memory, or new cells. */
static void make_room(tg_translator *t, const tg_value *result, const tg_value *value) {
  tg_memory *memory = whole_memory_of(t, value);
  if (memory) {
    tg_put_in_memory(t, result, memory);
    return;
  }
  tg_cell *cells = tg_put_in_cells(t, result);
  for (int64_t i = 0; i < tg_element_count(result->type); i++) cells[i] = tg_new_cell(t);
}

static void hand_over(tg_translator *t, const tg_op *op, tg_value *const *values, int first) {
  moves list = {};
  for (int k = 0; k < op->result_count; k++) {
    const tg_scalar_place *place = tg_place_of(t, op->results[k]);
    if (place->memory && place->memory != whole_memory_of(t, values[k])) tg_give_up(t);
    const tg_cell *from = place->memory ? nullptr : tg_cells_of(t, values[k]);
    for (int64_t i = 0; from && i < tg_element_count(values[k]->type); i++)
      TG_PUSH(t->scope, list, (move){place->cells[i], from[i]});
  }
  if (list.count > 4 * TG_MOST_CELLS_A_VALUE) tg_give_up(t);
  move_all(t, &list, first);
}

/* Ends the versions that the op's results take over, as its regions may update them. */
static void renew_memories(tg_translator *t, const tg_op *op) {
  for (int k = 0; k < op->result_count; k++) {
    tg_scalar_place *place = tg_place_of(t, op->results[k]);
    if (place->memory) place->version = place->memory->version = ++t->versions;
  }
}

static int *note_versions(tg_translator *t) {
  int *versions = TG_NEW_ARRAY(t->scope, int, t->memories.count);
  for (int i = 0; i < t->memories.count; i++) versions[i] = t->memories.items[i]->version;
  return versions;
}

static bool gives_memory(tg_translator *t, const tg_op *op, const tg_memory *memory) {
  for (int k = 0; k < op->result_count; k++)
    if (tg_place_of(t, op->results[k])->memory == memory) return true;
  return false;
}

/* Goes back to the versions from before a region, which may update only what its op gives. */
static void restore_versions(tg_translator *t, const tg_op *op, const int *versions,
                             bool may_update) {
  for (int i = 0; i < t->memories.count; i++) {
    tg_memory *memory = t->memories.items[i];
    if (memory->version != versions[i] && !(may_update && gives_memory(t, op, memory)))
      tg_give_up(t);
    memory->version = versions[i];
  }
}

static void land_here(tg_translator *t, int jump) {
  t->code.items[jump].to = (tg_cell)t->code.count;
}

static void translate_branch(tg_translator *t, const tg_op *op) {
  tg_cell index = *tg_cells_of(t, op->operands[0]);
  const int *versions = note_versions(t);
  int *exits = TG_NEW_ARRAY(t->scope, int, op->regions.count);
  for (int r = 0; r < op->regions.count; r++) {
    const tg_block *region = op->regions.items[r];
    int skip = -1;
    if (r < op->regions.count - 1) {
      tg_cell is_chosen = op->code == TG_OP_IF
                              ? index
                              : tg_compute(t, TG_SCALAR_EQ, index, tg_constant_cell(t, r), 0);
      skip = tg_add_instruction(t, TG_SCALAR_JUMP_UNLESS, 0, is_chosen, 0, 0);
    }
    translate_ops(t, region);
    for (int k = 0; !r && k < op->result_count; k++)
      make_room(t, op->results[k], region->results.items[k]);
    hand_over(t, op, region->results.items, INT32_MAX);
    restore_versions(t, op, versions, true);
    exits[r] = tg_add_instruction(t, TG_SCALAR_JUMP, 0, 0, 0, 0);
    if (skip >= 0) land_here(t, skip);
  }
  for (int r = 0; r < op->regions.count; r++) land_here(t, exits[r]);
  renew_memories(t, op);
}

static void enter_region(tg_translator *t, const tg_op *loop, const tg_block *region) {
  for (int k = 0; k < loop->result_count; k++) {
    tg_scalar_place place = *tg_place_of(t, loop->results[k]);
    *tg_place_of(t, region->arguments.items[k]) = place;
  }
  translate_ops(t, region);
}

/* The carried values live where the results will. The condition comes after the body. */
void tg_translate_while(tg_translator *t, const tg_op *op) {
  const tg_block *condition = op->regions.items[0], *body = op->regions.items[1];
  for (int k = 0; k < op->result_count; k++) make_room(t, op->results[k], op->operands[k]);
  hand_over(t, op, op->operands, INT32_MAX);
  renew_memories(t, op);
  const int *versions = note_versions(t);
  int entry = tg_add_instruction(t, TG_SCALAR_JUMP, 0, 0, 0, 0);
  enter_region(t, op, body);
  hand_over(t, op, body->results.items, entry + 1);
  restore_versions(t, op, versions, true);
  land_here(t, entry);
  enter_region(t, op, condition);
  tg_cell goes_on = *tg_cells_of(t, condition->results.items[0]);
  restore_versions(t, op, versions, false);
  tg_add_instruction(t, TG_SCALAR_REPEAT_IF, (tg_cell)(entry + 1), goes_on, 0, 0);
}
