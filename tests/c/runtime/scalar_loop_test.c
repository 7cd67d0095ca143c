/* Loops on the scalar machine, against the reference evaluator. */
#include "base/text.h"
#include "support/trial.h"

#include <string.h>

/* Puts %c, of type $V, in each place of the result, given the elements %a and %b of type $S. */
static void check_op(tg_scope *scope, const char *from, const char *to, const char *op,
                     double tolerance) {
  const char *text = FILL(
      scope,
      FILL(scope,
           "func.func @main(%x: tensor<200x$T>, %y: tensor<200x$T>, %z: tensor<200x$U>) -> "
           "tensor<200x$U> {\n"
           "  %zero = stablehlo.constant dense<0> : $I\n"
           "  %one = stablehlo.constant dense<1> : $I\n"
           "  %count = stablehlo.constant dense<200> : $I\n"
           "  %r:2 = stablehlo.while(%i = %zero, %out = %z) : $I, tensor<200x$U> cond {\n"
           "    %more = stablehlo.compare LT, %i, %count : ($I, $I) -> tensor<i1>\n"
           "    stablehlo.return %more : tensor<i1>\n"
           "  } do {\n"
           "    %a = stablehlo.dynamic_slice %x, %i, sizes = [1] : (tensor<200x$T>, $I) -> $S\n"
           "    %b = stablehlo.dynamic_slice %y, %i, sizes = [1] : (tensor<200x$T>, $I) -> $S\n"
           "    $B\n"
           "    %next = stablehlo.dynamic_update_slice %out, %c, %i : (tensor<200x$U>, $V, $I) -> "
           "tensor<200x$U>\n"
           "    %j = stablehlo.add %i, %one : $I\n"
           "    stablehlo.return %j, %next : $I, tensor<200x$U>\n"
           "  }\n"
           "  return %r#1 : tensor<200x$U>\n}",
           'B', op),
      'T', from, 'U', to, 'I', "tensor<i32>", 'S', tg_format(scope, "tensor<1x%s>", from), 'V',
      tg_format(scope, "tensor<1x%s>", to));
  trial t = start_trial(scope, text, -3, 3);
  add_special_values(&t, 0);
  add_special_values(&t, 1);
  expect_reference(&t, "scalar_loop", tolerance);
  if (tolerance) return;
  t = start_trial(scope, text, -2, 66);
  randomise_bits(&t, 0);
  expect_reference(&t, "scalar_loop", 0);
  randomise_bits(&t, 1);
  expect_reference(&t, "scalar_loop", 0);
}

static void check_ops(tg_scope *scope, const char *dtype, const char *names, const char *operands,
                      double tolerance) {
  char *rest = tg_format(scope, "%s", names);
  for (const char *name; (name = strsep(&rest, " "));)
    check_op(scope, dtype, dtype, tg_format(scope, "%%c = stablehlo.%s %s : $S", name, operands),
             tolerance);
}

static const char *const dtypes[] = {"f32", "f64", "i32", "ui32", "i64", "ui64", "i1"};

TEST(arithmetic_matches_the_reference) {
  for (size_t i = 0; i < TG_COUNT_OF(dtypes); i++) {
    const char *dtype = dtypes[i];
    check_ops(scope, dtype, "add multiply maximum minimum", "%a, %b", 0);
    check_ops(scope, dtype, "clamp", "%b, %a, %a", 0);
    if (dtype[0] != 'f')
      check_ops(scope, dtype, "and or xor", "%a, %b", 0), check_ops(scope, dtype, "not", "%a", 0);
    if (!strcmp(dtype, "i1")) continue;
    check_ops(scope, dtype, "subtract divide remainder", "%a, %b", 0);
    check_ops(scope, dtype, dtype[0] == 'u' ? "negate" : "negate abs sign", "%a", 0);
    if (dtype[0] != 'f') {
      check_ops(scope, dtype, "shift_left shift_right_logical shift_right_arithmetic", "%a, %b", 0);
      continue;
    }
    double tolerance = i ? 1e-14 : 4e-6;
    check_ops(scope, dtype, "ceil floor round_nearest_even round_nearest_afz sqrt", "%a", 0);
    check_ops(scope, dtype,
              "rsqrt cbrt exponential exponential_minus_one log log_plus_one sine cosine tan tanh "
              "logistic",
              "%a", tolerance);
    check_ops(scope, dtype, "power atan2", "%a, %b", tolerance);
    static const char *const sums[] = {"add %p, %a", "subtract %p, %b", "subtract %a, %p"};
    for (size_t k = 0; k < TG_COUNT_OF(sums); k++)
      check_op(scope, dtype, dtype,
               tg_format(scope, "%%p = stablehlo.multiply %%a, %%b : $S\n%%c = stablehlo.%s : $S",
                         sums[k]),
               tolerance);
  }
}

TEST(comparisons_and_conversions_match_the_reference) {
  static const char *const directions[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};
  for (size_t i = 0; i < TG_COUNT_OF(dtypes); i++) {
    for (size_t k = 0; k < TG_COUNT_OF(directions); k++)
      check_op(
          scope, dtypes[i], "i1",
          tg_format(scope, "%%c = stablehlo.compare %s, %%a, %%b : ($S, $S) -> $V", directions[k]),
          0);
    for (size_t k = 0; k < TG_COUNT_OF(dtypes); k++) {
      if ((i < 2 && k == 5) || (i == 5 && k < 2)) continue; /* these stay in steps */
      check_op(scope, dtypes[i], dtypes[k], "%c = stablehlo.convert %a : ($S) -> $V", 0);
    }
  }
  static const char *const casts[][2] = {
      {"f32", "i32"}, {"i32", "f32"}, {"ui32", "i32"}, {"f64", "ui64"}};
  for (size_t k = 0; k < TG_COUNT_OF(casts); k++)
    check_op(scope, casts[k][0], casts[k][1], "%c = stablehlo.bitcast_convert %a : ($S) -> $V", 0);
}

/* Runs `body` on the vectors %p and %q and the table %m, for which it gives `yields`. */
static void check_loop(tg_scope *scope, const char *body, const char *yields, const char *kind) {
  const char *text = FILL(scope,
                          "func.func @main(%x: $V, %y: $V, %table: $M) -> ($V, $V, $M) {\n"
                          "  %zero = stablehlo.constant dense<0> : $I\n"
                          "  %one = stablehlo.constant dense<1> : $I\n"
                          "  %count = stablehlo.constant dense<1500> : $I\n"
                          "  %r:4 = stablehlo.while(%i = %zero, %p = %x, %q = %y, %m = %table) : "
                          "$I, $V, $V, $M cond {\n"
                          "    %more = stablehlo.compare LT, %i, %count : ($I, $I) -> tensor<i1>\n"
                          "    stablehlo.return %more : tensor<i1>\n"
                          "  } do {\n"
                          "    %mask = stablehlo.constant dense<63> : $I\n"
                          "    %k = stablehlo.and %i, %mask : $I\n$B\n"
                          "    %j = stablehlo.add %i, %one : $I\n"
                          "    stablehlo.return %j, $Y : $I, $V, $V, $M\n"
                          "  }\n"
                          "  return %r#1, %r#2, %r#3 : $V, $V, $M\n}",
                          'B', body, 'Y', yields);
  trial t = start_trial(
      scope, FILL(scope, text, 'I', "tensor<i32>", 'V', "tensor<3xi32>", 'M', "tensor<50xi32>"),
      -99, 99);
  expect_reference(&t, kind, 0);
}

#define SUM "%s = stablehlo.add %p, %q : $V\n"
#define READ "%row = stablehlo.dynamic_slice %m, %k, sizes = [3] : ($M, $I) -> $V\n"
#define WRITE(name) "%" name " = stablehlo.dynamic_update_slice %m, %p, %k : ($M, $V, $I) -> $M\n"

TEST(carried_values_change_all_at_once) {
  static const char *const yields[] = {"%q, %p, %m", "%s, %p, %m", "%q, %s, %m", "%s, %s, %m",
                                       "%back, %s, %m"};
  for (size_t i = 0; i < TG_COUNT_OF(yields); i++)
    check_loop(scope, SUM "%back = stablehlo.reverse %p, dims = [0] : $V", yields[i],
               "scalar_loop");
}

TEST(tensors_are_sliced_and_updated_with_clamped_indices) {
  check_loop(scope, SUM READ WRITE("n"), "%s, %row, %n", "scalar_loop");
  check_loop(scope,
             SUM
             "%e = stablehlo.dynamic_slice %s, %k, sizes = [1] : ($V, $I) -> tensor<1xi32>\n"
             "%u = stablehlo.dynamic_update_slice %q, %e, %k : ($V, tensor<1xi32>, $I) -> $V\n"
             "%total = stablehlo.reduce(%u init: %zero) applies stablehlo.add across dimensions = "
             "[0] : ($V, $I) -> $I\n"
             "%f = stablehlo.broadcast_in_dim %total, dims = [] : ($I) -> tensor<2xi32>\n"
             "%g = stablehlo.concatenate %e, %f, dim = 0 : (tensor<1xi32>, tensor<2xi32>) -> $V",
             "%u, %g, %m", "scalar_loop");
}

TEST(a_read_of_what_was_overwritten_leaves_the_loop_to_steps) {
  check_loop(scope, SUM WRITE("n") READ, "%s, %row, %n", "loop");
}

TEST(branches_and_inner_loops_run) {
  check_loop(
      scope,
      SUM "%b:2 = \"stablehlo.case\"(%k) ({\n stablehlo.return %q, %m : $V, $M\n }, {\n" WRITE(
          "n") "stablehlo.return %s, %n : $V, $M\n }, {\n" READ
               "stablehlo.return %row, %m : $V, $M\n"
               "}) : ($I) -> ($V, $M)\n"
               "%w:2 = stablehlo.while(%c = %zero, %v = %s) : $I, $V cond {\n"
               "  %on = stablehlo.compare LT, %c, %k : ($I, $I) -> tensor<i1>\n stablehlo.return "
               "%on : tensor<i1>\n"
               "} do {\n %d = stablehlo.add %c, %one : $I\n %t = stablehlo.subtract %v, %b#0 : $V\n"
               "  stablehlo.return %d, %t : $I, $V\n }",
      "%w#1, %b#0, %b#1", "scalar_loop");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(arithmetic_matches_the_reference),
      cmocka_unit_test(comparisons_and_conversions_match_the_reference),
      cmocka_unit_test(carried_values_change_all_at_once),
      cmocka_unit_test(tensors_are_sliced_and_updated_with_clamped_indices),
      cmocka_unit_test(a_read_of_what_was_overwritten_leaves_the_loop_to_steps),
      cmocka_unit_test(branches_and_inner_loops_run),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
