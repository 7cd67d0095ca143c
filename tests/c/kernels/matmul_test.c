/* Matmul steps against the reference evaluator, in each of the ways that they read an operand. */
#include "base/text.h"
#include "support/trial.h"

#include <stdlib.h>
#include <string.h>

typedef struct product {
  int batch, rows, depth, columns;
  bool transposes_left, transposes_right, shares_right;
  const char *operands, *result;
} product;

static int pick(int low, int high) { return low + (int)(lrand48() % (high - low + 1)); }

static const char *type_of(tg_scope *scope, int batch, int rows, int columns, bool is_transposed,
                           const char *dtype) {
  return tg_format(scope, "tensor<%dx%dx%dx%s>", batch, is_transposed ? columns : rows,
                   is_transposed ? rows : columns, dtype);
}

/* The sum that follows runs as the step's epilogue. */
static const char *product_text(tg_scope *scope, const product *p) {
  return FILL(scope,
              "func.func @main(%x: $X, %w: $V, %residual: $Y) -> $Y {\n"
              "  %each = stablehlo.broadcast_in_dim %w, dims = [0, 1, 2] : ($V) -> $W\n"
              "  %y = stablehlo.dot_general %x, %each, batching_dims = [0] x [0],\n"
              "      contracting_dims = [$L] x [$R] : ($X, $W) -> $Y\n"
              "  %sum = stablehlo.add %y, %residual : $Y\n"
              "  return %sum : $Y\n}\n",
              'X', type_of(scope, p->batch, p->rows, p->depth, p->transposes_left, p->operands),
              'V',
              type_of(scope, p->shares_right ? 1 : p->batch, p->depth, p->columns,
                      p->transposes_right, p->operands),
              'W', type_of(scope, p->batch, p->depth, p->columns, p->transposes_right, p->operands),
              'Y', type_of(scope, p->batch, p->rows, p->columns, false, p->result), 'L',
              p->transposes_left ? "1" : "2", 'R', p->transposes_right ? "2" : "1");
}

/* Checks it with live weights and with frozen ones, and adds both plans to `plans`. */
static void check_product(tg_scope *parent, product p, tg_text *plans) {
  static const char *const dtypes[][2] = {{"f32", "f32"},   {"f32", "f32"},  {"f64", "f64"},
                                          {"bf16", "bf16"}, {"bf16", "f32"}, {"f16", "f16"},
                                          {"i8", "i32"}};
  tg_scope *scope = tg_child_scope(parent);
  const char *const *pair = dtypes[pick(0, TG_COUNT_OF(dtypes) - 1)];
  p.operands = pair[0];
  p.result = pair[1];
  p.transposes_left = pick(0, 3) == 0;
  p.shares_right = pick(0, 1);
  trial t = start_trial(scope, product_text(scope, &p), -2, 2);
  expect_reference(&t, "matmul", 0);

  tg_weight weights = {.position = 1, .array = t.inputs[1]};
  tg_options frozen = {.threads = 3, .weights = &weights, .weight_count = 1};
  expect_same(&t, run_trial(&t, frozen), run_trial(&t, (tg_options){}), 0);
  tg_print(plans, "%s%s", plan_of(&t, (tg_options){}), plan_of(&t, frozen));
  tg_scope_release(scope);
}

TEST(small_products_match_the_reference) {
  tg_text plans = {.scope = scope};
  srand48(1);
  for (int i = 0; i < 150; i++) {
    product p = {pick(1, 3), pick(5, 60), pick(7, 70), pick(2, 140), .transposes_right = i % 2};
    if (i % 5 == 0) p.rows = 1, p.depth += 40;
    if (i % 5 == 1) p.columns = 1, p.depth += 10;
    check_product(scope, p, &plans);
  }
}

TEST(products_of_several_blocks_match_the_reference) {
  static const int shapes[][3] = {{1, 70, 4300},  {2, 333, 261},  {3, 301, 300},  {5, 1100, 70},
                                  {9, 290, 270},  {13, 1700, 67}, {27, 270, 130}, {50, 1100, 35},
                                  {101, 21, 530}, {790, 30, 70},  {700, 300, 3},  {900, 200, 1},
                                  {20, 100, 75}};
  tg_text plans = {.scope = scope};
  srand48(2);
  for (size_t i = 0; i < 4 * TG_COUNT_OF(shapes); i++) {
    const int *shape = shapes[i / 4];
    check_product(scope, (product){1, shape[0], shape[1], shape[2], .transposes_right = i % 2},
                  &plans);
  }
  static const char *const methods[] = {"dots",    "sweep",     "in place",
                                        "packing", "prepacked", "streamed"};
  for (size_t i = 0; i < TG_COUNT_OF(methods); i++) assert_non_null(strstr(plans.data, methods[i]));
}

TEST(sweeps_of_any_size_match_the_reference) {
  srand48(4);
  for (int rows = 1; rows <= 48; rows += 1 + rows / 6) {
    tg_text plans = {.scope = scope};
    check_product(scope,
                  (product){1, rows, pick(260, 280), pick(260, rows % 4 ? 330 : 1500),
                            .transposes_right = false},
                  &plans);
    assert_non_null(strstr(plans.data, "sweep"));
  }
}

TEST(bundles_of_any_size_match_the_reference) {
  srand48(3);
  for (int i = 0; i < 24; i++) {
    const char *dtype = i % 3 ? "f32" : "bf16";
    const int rows = i < 3 ? 45 : pick(7, 60), depth = 8 * (i < 3 ? 760 : pick(65, 75));
    product p = {i % 4 == 3 ? 2 : 1,
                 rows,
                 depth,
                 pick(128, i % 8 == 3 ? 500 : 140),
                 .transposes_right = true,
                 .operands = dtype,
                 i % 2 ? dtype : "f32"};
    trial t = start_trial(scope, product_text(scope, &p), -2, 2);
    if (i % 5 == 4) add_special_values(&t, i % 2);
    expect_reference(&t, "matmul", 0);
    if (i % 3) assert_non_null(strstr(plan_of(&t, (tg_options){}), "bundles"));
  }
}

TEST(wide_sums_are_stored_only_if_something_else_reads_them) {
  for (int i = 0; i < 8; i++) {
    trial t = start_trial(
        scope,
        FILL(scope,
             "func.func @main(%x: $X, %w: tensor<$Dx70xbf16>, %b: tensor<70xf32>) -> "
             "(tensor<$Rx70xbf16>, $Y) {\n"
             "  %y = stablehlo.dot %x, %w : ($X, tensor<$Dx70xbf16>) -> $Y\n"
             "  %bias = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<70xf32>) -> $Y\n"
             "  %sum = stablehlo.add %y, %bias : $Y\n"
             "  %narrow = stablehlo.convert %sum : ($Y) -> tensor<$Rx70xbf16>\n"
             "  %flipped = stablehlo.reverse %$O, dims = [0, 1] : $Y\n"
             "  return %narrow, %flipped : tensor<$Rx70xbf16>, $Y\n}\n",
             'R', i & 1 ? "53" : "2", 'D', i & 2 ? "2100" : "9", 'O', i & 4 ? "y" : "bias", 'X',
             tg_format(scope, "tensor<%dx%dxbf16>", i & 1 ? 53 : 2, i & 2 ? 2100 : 9), 'Y',
             tg_format(scope, "tensor<%dx70xf32>", i & 1 ? 53 : 2)),
        -9, 9);
    expect_reference(&t, "matmul", 0);
    if (i & 1)
      assert_int_equal(!strstr(plan_of(&t, (tg_options){}), "bf16[53, 70], packing"), i >= 4);
  }
}

TEST(sums_do_not_depend_on_the_thread_count) {
  static const int shapes[][3] = {{1, 700, 900}, {11, 1100, 300}, {30, 300, 500}, {200, 1100, 130}};
  for (size_t i = 0; i < 2 * TG_COUNT_OF(shapes); i++) {
    const int *shape = shapes[i / 2];
    product p = {1, shape[0], shape[1], shape[2], false, i % 2, false, "f32", "f32"};
    trial t = start_trial(scope, product_text(scope, &p), -1000003, 1000003);
    const tg_array *alone = run_trial(&t, (tg_options){.threads = 1});
    for (int threads = 2; threads <= 5; threads++)
      expect_same(&t, run_trial(&t, (tg_options){.threads = threads}), alone, 0);
  }
}

TEST(operands_may_be_strided_and_reversed) {
  trial t = start_trial(
      scope,
      "func.func @main(%a: tensor<41x90xf32>, %b: tensor<45x151xf32>) -> tensor<20x50xf32> {\n"
      "  %x = stablehlo.slice %a [1:41:2, 0:90:2] : (tensor<41x90xf32>) -> tensor<20x45xf32>\n"
      "  %c = stablehlo.reverse %b, dims = [0, 1] : tensor<45x151xf32>\n"
      "  %w = stablehlo.slice %c [0:45, 1:151:3] : (tensor<45x151xf32>) -> tensor<45x50xf32>\n"
      "  %y = stablehlo.dot %x, %w : (tensor<20x45xf32>, tensor<45x50xf32>) -> tensor<20x50xf32>\n"
      "  return %y : tensor<20x50xf32>\n}\n",
      -9, 9);
  expect_reference(&t, "matmul", 0);
}

TEST(padding_lets_no_nan_or_infinity_stray) {
  for (int i = 0; i < 8; i++) {
    const char *dtype = i & 1 ? "bf16" : "f32";
    product p = {1, i & 2 ? 2 : 19, 5, 150, false, i >= 4, false, dtype, dtype};
    trial t = start_trial(scope, product_text(scope, &p), 1, 3);
    add_special_values(&t, 0);
    add_special_values(&t, 1);
    expect_reference(&t, "matmul", 0);
  }
}

TEST(empty_products_are_zeros) {
  for (int i = 0; i < 3; i++) {
    product p = {2, i == 0 ? 0 : 9, i == 1 ? 0 : 9, i == 2 ? 0 : 9, .operands = "f32", "f32"};
    trial t = start_trial(scope, product_text(scope, &p), 1, 3);
    expect_reference(&t, nullptr, 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(small_products_match_the_reference),
      cmocka_unit_test(products_of_several_blocks_match_the_reference),
      cmocka_unit_test(sweeps_of_any_size_match_the_reference),
      cmocka_unit_test(bundles_of_any_size_match_the_reference),
      cmocka_unit_test(wide_sums_are_stored_only_if_something_else_reads_them),
      cmocka_unit_test(sums_do_not_depend_on_the_thread_count),
      cmocka_unit_test(operands_may_be_strided_and_reversed),
      cmocka_unit_test(padding_lets_no_nan_or_infinity_stray),
      cmocka_unit_test(empty_products_are_zeros),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
