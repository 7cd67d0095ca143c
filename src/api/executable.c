#include "api/executable.h"

#include "api/pipeline.h"
#include "api/shape_cache.h"
#include "api/statistics.h"
#include "ir/detach.h"
#include "schedule/schedule.h"

/* Only the last pass's module is kept. */
static const tg_module *lower_into(tg_scope *scope, tg_scope *kept, const tg_binding *binding) {
  tg_scope *passing = tg_child_scope(scope);
  tg_stage last = binding->options.reference ? TG_STAGE_NORMALISED : TG_STAGE_TTNN;
  const tg_module *module =
      tg_detach(kept, passing, tg_run_passes(passing, binding, last), binding->program->module);
  tg_scope_release(passing);
  return module;
}

static void compile_static(tg_scope *scope, tg_scope *kept, tg_executable *executable) {
  tg_binding *binding = &executable->binding;
  const tg_options *options = &binding->options;
  const tg_module *module = lower_into(scope, kept, binding);
  executable->function = module->functions.items[0];
  tg_describe_results(kept, &binding->signature, executable->function);
  if (!options->reference) {
    executable->plan = tg_schedule(kept, module);
    executable->prepared =
        tg_prepare(kept, executable->plan, binding->frozen_data, options->threads);
  }
  executable->statistics = tg_count_work(executable->function, executable->plan);
}

tg_executable *tg_make_executable(tg_scope *scope, tg_scope *kept, const tg_binding *binding) {
  tg_executable *executable = TG_NEW(kept, tg_executable);
  executable->references = 1;
  executable->binding = *binding;
  if (binding->signature.is_dynamic)
    executable->cache = tg_new_shape_cache(kept, binding);
  else
    compile_static(scope, kept, executable);
  executable->statistics.threads = binding->options.threads;
  tg_bequeath(kept, &executable->scope);
  return executable;
}

typedef struct compilation {
  tg_program *program;
  const tg_options *options;
  tg_executable **executable;
} compilation;

static void compile(tg_scope *scope, void *context) {
  const compilation *call = context;
  tg_scope *kept = tg_child_scope(scope);
  tg_hold_program(kept, call->program);
  *call->executable = tg_make_executable(scope, kept, tg_bind(kept, call->program, call->options));
}

tg_status tg_compile(tg_program *program, const tg_options *options, tg_executable **executable) {
  *executable = nullptr;
  return tg_guard(compile, &(compilation){program, options, executable});
}

void tg_drop_executable(tg_executable *executable) {
  if (executable && --executable->references == 0) tg_release_heir(&executable->scope);
}

void tg_executable_release(tg_executable *executable) {
  tg_executable *origin = executable ? executable->origin : nullptr;
  tg_drop_executable(executable);
  tg_drop_executable(origin);
}

const tg_signature *tg_executable_signature(const tg_executable *executable) {
  return &executable->binding.signature;
}

tg_statistics tg_executable_statistics(const tg_executable *executable) {
  return executable->statistics;
}
