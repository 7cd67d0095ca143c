/* Printing a program at a stage of compiling. */
#include "report/emit.h"
#include "api/pipeline.h"
#include "ir/print.h"
#include "schedule/schedule.h"

#include <string.h>

typedef struct emission {
  const tg_program *program;
  const tg_options *options;
  const tg_array *inputs;
  int input_count;
  const char *stage;
  char **text;
} emission;

static tg_binding *bind_call(tg_scope *scope, const emission *call) {
  tg_binding *binding = tg_bind(scope, call->program, call->options);
  if (!binding->signature.is_dynamic) return binding;
  return tg_bind_shapes(scope, binding, call->inputs, call->input_count);
}

static const tg_module *module_at(tg_scope *scope, const emission *call, tg_stage stage) {
  return tg_run_passes(scope, bind_call(scope, call), stage);
}

/* Python is always for a card. */
static void emit_ttnn(tg_text *text, const emission *call, bool as_python) {
  tg_binding *binding = bind_call(text->scope, call);
  if (as_python && !strcmp(binding->options.target, "cpu")) binding->options.target = "wormhole";
  const tg_target *target = tg_target_of(text->scope, &binding->options);
  const tg_module *module = tg_run_passes(text->scope, binding, TG_STAGE_RECOGNISED);
  if (!target) {
    tg_print_module(text, module);
    return;
  }
  tg_card_program program = tg_place_on_card(text->scope, target, module);
  (as_python ? tg_emit_python : tg_emit_ttnn)(text, &program);
}

static tg_stage find_stage(tg_scope *scope, const char *name) {
  for (tg_stage stage = 0; stage < TG_STAGE_COUNT; stage++)
    if (!strcmp(name, tg_stage_name(stage))) return stage;
  tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "cannot emit '%s'; try stablehlo, ttnn, plan or python",
           name);
}

static void emit(tg_scope *scope, void *context) {
  const emission *call = context;
  tg_text text = {.scope = scope};
  if (!strcmp(call->stage, "stablehlo"))
    tg_print_module(&text, call->program->module);
  else if (!strcmp(call->stage, "ttnn") || !strcmp(call->stage, "python"))
    emit_ttnn(&text, call, !strcmp(call->stage, "python"));
  else if (!strcmp(call->stage, "plan"))
    tg_print_plan(&text, tg_schedule(scope, module_at(scope, call, TG_STAGE_TTNN)));
  else
    tg_print_module(&text, module_at(scope, call, find_stage(scope, call->stage)));
  *call->text = tg_export_string(scope, text.data);
}

tg_status tg_program_emit(tg_program *program, const tg_options *options, const tg_array *inputs,
                          int input_count, const char *stage, char **text) {
  return tg_guard(emit, &(emission){program, options, inputs, input_count, stage, text});
}
