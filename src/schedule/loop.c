/* Planning a while. Each of its values passes through, is a counter, or is carried. */
#include "plan/loop.h"
#include "ir/regions.h"
#include "schedule/scheduler.h"

typedef struct loop_planner {
  tg_scheduler *s;
  const tg_op *op;
  const tg_block *condition, *body;
  tg_loop *loop;
  /* For each value: where it is outside the loop, where the regions read it, and where the body
   * writes it. */
  tg_view *homes, *arguments, *results;
} loop_planner;

static bool passes_through(const loop_planner *p, int index) {
  return p->body->results.items[index] == p->body->arguments.items[index] ||
         !tg_element_count(tg_operand_type(p->op, index));
}

static bool is_argument_of(const tg_block *block, const tg_value *value) {
  return value->index < block->arguments.count && block->arguments.items[value->index] == value;
}

/* The constant that the body adds to a value, or zero if the value is not a counter. */
static int64_t counter_step(const loop_planner *p, int index) {
  const tg_type *type = tg_operand_type(p->op, index);
  const tg_op *add = tg_made_by(p->body->results.items[index], TG_OP_TTNN_ADD);
  if (!add || type->rank || (type->dtype != TG_I32 && type->dtype != TG_I64)) return 0;
  for (int side = 0; side < 2; side++) {
    const tg_tensor *step = tg_scalar_constant(add->operands[1 - side]);
    if (step && add->operands[side] == p->body->arguments.items[index])
      return tg_load_integer(type->dtype, step->data, 0);
  }
  return 0;
}

static void place_value(loop_planner *p, int index) {
  tg_scheduler *s = p->s;
  tg_view initial = tg_operand_view(s, p->op->operands[index]);
  p->homes[index] = p->arguments[index] = initial;
  if (passes_through(p, index)) return;

  tg_ints dims = tg_view_dims(&initial);
  tg_view home = p->homes[index] = p->arguments[index] = tg_temporary(s, initial.dtype, dims);
  tg_add_copy(s, &home, &initial);
  int64_t step = counter_step(p, index);
  if (step) {
    TG_PUSH(tg_plan_scope(s), p->loop->counters, (tg_counter){home, step});
    return;
  }
  p->arguments[index] = tg_temporary(s, initial.dtype, dims);
  p->results[index] = tg_temporary(s, initial.dtype, dims);
  tg_buffer *spare = tg_temporary(s, initial.dtype, dims).buffer;
  TG_PUSH(tg_plan_scope(s), p->loop->carried,
          (tg_carried){home.buffer, spare, p->arguments[index].buffer, p->results[index].buffer});
}

/* Whether the condition is "counter < limit" and nothing more. If so, sets the loop's limit. */
static bool plan_count(loop_planner *p) {
  const tg_op *less = tg_made_by(p->condition->results.items[0], TG_OP_TTNN_LT);
  if (!less || !is_argument_of(p->condition, less->operands[0])) return false;
  TG_EACH(op, p->condition->ops)
    if (*op != less && ((*op)->result_count != 1 || !tg_scalar_constant((*op)->results[0])))
      return false;
  int index = less->operands[0]->index;
  if (!counter_step(p, index)) return false;

  const tg_value *limit = less->operands[1];
  const tg_tensor *constant = tg_scalar_constant(limit);
  tg_loop *loop = p->loop;
  if (constant) {
    loop->limit = tg_temporary(p->s, limit->type->dtype, tg_dims(limit->type));
    loop->limit.buffer->kind = TG_BUFFER_CONSTANT;
    loop->limit.buffer->data = constant->data;
  } else if (!is_argument_of(p->condition, limit)) {
    loop->limit = tg_operand_view(p->s, limit);
  } else if (passes_through(p, limit->index)) {
    loop->limit = p->arguments[limit->index];
  } else {
    return false;
  }
  TG_EACH(counter, loop->counters)
    if (counter->value.buffer == p->homes[index].buffer) {
      tg_counter first = loop->counters.items[0];
      loop->counters.items[0] = *counter;
      *counter = first;
    }
  return true;
}

bool tg_plan_while(tg_scheduler *s, const tg_op *op) {
  if (tg_plan_scalar_loop(s, op)) return true;
  tg_scope *scope = tg_plan_scope(s);
  tg_loop *loop = TG_NEW(scope, tg_loop);
  int count = op->operand_count;
  loop_planner p = {s,
                    op,
                    op->regions.items[0],
                    op->regions.items[1],
                    loop,
                    TG_NEW_ARRAY(scope, tg_view, count),
                    TG_NEW_ARRAY(scope, tg_view, count),
                    TG_NEW_ARRAY(scope, tg_view, count)};
  for (int i = 0; i < count; i++) place_value(&p, i);
  loop->is_counted = plan_count(&p);
  if (!loop->is_counted) {
    loop->limit = tg_temporary(s, TG_I1, (tg_ints){});
    loop->condition = tg_schedule_region(s, p.condition, p.arguments, &loop->limit);
  }
  loop->body = tg_schedule_region(s, p.body, p.arguments, p.results);

  tg_step *step = tg_add_step(s, TG_STEP_LOOP, loop);
  tg_step_reads(s, step, &loop->limit);
  if (!loop->is_counted) tg_step_writes(s, step, &loop->limit);
  for (int i = 0; i < count; i++) {
    if (passes_through(&p, i)) continue;
    tg_step_reads(s, step, &p.homes[i]);
    tg_step_writes(s, step, &p.homes[i]);
  }
  step->bytes = 0; /* its steps count their own */

  for (int i = 0; i < count; i++) {
    if (!tg_is_needed(s, op->results[i]) || !tg_view_count(&p.homes[i])) continue;
    tg_view result = tg_result_view(s, op->results[i]);
    tg_add_copy(s, &result, &p.homes[i]);
  }
  return true;
}
