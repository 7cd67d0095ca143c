#include "support/api.h"

#include "base/heap.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <tegula/report.h>

static void assert_nothing_held(void) {
  tg_trim_memory();
  assert_int_equal(tg_memory_in_use(), 0);
}

static tg_status run_demo(void) {
  tg_weights_file *file = nullptr;
  tg_program *program = nullptr;
  tg_executable *executable = nullptr;
  tg_array input = {}, outputs[3] = {};
  char *text = nullptr, *table = nullptr, *trace = nullptr;
  tg_status status = tg_weights_open(DEMO_FOLDER "weights.safetensors", &file);
  tg_options options = {.weights = file ? file->weights : nullptr,
                        .weight_count = file ? file->count : 0};
  if (!status) status = tg_npy_load(DEMO_FOLDER "digits.npy", &input);
  if (!status) status = tg_program_load(DEMO_FOLDER "model.mlir", &program);
  if (!status) status = tg_program_emit(program, &options, nullptr, 0, "plan", &text);
  if (!status) status = tg_compile(program, &options, &executable);
  if (!status) status = tg_run(executable, &input, 1, outputs, 3);
  if (!status) status = tg_executable_profile(executable, &input, 1, 1, &table, &trace);
  if (!status) status = tg_npy_save((const char *[]){"/dev/null"}, outputs, 1);
  tg_string_free(text);
  tg_string_free(table);
  tg_string_free(trace);
  for (int i = 0; i < 3; i++) tg_array_free(&outputs[i]);
  tg_array_free(&input);
  tg_executable_release(executable);
  tg_program_release(program);
  tg_weights_close(file);
  return status;
}

static tg_status run_dynamic(bool reference) {
  tg_program *program = nullptr;
  tg_executable *executable = nullptr;
  float x[] = {3, 0, 4, 0};
  tg_array input = vector_of(x, 2), output = {};
  input.strides = (int64_t[]){2 * sizeof(float)};
  tg_status status = tg_program_read("test", dynamic_program, strlen(dynamic_program), &program);
  if (!status) status = tg_compile(program, &(tg_options){.reference = reference}, &executable);
  if (!status) status = tg_run(executable, &input, 1, &output, 1);
  if (!status) assert_true(*(float *)output.data == 25);
  tg_array_free(&output);
  tg_executable_release(executable);
  tg_program_release(program);
  return status;
}

static tg_status run_dynamic_plan(void) { return run_dynamic(false); }
static tg_status run_dynamic_reference(void) { return run_dynamic(true); }

static tg_status write_report(void) {
  tg_program *program = nullptr;
  tg_report *report = nullptr;
  char *text = nullptr;
  tg_status status = tg_program_read("test", donating_program, strlen(donating_program), &program);
  if (!status) status = tg_report_create(&report);
  if (!status)
    status = tg_report_add(report, nullptr, program, &(tg_options){.target = "wormhole"}, nullptr,
                           nullptr, 0);
  if (!status) status = tg_report_format(report, "html", &text);
  tg_string_free(text);
  tg_report_release(report);
  tg_program_release(program);
  return status;
}

static tg_status save_weights(void) {
  float x[] = {1, 2};
  return tg_weights_save("/dev/null", &(tg_weight){.name = "w", .array = vector_of(x, 2)}, 1);
}

/* A job may also succeed: a report records an op's failure, and a trace can do without a name. */
static void fail_each_allocation(tg_status (*job)(void)) {
  int refusals = 0;
  for (int64_t nth = 1;; nth++) {
    tg_heap_fail_at(nth);
    tg_status status = job();
    bool was_reached = tg_heap_fail_at(0) == 0;
    assert_nothing_held();
    if (!was_reached) {
      assert_ok(status);
      break;
    }
    if (status != TG_OK) assert_refused(status, TG_NO_MEMORY, "out of memory");
    refusals += status != TG_OK;
  }
  print_message("%d allocations were refused in turn\n", refusals);
  assert_true(refusals >= 5);
}

TEST(each_failed_allocation_is_an_error_and_no_leak) {
  fail_each_allocation(run_demo);
  fail_each_allocation(run_dynamic_plan);
  fail_each_allocation(run_dynamic_reference);
}

/* The library must leave this hook alone, but a test owns its process. */
static void *allocate_json(size_t bytes) {
  size_t *block = tg_heap_allocate(TG_ALIGNMENT + bytes);
  if (!block) {
    errno = ENOMEM;
    return nullptr;
  }
  *block = TG_ALIGNMENT + bytes;
  return (char *)block + TG_ALIGNMENT;
}

static void free_json(void *start) {
  size_t *block = (size_t *)((char *)start - TG_ALIGNMENT);
  tg_heap_free(block, *block);
}

static tg_status open_weights(void) {
  tg_weights_file *file;
  tg_status status = tg_weights_open(DEMO_FOLDER "weights.safetensors", &file);
  tg_weights_close(file);
  return status;
}

TEST(so_is_each_that_jansson_makes) {
  json_set_alloc_funcs(allocate_json, free_json);
  fail_each_allocation(save_weights);
  fail_each_allocation(write_report);
  fail_each_allocation(open_weights);
  json_set_alloc_funcs(malloc, free);
}

TEST(idle_blocks_make_way_under_a_limit) {
  enum { BYTES = 1 << 19 };
  tg_memory_free(tg_memory_allocate(BYTES), BYTES);
  tg_heap_set_limit(tg_memory_in_use());
  assert_ok(run_dynamic_plan());
  tg_set_memory_limit(0);
  assert_nothing_held();
}

TEST(memory_limit_refuses_and_can_be_lifted) {
  tg_executable *executable = compile_text(threaded_program, nullptr);
  tg_array input, output = {};
  assert_ok(tg_array_random(&tg_executable_signature(executable)->inputs[0].shape, 0, &input));
  tg_set_memory_limit(tg_memory_in_use() + 1000);
  assert_refused(tg_run(executable, &input, 1, &output, 1), TG_NO_MEMORY, "out of memory");
  tg_set_memory_limit(0);
  assert_ok(tg_run(executable, &input, 1, &output, 1));
  tg_array_free(&input);
  tg_array_free(&output);
  tg_executable_release(executable);
  assert_nothing_held();
}

TEST(a_million_calls_leave_memory_flat) {
  tg_executable *executable = compile_text(donating_program, nullptr);
  float x[] = {1, 2, 3, 4};
  tg_array inputs[] = {vector_of(x, 4), vector_of(x, 4)};
  size_t after_first = 0;
  for (int call = 0; call < 1000000; call++) {
    tg_array output = {};
    assert_ok(tg_run(executable, inputs, 2, &output, 1));
    tg_array_free(&output);
    if (!call) after_first = tg_memory_in_use();
  }
  assert_int_equal(tg_memory_in_use(), after_first);
  tg_executable_release(executable);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_failed_allocation_is_an_error_and_no_leak),
      cmocka_unit_test(so_is_each_that_jansson_makes),
      cmocka_unit_test(idle_blocks_make_way_under_a_limit),
      cmocka_unit_test(memory_limit_refuses_and_can_be_lifted),
      cmocka_unit_test(a_million_calls_leave_memory_flat),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
