#include "report/whole.h"

#include "ir/passes.h"
#include "report/notation.h"
#include "report/trial.h"
#include "report/values.h"

#include <math.h>

static const tg_block *body_of(const tg_module *module) { return module->functions.items[0]->body; }

static tg_card_program placed(tg_scope *scope, const tg_target *target, const tg_module *module) {
  return target ? tg_place_on_card(scope, target, module) : (tg_card_program){.module = module};
}

static void note_problem(const tg_whole_model *whole, const char *problem) {
  if (problem) whole->model->whole.problem = tg_report_keep(whole->report, problem);
}

static void lower(tg_scope *scope, void *context) {
  tg_whole_model *whole = context;
  const tg_survey *survey = whole->survey;
  whole->unplaced = survey->lower(scope, survey, whole->module);
  whole->lowered = placed(scope, survey->target, whole->unplaced);
}

void tg_lower_whole(tg_scope *scope, tg_whole_model *whole) {
  note_problem(whole, tg_attempt(scope, lower, whole));
}

/* The step that a lowered op is part of, or NULL. */
static tg_model_step *step_of(const tg_whole_model *whole, const tg_op *op) {
  uintptr_t index = ((uintptr_t)op->location - (uintptr_t)whole->locations) / sizeof(tg_location);
  return index < (uintptr_t)whole->model->steps.count ? &whole->model->steps.items[index] : nullptr;
}

static void list_ttnn_ops(tg_scope *scratch, const tg_whole_model *whole, const tg_block *block) {
  TG_EACH(op, block->ops) {
    if (tg_is_control_flow(*op))
      TG_EACH(region, (*op)->regions) list_ttnn_ops(scratch, whole, *region);
    if (!tg_is_ttnn((*op)->code)) continue;
    const tg_model_step *step = step_of(whole, *op);
    tg_ttnn_row *row =
        tg_count_ttnn_row(whole->report, tg_describe_ttnn(scratch, &whole->lowered, *op));
    if (step) row->accuracy = tg_worse(row->accuracy, step->own.accuracy);
    tg_scope_release(scratch);
  }
}

/* As on a card, the arguments are there throughout. */
static tg_card_memory weigh_on_cpu(tg_scope *scope, const tg_module *module) {
  const tg_block *body = body_of(module);
  tg_held *values = tg_new_held_values(scope, module);
  tg_card_memory memory = {.live_bytes = TG_NEW_ARRAY(scope, int64_t, body->ops.count)};
  int64_t live = 0;
  TG_EACH(argument, body->arguments) live += tg_byte_count((*argument)->type);
  memory.peak_bytes = live;
  for (int at = 0; at < body->ops.count; at++) {
    const tg_op *op = body->ops.items[at];
    for (int i = 0; i < op->result_count; i++) live += tg_byte_count(op->results[i]->type);
    memory.live_bytes[at] = live;
    memory.peak_bytes = tg_max(memory.peak_bytes, live);
    tg_values inputs = tg_inputs_of(scope, op);
    TG_EACH(value, inputs)
      if ((*value)->op && --values[(*value)->id].uses_left == 0)
        live -= tg_byte_count((*value)->type);
  }
  return memory;
}

static const char *padding_text(tg_scope *scope, const tg_card_program *card,
                                const tg_value *value) {
  tg_layout layout = tg_layout_of(card, value);
  const char *name = value->op && value->op->location ? value->op->location->name : nullptr;
  return tg_format(
      scope, "%s grows from %s to %s%s%s", tg_type_text(scope, value->type),
      tg_bytes_text(scope, (double)tg_logical_bytes(value->type, layout)),
      tg_bytes_text(scope, (double)tg_allocated_bytes(card->target, value->type, layout)),
      name ? " in " : "", name ? name : "");
}

static void weigh(tg_scope *scope, const tg_whole_model *whole, const tg_card_program *card) {
  tg_model *model = whole->model;
  tg_card_memory memory =
      card->target ? tg_weigh_on_card(scope, card) : weigh_on_cpu(scope, card->module);
  const tg_block *body = body_of(card->module);
  for (int at = 0; at < body->ops.count; at++) {
    tg_model_step *step = step_of(whole, body->ops.items[at]);
    if (step) step->live_bytes = fmax(step->live_bytes, (double)memory.live_bytes[at]);
  }
  model->peak_bytes = (double)memory.peak_bytes;
  if (card->target) model->dram_bytes = (double)card->target->dram_bytes;
  if (card->target && memory.worst_padded)
    model->worst_padding =
        tg_report_keep(whole->report, padding_text(scope, card, memory.worst_padded));
}

typedef struct ending {
  const tg_whole_model *whole;
  void *const *expected;
} ending;

static void finish(tg_scope *scope, void *context) {
  const tg_whole_model *whole = ((const ending *)context)->whole;
  void *const *expected = ((const ending *)context)->expected;
  const tg_survey *survey = whole->survey;
  list_ttnn_ops(tg_child_scope(scope), whole, body_of(whole->lowered.module));
  tg_card_program card =
      placed(scope, survey->target, survey->recognise(scope, survey, whole->unplaced));
  weigh(scope, whole, &card);
  if (!survey->arguments) return;
  tg_values results = body_of(whole->module)->results;
  void **actual = tg_new_data(scope, results);
  const tg_module *runnable = card.target ? tg_model_card(scope, &card) : card.module;
  const char *problem = tg_try_running(scope, survey, runnable, survey->arguments, actual);
  if (!problem && expected) {
    whole->model->whole.accuracy = tg_measure_all(results, actual, expected);
    problem = tg_shortfall(scope, whole->model->whole.accuracy, survey->thresholds);
  }
  note_problem(whole, problem);
}

void tg_finish_whole(tg_scope *scope, const tg_whole_model *whole, void *const *expected) {
  if (whole->lowered.module)
    note_problem(whole, tg_attempt(scope, finish, &(ending){whole, expected}));
}
