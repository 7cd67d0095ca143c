/* Running an executable with a clock on each step. */
#include "api/array.h"
#include "api/executable.h"
#include "api/loan.h"
#include "report/step_times.h"

enum { MOST_TRACE_EVENTS = 50000 };

typedef struct profiling {
  tg_executable *executable;
  const tg_array *inputs;
  int input_count, runs;
  char **table, **trace;
} profiling;

static const tg_profile *time_runs(tg_scope *scope, const profiling *call,
                                   const tg_executable *executable) {
  const tg_signature *signature = tg_executable_signature(executable);
  void **inputs = TG_NEW_ARRAY(scope, void *, signature->input_count);
  void **outputs = TG_NEW_ARRAY(scope, void *, signature->output_count);
  for (int i = 0; i < signature->input_count; i++)
    inputs[i] = tg_input_data(scope, call->inputs, i);
  for (int i = 0; i < signature->output_count; i++)
    outputs[i] = tg_borrow_for(scope, tg_shape_bytes(&signature->outputs[i].shape));
  void *on_stack[TG_FEW_POINTERS];
  void *const *arguments = tg_all_arguments(scope, executable, inputs, on_stack);
  int threads = executable->binding.options.threads;
  tg_run_plan(scope, executable->prepared, arguments, outputs, threads); /* to warm up */
  tg_profile *profile =
      tg_new_profile(scope, executable->plan, call->trace ? MOST_TRACE_EVENTS : 0);
  for (int run = 0; run < call->runs; run++)
    tg_profile_plan(scope, executable->prepared, arguments, outputs, threads, profile);
  return profile;
}

static void profile_runs(tg_scope *scope, void *context) {
  const profiling *call = context;
  const tg_executable *executable =
      tg_executable_for(scope, call->executable, call->inputs, call->input_count);
  if (!executable->plan || call->runs < 1)
    tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "a profile needs a plan, and at least one run");
  const tg_profile *profile = time_runs(scope, call, executable);
  tg_text table = {.scope = scope}, trace = {.scope = scope};
  tg_print_step_times(&table, executable->plan, profile, call->runs);
  if (call->trace) tg_print_trace(&trace, profile);
  *call->table = tg_export_string(scope, table.data);
  if (call->trace) *call->trace = tg_export_string(scope, trace.data);
}

tg_status tg_executable_profile(tg_executable *executable, const tg_array *inputs, int input_count,
                                int runs, char **table, char **trace) {
  *table = nullptr;
  tg_status status =
      tg_guard(profile_runs, &(profiling){executable, inputs, input_count, runs, table, trace});
  if (status == TG_OK) return status;
  tg_string_free(*table);
  *table = nullptr;
  return status;
}
