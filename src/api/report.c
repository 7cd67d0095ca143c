#include "api/array.h"
#include "api/pipeline.h"
#include "api/reproducer.h"
#include "report/formats/formats.h"
#include "report/survey.h"

#include <math.h>
#include <tegula/report.h>

tg_report_options tg_report_defaults(void) {
  return (tg_report_options){.min_pcc = 0.99, .max_atol = INFINITY};
}

static void create(tg_scope *scope, void *context) {
  tg_report *report = *(tg_report **)context = TG_NEW(scope, tg_report);
  tg_bequeath(scope, &report->scope);
}

tg_status tg_report_create(tg_report **report) {
  *report = nullptr;
  return tg_guard(create, report);
}

void tg_report_release(tg_report *report) {
  if (report) tg_release_heir(&report->scope);
}

typedef struct addition {
  tg_report *report;
  const char *name;
  const tg_program *program;
  const tg_options *options;
  tg_report_options report_options;
  const tg_array *inputs;
  int input_count;
  const tg_binding *binding;
} addition;

static void visit(tg_scope *scope, const tg_survey *survey, const tg_model *model, int total,
                  const tg_isolated *op, void *const *inputs, void *const *expected) {
  const addition *call = survey->context;
  const tg_report_options *options = &call->report_options;
  int index = model->steps.count - 1, earlier_models = call->report->models.count - 1;
  bool is_wanted = false;
  for (int i = 0; i < options->reproduce_count; i++) {
    int wanted = options->reproduce[i];
    if (wanted >= total || wanted < TG_FIRST_BAD_OP)
      tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "cannot reproduce op %d: the ops of %s are 0 to %d",
               wanted, model->name, total - 1);
    is_wanted |= index == (wanted == TG_FIRST_BAD_OP ? model->first_bad : wanted);
  }
  if (is_wanted) {
    const char *parent = options->reproducer_folder ? options->reproducer_folder : ".";
    const char *prefix = earlier_models ? tg_format(scope, "model-%d-", earlier_models) : "";
    tg_make_folder(scope, parent);
    tg_save_reproducer(scope, tg_format(scope, "%s/%sop-%d", parent, prefix, index), op, inputs,
                       expected);
  }
  if (options->progress) options->progress(options->context, index + 1, total);
}

static const tg_module *lower(tg_scope *scope, const tg_survey *survey, const tg_module *module) {
  const addition *call = survey->context;
  return tg_resume_passes(scope, call->binding, module, TG_STAGE_SIMPLIFIED, TG_STAGE_LOWERED);
}

static const tg_module *recognise(tg_scope *scope, const tg_survey *survey,
                                  const tg_module *module) {
  const addition *call = survey->context;
  return tg_resume_passes(scope, call->binding, module, TG_STAGE_LOWERED + 1, TG_STAGE_TTNN - 1);
}

static const char *target_text(tg_scope *scope, const tg_options *options) {
  tg_text text = {.scope = scope};
  tg_print(&text, "%s", options->target);
  for (int i = 0; i < options->setting_count; i++)
    tg_print(&text, ", %s %s", options->settings[i].name, options->settings[i].value);
  return text.data;
}

static void **all_arguments(tg_scope *scope, const addition *call) {
  const tg_binding *binding = call->binding;
  void **arguments =
      tg_duplicate(scope, binding->frozen_data, binding->argument_count, sizeof(void *));
  for (int i = 0; i < call->input_count; i++)
    arguments[binding->signature.inputs[i].position] = tg_input_data(scope, call->inputs, i);
  return arguments;
}

/* Weights that need not be read are not gathered into dense arrays either. */
static const tg_options *without_weight_data(tg_scope *scope, const tg_options *given) {
  tg_options *options = tg_duplicate(scope, given, 1, sizeof *given);
  tg_weight *weights = tg_duplicate(scope, given->weights, given->weight_count, sizeof *weights);
  for (int i = 0; i < given->weight_count; i++)
    weights[i].array = (tg_array){tg_allocate_data(scope, 0), weights[i].array.shape, nullptr};
  options->weights = weights;
  return options;
}

static const tg_binding *bind(tg_scope *scope, const addition *call) {
  const tg_options *options = call->options;
  if (options && call->report_options.shapes_only) options = without_weight_data(scope, options);
  const tg_binding *binding = tg_bind(scope, call->program, options);
  if (!call->input_count && !binding->signature.is_dynamic) return binding;
  return tg_bind_shapes(scope, binding, call->inputs, call->input_count);
}

static void survey(tg_scope *scope, void *context) {
  addition *call = context;
  const tg_report_options *options = &call->report_options;
  if (!(options->min_pcc >= -1 && options->min_pcc <= 1 && options->max_atol >= 0))
    tg_raise(scope, TG_BAD_ARGUMENT, nullptr,
             "min_pcc must be from -1 to 1, and max_atol at least 0");
  const tg_binding *binding = call->binding = bind(scope, call);
  bool has_values = !options->shapes_only && call->input_count == binding->signature.input_count;
  tg_survey_model(scope, call->report,
                  &(tg_survey){.name = call->name ? call->name : call->program->name,
                               .module = tg_normalise_binding(scope, binding),
                               .arguments = has_values ? all_arguments(scope, call) : nullptr,
                               .target = tg_target_of(scope, &binding->options),
                               .target_text = target_text(scope, &binding->options),
                               .threads = binding->options.threads,
                               .thresholds = {options->min_pcc, options->max_atol},
                               .shapes_only = options->shapes_only,
                               .runs_repeats = options->reproduce_count > 0,
                               .visit = visit,
                               .lower = lower,
                               .recognise = recognise,
                               .context = call});
}

tg_status tg_report_add(tg_report *report, const char *name, tg_program *program,
                        const tg_options *options, const tg_report_options *report_options,
                        const tg_array *inputs, int input_count) {
  return tg_guard(survey, &(addition){report, name, program, options,
                                      report_options ? *report_options : tg_report_defaults(),
                                      inputs, input_count, nullptr});
}

bool tg_report_passed(const tg_report *report) {
  TG_EACH(model, report->models)
    if (model->first_bad >= 0 || model->whole.problem) return false;
  return true;
}

typedef struct printing {
  const tg_report *report;
  const char *format, *path;
  char **text;
} printing;

static void print(tg_scope *scope, void *context) {
  const printing *call = context;
  if (call->text)
    *call->text = tg_export_string(scope, tg_format_report(scope, call->report, call->format));
  else
    tg_save_report(scope, call->report, call->format, call->path);
}

tg_status tg_report_format(const tg_report *report, const char *format, char **text) {
  return tg_guard(print, &(printing){report, format, nullptr, text});
}

tg_status tg_report_save(const tg_report *report, const char *format, const char *path) {
  return tg_guard(print, &(printing){report, format, path, nullptr});
}
