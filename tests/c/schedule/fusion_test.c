/* What fuses into one nest, seen in printed plans and checked against the reference evaluator. */
#include "base/text.h"
#include "support/trial.h"

#include <string.h>

static const char *plan_of_trial(const trial *t) { return plan_of(t, (tg_options){}); }

static void expect_one_nest(const trial *t, double tolerance) {
  expect_reference(t, "nest", tolerance);
  assert_int_equal(count_steps(plan_of_trial(t), "nest"), 1);
  assert_int_equal(count_steps(plan_of_trial(t), "copy"), 0);
}

static void expect_nothing_stored(const trial *t) {
  assert_non_null(strstr(plan_of_trial(t), "(0 bytes of arena"));
}

#define ZERO "  %zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
#define REDUCE(name, x, op, dims, from, to)                                  \
  "  %" name " = stablehlo.reduce(%" x " init: %zero) applies stablehlo." op \
  " across dimensions = [" dims "] : (" from ", tensor<f32>) -> " to "\n"

/* Reduces twice along `dims`, the second time what depends on the first, and uses both. */
static trial normalisation(tg_scope *scope, const char *shape, const char *dims,
                           const char *kept_shape, const char *kept) {
  const char *text = FILL(
      scope,
      "func.func @main(%x: $T) -> ($T, $K) {\n" ZERO REDUCE(
          "top", "x", "maximum", "$D", "$T",
          "$K") "  %tops = stablehlo.broadcast_in_dim %top, dims = [$B] : ($K) -> $T\n"
                "  %below = stablehlo.subtract %x, %tops : $T\n"
                "  %square = stablehlo.multiply %below, %below : $T\n" REDUCE(
                    "sum", "square", "add", "$D", "$T",
                    "$K") "  %sums = stablehlo.broadcast_in_dim %sum, dims = [$B] : ($K) -> $T\n"
                          "  %r = stablehlo.add %below, %sums : $T\n  return %r, %sum : $T, $K\n}",
      'T', tg_format(scope, "tensor<%sxf32>", shape), 'K',
      tg_format(scope, "tensor<%sxf32>", kept_shape), 'D', dims, 'B', kept);
  return start_trial(scope, text, -3, 3);
}

TEST(a_normalisation_is_one_nest_along_any_dimensions) {
  static const char *const cases[][4] = {
      {"301x9", "1", "301", "0"},          {"33x197", "1", "33", "0"},
      {"3x50257", "1", "3", "0"},          {"96x1000", "0", "1000", "1"},
      {"5x7x11x130", "0, 2, 3", "7", "1"}, {"6x40x35x5", "1, 3", "6x35", "0, 2"}};
  for (size_t i = 0; i < TG_COUNT_OF(cases); i++) {
    trial t = normalisation(scope, cases[i][0], cases[i][1], cases[i][2], cases[i][3]);
    expect_one_nest(&t, 0);
    expect_nothing_stored(&t);
  }
}

TEST(rows_too_long_for_the_cache_are_shared_among_threads) {
  trial t = normalisation(scope, "2x300007", "1", "2", "0");
  expect_reference(&t, "nest", 0);
  assert_non_null(strstr(plan_of_trial(&t), "segments"));
}

TEST(an_all_pairs_sum_stores_no_pairs) {
  const char *text = FILL(
      scope,
      "func.func @main(%x: $X) -> $X {\n" ZERO
      "  %a = stablehlo.broadcast_in_dim %x, dims = [0, 2] : ($X) -> $P\n"
      "  %b = stablehlo.broadcast_in_dim %x, dims = [1, 2] : ($X) -> $P\n"
      "  %offset = stablehlo.subtract %a, %b : $P\n"
      "  %square = stablehlo.multiply %offset, %offset : $P\n" REDUCE(
          "distance", "square", "add", "2", "$P",
          "$D") "  %weight = stablehlo.broadcast_in_dim %distance, dims = [0, 1] : ($D) -> $P\n"
                "  %force = stablehlo.multiply %offset, %weight : $P\n" REDUCE(
                    "r", "force", "add", "1", "$P", "$X") "  return %r : $X\n}",
      'X', "tensor<301x3xf32>", 'P', "tensor<301x301x3xf32>", 'D', "tensor<301x301xf32>");
  trial t = start_trial(scope, text, -3, 3);
  expect_one_nest(&t, 0);
  expect_nothing_stored(&t);
}

TEST(views_and_rolls_are_not_copied) {
  const char *text =
      FILL(scope,
           "func.func @main(%x: tensor<6x20x50xf32>, %y: $T) -> $T {\n"
           "  %t = stablehlo.transpose %x, dims = [1, 0, 2] : (tensor<6x20x50xf32>) -> "
           "tensor<20x6x50xf32>\n"
           "  %flat = stablehlo.reshape %t : (tensor<20x6x50xf32>) -> $T\n"
           "  %back = stablehlo.reverse %y, dims = [1] : $T\n"
           "  %head = stablehlo.slice %y [0:20, 0:299] : ($T) -> tensor<20x299xf32>\n"
           "  %tail = stablehlo.slice %y [0:20, 299:300] : ($T) -> tensor<20x1xf32>\n"
           "  %roll = stablehlo.concatenate %tail, %head, dim = 1 : (tensor<20x1xf32>, "
           "tensor<20x299xf32>) -> $T\n"
           "  %sum = stablehlo.add %flat, %back : $T\n"
           "  %r = stablehlo.multiply %sum, %roll : $T\n  return %r : $T\n}",
           'T', "tensor<20x300xf32>");
  trial t = start_trial(scope, text, -99, 99);
  expect_one_nest(&t, 0);
  expect_nothing_stored(&t);
}

TEST(joining_arguments_is_one_nest_along_any_dimension) {
  static const char *const cases[][4] = {{"0", "301x130", "17x130", "619x130"},
                                         {"1", "301x130", "301x19", "301x279"},
                                         {"1", "40001x1", "40001x1", "40001x3"}};
  for (size_t i = 0; i < TG_COUNT_OF(cases); i++) {
    const char *text =
        FILL(scope,
             "func.func @main(%a: tensor<$Axf32>, %b: tensor<$Bxf32>) -> tensor<$Rxf32> {\n"
             "  %r = stablehlo.concatenate %a, %b, %a, dim = $D : (tensor<$Axf32>, tensor<$Bxf32>, "
             "tensor<$Axf32>) -> tensor<$Rxf32>\n"
             "  return %r : tensor<$Rxf32>\n}",
             'D', cases[i][0], 'A', cases[i][1], 'B', cases[i][2], 'R', cases[i][3]);
    trial t = start_trial(scope, text, -999, 999);
    expect_one_nest(&t, 0);
  }
}

TEST(a_bias_and_an_activation_are_the_products_epilogue) {
  const char *text =
      FILL(scope,
           "func.func @main(%x: tensor<70x40xf32>, %w: tensor<40x150xf32>, %b: tensor<150xf32>) -> "
           "$T {\n"
           "  %p = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : "
           "(tensor<70x40xf32>, tensor<40x150xf32>) -> $T\n"
           "  %bias = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<150xf32>) -> $T\n"
           "  %sum = stablehlo.add %p, %bias : $T\n"
           "  %r = stablehlo.abs %sum : $T\n  return %r : $T\n}",
           'T', "tensor<70x150xf32>");
  trial t = start_trial(scope, text, -9, 9);
  expect_reference(&t, "matmul", 0);
  assert_int_equal(count_steps(plan_of_trial(&t), "nest"), 0);
  expect_nothing_stored(&t);
}

TEST(an_index_may_be_both_looked_up_and_computed_on) {
  const char *text =
      FILL(scope,
           "func.func @main(%t: tensor<3x4x5xi32>, %i: $I) -> $R {\n"
           "  %rows = \"stablehlo.gather\"(%t, %i) <{dimension_numbers = "
           "#stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0, 1], "
           "start_index_map = [0, 1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1, 5>}> : "
           "(tensor<3x4x5xi32>, $I) -> $R\n"
           "  %first = stablehlo.slice %i [0:6, 0:1] : ($I) -> tensor<6x1xi32>\n"
           "  %twice = stablehlo.add %first, %first : tensor<6x1xi32>\n"
           "  %wide = stablehlo.broadcast_in_dim %twice, dims = [0, 1] : (tensor<6x1xi32>) -> $R\n"
           "  %r = stablehlo.add %rows, %wide : $R\n  return %r : $R\n}",
           'I', "tensor<6x2xi32>", 'R', "tensor<6x5xi32>");
  trial t = start_trial(scope, text, 0, 3);
  expect_one_nest(&t, 0);
}

TEST(a_piece_of_a_tensor_that_is_updated_keeps_its_value) {
  const char *text =
      FILL(scope,
           "func.func @main(%x: $H, %u: tensor<2xi32>, %at: tensor<i32>) -> ($W, $H) {\n"
           "  %piece = stablehlo.multiply %x, %x : $H\n"
           "  %whole = stablehlo.concatenate %piece, %x, dim = 0 : ($H, $H) -> $W\n"
           "  %updated = stablehlo.dynamic_update_slice %whole, %u, %at : ($W, tensor<2xi32>, "
           "tensor<i32>) -> $W\n"
           "  %later = stablehlo.add %piece, %x : $H\n  return %updated, %later : $W, $H\n}",
           'H', "tensor<40xi32>", 'W', "tensor<80xi32>");
  trial t = start_trial(scope, text, 2, 30);
  expect_reference(&t, "nest", 0);
}

TEST(rounds_of_add_rotate_and_xor_take_a_stage_each) {
  tg_text text = {.scope = scope};
  tg_print(&text, "func.func @main(%%x0: $T, %%y0: $T) -> $T {\n");
  for (int i = 0; i < 6; i++)
    tg_print(&text, "%s",
             FILL(scope,
                  "  %left$I = stablehlo.constant dense<$L> : $T\n  %right$I = stablehlo.constant "
                  "dense<$R> : $T\n"
                  "  %x$J = stablehlo.add %x$I, %y$I : $T\n"
                  "  %high$I = stablehlo.shift_left %y$I, %left$I : $T\n"
                  "  %low$I = stablehlo.shift_right_logical %y$I, %right$I : $T\n"
                  "  %turned$I = stablehlo.or %high$I, %low$I : $T\n"
                  "  %y$J = stablehlo.xor %x$J, %turned$I : $T\n",
                  'I', tg_format(scope, "%d", i), 'J', tg_format(scope, "%d", i + 1), 'L',
                  tg_format(scope, "%d", 5 + 4 * i), 'R', tg_format(scope, "%d", 27 - 4 * i), 'T',
                  "tensor<1001xui32>"));
  tg_print(&text, "  %%r = stablehlo.subtract %%x6, %%y6 : $T\n  return %%r : $T\n}");
  trial t = start_trial(scope, FILL(scope, text.data, 'T', "tensor<1001xui32>"), 0, 1 << 30);
  expect_one_nest(&t, 0);
  assert_non_null(strstr(plan_of_trial(&t), "mix, mix, mix, mix, mix, mix"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_normalisation_is_one_nest_along_any_dimensions),
      cmocka_unit_test(rows_too_long_for_the_cache_are_shared_among_threads),
      cmocka_unit_test(an_all_pairs_sum_stores_no_pairs),
      cmocka_unit_test(views_and_rolls_are_not_copied),
      cmocka_unit_test(joining_arguments_is_one_nest_along_any_dimension),
      cmocka_unit_test(a_bias_and_an_activation_are_the_products_epilogue),
      cmocka_unit_test(an_index_may_be_both_looked_up_and_computed_on),
      cmocka_unit_test(a_piece_of_a_tensor_that_is_updated_keeps_its_value),
      cmocka_unit_test(rounds_of_add_rotate_and_xor_take_a_stage_each),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
