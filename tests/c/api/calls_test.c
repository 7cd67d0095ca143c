#include "support/api.h"

#include "base/limits.h"

static void assert_floats(const void *data, float a, float b, float c, float d) {
  assert_memory_equal(data, ((float[]){a, b, c, d}), 4 * sizeof(float));
}

TEST(signature_has_names_shapes_and_donations) {
  tg_executable *executable = compile_text(donating_program, nullptr);
  const tg_signature *signature = tg_executable_signature(executable);
  assert_int_equal(signature->input_count, 2);
  assert_string_equal(signature->inputs[1].name, "params['w']");
  assert_int_equal(signature->inputs[0].donated_to, 0);
  assert_int_equal(signature->inputs[1].donated_to, -1);
  assert_int_equal(signature->outputs[0].shape.dtype, TG_F32);
  assert_int_equal(signature->outputs[0].shape.dims[0], 4);
  tg_executable_release(executable);
}

TEST(donated_input_changes_only_when_it_is_the_output) {
  for (int reference = 0; reference < 2; reference++) {
    tg_executable *executable =
        compile_text(donating_program, &(tg_options){.reference = reference});
    float x[] = {1, 2, 3, 4}, w[] = {10, 10, 10, 10};
    tg_array inputs[] = {vector_of(x, 4), vector_of(w, 4)}, made = {};
    assert_ok(tg_run(executable, inputs, 2, &made, 1));
    assert_floats(made.data, 14, 23, 32, 41);
    assert_floats(x, 1, 2, 3, 4);
    assert_ok(tg_run(executable, inputs, 2, inputs, 1));
    assert_floats(x, 14, 23, 32, 41);
    tg_array_free(&made);
    tg_executable_release(executable);
  }
}

TEST(weights_bind_by_each_form_of_name_and_by_position) {
  const char *names[] = {"params['w']", "params.w", "w", nullptr};
  for (size_t i = 0; i < TG_COUNT_OF(names); i++) {
    float x[] = {1, 2, 3, 4}, w[] = {10, 20, 30, 40}, y[4];
    tg_weight weights[] = {{"unused", 0, vector_of(x, 4)}, {names[i], 1, vector_of(w, 4)}};
    tg_executable *executable =
        compile_text(donating_program, &(tg_options){.weights = weights, .weight_count = 2});
    assert_int_equal(tg_executable_signature(executable)->input_count, 1);
    assert_ok(tg_run_unchecked(executable, (void *[]){x}, (void *[]){y}));
    assert_floats(y, 14, 43, 92, 161);
    tg_executable_release(executable);
  }
}

TEST(wrong_arrays_are_named) {
  tg_executable *executable = compile_text(donating_program, nullptr);
  float x[5] = {};
  tg_array inputs[] = {vector_of(x, 4), vector_of(x, 5)}, output = {};
  assert_refused(tg_run(executable, inputs, 1, &output, 1), TG_BAD_ARGUMENT,
                 "expected 2 inputs (x, params['w']), but got 1");
  assert_refused(tg_run(executable, inputs, 2, &output, 1), TG_BAD_ARGUMENT,
                 "input 1 (params['w']): expected tensor<4xf32>, but got tensor<5xf32>");
  assert_null(output.data);
  inputs[1].shape.rank = 99;
  assert_refused(tg_run(executable, inputs, 2, &output, 1), TG_BAD_ARGUMENT, "rank 99");
  inputs[1] = vector_of(nullptr, 4);
  assert_refused(tg_run(executable, inputs, 2, &output, 1), TG_BAD_ARGUMENT, "input 1 has no data");
  inputs[1] = inputs[0];
  output = vector_of(x, 3);
  assert_refused(tg_run(executable, inputs, 2, &output, 1), TG_BAD_ARGUMENT, "output 0: expected");
  tg_executable_release(executable);
}

static tg_executable *specialise_for(tg_executable *general, int64_t count) {
  tg_array input = vector_of(nullptr, count);
  tg_executable *specialised;
  assert_ok(tg_specialise(general, &input, 1, &specialised));
  return specialised;
}

TEST(shape_cache_is_bounded_and_keeps_the_recently_used) {
  tg_executable *general = compile_text(dynamic_program, nullptr);
  tg_executable *used = specialise_for(general, 1), *idle = specialise_for(general, 2);
  for (int size = 3; size < 3 + TG_MAX_SPECIALISATIONS; size++) {
    tg_executable_release(specialise_for(general, size));
    tg_executable *again = specialise_for(general, 1);
    assert_ptr_equal(again, used);
    tg_executable_release(again);
  }
  tg_executable *recompiled = specialise_for(general, 2);
  assert_ptr_not_equal(recompiled, idle);
  tg_executable_release(recompiled);
  tg_executable_release(used);
  tg_executable_release(general);

  float x[] = {3, 4}, y = 0; /* it outlives both its eviction and its origin's handle */
  assert_ok(tg_run_unchecked(idle, (void *[]){x}, (void *[]){&y}));
  assert_true(y == 25);
  tg_executable_release(idle);
  tg_trim_memory();
  assert_int_equal(tg_memory_in_use(), 0);
}

static int count_kept(tg_executable *general, int sizes, tg_executable **held) {
  int kept = 0;
  for (int i = 0; i < sizes; i++) {
    tg_executable *again = specialise_for(general, i + 1);
    kept += again == held[i];
    tg_executable_release(held[i]);
    held[i] = again;
  }
  return kept;
}

TEST(shape_cache_keeps_few_shapes_until_they_recur) {
  tg_executable *general = compile_text(dynamic_program, nullptr), *held[40] = {};
  assert_int_equal(count_kept(general, 40, held), 0);
  assert_in_range(count_kept(general, 40, held), 0, 8);
  assert_int_equal(count_kept(general, 40, held), 40);
  for (int size = 100; size < 300; size++) tg_executable_release(specialise_for(general, size));
  assert_int_equal(count_kept(general, 40, held), 40);
  for (int i = 0; i < 40; i++) tg_executable_release(held[i]);
  tg_executable_release(general);
}

static bool always_stop(void) { return true; }

TEST(endless_loop_can_be_interrupted) {
  tg_set_interrupt_check(always_stop);
  for (int reference = 0; reference < 2; reference++) {
    tg_executable *executable =
        compile_text(endless_program, &(tg_options){.reference = reference});
    int32_t x = 1, y;
    assert_refused(tg_run_unchecked(executable, (void *[]){&x}, (void *[]){&y}), TG_INTERRUPTED,
                   "interrupted");
    tg_executable_release(executable);
  }
  tg_set_interrupt_check(nullptr);
}

TEST(an_input_with_no_data_is_refused) {
  tg_executable *executable = compile_text(dynamic_program, nullptr);
  tg_array input = vector_of(nullptr, 3), output = {};
  char *table;
  assert_refused(tg_run(executable, &input, 1, &output, 1), TG_BAD_ARGUMENT, "has no data");
  assert_refused(tg_executable_profile(executable, &input, 1, 1, &table, nullptr), TG_BAD_ARGUMENT,
                 "has no data");
  assert_null(table);
  tg_executable_release(executable);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(signature_has_names_shapes_and_donations),
      cmocka_unit_test(donated_input_changes_only_when_it_is_the_output),
      cmocka_unit_test(weights_bind_by_each_form_of_name_and_by_position),
      cmocka_unit_test(wrong_arrays_are_named),
      cmocka_unit_test(shape_cache_is_bounded_and_keeps_the_recently_used),
      cmocka_unit_test(shape_cache_keeps_few_shapes_until_they_recur),
      cmocka_unit_test(endless_loop_can_be_interrupted),
      cmocka_unit_test(an_input_with_no_data_is_refused),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
