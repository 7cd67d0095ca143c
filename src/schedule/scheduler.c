/* The walk over a block, from its last op to its first, that turns ops into steps. */
#include "schedule/fusion/fusion.h"
#include "schedule/schedule.h"

constexpr long long NESTS_PER_OP = 1LL << 32;

tg_scope *tg_plan_scope(tg_scheduler *s) { return s->scope; }

bool tg_is_frozen(tg_scheduler *s, const tg_value *value) {
  return tg_facts_of(s, value)->is_frozen;
}

tg_step *tg_add_step(tg_scheduler *s, tg_step_kind kind, void *detail) {
  const tg_op *op = s->current->op;
  tg_step *step = TG_NEW(s->scope, tg_step);
  *step =
      (tg_step){.kind = kind, .detail = detail, .source_op = op ? tg_ops[op->code].name : "return"};
  step->location = op ? op->location : s->plan->function->location;
  TG_PUSH(s->work, *s->current->open, step);
  return step;
}

static void note_buffer(tg_scheduler *s, tg_step *step, tg_buffers *list, const tg_view *view) {
  double bytes = tg_bytes_of(view->dtype);
  for (int d = 0; d < view->rank; d++)
    if (view->strides[d] || !view->dims[d]) bytes *= (double)view->dims[d];
  step->bytes += bytes;
  if (!list->count || list->items[list->count - 1] != view->buffer)
    TG_PUSH(s->scope, *list, view->buffer);
}

void tg_step_reads(tg_scheduler *s, tg_step *step, const tg_view *view) {
  note_buffer(s, step, &step->reads, view);
}
void tg_step_writes(tg_scheduler *s, tg_step *step, const tg_view *view) {
  note_buffer(s, step, &step->writes, view);
}

static void begin_op(tg_scheduler *s, tg_op_steps *steps, const tg_op *op) {
  *steps = (tg_op_steps){.op = op, .open = &steps->own};
  s->current = steps;
  s->nest_position = s->op_position -= NESTS_PER_OP;
}

static void append_reversed(tg_scope *scope, tg_steps *to, const tg_steps *from) {
  for (int i = from->count - 1; i >= 0; i--) TG_PUSH(scope, *to, from->items[i]);
}

static void end_op(tg_scheduler *s, tg_steps *reversed) {
  append_reversed(s->work, reversed, &s->current->after);
  append_reversed(s->work, reversed, &s->current->own);
  append_reversed(s->work, reversed, &s->current->before);
}

static void schedule_op(tg_scheduler *s, const tg_op *op) {
  if (tg_role_of(op) != TG_PLANNED) {
    tg_fuse_op(s, op);
    return;
  }
  bool is_needed = false;
  for (int i = 0; i < op->result_count; i++) {
    tg_store_for_nests(s, op->results[i]);
    is_needed |= tg_is_needed(s, op->results[i]);
  }
  if (is_needed || tg_has_effect(op)) tg_plan_op(s, op);
}

/* What is made from iotas and fills is made again in each run, unless that would keep work on
 * weights from being done once. */
static void freeze_if_it_feeds_weights(tg_scheduler *s, const tg_op *op) {
  for (int r = 0; r < op->result_count; r++) {
    const tg_value_state *state = tg_state_of(s, op->results[r]);
    if (!state->facts.has_weights && !state->feeds_weights) continue;
    if (state->home && state->home->buffer->kind == TG_BUFFER_TEMPORARY)
      state->home->buffer->is_frozen = true;
    for (int i = 0; i < op->operand_count; i++)
      tg_state_of(s, op->operands[i])->feeds_weights = true;
  }
}

tg_steps tg_schedule_region(tg_scheduler *s, const tg_block *region, const tg_view *arguments,
                            const tg_view *results) {
  const tg_block *outer_block = s->block;
  tg_op_steps *outer_op = s->current, steps;
  tg_steps reversed = {}, ordered = {};
  s->block = region;
  for (int i = 0; i < region->arguments.count; i++)
    tg_state_of(s, region->arguments.items[i])->home =
        tg_duplicate(s->work, &arguments[i], 1, sizeof *arguments);

  begin_op(s, &steps, nullptr);
  for (int i = 0; i < region->results.count; i++)
    if (results[i].buffer) tg_deliver(s, region->results.items[i], &results[i], false);
  end_op(s, &reversed);
  for (int at = region->ops.count - 1; at >= 0; at--) {
    begin_op(s, &steps, region->ops.items[at]);
    schedule_op(s, steps.op);
    freeze_if_it_feeds_weights(s, steps.op);
    end_op(s, &reversed);
  }

  append_reversed(s->work, &ordered, &reversed);
  tg_steps finished = tg_finish_nests(s, ordered);
  s->block = outer_block;
  s->current = outer_op;
  return finished;
}

static tg_view *bind_values(tg_scheduler *s, tg_values values, tg_buffer_kind kind,
                            tg_buffers *buffers) {
  tg_view *views = TG_NEW_ARRAY(s->work, tg_view, values.count);
  for (int i = 0; i < values.count; i++) {
    const tg_type *type = values.items[i]->type;
    tg_buffer *buffer = tg_add_buffer(s, kind, tg_byte_count(type));
    buffer->position = i;
    buffer->is_frozen = kind == TG_BUFFER_ARGUMENT && s->plan->function->parameters[i].is_frozen;
    views[i] = tg_dense_view(buffer, type->dtype, tg_dims(type));
    TG_PUSH(s->scope, *buffers, buffer);
  }
  return views;
}

tg_plan *tg_make_steps(tg_scope *scope, const tg_module *module) {
  tg_plan *plan = TG_NEW(scope, tg_plan);
  plan->function = module->functions.items[0];
  tg_scheduler s = {.scope = scope, .work = tg_child_scope(scope), .plan = plan};
  s.values = TG_NEW_ARRAY(s.work, tg_value_state, module->value_count);
  tg_gather_facts(&s, module);
  const tg_block *body = plan->function->body;
  const tg_view *arguments = bind_values(&s, body->arguments, TG_BUFFER_ARGUMENT, &plan->arguments);
  const tg_view *results = bind_values(&s, body->results, TG_BUFFER_RESULT, &plan->results);
  plan->steps = tg_schedule_region(&s, body, arguments, results);
  tg_scope_release(s.work);
  return plan;
}
