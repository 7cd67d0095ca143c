/* Random programs give the reference evaluator's results on the optimised path.
 *
 * TEGULA_FIRST_SEED and TEGULA_SEED_COUNT choose the programs. A failure prints its seed, and
 * writes a shrunk program to TEGULA_FAILURES, or else to /tmp. */
#include "ir/print.h"
#include "support/random/bounds.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tegula/tegula.h>

static uint64_t current_seed;
static int64_t elements_seen, elements_open;

static uint64_t from_environment(const char *name, uint64_t fallback) {
  const char *text = getenv(name);
  return text ? strtoull(text, nullptr, 10) : fallback;
}

static tg_array array_of(const tg_tensor *tensor) {
  tg_array array = {.data = tensor->data, .shape = {tensor->type->dtype, tensor->type->rank, {0}}};
  for (int d = 0; d < array.shape.rank; d++) array.shape.dims[d] = tensor->type->dims[d];
  return array;
}

/* The seed also picks how the program is called. */
static bool is_frozen(int argument) {
  return current_seed % 5 == 1 && (current_seed / 5 + argument) % 3;
}
static bool may_donate(void) { return current_seed % 5 >= 3; }

/* Donates to each result the first argument that fits. */
static void mark_donations(const tg_function *function) {
  tg_values arguments = function->body->arguments, results = function->body->results;
  for (int i = 0; i < arguments.count; i++) function->parameters[i].aliased_result = -1;
  for (int r = 0; may_donate() && r < results.count; r++)
    for (int i = 0; i < arguments.count; i++) {
      if (function->parameters[i].aliased_result >= 0 ||
          !tg_types_equal(arguments.items[i]->type, results.items[r]->type))
        continue;
      function->parameters[i].aliased_result = r;
      break;
    }
}

/* Copies of the arguments, and then results full of rubbish. */
static tg_array *new_arrays(tg_scope *scope, const test_program *program) {
  tg_values results = main_of(program)->body->results;
  int count = program->arguments.count;
  tg_array *arrays = TG_NEW_ARRAY(scope, tg_array, count + results.count);
  for (int i = count + results.count - 1; i >= 0; i--) {
    tg_tensor tensor = i < count ? program->arguments.items[i]
                                 : (tg_tensor){.type = results.items[i - count]->type};
    size_t bytes = tg_byte_count(tensor.type);
    int donee = i < count ? main_of(program)->parameters[i].aliased_result : -1;
    arrays[i] = array_of(&tensor);
    arrays[i].data = donee >= 0 ? arrays[count + donee].data
                                : memset(tg_allocate_data(scope, bytes), 0xA5, bytes);
    if (i < count) memcpy(arrays[i].data, tensor.data, bytes);
  }
  return arrays;
}

/* Gives the arguments and results after a run, or NULL on failure. */
static tg_array *run(tg_scope *scope, const test_program *program, tg_options options) {
  mark_donations(main_of(program));
  int count = program->arguments.count, input_count = 0;
  tg_array *arrays = new_arrays(scope, program), *inputs = TG_NEW_ARRAY(scope, tg_array, count);
  tg_weight *weights = TG_NEW_ARRAY(scope, tg_weight, count);
  options.weights = weights;
  for (int i = 0; i < count; i++)
    if (is_frozen(i))
      weights[options.weight_count++] = (tg_weight){nullptr, i, arrays[i]};
    else
      inputs[input_count++] = arrays[i];
  tg_text text = {.scope = scope};
  tg_print_module(&text, program->module);
  tg_program *source = nullptr;
  tg_executable *executable = nullptr;
  bool ran = tg_program_read("random", text.data, text.length, &source) == TG_OK &&
             tg_compile(source, &options, &executable) == TG_OK &&
             tg_run(executable, inputs, input_count, arrays + count,
                    main_of(program)->body->results.count) == TG_OK;
  tg_executable_release(executable);
  tg_program_release(source);
  return ran ? arrays : nullptr;
}

static const char *find_wrong_result(tg_scope *scope, const test_program *program,
                                     const tg_array *arrays) {
  const bounded *values = bound_values(scope, program);
  tg_values results = main_of(program)->body->results;
  for (int i = 0; i < results.count; i++) {
    const bounded *expected = &values[results.items[i]->id];
    const char *violation =
        find_violation(scope, expected, arrays[program->arguments.count + i].data);
    if (violation) return tg_format(scope, "in result %d, %s", i, violation);
    /* Each result weighs the same, however large. */
    for (int64_t k = 0; k < tg_min(tg_element_count(expected->reference.type), 16); k++) {
      elements_seen++;
      elements_open += is_open(expected->bounds[k]);
    }
  }
  return nullptr;
}

static const char *judge_reference(tg_scope *scope, const test_program *program) {
  const tg_array *arrays = run(scope, program, (tg_options){.reference = true});
  return arrays ? find_wrong_result(scope, program, arrays) : tg_last_error();
}

static const char *judge_optimised(tg_scope *scope, const test_program *program) {
  tg_options options = {.threads = 1, .verify = true, .no_folding = current_seed % 2};
  const tg_array *serial = run(scope, program, options);
  options.threads = 3;
  const tg_array *parallel = serial ? run(scope, program, options) : nullptr;
  if (!parallel) return tg_last_error();
  const char *wrong = find_wrong_result(scope, program, serial);
  int count = program->arguments.count;
  for (int i = 0; !wrong && i < count + main_of(program)->body->results.count; i++) {
    if (i < count && main_of(program)->parameters[i].aliased_result >= 0) continue;
    const void *expected = i < count ? program->arguments.items[i].data : parallel[i].data;
    if (memcmp(serial[i].data, expected, tg_shape_bytes(&serial[i].shape)) != 0)
      wrong = i < count ? "an argument was overwritten" : "a result depends on the thread count";
  }
  return wrong;
}

static void report_failure(tg_scope *scope, test_program program, program_judge *judge) {
  const char *folder = getenv("TEGULA_FAILURES");
  const char *path =
      tg_format(scope, "%s/tegula-seed-%" PRIu64 ".mlir", folder ? folder : "/tmp", current_seed);
  program = shrink_program(scope, program, judge);
  const char *fault = judge(scope, &program);
  print_error("seed %" PRIu64 ": %s (%s)\n", current_seed, fault ? fault : "it comes and goes",
              path);
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  assert_true(fputs(reproducer_text(scope, &program), file) >= 0);
  assert_int_equal(fclose(file), 0);
}

static void judge_programs(tg_scope *scope, program_judge *judge, uint64_t count) {
  uint64_t first = from_environment("TEGULA_FIRST_SEED", 0);
  tg_scope *own = tg_child_scope(scope);
  int failures = 0;
  elements_seen = elements_open = 0;
  for (current_seed = first; current_seed < first + count; current_seed++) {
    test_program program = random_program(own, current_seed, false);
    if (judge(own, &program)) {
      report_failure(own, program, judge);
      failures++;
    }
    tg_scope_release(own);
  }
  assert_int_equal(failures, 0);
  print_message("%" PRIu64 " programs, with %.1f%% of elements left open\n", count,
                100.0 * (double)elements_open / (double)tg_max(elements_seen, 1));
  if (count >= 100) assert_true(elements_open * 5 < elements_seen);
}

TEST(the_reference_is_within_its_own_bounds) {
  judge_programs(scope, judge_reference, tg_min(from_environment("TEGULA_SEED_COUNT", 200), 2000));
}

TEST(the_optimised_path_is_within_the_bounds) {
  judge_programs(scope, judge_optimised, from_environment("TEGULA_SEED_COUNT", 500));
}

/* The bounds would be sound and useless if they were wide. */
TEST(an_error_in_one_element_is_noticed) {
  int tried = 0, noticed = 0;
  for (current_seed = 0; current_seed < 200; current_seed++) {
    test_program program = random_program(scope, current_seed, false);
    const bounded *result =
        &bound_values(scope, &program)[main_of(&program)->body->results.items[0]->id];
    const tg_tensor *reference = &result->reference;
    if (reference->type->dtype != TG_F32 || !tg_element_count(reference->type)) continue;
    float *data = tg_duplicate(scope, reference->data, 1, tg_byte_count(reference->type));
    data[0] = isnormal(data[0]) ? data[0] * 1.001F : 0.001F;
    noticed += find_violation(scope, result, data) != nullptr;
    tried++;
  }
  assert_true(tried >= 50 && noticed * 10 >= tried * 8);
}

/* cmocka calls this after a crash too. */
static int name_last_seed(void **) {
  print_message("stopped at seed %" PRIu64 "\n", current_seed);
  return 0;
}

/* An argument picks tests by name. */
int main(int count, char **arguments) {
  tg_set_memory_limit((size_t)1 << 30); /* so that a runaway fails, and spares the machine */
  if (count > 1) cmocka_set_test_filter(arguments[1]);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(the_reference_is_within_its_own_bounds, name_last_seed),
      cmocka_unit_test(an_error_in_one_element_is_noticed),
      cmocka_unit_test_teardown(the_optimised_path_is_within_the_bounds, name_last_seed),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
