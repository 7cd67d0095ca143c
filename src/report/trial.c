#include "report/trial.h"

#include "ir/passes.h"
#include "lower/lower.h"
#include "reference/reference.h"
#include "runtime/run.h"
#include "schedule/schedule.h"
#include "simplify/simplify.h"

#include <string.h>

typedef struct trial {
  const tg_survey *survey;
  const tg_module *module;
  void *const *arguments, *const *results;
} trial;

const char *tg_attempt(tg_scope *scope, void (*body)(tg_scope *, void *), void *context) {
  tg_status status = tg_try(scope, body, context);
  if (status == TG_INTERRUPTED) tg_raise_from(scope, scope);
  if (status == TG_OK) return nullptr;
  const char *cause = strstr(scope->message, "error: ") + strlen("error: ");
  return tg_copy_string(scope, cause, strlen(cause));
}

static bool has_host_op(const tg_block *block) {
  TG_EACH(op, block->ops) {
    if (!tg_is_ttnn((*op)->code) && !tg_is_control_flow(*op)) return true;
    TG_EACH(region, (*op)->regions)
      if (has_host_op(*region)) return true;
  }
  return false;
}

/* An op is simplified only if it must be, or one that changes nothing would show no TTNN op. */
static void lower(tg_scope *scope, void *context) {
  trial *t = context;
  const tg_module *lowered = tg_lower(scope, t->module);
  if (has_host_op(lowered->functions.items[0]->body))
    lowered = tg_lower(scope, tg_simplify(scope, t->module, false));
  t->module = lowered;
}

/* Alone, an op's activations could be taken for weights. */
static void place(tg_scope *scope, void *context) {
  trial *t = context;
  if (!t->survey->target) return;
  tg_target *target = tg_duplicate(scope, t->survey->target, 1, sizeof *target);
  target->never_guesses_weights = true;
  tg_card_program program = tg_place_on_card(scope, target, t->module);
  t->module = tg_model_card(scope, &program);
}

static const char *try_pass(tg_scope *scope, void (*pass)(tg_scope *, void *), trial t,
                            const tg_module **result) {
  const char *problem = tg_attempt(scope, pass, &t);
  *result = problem ? nullptr : t.module;
  return problem;
}

const char *tg_try_lowering(tg_scope *scope, const tg_module *module, const tg_module **lowered) {
  return try_pass(scope, lower, (trial){.module = module}, lowered);
}

const char *tg_try_placing(tg_scope *scope, const tg_survey *survey, const tg_module *lowered,
                           const tg_module **runnable) {
  return try_pass(scope, place, (trial){.survey = survey, .module = lowered}, runnable);
}

static void run(tg_scope *scope, void *context) {
  const trial *t = context;
  tg_scope *own = tg_child_scope(scope);
  int threads = t->survey->threads;
  const tg_prepared *prepared = tg_prepare(own, tg_schedule(own, t->module), t->arguments, threads);
  tg_run_plan(own, prepared, t->arguments, t->results, threads);
  tg_scope_release(own);
}

const char *tg_try_running(tg_scope *scope, const tg_survey *survey, const tg_module *module,
                           void *const *arguments, void *const *results) {
  return tg_attempt(scope, run, &(trial){survey, module, arguments, results});
}

static void evaluate(tg_scope *scope, void *context) {
  const trial *t = context;
  const tg_function *function = t->module->functions.items[0];
  tg_evaluate_function(scope, function,
                       tg_tensors_of(scope, function->body->arguments, t->arguments),
                       tg_tensors_of(scope, function->body->results, t->results));
}

const char *tg_try_reference(tg_scope *scope, const tg_module *module, void *const *arguments,
                             void *const *results) {
  return tg_attempt(scope, evaluate, &(trial){nullptr, module, arguments, results});
}

tg_accuracy tg_measure_all(tg_values results, void *const *actual, void *const *expected) {
  tg_accuracy worst = {};
  for (int i = 0; i < results.count; i++)
    worst = tg_worse(worst, tg_measure(results.items[i]->type, actual[i], expected[i]));
  return worst;
}

void **tg_new_data(tg_scope *scope, tg_values values) {
  void **data = TG_NEW_ARRAY(scope, void *, values.count);
  for (int i = 0; i < values.count; i++)
    data[i] = tg_allocate_data(scope, tg_byte_count(values.items[i]->type));
  return data;
}
