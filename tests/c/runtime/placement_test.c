/* Where buffers go, seen in printed plans and checked against the reference evaluator. */
#include "base/text.h"
#include "support/trial.h"

#include <stdlib.h>
#include <string.h>

static const char *types(tg_scope *scope, const char *text) {
  return FILL(scope, text, 'M', "tensor<64x64xi32>", 'R', "tensor<1x64xi32>", 'S', "tensor<i32>",
              'F', "tensor<64x64xf32>");
}

/* Runs `body` `count` times over the matrices %a and %b, which it gives new values as `yields`. */
static trial loop_trial(tg_scope *scope, const char *count, const char *body, const char *yields) {
  const char *text =
      FILL(scope,
           "func.func @main(%x: $M, %y: $M) -> ($M, $M) {\n"
           "  %zero = stablehlo.constant dense<0> : $S\n"
           "  %one = stablehlo.constant dense<1> : $S\n"
           "  %count = stablehlo.constant dense<$N> : $S\n"
           "  %r:3 = stablehlo.while(%i = %zero, %a = %x, %b = %y) : $S, $M, $M cond {\n"
           "    %more = stablehlo.compare LT, %i, %count : ($S, $S) -> tensor<i1>\n"
           "    stablehlo.return %more : tensor<i1>\n"
           "  } do {\n$B\n"
           "    %j = stablehlo.add %i, %one : $S\n"
           "    stablehlo.return %j, $Y : $S, $M, $M\n"
           "  }\n"
           "  return %r#1, %r#2 : $M, $M\n}",
           'N', count, 'B', body, 'Y', yields);
  trial t = start_trial(scope, types(scope, text), -9, 9);
  expect_reference(&t, nullptr, 0);
  return t;
}

static const char *body_of(const trial *t) {
  const char *body = strstr(plan_of(t, (tg_options){}), "body:");
  assert_non_null(body);
  return body;
}

/* Whether any step in the body of the last loop touches a whole matrix. */
static bool body_touches_matrix(const trial *t) {
  for (const char *line = body_of(t);
       (line = strchr(line, '\n')) && !strncmp(line + 1, "    ", 4);) {
    line++;
    const char *whole = strstr(line, "[64, 64]"), *flat = strstr(line, "4096"),
               *end = strchr(line, '\n');
    if ((whole && whole < end) || (flat && flat < end)) return true;
  }
  return false;
}

#define READ_ROW(name, from)                                                                     \
  "%" name " = stablehlo.dynamic_slice %" from ", %i, %zero, sizes = [1, 64] : ($M, $S, $S) -> " \
  "$R\n"
#define WRITE_ROW(name, into, row, at)                                   \
  "%" name " = stablehlo.dynamic_update_slice %" into ", %" row ", %" at \
  ", %zero : ($M, $R, $S, $S) -> $M\n"

TEST(a_loop_that_writes_one_row_a_step_touches_no_more) {
  trial t = loop_trial(scope, "64", READ_ROW("row", "b") WRITE_ROW("c", "a", "row", "i"), "%c, %b");
  assert_false(body_touches_matrix(&t));
  assert_null(strstr(plan_of(&t, (tg_options){}), "condition:"));
  t = loop_trial(scope, "63",
                 READ_ROW("row", "a") "%next = stablehlo.add %i, %one : $S\n"
                                      "%twice = stablehlo.add %row, %row : $R\n" WRITE_ROW(
                                          "c", "a", "twice", "next"),
                 "%c, %b");
  assert_false(body_touches_matrix(&t));
}

TEST(a_row_that_is_read_after_the_update_costs_no_copy) {
  trial t = loop_trial(scope, "64",
                       READ_ROW("p", "b") WRITE_ROW("c", "a", "p", "i") READ_ROW("q", "a")
                           WRITE_ROW("d", "b", "q", "i"),
                       "%c, %d");
  assert_false(body_touches_matrix(&t));
}

TEST(a_branch_updates_in_place) {
  trial t = loop_trial(
      scope, "64",
      "%odd = stablehlo.and %i, %one : $S\n"
      "%c = \"stablehlo.case\"(%odd) ({\n stablehlo.return %a : $M\n }, {\n" READ_ROW("row", "b")
          WRITE_ROW("d", "a", "row", "i") "stablehlo.return %d : $M\n }) : ($S) -> $M",
      "%c, %b");
  assert_false(body_touches_matrix(&t));
}

TEST(values_that_cannot_be_updated_in_place_take_turns) {
  static const char body[] = "%t = stablehlo.transpose %a, dims = [1, 0] : ($M) -> $M\n"
                             "%c = stablehlo.subtract %t, %b : $M";
  static const char *const counts[] = {"0", "33", "34"};
  for (size_t i = 0; i < TG_COUNT_OF(counts); i++) {
    loop_trial(scope, counts[i], body, "%c, %a");
    loop_trial(scope, counts[i], "", "%b, %a");
    loop_trial(scope, counts[i], body, "%c, %c");
  }
  trial t = loop_trial(scope, "35", body, "%c, %b");
  assert_non_null(strstr(plan_of(&t, (tg_options){}), "swap"));
}

TEST(work_that_a_loop_does_not_change_leaves_it) {
  trial t = loop_trial(
      scope, "33",
      "%p = stablehlo.dot_general %y, %y, contracting_dims = [1] x [0] : ($M, $M) -> $M\n"
      "%c = stablehlo.add %a, %p : $M",
      "%c, %b");
  assert_int_equal(count_steps(body_of(&t), "matmul") + count_steps(body_of(&t), "nest"), 1);
}

TEST(products_of_each_row_with_the_same_weights_are_made_before_the_loop) {
  static const char *const products[] = {
      "%p = stablehlo.dot_general %row, %y, contracting_dims = [1] x [1] : ($R, $M) -> $R\n",
      "%v = stablehlo.reshape %row : ($R) -> tensor<64xi32>\n"
      "%w = stablehlo.dot_general %y, %v, contracting_dims = [0] x [0] : ($M, tensor<64xi32>) -> "
      "tensor<64xi32>\n"
      "%p = stablehlo.reshape %w : (tensor<64xi32>) -> $R\n"};
  for (size_t i = 0; i < TG_COUNT_OF(products); i++) {
    const char *body =
        FILL(scope, READ_ROW("row", "x") "$P" WRITE_ROW("c", "a", "p", "i"), 'P', products[i]);
    trial t = loop_trial(scope, "64", body, "%c, %b");
    assert_false(body_touches_matrix(&t));
    assert_int_equal(count_steps(body_of(&t), "matmul"), 0);
  }
}

TEST(work_on_frozen_arguments_runs_once) {
  trial t = start_trial(
      scope,
      types(scope,
            "func.func @main(%w: $F, %x: $F) -> ($F, $F) {\n"
            "  %p = stablehlo.dot_general %w, %w, contracting_dims = [1] x [0] : ($F, $F) -> $F\n"
            "  %q = stablehlo.dot_general %p, %w, contracting_dims = [1] x [0] : ($F, $F) -> $F\n"
            "  %y = stablehlo.add %x, %q : $F\n"
            "  return %y, %w : $F, $F\n}"),
      -3, 3);
  tg_options frozen = {.weights = &(tg_weight){.array = t.inputs[0]}, .weight_count = 1};
  const char *plan = plan_of(&t, frozen);
  assert_int_equal(count_steps(plan, "matmul"), 2);
  assert_int_equal(count_steps(strstr(plan, "each run:"), "matmul"), 0);
  expect_same(&t, run_trial(&t, frozen), run_trial(&t, (tg_options){.reference = true}), 0);
}

/* %x is donated to the first result, %y. */
static const char *check_donation(tg_scope *scope, const char *body) {
  const char *text = FILL(
      scope,
      "func.func @main(%x: $M {tf.aliasing_output = 0 : i32}, %row: $R, %i: $S) -> ($M, $M) {\n"
      "  %zero = stablehlo.constant dense<0> : $S\n$B\n"
      "  return %y, %z : $M, $M\n}",
      'B', body);
  trial t = start_trial(scope, types(scope, text), 1, 9);
  const tg_array *wanted = run_trial(&t, (tg_options){.reference = true});
  tg_array *outputs = run_trial(&t, (tg_options){});
  expect_same(&t, outputs, wanted, 0);
  outputs[0] = t.inputs[0];
  assert_int_equal(tg_run(compile_trial(&t, (tg_options){}), t.inputs, 3, outputs, 2), TG_OK);
  expect_same(&t, outputs, wanted, 0);
  return plan_of(&t, (tg_options){});
}

TEST(a_donated_argument_is_right_at_either_address) {
  const char *plan =
      check_donation(scope, WRITE_ROW("y", "x", "row", "i") "%z = stablehlo.negate %y : $M");
  assert_null(strstr(plan, "moves to arena"));
  check_donation(scope, WRITE_ROW("y", "x", "row", "i") "%z = stablehlo.add %x, %y : $M");
  check_donation(
      scope,
      "%y = stablehlo.transpose %x, dims = [1, 0] : ($M) -> $M\n%z = stablehlo.negate %x : $M");
  check_donation(
      scope, "%y = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : ($M, $M) -> $M\n"
             "%z = stablehlo.reshape %x : ($M) -> $M");
}

TEST(a_long_chain_reuses_its_arena) {
  tg_text text = {.scope = scope};
  tg_print(&text, "func.func @main(%%v0: $M) -> $M {\n");
  for (int i = 0; i < 40; i++)
    tg_print(&text,
             "%%v%d = stablehlo.dot_general %%v%d, %%v%d, contracting_dims = [1] x [0] : ($M, $M) "
             "-> $M\n",
             i + 1, i, i / 2 * 2);
  tg_print(&text, "return %%v40 : $M\n}");
  trial t = start_trial(scope, types(scope, text.data), -9, 9);
  expect_reference(&t, nullptr, 0);
  assert_in_range(strtol(strchr(plan_of(&t, (tg_options){}), '(') + 1, nullptr, 10), 1,
                  5 * 64 * 64 * 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_loop_that_writes_one_row_a_step_touches_no_more),
      cmocka_unit_test(a_row_that_is_read_after_the_update_costs_no_copy),
      cmocka_unit_test(a_branch_updates_in_place),
      cmocka_unit_test(values_that_cannot_be_updated_in_place_take_turns),
      cmocka_unit_test(work_that_a_loop_does_not_change_leaves_it),
      cmocka_unit_test(products_of_each_row_with_the_same_weights_are_made_before_the_loop),
      cmocka_unit_test(work_on_frozen_arguments_runs_once),
      cmocka_unit_test(a_donated_argument_is_right_at_either_address),
      cmocka_unit_test(a_long_chain_reuses_its_arena),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
