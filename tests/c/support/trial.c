#include "support/trial.h"

#include "base/map.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

const char *fill_template(tg_scope *scope, const char *template, ...) {
  const char *values[128] = {};
  va_list arguments;
  va_start(arguments, template);
  for (int letter; (letter = va_arg(arguments, int));)
    values[letter] = va_arg(arguments, const char *);
  va_end(arguments);
  tg_text text = {.scope = scope};
  for (const char *c = template; *c; c++)
    if (*c == '$' && values[(int)c[1]])
      tg_print(&text, "%s", values[(int)*++c]);
    else
      tg_write(&text, c, 1);
  return text.data;
}

static void expect_ok(const trial *t, tg_status status) {
  if (status != TG_OK) fail_msg("%s\n%s", tg_last_error(), t->text);
}

static uint64_t seeded(int input, int64_t index, int purpose) {
  return tg_hash((int64_t[]){input, index, purpose}, 3 * sizeof(int64_t));
}

static tg_array new_array(tg_scope *scope, tg_shape shape) {
  return (tg_array){tg_allocate_data(scope, tg_shape_bytes(&shape)), shape, nullptr};
}

/* A complex number's parts count as elements. */
static int64_t part_count(const tg_array *array) {
  return tg_shape_count(&array->shape) * (tg_is_complex(array->shape.dtype) ? 2 : 1);
}

static void release_program(void *program) { tg_program_release(program); }
static void release_executable(void *executable) { tg_executable_release(executable); }

trial start_trial(tg_scope *scope, const char *text, int64_t low, int64_t high) {
  trial t = {.scope = scope, .text = text};
  expect_ok(&t, tg_program_read("trial", text, strlen(text), &t.program));
  tg_defer(scope, release_program, t.program);
  const tg_signature *signature =
      tg_executable_signature(compile_trial(&t, (tg_options){.reference = true}));
  t.input_count = signature->input_count;
  t.output_count = signature->output_count;
  for (int i = 0; i < t.input_count; i++) {
    tg_array *array = &t.inputs[i];
    *array = new_array(scope, signature->inputs[i].shape);
    tg_dtype dtype = tg_part_dtype(array->shape.dtype);
    for (int64_t at = 0; at < part_count(array); at++) {
      int64_t x = low + (int64_t)(seeded(i, at, 0) % (high - low + 1));
      tg_store_bits(dtype, array->data, at,
                    tg_is_float(dtype) ? tg_encode_float(dtype, (double)x)
                    : dtype == TG_I1   ? x & 1
                                       : (uint64_t)x);
    }
  }
  return t;
}

void add_special_values(trial *t, int input) {
  static const double specials[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0, 0.0};
  const tg_array *array = &t->inputs[input];
  tg_dtype dtype = array->shape.dtype;
  for (int64_t at = 0; tg_is_float(dtype) && at < part_count(array); at++) {
    uint64_t pick = seeded(input, at, 1) % (8 * TG_COUNT_OF(specials));
    if (pick < TG_COUNT_OF(specials))
      tg_store_bits(dtype, array->data, at, tg_encode_float(dtype, specials[pick]));
  }
}

void randomise_bits(trial *t, int input) {
  const tg_array *array = &t->inputs[input];
  tg_dtype dtype = array->shape.dtype;
  for (int64_t at = 0; at < part_count(array); at++)
    tg_store_bits(dtype, array->data, at, seeded(input, at, 2) >> (64 - tg_dtypes[dtype].bits));
}

tg_executable *compile_trial(const trial *t, tg_options options) {
  tg_executable *executable;
  options.verify = true;
  expect_ok(t, tg_compile(t->program, &options, &executable));
  tg_defer(t->scope, release_executable, executable);
  return executable;
}

tg_array *run_trial(const trial *t, tg_options options) {
  tg_executable *executable = compile_trial(t, options);
  const tg_signature *signature = tg_executable_signature(executable);
  tg_array inputs[MOST_TRIAL_ARRAYS], *outputs = TG_NEW_ARRAY(t->scope, tg_array, t->output_count);
  for (int i = 0; i < signature->input_count; i++)
    inputs[i] = t->inputs[signature->inputs[i].position];
  for (int i = 0; i < t->output_count; i++)
    outputs[i] = new_array(t->scope, signature->outputs[i].shape);
  expect_ok(t, tg_run(executable, inputs, signature->input_count, outputs, t->output_count));
  return outputs;
}

const char *plan_of(const trial *t, tg_options options) {
  char *text;
  expect_ok(t, tg_program_emit(t->program, &options, nullptr, 0, "plan", &text));
  const char *copy = tg_format(t->scope, "%s", text);
  tg_string_free(text);
  return copy;
}

int count_steps(const char *plan, const char *kind) {
  int count = 0;
  for (const char *line = plan; (line = strchr(line, '\n'));) {
    line += strspn(line, "\n ");
    count += !strncmp(line, kind, strlen(kind)) && line[strlen(kind)] == ' ';
  }
  return count;
}

void expect_same(const trial *t, const tg_array *got, const tg_array *wanted, double tolerance) {
  for (int i = 0; i < t->output_count; i++) {
    tg_dtype dtype = tg_part_dtype(wanted[i].shape.dtype);
    for (int64_t at = 0; at < part_count(&wanted[i]); at++) {
      if (tg_load_bits(dtype, got[i].data, at) == tg_load_bits(dtype, wanted[i].data, at)) continue;
      double x = tg_load_real(dtype, got[i].data, at), y = tg_load_real(dtype, wanted[i].data, at);
      if (tg_is_float(dtype) && ((isnan(x) && isnan(y)) || fabs(x - y) < tolerance)) continue;
      fail_msg("result %d has %g at %lld, not %g\n%s\n%s", i, x, (long long)at, y, t->text,
               plan_of(t, (tg_options){}));
    }
  }
}

void expect_reference(const trial *t, const char *kind, double tolerance) {
  const char *plan = plan_of(t, (tg_options){});
  if (count_steps(plan, "host") || (kind && !count_steps(plan, kind)))
    fail_msg("the wrong kinds of step\n%s\n%s", t->text, plan);
  const tg_array *alone = run_trial(t, (tg_options){.threads = 1});
  expect_same(t, alone, run_trial(t, (tg_options){.reference = true}), tolerance);
  expect_same(t, run_trial(t, (tg_options){.threads = 3}), alone, 0);
}
