/* What the evaluator promises apart from its values: messages, memory, time and interruption. */
#include "support/test.h"

#include <string.h>
#include <tegula/tegula.h>

/* Runs a function body that takes and returns nothing. */
static tg_status run(const char *body) {
  char text[4096] = "func.func @main() {\n";
  strncat(text, body, sizeof text - 64);
  strcat(text, "\n return\n}");
  tg_program *program;
  tg_executable *executable = nullptr;
  if (tg_program_read("test", text, strlen(text), &program) != TG_OK ||
      tg_compile(program, &(tg_options){.reference = true}, &executable) != TG_OK)
    fail_msg("%s", tg_last_error());
  tg_status status = tg_run(executable, nullptr, 0, nullptr, 0);
  tg_executable_release(executable);
  tg_program_release(program);
  return status;
}

static void passes(const char *body) {
  if (run(body) != TG_OK) fail_msg("%s", tg_last_error());
}

static void fails_with(const char *message, const char *body) {
  assert_int_equal(run(body), TG_CHECK_FAILED);
  if (!strstr(tg_last_error(), message)) fail_msg("%s", tg_last_error());
}

TEST(a_failed_check_gives_the_first_index_and_both_values) {
  fails_with("test:3:1: error: check.expect_eq failed at index [1, 0]: got 3, expected -7",
             "%a = stablehlo.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>\n"
             "check.expect_eq_const %a, dense<[[1, 2], [-7, 9]]> : tensor<2x2xi8>");
  fails_with("got (1, 2), expected (1, 2.5)",
             "%a = stablehlo.constant dense<(1.0, 2.0)> : tensor<complex<f32>>\n"
             "check.expect_almost_eq_const %a, dense<(1.0, 2.5)> : tensor<complex<f32>>");
  fails_with("got nan, expected 1", "%a = stablehlo.constant dense<0x7FC00000> : tensor<f32>\n"
                                    "check.expect_almost_eq_const %a, dense<1.0> : tensor<f32>");
  fails_with("at index [1]",
             "%a = stablehlo.constant dense<[0x80000001, 0x3F800000]> : tensor<2xf32>\n"
             "%b = stablehlo.constant dense<[0x00000000, 0x3F800002]> : tensor<2xf32>\n"
             "check.expect_close %a, %b : tensor<2xf32>, tensor<2xf32>");
}

/* In f32, the sum would stop growing at 2^24. With a window at a time, it would take hours. */
TEST(long_sums_accumulate_in_f64_and_prefixes_take_linear_time) {
  passes("%ones = stablehlo.constant dense<1.0> : tensor<1000000xf32>\n"
         "%start = stablehlo.constant dense<16777216.0> : tensor<f32>\n"
         "%sums = \"stablehlo.reduce_window\"(%ones, %start) ({\n"
         "^bb0(%a: tensor<f32>, %b: tensor<f32>):\n"
         "  %c = stablehlo.add %a, %b : tensor<f32>\n"
         "  stablehlo.return %c : tensor<f32>\n"
         "}) {window_dimensions = array<i64: 1000000>, padding = dense<[[0, 999999]]> : "
         "tensor<1x2xi64>} : (tensor<1000000xf32>, tensor<f32>) -> tensor<1000000xf32>\n"
         "%first = stablehlo.slice %sums [0:1] : (tensor<1000000xf32>) -> tensor<1xf32>\n"
         "check.expect_eq_const %first, dense<17777216.0> : tensor<1xf32>");
}

#define COUNTING_LOOP(turns)                                                          \
  "%x = stablehlo.constant dense<1> : tensor<10000xi64>\n"                            \
  "%zero = stablehlo.constant dense<0> : tensor<i64>\n"                               \
  "%r:2 = stablehlo.while(%i = %zero, %a = %x) : tensor<i64>, tensor<10000xi64>\n"    \
  "cond {\n"                                                                          \
  "  %n = stablehlo.constant dense<" turns "> : tensor<i64>\n"                        \
  "  %go = stablehlo.compare NE, %i, %n : (tensor<i64>, tensor<i64>) -> tensor<i1>\n" \
  "  stablehlo.return %go : tensor<i1>\n"                                             \
  "} do {\n"                                                                          \
  "  %one = stablehlo.constant dense<1> : tensor<i64>\n"                              \
  "  %next = stablehlo.add %i, %one : tensor<i64>\n"                                  \
  "  %b = stablehlo.add %a, %a : tensor<10000xi64>\n"                                 \
  "  %c = stablehlo.subtract %b, %a : tensor<10000xi64>\n"                            \
  "  %d = stablehlo.add %c, %x : tensor<10000xi64>\n"                                 \
  "  stablehlo.return %next, %d : tensor<i64>, tensor<10000xi64>\n"                   \
  "}\n"                                                                               \
  "check.expect_eq_const %r#1, dense<102> : tensor<10000xi64>"

TEST(memory_stays_flat_in_a_loop_and_is_all_given_back) {
  tg_trim_memory();
  size_t before = tg_memory_in_use();
  tg_set_memory_limit(before + (1 << 20)); /* the loop makes 24 MB of values */
  passes(COUNTING_LOOP("101"));
  tg_set_memory_limit(0);
  tg_trim_memory();
  assert_int_equal(tg_memory_in_use(), before);
}

static bool always(void) { return true; }

TEST(an_endless_loop_can_be_interrupted) {
  tg_set_interrupt_check(always);
  assert_int_equal(run(COUNTING_LOOP("-1")), TG_INTERRUPTED);
  tg_set_interrupt_check(nullptr);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_failed_check_gives_the_first_index_and_both_values),
      cmocka_unit_test(long_sums_accumulate_in_f64_and_prefixes_take_linear_time),
      cmocka_unit_test(memory_stays_flat_in_a_loop_and_is_all_given_back),
      cmocka_unit_test(an_endless_loop_can_be_interrupted),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
