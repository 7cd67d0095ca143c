/* Sort, top-k and argmax. */
#include "base/text.h"
#include "support/trial.h"

#include <string.h>

typedef struct element {
  const char *name, *nan, *lowest, *highest; /* `nan` is NULL for an integer */
} element;

static const element elements[] = {
    {"f32", "0x7FC00000", "0xFF800000", "0x7F800000"},
    {"f64", "0x7FF8000000000000", "0xFFF0000000000000", "0x7FF0000000000000"},
    {"bf16", "0x7FC0", "0xFF80", "0x7F80"},
    {"f16", "0x7E00", "0xFC00", "0x7C00"},
    {"i32", nullptr, "-2147483648", "2147483647"},
    {"i64", nullptr, "-9223372036854775808", "9223372036854775807"},
    {"ui64", nullptr, "0", "18446744073709551615"},
    {"ui16", nullptr, "0", "65535"},
    {"i8", nullptr, "-128", "127"},
    {"i1", nullptr, "false", "true"},
};
#define EACH_ELEMENT(e) for (const element *e = elements; e < elements + TG_COUNT_OF(elements); e++)

/* Defines %<name>k, the argument %<name> as JAX compares it. */
static const char *canonical(tg_scope *scope, const element *e, const char *name, bool is_total) {
  if (!e->nan || is_total)
    return FILL(scope, "%$Ak = stablehlo.select %true, %$A, %$A : tensor<i1>, tensor<$T>\n", 'A',
                name, 'T', e->name);
  return FILL(
      scope,
      "%$Azero = stablehlo.constant dense<0.0> : tensor<$T>\n"
      "%$Anan = stablehlo.constant dense<$N> : tensor<$T>\n"
      "%$Ap = stablehlo.compare EQ, %$A, %$Azero, FLOAT : (tensor<$T>, tensor<$T>) -> tensor<i1>\n"
      "%$Aq = stablehlo.compare NE, %$A, %$A, FLOAT : (tensor<$T>, tensor<$T>) -> tensor<i1>\n"
      "%$Ar = stablehlo.select %$Ap, %$Azero, %$A : tensor<i1>, tensor<$T>\n"
      "%$Ak = stablehlo.select %$Aq, %$Anan, %$Ar : tensor<i1>, tensor<$T>\n",
      'A', name, 'T', e->name, 'N', e->nan);
}

typedef struct sort_case {
  const char *shape, *dim, *direction;
  bool is_total, has_two_keys;
} sort_case;

/* Sorts by %x, and then perhaps by %y, which is otherwise replaced by the positions. */
static const char *sort_program(tg_scope *scope, const element *e, sort_case c) {
  const char *keys = tg_format(scope, "%s%s", canonical(scope, e, "a", c.is_total),
                               canonical(scope, e, "b", c.is_total));
  return FILL(
      scope,
      "func.func @main(%x: tensor<$Sx$T>, %y: tensor<$Sxi32>) -> (tensor<$Sx$T>, tensor<$Sxi32>) "
      "{\n"
      "  %iota = stablehlo.iota dim = $D : tensor<$Sxi32>\n"
      "  %true = stablehlo.constant dense<true> : tensor<i1>\n"
      "  %r:2 = \"stablehlo.sort\"(%x, $Y) <{dimension = $D : i64, is_stable = true}> ({\n"
      "  ^bb0(%a: tensor<$T>, %b: tensor<$T>, %i: tensor<i32>, %j: tensor<i32>):\n$K"
      "    %first = stablehlo.compare $C, %ak, %bk$O : (tensor<$T>, tensor<$T>) -> tensor<i1>\n"
      "    %tie = stablehlo.compare EQ, %ak, %bk$O : (tensor<$T>, tensor<$T>) -> tensor<i1>\n"
      "    %second = stablehlo.compare GT, %i, %j : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
      "    %later = stablehlo.and %tie, %second : tensor<i1>\n"
      "    %both = stablehlo.or %first, %later : tensor<i1>\n"
      "    stablehlo.return $R : tensor<i1>\n"
      "  }) : (tensor<$Sx$T>, tensor<$Sxi32>) -> (tensor<$Sx$T>, tensor<$Sxi32>)\n"
      "  return %r#0, %r#1 : tensor<$Sx$T>, tensor<$Sxi32>\n}",
      'S', c.shape, 'T', e->name, 'D', c.dim, 'K', keys, 'C', c.direction, 'O',
      e->nan ? ", TOTALORDER" : "", 'Y', c.has_two_keys ? "%y" : "%iota", 'R',
      c.has_two_keys ? "%both" : "%first");
}

/* Once with many ties, and once with any bits. */
static void check(tg_scope *scope, const char *text, const char *kind) {
  trial t = start_trial(scope, text, -4, 4);
  add_special_values(&t, 0);
  expect_reference(&t, kind, 0);
  randomise_bits(&t, 0);
  expect_reference(&t, kind, 0);
}

TEST(sorts_match_the_reference) {
  static const sort_case cases[] = {
      {"3x5", "1", "LT", false, false},  {"2x37x3", "1", "GT", false, false},
      {"2x70", "1", "GT", true, false},  {"45x2", "0", "LT", true, true},
      {"2x401", "1", "LT", false, true},
  };
  EACH_ELEMENT(e)
  for (size_t i = 0; i < TG_COUNT_OF(cases); i++)
    check(scope, sort_program(scope, e, cases[i]), "sort");
}

TEST(long_and_empty_sorts_match_the_reference) {
  check(scope, sort_program(scope, &elements[0], (sort_case){"3x3100", "1", "LT", true, false}),
        "sort");
  check(scope, sort_program(scope, &elements[5], (sort_case){"3100", "0", "GT", false, false}),
        "sort");
  check(scope, sort_program(scope, &elements[0], (sort_case){"4x0", "1", "LT", false, false}),
        nullptr);
}

TEST(rows_too_long_for_scratch_come_out_in_stable_order) {
  enum { ROWS = 2, LENGTH = 400000 };
  const sort_case c = {"2x400000", "1", "LT", false, false};
  trial t = start_trial(scope, sort_program(scope, &elements[4], c), -100000, 100000);
  const tg_array *results = run_trial(&t, (tg_options){.threads = 3});
  const int32_t *x = t.inputs[0].data, *y = results[0].data, *at = results[1].data;
  for (int i = 0; i < ROWS * LENGTH; i++) {
    assert_true(y[i] == x[i - i % LENGTH + at[i]]);
    assert_true(i % LENGTH == 0 || y[i - 1] < y[i] || (y[i - 1] == y[i] && at[i - 1] < at[i]));
  }
}

TEST(a_comparator_that_does_more_than_compare_is_left_to_the_reference) {
  const char *text = sort_program(scope, &elements[4], (sort_case){"9", "0", "LT", false, false});
  const char *select = strstr(text, "%ak = "), *rest = strchr(select, '\n');
  text = tg_format(scope, "%.*s%%ak = stablehlo.abs %%a : tensor<i32>%s", (int)(select - text),
                   text, rest);
  trial t = start_trial(scope, text, -9, 9);
  assert_int_equal(count_steps(plan_of(&t, (tg_options){}), "host"), 1);
}

TEST(a_sort_that_is_sliced_finds_only_the_front) {
  const char *text =
      sort_program(scope, &elements[0], (sort_case){"2x900", "1", "LT", false, false});
  text = tg_format(scope, "%s\n%s",
                   FILL(scope,
                        "func.func @main(%x: $X, %y: $I) -> (tensor<2x3xf32>, tensor<1x7xi32>) {\n"
                        "  %r:2 = call @sort(%x, %y) : ($X, $I) -> ($X, $I)\n"
                        "  %a = stablehlo.slice %r#0 [0:2, 0:3] : ($X) -> tensor<2x3xf32>\n"
                        "  %b = stablehlo.slice %r#1 [1:2, 5:12] : ($I) -> tensor<1x7xi32>\n"
                        "  return %a, %b : tensor<2x3xf32>, tensor<1x7xi32>\n}\n"
                        "func.func private @sort",
                        'X', "tensor<2x900xf32>", 'I', "tensor<2x900xi32>"),
                   strchr(text, '('));
  check(scope, text, "sort");
  trial t = start_trial(scope, text, 0, 1);
  assert_non_null(strstr(plan_of(&t, (tg_options){}), " first 12 by "));
}

TEST(top_k_matches_the_reference) {
  static const char *const cases[][2] = {{"7", "7"}, {"33", "1"}, {"1003", "5"}, {"2500", "130"}};
  EACH_ELEMENT(e)
  for (size_t i = 0; i < TG_COUNT_OF(cases); i++)
    check(scope,
          FILL(scope,
               "func.func @main(%x: tensor<3x$Nx$T>) -> (tensor<3x$Kx$T>, tensor<3x$Kxi32>) {\n"
               "  %v, %i = chlo.top_k(%x, k = $K) : tensor<3x$Nx$T> -> (tensor<3x$Kx$T>, "
               "tensor<3x$Kxi32>)\n"
               "  return %v, %i : tensor<3x$Kx$T>, tensor<3x$Kxi32>\n}",
               'N', cases[i][0], 'K', cases[i][1], 'T', e->name),
          "sort");
}

static const char jax_argmax[] =
    "%wins = stablehlo.compare $C, %a, %b : (tensor<$T>, tensor<$T>) -> tensor<i1>\n"
    "%nan = stablehlo.compare NE, %a, %a : (tensor<$T>, tensor<$T>) -> tensor<i1>\n"
    "%keep = stablehlo.or %wins, %nan : tensor<i1>\n"
    "%earlier = stablehlo.compare LT, %i, %j : (tensor<$I>, tensor<$I>) -> tensor<i1>\n"
    "%first = stablehlo.and %tie, %earlier : tensor<i1>\n"
    "%either = stablehlo.or %keep, %first : tensor<i1>\n"
    "%index = stablehlo.select %either, %i, %j : tensor<i1>, tensor<$I>\n";
static const char torch_argmax[] =
    "%keep = stablehlo.compare $C, %a, %b : (tensor<$T>, tensor<$T>) -> tensor<i1>\n"
    "%least = stablehlo.minimum %i, %j : tensor<$I>\n"
    "%kept = stablehlo.select %keep, %i, %j : tensor<i1>, tensor<$I>\n"
    "%index = stablehlo.select %tie, %least, %kept : tensor<i1>, tensor<$I>\n";

static const char *argmax_program(tg_scope *scope, const element *e, const char *const dims[3],
                                  const char *body, const char *direction) {
  const char *index = body == jax_argmax ? "i32" : "i64";
  return FILL(
      scope,
      "func.func @main(%x: tensor<$Ax$Nx$Bx$T>) -> tensor<$Ax$Bx$I> {\n"
      "  %iota = stablehlo.iota dim = 1 : tensor<$Ax$Nx$Bx$I>\n"
      "  %init = stablehlo.constant dense<$V> : tensor<$T>\n"
      "  %zero = stablehlo.constant dense<0> : tensor<$I>\n"
      "  %r:2 = stablehlo.reduce(%x init: %init), (%iota init: %zero) across dimensions = [1] :\n"
      "      (tensor<$Ax$Nx$Bx$T>, tensor<$Ax$Nx$Bx$I>, tensor<$T>, tensor<$I>)\n"
      "      -> (tensor<$Ax$Bx$T>, tensor<$Ax$Bx$I>)\n"
      "  reducer(%a: tensor<$T>, %b: tensor<$T>) (%i: tensor<$I>, %j: tensor<$I>) {\n"
      "    %tie = stablehlo.compare EQ, %a, %b : (tensor<$T>, tensor<$T>) -> tensor<i1>\n$R"
      "    %value = stablehlo.select %keep, %a, %b : tensor<i1>, tensor<$T>\n"
      "    stablehlo.return %value, %index : tensor<$T>, tensor<$I>\n"
      "  }\n"
      "  return %r#1 : tensor<$Ax$Bx$I>\n}",
      'A', dims[0], 'N', dims[1], 'B', dims[2], 'T', e->name, 'I', index, 'V',
      direction[0] == 'G' ? e->lowest : e->highest, 'R',
      FILL(scope, body, 'C', direction, 'T', e->name, 'I', index));
}

TEST(argmax_and_argmin_match_the_reference) {
  static const char *const shapes[][3] = {{"300", "3", "1"}, {"9", "83", "1"}, {"2", "5", "277"}};
  EACH_ELEMENT(e)
  for (size_t i = 0; i < 2 * TG_COUNT_OF(shapes); i++) {
    check(scope, argmax_program(scope, e, shapes[i / 2], jax_argmax, i % 2 ? "GT" : "LT"),
          "argmax");
    trial t = start_trial(
        scope, argmax_program(scope, e, shapes[i / 2], torch_argmax, i % 2 ? "GE" : "LE"), -20, 20);
    expect_reference(&t, "argmax", 0);
  }
  check(scope,
        argmax_program(scope, elements, (const char *[]){"3000", "17", "1"}, jax_argmax, "GT"),
        "argmax");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sorts_match_the_reference),
      cmocka_unit_test(long_and_empty_sorts_match_the_reference),
      cmocka_unit_test(rows_too_long_for_scratch_come_out_in_stable_order),
      cmocka_unit_test(a_comparator_that_does_more_than_compare_is_left_to_the_reference),
      cmocka_unit_test(a_sort_that_is_sliced_finds_only_the_front),
      cmocka_unit_test(top_k_matches_the_reference),
      cmocka_unit_test(argmax_and_argmin_match_the_reference),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
