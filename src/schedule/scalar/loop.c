/* Taking a while into the scalar machine, if it can be and that is quicker than steps. */
#include "schedule/scalar/translator.h"

enum { MOST_MEMORIES = 128 };

typedef struct attempt {
  tg_translator t;
  const tg_op *op;
} attempt;

static tg_memory *add_memory(tg_translator *t, const tg_value *source, const tg_value *result) {
  if (t->memories.count == MOST_MEMORIES) tg_give_up(t);
  tg_memory *memory = TG_NEW(t->scope, tg_memory);
  *memory = (tg_memory){source, result, tg_new_cell(t), 0};
  TG_PUSH(t->scope, t->memories, memory);
  return memory;
}

static bool is_small(const tg_value *value) {
  return tg_element_count(value->type) <= TG_MOST_CARRIED_IN_CELLS;
}

static void take_in(tg_translator *t, const tg_value *value) {
  tg_scalar_place *place = tg_place_of(t, value);
  if (place->cells || place->memory) return;
  if (value->op && tg_role_of(value->op) == TG_SOURCE &&
      tg_element_count(value->type) <= TG_MOST_CELLS_A_VALUE) {
    tg_translate_source(t, value->op);
    return;
  }
  tg_put_in_memory(t, value, add_memory(t, value, nullptr));
  if (is_small(value)) *place = (tg_scalar_place){.cells = tg_cells_of(t, value)};
}

/* One value may begin several that are carried, so each large one is given a stand-in. */
static tg_value *take_in_carried(tg_translator *t, const tg_op *op, int k) {
  tg_value *operand = op->operands[k];
  if (is_small(operand)) {
    take_in(t, operand);
    return operand;
  }
  tg_value *stand_in = tg_duplicate(t->scope, operand, 1, sizeof *operand);
  stand_in->id = -1 - k;
  tg_put_in_memory(t, stand_in, add_memory(t, operand, op->results[k]));
  return stand_in;
}

static void translate(tg_scope *, void *context) {
  attempt *a = context;
  tg_translator *t = &a->t;
  tg_op op = *a->op;
  while (t->cells.count <= TG_CELL_OF_CELLS) tg_new_cell(t);
  op.operands = TG_NEW_ARRAY(t->scope, tg_value *, op.operand_count);
  for (int k = 0; k < op.operand_count; k++) op.operands[k] = take_in_carried(t, a->op, k);
  tg_values captures = tg_captures(t->scope, &op);
  TG_EACH(value, captures) take_in(t, *value);

  t->cost = 0;
  tg_translate_while(t, &op);
  if (t->cost > t->cost_in_steps) tg_give_up(t);

  for (int k = 0; k < op.result_count; k++) {
    const tg_value *result = op.results[k];
    if (!is_small(result) || !tg_is_needed(t->s, result)) continue;
    tg_cell address = add_memory(t, nullptr, result)->address;
    const tg_cell *cells = tg_cells_of(t, result);
    for (int64_t i = 0; i < tg_element_count(result->type); i++)
      tg_store_cell(t, result->type->dtype, address, i, cells[i]);
  }
  tg_add_instruction(t, TG_SCALAR_END, 0, 0, 0, 0);
}

static void add_loop_step(tg_scheduler *s, const tg_translator *t) {
  tg_scalar_loop *loop = TG_NEW(s->scope, tg_scalar_loop);
  *loop = (tg_scalar_loop){
      tg_duplicate(s->scope, t->code.items, t->code.count, sizeof *t->code.items),
      tg_duplicate(s->scope, t->cells.items, t->cells.count, sizeof *t->cells.items), t->code.count,
      .cell_count = t->cells.count};
  TG_EACH(each, t->memories) {
    const tg_memory *memory = *each;
    tg_view view =
        memory->result ? tg_dense_result(s, memory->result) : tg_dense_operand(s, memory->source);
    if (memory->result && memory->source) {
      tg_view initial = tg_operand_view(s, memory->source);
      tg_add_copy(s, &view, &initial);
    }
    TG_PUSH(s->scope, loop->tensors, (tg_bound_tensor){view, memory->address});
  }
  tg_step *step = tg_add_step(s, TG_STEP_SCALAR_LOOP, loop);
  step->scratch_bytes = loop->cell_count * (int64_t)sizeof *loop->cells;
  for (int i = 0; i < t->memories.count; i++) {
    if (t->memories.items[i]->source) tg_step_reads(s, step, &loop->tensors.items[i].view);
    if (t->memories.items[i]->result) tg_step_writes(s, step, &loop->tensors.items[i].view);
  }
}

bool tg_plan_scalar_loop(tg_scheduler *s, const tg_op *op) {
  attempt a = {{.s = s, .scope = tg_child_scope(s->work)}, op};
  tg_status status = tg_try(a.t.scope, translate, &a);
  if (status == TG_OK) add_loop_step(s, &a.t);
  tg_scope_release(a.t.scope);
  if (status != TG_OK && status != TG_UNSUPPORTED) tg_raise_from(s->scope, a.t.scope);
  return status == TG_OK;
}
