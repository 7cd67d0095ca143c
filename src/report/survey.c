/* Each op runs three times: on the reference evaluator, on the kernels with the same operands for
 * its own error, and on the kernels with their own earlier results for the error so far. */
#include "report/survey.h"

#include "base/interrupt.h"
#include "ir/passes.h"
#include "report/notation.h"
#include "report/seeding.h"
#include "report/trial.h"
#include "report/values.h"
#include "report/whole.h"

#include <string.h>

typedef struct surveyor {
  const tg_survey *survey;
  tg_report *report;
  tg_model *model;
  tg_location *locations; /* one for each step */
  int total;
  bool *is_weight;
  tg_value **mapped;
  tg_held *held;
  bool has_reference;     /* for every op so far */
  tg_map seeded_outcomes; /* by row */
  tg_scope *scope, *scratch;
} surveyor;

/* One op on its way through. */
typedef struct attempt {
  const surveyor *owner;
  const tg_op *op;
  tg_values results;
  tg_isolated isolated;
  const tg_module *lowered, *runnable;
  void **inputs, **expected, **actual;
  tg_outcome outcome;
} attempt;

static void **seeded_data(tg_scope *scope, const tg_op *op, tg_values values) {
  void **data = tg_new_data(scope, values);
  for (int i = 0; i < values.count; i++)
    tg_seed_operand(op, values.items[i], &(tg_tensor){values.items[i]->type, data[i], false}, i);
  return data;
}

static void **held_data(const surveyor *s, tg_values values, bool ours) {
  void **data = TG_NEW_ARRAY(s->scratch, void *, values.count);
  for (int i = 0; i < values.count; i++) {
    const tg_held *held = &s->held[values.items[i]->id];
    data[i] = ours ? held->ours : held->reference;
  }
  return data;
}

static bool has_float_result(tg_values results) {
  TG_EACH(result, results)
    if (tg_is_float(tg_part_dtype((*result)->type->dtype))) return true;
  return false;
}

/* Leaves `expected` or `actual` NULL if that way of running fails. */
static void compare(const surveyor *s, attempt *a) {
  tg_scope *scope = s->scratch;
  tg_outcome *outcome = &a->outcome;
  a->expected = tg_new_data(scope, a->results);
  const char *refusal = tg_try_reference(scope, a->isolated.module, a->inputs, a->expected);
  if (refusal) a->expected = nullptr;
  if (a->lowered) outcome->problem = tg_try_placing(scope, s->survey, a->lowered, &a->runnable);
  if (!a->runnable) return;
  void **actual = tg_new_data(scope, a->results);
  outcome->problem = tg_try_running(scope, s->survey, a->runnable, a->inputs, actual);
  if (outcome->problem) return;
  a->actual = actual;
  outcome->reached = TG_REACHED_EXECUTED;
  /* Random numbers differ, and the reference evaluator knows no TTNN. */
  if (a->op->code == TG_OP_RNG || tg_is_ttnn(a->op->code)) {
    a->expected = actual;
    return;
  }
  outcome->problem = refusal;
  if (refusal) return;
  outcome->accuracy = tg_measure_all(a->results, actual, a->expected);
  outcome->problem = tg_shortfall(scope, outcome->accuracy, s->survey->thresholds);
  if (!outcome->problem && outcome->accuracy.atol > 0 && !has_float_result(a->results))
    outcome->problem = "integers or Booleans differ";
  if (!outcome->problem) outcome->reached = TG_REACHED_MATCH;
}

/* The operands with the error so far. As in the whole model, none that ends a loop is narrowed. */
static void **our_inputs_of(const surveyor *s, const attempt *a) {
  void **data = held_data(s, a->isolated.inputs, true);
  if (!s->survey->target || !a->lowered || !tg_is_control_flow(a->op)) return data;
  const bool *ends_loop = tg_find_loop_ends(s->scratch, a->lowered);
  TG_EACH(argument, a->lowered->functions.items[0]->body->arguments)
    if (ends_loop[(*argument)->id]) data[(*argument)->index] = a->inputs[(*argument)->index];
  return data;
}

/* After a failure, the ops that follow get the best values to be had. */
static tg_accuracy carry_on(const surveyor *s, const attempt *a) {
  tg_values inputs = a->isolated.inputs;
  void **expected = a->expected ? a->expected : a->actual, **ours = a->actual;
  if (!expected) expected = seeded_data(s->scratch, a->op, a->results);
  void **our_inputs = our_inputs_of(s, a);
  tg_accuracy so_far = a->outcome.accuracy;
  if (so_far.is_measured && memcmp(our_inputs, a->inputs, inputs.count * sizeof(void *)) != 0) {
    if (tg_try_running(s->scratch, s->survey, a->runnable, our_inputs, ours)) ours = nullptr;
    so_far = ours ? tg_measure_all(a->results, ours, expected) : (tg_accuracy){};
  }
  for (int i = 0; i < a->results.count; i++)
    tg_hold(s->scratch, &s->held[a->results.items[i]->id], a->results.items[i]->type, expected[i],
            (ours ? ours : expected)[i]);
  return so_far;
}

static void compare_on_seeded(tg_scope *scope, void *context) {
  attempt *a = context;
  a->inputs = seeded_data(scope, a->op, a->isolated.inputs);
  compare(a->owner, a);
}

/* A variation runs just once, and a loop not at all, as it might never end. */
static void try_seeded(surveyor *s, attempt *a, const tg_stablehlo_row *row) {
  if (tg_is_control_flow(a->op)) return;
  tg_outcome **known =
      (tg_outcome **)tg_map_slot(s->scope, &s->seeded_outcomes, &row, sizeof(tg_stablehlo_row *));
  if (*known && !s->survey->runs_repeats) {
    a->outcome = **known;
    return;
  }
  const char *failure = tg_attempt(s->scratch, compare_on_seeded, a);
  a->outcome.problem = tg_report_keep(s->report, failure ? failure : a->outcome.problem);
  *known = tg_duplicate(s->scope, &a->outcome, 1, sizeof a->outcome);
}

/* A constant is a weight, and so is a weight rearranged. */
static void note_weights(const surveyor *s, const attempt *a) {
  tg_opcode code = a->op->code;
  bool only_weights = code == TG_OP_CONSTANT || code == TG_OP_RESHAPE || code == TG_OP_TRANSPOSE ||
                      code == TG_OP_SLICE || code == TG_OP_CONVERT;
  TG_EACH(input, a->isolated.inputs) only_weights &= s->is_weight[(*input)->id];
  TG_EACH(result, a->results) s->is_weight[(*result)->id] = only_weights;
}

static void add_step(const surveyor *s, const attempt *a, tg_stablehlo_row *row,
                     tg_accuracy so_far) {
  tg_report *report = s->report;
  tg_origin origin = tg_origin_of(s->scratch, a->op->location);
  tg_model_step step = {.row = row,
                        .module = tg_report_keep(report, origin.module),
                        .source = tg_report_keep(report, origin.source),
                        .own = a->outcome,
                        .accumulated = so_far};
  step.problem = step.own.problem = tg_report_keep(report, step.own.problem);
  const char *drift = tg_shortfall(s->scratch, so_far, s->survey->thresholds);
  if (!step.problem && drift)
    step.problem =
        tg_report_keep(report, tg_format(s->scratch, "with the error so far, %s", drift));
  if (step.problem && s->model->first_bad < 0) s->model->first_bad = s->model->steps.count;
  tg_merge_outcome(&row->outcome, step.own);
  TG_PUSH(&report->scope, s->model->steps, step);
}

static void survey_op(surveyor *s, const tg_op *op, bool has_values) {
  tg_scope *scope = s->scratch;
  const tg_survey *survey = s->survey;
  attempt a = {.owner = s,
               .op = op,
               .results = tg_results_of(op),
               .isolated = tg_isolate(scope, op, s->is_weight, s->mapped)};
  a.outcome.problem = tg_try_lowering(scope, a.isolated.module, &a.lowered);
  a.outcome.reached = a.lowered ? TG_REACHED_LOWERED : TG_REACHED_STABLEHLO;
  tg_description words = tg_describe(scope, op, a.lowered, survey->target != nullptr);
  tg_stablehlo_row *row = tg_count_stablehlo_row(s->report, words.row, words.detail);
  s->model->host_ops += words.is_host;
  note_weights(s, &a);
  if (has_values) {
    a.inputs = held_data(s, a.isolated.inputs, false);
    compare(s, &a);
    s->has_reference &= a.expected && a.expected != a.actual;
  } else if (!survey->shapes_only) {
    try_seeded(s, &a, row);
  }
  add_step(s, &a, row, has_values ? carry_on(s, &a) : (tg_accuracy){});
  survey->visit(scope, survey, s->model, s->total, &a.isolated, a.inputs, a.expected);
}

/* The ops inside loops and branches are steps too. They have no one value, so theirs are seeded. */
static void survey_block(surveyor *s, const tg_block *block, bool has_values) {
  TG_EACH(item, block->ops) {
    const tg_op *op = *item;
    tg_poll_interrupt(s->scope);
    if (op->result_count) survey_op(s, op, has_values);
    tg_values read = has_values ? tg_inputs_of(s->scratch, op) : (tg_values){};
    TG_EACH(value, read) tg_use_held(&s->held[(*value)->id]);
    tg_scope_release(s->scratch);
    if (tg_is_control_flow(op))
      TG_EACH(region, op->regions) survey_block(s, *region, false);
  }
}

/* Counts the steps, and once there is room, gives each op a location of its own. */
static void number_steps(surveyor *s, const tg_block *block) {
  TG_EACH(item, block->ops) {
    tg_op *op = *item;
    if (op->result_count && s->locations) {
      if (op->location) s->locations[s->total] = *op->location;
      op->location = &s->locations[s->total];
    }
    s->total += op->result_count > 0;
    if (tg_is_control_flow(op))
      TG_EACH(region, op->regions) number_steps(s, *region);
  }
}

static tg_model *add_model(tg_report *report, const tg_survey *survey) {
  const char *values = survey->arguments ? "the model's own" : "seeded";
  tg_model model = {.name = tg_report_keep(report, *survey->name ? survey->name : "model"),
                    .target = tg_report_keep(report, survey->target_text),
                    .values = survey->shapes_only ? nullptr : values,
                    .first_bad = -1};
  TG_PUSH(&report->scope, report->models, model);
  return &report->models.items[report->models.count - 1];
}

/* A card also takes some arguments for weights that are not frozen. */
static void take_arguments(const surveyor *s, const tg_function *function,
                           const tg_card_program *card) {
  for (int i = 0; i < function->body->arguments.count; i++) {
    int id = function->body->arguments.items[i]->id;
    const tg_block *placed = card->target ? card->module->functions.items[0]->body : nullptr;
    s->is_weight[id] = placed ? card->residences[placed->arguments.items[i]->id].is_weight
                              : function->parameters[i].is_frozen;
    if (s->survey->arguments) s->held[id].reference = s->held[id].ours = s->survey->arguments[i];
  }
}

void tg_survey_model(tg_scope *scope, tg_report *report, const tg_survey *survey) {
  report->scope.parent = scope;
  const tg_module *module = tg_rewrite_and_prune(scope, survey->module, nullptr, nullptr);
  const tg_function *function = module->functions.items[0];
  surveyor s = {.survey = survey,
                .report = report,
                .model = add_model(report, survey),
                .is_weight = TG_NEW_ARRAY(scope, bool, module->value_count),
                .mapped = TG_NEW_ARRAY(scope, tg_value *, module->value_count),
                .held = tg_new_held_values(scope, module),
                .has_reference = true,
                .scope = scope,
                .scratch = tg_child_scope(scope)};
  number_steps(&s, function->body);
  s.locations = TG_NEW_ARRAY(scope, tg_location, s.total);
  s.total = 0;
  number_steps(&s, function->body);
  tg_whole_model whole = {survey, report, s.model, module, s.locations, nullptr, {0}};
  tg_lower_whole(scope, &whole);
  take_arguments(&s, function, &whole.lowered);
  survey_block(&s, function->body, survey->arguments != nullptr);
  tg_finish_whole(scope, &whole,
                  s.has_reference ? held_data(&s, function->body->results, false) : nullptr);
}
