/* No program that verifies may go out of bounds, whatever its attributes and index values.
 * The program's hash chooses its options, its dynamic sizes and its inputs. */
#include "api/executable.h"
#include "base/map.h"
#include "ir/passes.h"

#include <stdlib.h>

enum { MEMORY_LIMIT = 16 << 20, LARGEST_ARRAY_BYTES = 1 << 18 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct trial {
  tg_program *program;
  tg_options options;
  int64_t dynamic_size;
  unsigned seed;
} trial;

static bool one_in(trial *t, int count) { return rand_r(&t->seed) / 16 % count == 0; }

static void require(tg_scope *scope, tg_status status) {
  if (status != TG_OK) tg_raise(scope, status, nullptr, "the trial ends here");
}

static tg_array make_array(tg_scope *scope, trial *t, tg_shape shape) {
  static const int64_t extremes[] = {0, 1, 2, 5, -1, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
  double bytes = tg_bytes_of(shape.dtype);
  for (int i = 0; i < shape.rank; i++) {
    if (shape.dims[i] == TG_DYNAMIC) shape.dims[i] = t->dynamic_size;
    bytes *= (double)shape.dims[i];
  }
  require(scope, bytes > LARGEST_ARRAY_BYTES ? TG_OVER_LIMIT : TG_OK);
  void *data = tg_allocate_data(scope, (size_t)bytes);
  tg_dtype part = tg_part_dtype(shape.dtype);
  for (int64_t i = 0; i < (int64_t)bytes / tg_bytes_of(part); i++) {
    int64_t value = extremes[rand_r(&t->seed) % TG_COUNT_OF(extremes)];
    bool is_converted = tg_is_float(part) && value % 2;
    tg_store_bits(part, data, i,
                  is_converted ? tg_encode_float(part, (double)value) : (uint64_t)value);
  }
  return (tg_array){.data = data, .shape = shape};
}

static tg_array *make_arrays(tg_scope *scope, trial *t, const tg_port *ports, int count) {
  tg_array *arrays = TG_NEW_ARRAY(scope, tg_array, count);
  for (int i = 0; i < count; i++) arrays[i] = make_array(scope, t, ports[i].shape);
  return arrays;
}

static void freeze_some(tg_scope *scope, trial *t) {
  const tg_signature *signature = &tg_bind(scope, t->program, &t->options)->signature;
  tg_weight *weights = TG_NEW_ARRAY(scope, tg_weight, signature->input_count);
  t->options.weights = weights;
  for (int i = 0; i < signature->input_count; i++)
    if (one_in(t, 2))
      weights[t->options.weight_count++] =
          (tg_weight){.position = i, .array = make_array(scope, t, signature->inputs[i].shape)};
}

/* Time is not limited, so a program with a vast value or window may rightly run for hours. */
static bool is_brief(const tg_block *block) {
  TG_EACH(op, block->ops) {
    tg_values results = tg_results_of(*op);
    TG_EACH(result, results)
      if (tg_byte_count((*result)->type) > LARGEST_ARRAY_BYTES) return false;
    tg_ints window = tg_get_ints(*op, TG_KEY_WINDOW_DIMENSIONS);
    double taps = 1;
    for (int i = 0; i < window.count; i++) taps *= (double)window.at[i];
    if (taps > 1000) return false;
    TG_EACH(region, (*op)->regions)
      if (!is_brief(*region)) return false;
  }
  return true;
}

static void release_executable(void *executable) { tg_executable_release(executable); }

static void compile_and_run(tg_scope *scope, void *context) {
  trial *t = context;
  if (one_in(t, 4) && is_brief(tg_find_entry(scope, t->program, t->options.entry)->body))
    freeze_some(scope, t);
  tg_executable *executable;
  require(scope, tg_compile(t->program, &t->options, &executable));
  tg_defer(scope, release_executable, executable);
  const tg_signature *signature = tg_executable_signature(executable);
  int count = signature->input_count;
  tg_array *inputs = make_arrays(scope, t, signature->inputs, count);
  if (one_in(t, 8)) {
    static const char *const stages[] = {"ttnn", "plan", "python"};
    char *text = nullptr;
    tg_program_emit(t->program, &t->options, inputs, count, stages[rand_r(&t->seed) % 3], &text);
    tg_string_free(text);
  }
  executable = tg_executable_for(scope, executable, inputs, count);
  if (!is_brief(executable->function->body)) return;
  signature = tg_executable_signature(executable);
  tg_run(executable, inputs, count,
         make_arrays(scope, t, signature->outputs, signature->output_count),
         signature->output_count);
}

static bool always_stop(void) { return true; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tg_set_memory_limit(MEMORY_LIMIT);
  tg_set_interrupt_check(always_stop);
  trial t = {.seed = tg_hash(data, size)};
  if (tg_program_read("fuzz", data, size, &t.program) != TG_OK) return 0;
  for (int i = 0; i < tg_program_function_count(t.program); i++) {
    tg_function_summary function = tg_program_function(t.program, i);
    if (!function.is_public) continue;
    t.options = (tg_options){.entry = function.name, .threads = 1};
    t.options.no_folding = one_in(&t, 2);
    t.options.reference = one_in(&t, 8);
    t.options.target = one_in(&t, 6) ? "wormhole" : "cpu";
    t.dynamic_size = rand_r(&t.seed) % 6;
    tg_guard(compile_and_run, &t);
  }
  tg_program_release(t.program);
  return 0;
}
