#include "base/text.h"
#include "support/trial.h"

static const char *const dtypes[] = {"f32",  "f64", "bf16", "f16", "i8",   "ui8", "i16",
                                     "ui16", "i32", "ui32", "i64", "ui64", "i1"};

typedef struct shape {
  int outer, length, inner;
} shape;

static const char *program(tg_scope *scope, const char *dtype, shape s, bool is_reversed,
                           const char *init, const char *body) {
  const char *type = tg_format(scope, "tensor<%dx%dx%dx%s>", s.outer, s.length, s.inner, dtype);
  return FILL(
      scope,
      "func.func @main(%x: $X) -> $X {\n"
      "  %init = stablehlo.constant dense<$I> : tensor<$T>\n"
      "  %y = \"stablehlo.reduce_window\"(%x, %init) <{window_dimensions = array<i64: 1, $N, 1>,\n"
      "      padding = dense<[[0, 0], [$P], [0, 0]]> : tensor<3x2xi64>}> ({\n"
      "  ^bb0(%a: tensor<$T>, %b: tensor<$T>):\n"
      "    $B\n"
      "    stablehlo.return %c : tensor<$T>\n"
      "  }) : ($X, tensor<$T>) -> $X\n"
      "  return %y : $X\n}",
      'X', type, 'T', dtype, 'I', init, 'N', tg_format(scope, "%d", s.length), 'P',
      tg_format(scope, is_reversed ? "0, %d" : "%d, 0", s.length - 1), 'B',
      FILL(scope, body, 'T', dtype));
}

static const char *number(tg_scope *scope, const char *dtype, int value) {
  if (dtype[1] == '1' && !dtype[2]) return value ? "true" : "false";
  return tg_format(scope, dtype[0] == 'f' || dtype[0] == 'b' ? "%d.0" : "%d", value);
}

static const char add[] = "%c = stablehlo.add %a, %b : tensor<$T>";

TEST(every_type_and_operator_matches_the_reference) {
  static const shape shapes[] = {{3, 37, 1}, {5, 3, 1}, {2, 32, 1}, {2, 6, 19}, {1, 1, 50}};
  static const char *const operators[] = {"add", "multiply", "maximum", "minimum"};
  for (size_t d = 0; d < TG_COUNT_OF(dtypes); d++)
    for (size_t o = 0; o < TG_COUNT_OF(operators); o++)
      for (size_t i = 0; i < 2 * TG_COUNT_OF(shapes); i++) {
        const char *body =
            tg_format(scope, "%%c = stablehlo.%s %%a, %%b : tensor<$T>", operators[o]);
        const char *text =
            program(scope, dtypes[d], shapes[i / 2], i % 2, number(scope, dtypes[d], o % 2), body);
        trial t = start_trial(scope, text, o == 1 ? -1 : -3, o == 1 ? 1 : 3);
        if (o >= 2) randomise_bits(&t, 0);
        if (o != 1 && i % 3 == 0) add_special_values(&t, 0);
        expect_reference(&t, "scan", 0);
      }
}

TEST(threads_share_rows_and_columns) {
  static const shape shapes[] = {{9000, 11, 1}, {3, 9, 2500}, {1, 2, 70001}};
  for (size_t i = 0; i < 2 * TG_COUNT_OF(shapes); i++) {
    trial t = start_trial(scope, program(scope, "f64", shapes[i / 2], i % 2, "0.0", add), -9, 9);
    expect_reference(&t, "scan", 0);
  }
}

TEST(an_initial_value_counts_once) {
  trial t = start_trial(scope, program(scope, "i32", (shape){2, 20, 1}, false, "7", add), -9, 9);
  expect_reference(&t, "scan", 0);
}

TEST(empty_tensors_run) {
  trial t = start_trial(scope, program(scope, "f32", (shape){0, 4, 2}, false, "0.0", add), 0, 0);
  expect_reference(&t, nullptr, 0);
}

/* The reference takes quadratic time. */
TEST(long_rows_match_a_running_sum) {
  static const char *const types[] = {"f32", "i64", "i16"};
  const shape s = {2, 200003, 1};
  for (size_t i = 0; i < 2 * TG_COUNT_OF(types); i++) {
    const char *dtype = types[i / 2];
    trial t =
        start_trial(scope, program(scope, dtype, s, i % 2, number(scope, dtype, 0), add), -3, 3);
    const tg_array *y = run_trial(&t, (tg_options){.threads = 3}), *x = t.inputs;
    for (int row = 0; row < s.outer; row++) {
      double sum = 0;
      for (int n = 0; n < s.length; n++) {
        int at = row * s.length + (i % 2 ? s.length - 1 - n : n);
        sum += tg_load_real(x->shape.dtype, x->data, at);
        assert_true(tg_load_real(y->shape.dtype, y->data, at) == sum);
      }
    }
  }
}

TEST(logaddexp_matches_the_reference) {
  static const char body[] =
      "%m = stablehlo.maximum %a, %b : tensor<$T>\n"
      "%d = stablehlo.subtract %a, %b : tensor<$T>\n"
      "%nan = stablehlo.compare NE, %d, %d, FLOAT : (tensor<$T>, tensor<$T>) -> tensor<i1>\n"
      "%sum = stablehlo.add %a, %b : tensor<$T>\n"
      "%0 = stablehlo.abs %d : tensor<$T>\n"
      "%1 = stablehlo.negate %0 : tensor<$T>\n"
      "%2 = stablehlo.exponential %1 : tensor<$T>\n"
      "%3 = stablehlo.log_plus_one %2 : tensor<$T>\n"
      "%4 = stablehlo.add %m, %3 : tensor<$T>\n"
      "%c = stablehlo.select %nan, %sum, %4 : tensor<i1>, tensor<$T>";
  for (int i = 0; i < 8; i++) {
    shape s = i & 1 ? (shape){3, 21, 1} : (shape){1, 7, 18};
    const char *text = i & 2 ? program(scope, "f64", s, false, "0xFFF0000000000000", body)
                             : program(scope, "f32", s, true, "0xFF800000", body);
    trial t = start_trial(scope, text, -5, 5);
    if (i & 4) add_special_values(&t, 0);
    expect_reference(&t, "scan", i & 2 ? 1e-14 : 4e-6);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_type_and_operator_matches_the_reference),
      cmocka_unit_test(threads_share_rows_and_columns),
      cmocka_unit_test(an_initial_value_counts_once),
      cmocka_unit_test(empty_tensors_run),
      cmocka_unit_test(long_rows_match_a_running_sum),
      cmocka_unit_test(logaddexp_matches_the_reference),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
