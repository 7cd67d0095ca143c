#include "api/pipeline.h"

#include "api/unsupported.h"
#include "ir/verify.h"
#include "lower/lower.h"
#include "simplify/complex.h"
#include "simplify/loop_products.h"
#include "simplify/simplify.h"

#include <string.h>

typedef const tg_module *pass(tg_scope *scope, const tg_module *module, const tg_binding *binding);

static bool takes_dynamic_shapes(const tg_function *function) {
  TG_EACH(argument, function->body->arguments)
    if (!tg_is_static((*argument)->type)) return true;
  return false;
}

/* Freezes weights, and drops the donations that cannot be honoured. */
static void mark_parameters(tg_scope *scope, tg_function *function, const tg_binding *binding) {
  int count = function->body->arguments.count;
  if (count != binding->argument_count)
    tg_raise(scope, TG_UNSUPPORTED, function->location, "the entry's arguments cannot be passed");
  function->parameters = tg_duplicate(scope, function->parameters, count, sizeof(tg_parameter));
  tg_values results = function->body->results;
  bool *is_taken = TG_NEW_ARRAY(scope, bool, results.count);
  for (int i = 0; i < count; i++) {
    tg_parameter *parameter = &function->parameters[i];
    parameter->is_frozen = binding->frozen_data[i] && binding->may_repack_weights;
    int result = parameter->aliased_result;
    if (result < 0) continue;
    if (binding->frozen_data[i] || is_taken[result] ||
        !tg_types_equal(function->body->arguments.items[i]->type, results.items[result]->type))
      parameter->aliased_result = -1;
    else
      is_taken[result] = true;
  }
}

const tg_module *tg_normalise_binding(tg_scope *scope, const tg_binding *binding) {
  const tg_type **types = takes_dynamic_shapes(binding->entry) ? binding->argument_types : nullptr;
  tg_module *normalised = tg_normalise(scope, binding->program->module, binding->entry, types);
  mark_parameters(scope, normalised->functions.items[0], binding);
  return normalised;
}

static const tg_module *normalise(tg_scope *scope, const tg_module *, const tg_binding *binding) {
  const tg_module *normalised = tg_normalise_binding(scope, binding);
  tg_refuse_unsupported(scope, normalised);
  return normalised;
}

static const tg_module *simplify(tg_scope *scope, const tg_module *module,
                                 const tg_binding *binding) {
  module = tg_simplify(scope, tg_split_complex(scope, module), !binding->options.no_folding);
  return tg_batch_loop_products(scope, module);
}

static const tg_module *lower(tg_scope *scope, const tg_module *module, const tg_binding *) {
  return tg_lower(scope, module);
}

static const tg_module *recognise(tg_scope *scope, const tg_module *module, const tg_binding *) {
  return tg_recognise(scope, module);
}

const tg_target *tg_target_of(tg_scope *scope, const tg_options *options) {
  tg_target *target = tg_new_target(scope, options->target);
  for (int i = 0; i < options->setting_count; i++)
    tg_apply_setting(scope, target, options->settings[i].name, options->settings[i].value);
  return target;
}

static const tg_module *apply_target(tg_scope *scope, const tg_module *module,
                                     const tg_binding *binding) {
  const tg_target *target = tg_target_of(scope, &binding->options);
  if (!target) return module;
  tg_card_program program = tg_place_on_card(scope, target, module);
  return tg_model_card(scope, &program);
}

static const struct {
  const char *stage;
  pass *run;
} passes[TG_STAGE_COUNT] = {
    [TG_STAGE_NORMALISED] = {"normalised", normalise},
    [TG_STAGE_SIMPLIFIED] = {"simplified", simplify},
    [TG_STAGE_LOWERED] = {"lowered", lower},
    [TG_STAGE_RECOGNISED] = {"recognised", recognise},
    [TG_STAGE_TTNN] = {"ttnn", apply_target},
};

const char *tg_stage_name(tg_stage stage) { return passes[stage].stage; }

static void verify(tg_scope *scope, void *module) { tg_verify(scope, module); }

const tg_module *tg_run_passes(tg_scope *scope, const tg_binding *binding, tg_stage last) {
  return tg_resume_passes(scope, binding, binding->program->module, TG_STAGE_NORMALISED, last);
}

const tg_module *tg_resume_passes(tg_scope *scope, const tg_binding *binding,
                                  const tg_module *module, tg_stage first, tg_stage last) {
  for (tg_stage stage = first; stage <= last; stage++) {
    module = passes[stage].run(scope, module, binding);
    if (binding->options.verify && tg_try(scope, verify, (void *)module) != TG_OK)
      tg_raise(scope, scope->status, nullptr, "the %s program is invalid: %s", passes[stage].stage,
               scope->message);
  }
  return module;
}
