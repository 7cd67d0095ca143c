/* Attention steps against the reference evaluator's run of the unfused program. */
#include "base/text.h"
#include "support/trial.h"

#include <math.h>
#include <stdlib.h>

typedef enum masking { UNMASKED, ADDED, SELECTED, CAUSAL, MASKINGS } masking;

typedef struct attention {
  int key_heads, group, queries, keys, depth, width;
  masking masking;
  const char *dtype, *fill;
  bool zero_masked_rows;
} attention;

#define MINUS_INFINITY "0xFF800000"

static int pick(int low, int high) { return low + (int)(lrand48() % (high - low + 1)); }

static const char *const maskings[] = {
    [UNMASKED] = "  %masked = stablehlo.reshape %scaled : ($S) -> $S\n",
    [ADDED] = "  %bias = stablehlo.broadcast_in_dim %mask, dims = [1, 2] : ($M) -> $S\n"
              "  %masked = stablehlo.add %scaled, %bias : $S\n",
    [SELECTED] = "  %keep = stablehlo.broadcast_in_dim %mask, dims = [1, 2] : ($M) -> $B\n"
                 "  %masked = stablehlo.select %keep, %scaled, %fill : $B, $S\n",
    [CAUSAL] = "  %row = stablehlo.iota dim = 1 : $I\n"
               "  %column = stablehlo.iota dim = 2 : $I\n"
               "  %keep = stablehlo.compare GE, %row, %column : ($I, $I) -> $B\n"
               "  %masked = stablehlo.select %keep, %scaled, %fill : $B, $S\n",
};

/* The inputs and the result have their heads inside their rows, as a projection leaves them. */
static const char *const scoring =
    "func.func @main(%q: tensor<$qx$hx$dx$T>, %k: tensor<$kx$nx$dx$T>, %v: tensor<$kx$nx$wx$T>,\n"
    "                %mask: $M) -> tensor<$qx$hx$wx$T> {\n"
    "  %k1 = stablehlo.broadcast_in_dim %k, dims = [2, 0, 3]\n"
    "      : (tensor<$kx$nx$dx$T>) -> tensor<$nx$gx$kx$dx$T>\n"
    "  %k2 = stablehlo.reshape %k1 : (tensor<$nx$gx$kx$dx$T>) -> tensor<$hx$kx$dx$T>\n"
    "  %v1 = stablehlo.broadcast_in_dim %v, dims = [2, 0, 3]\n"
    "      : (tensor<$kx$nx$wx$T>) -> tensor<$nx$gx$kx$wx$T>\n"
    "  %v2 = stablehlo.reshape %v1 : (tensor<$nx$gx$kx$wx$T>) -> tensor<$hx$kx$wx$T>\n"
    "  %scores = stablehlo.dot_general %q, %k2, batching_dims = [1] x [0],\n"
    "      contracting_dims = [2] x [2] : (tensor<$qx$hx$dx$T>, tensor<$hx$kx$dx$T>) -> $S\n"
    "  %scale = stablehlo.constant dense<0.125> : $S\n"
    "  %fill = stablehlo.constant dense<$F> : $S\n"
    "  %scaled = stablehlo.multiply %scores, %scale : $S\n";

static const char *const softmax =
    "  %least = stablehlo.constant dense<" MINUS_INFINITY "> : tensor<f32>\n"
    "  %zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
    "  %peak = stablehlo.reduce(%masked init: %least) applies stablehlo.maximum\n"
    "      across dimensions = [2] : ($S, tensor<f32>) -> $R\n"
    "  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0, 1] : ($R) -> $S\n"
    "  %shifted = stablehlo.subtract %masked, %peaks : $S\n"
    "  %powers = stablehlo.exponential %shifted : $S\n"
    "  %total = stablehlo.reduce(%powers init: %zero) applies stablehlo.add\n"
    "      across dimensions = [2] : ($S, tensor<f32>) -> $R\n"
    "  %totals = stablehlo.broadcast_in_dim %total, dims = [0, 1] : ($R) -> $S\n"
    "  %shares = stablehlo.divide %powers, %totals : $S\n";

static const char *const zeroing =
    "  %true = stablehlo.constant dense<true> : tensor<i1>\n"
    "  %lows = stablehlo.constant dense<" MINUS_INFINITY "> : $S\n"
    "  %zeros = stablehlo.constant dense<0.0> : $S\n"
    "  %low = stablehlo.compare EQ, %masked, %lows : ($S, $S) -> $B\n"
    "  %all = stablehlo.reduce(%low init: %true) applies stablehlo.and\n"
    "      across dimensions = [2] : ($B, tensor<i1>) -> tensor<$hx$qxi1>\n"
    "  %empty = stablehlo.broadcast_in_dim %all, dims = [0, 1] : (tensor<$hx$qxi1>) -> $B\n"
    "  %safe = stablehlo.select %empty, %zeros, %shares : $B, $S\n";

static const char *const summing =
    "  %weights = stablehlo.convert $P : ($S) -> tensor<$hx$qx$kx$T>\n"
    "  %y = stablehlo.dot_general %weights, %v2, batching_dims = [0] x [0],\n"
    "      contracting_dims = [2] x [1]\n"
    "      : (tensor<$hx$qx$kx$T>, tensor<$hx$kx$wx$T>) -> tensor<$hx$qx$wx$T>\n"
    "  %out = stablehlo.transpose %y, dims = [1, 0, 2]\n"
    "      : (tensor<$hx$qx$wx$T>) -> tensor<$qx$hx$wx$T>\n"
    "  return %out : tensor<$qx$hx$wx$T>\n}\n";

static trial start_attention(tg_scope *scope, const attention *a) {
  const char *text = tg_format(scope, "%s%s%s%s%s", scoring, maskings[a->masking], softmax,
                               a->zero_masked_rows ? zeroing : "", summing);
  text = FILL(scope, text, 'S', "tensor<$hx$qx$kxf32>", 'B', "tensor<$hx$qx$kxi1>", 'I',
              "tensor<$hx$qx$kxi32>", 'R', "tensor<$hx$qxf32>", 'M',
              a->masking == SELECTED ? "tensor<$qx$kxi1>" : "tensor<$qx$kxf32>", 'T', a->dtype, 'F',
              a->fill, 'P', a->zero_masked_rows ? "%safe" : "%shares");
#define NUMBER(n) tg_format(scope, "%d", n)
  text = FILL(scope, text, 'h', NUMBER(a->key_heads * a->group), 'n', NUMBER(a->key_heads), 'g',
              NUMBER(a->group), 'q', NUMBER(a->queries), 'k', NUMBER(a->keys), 'd',
              NUMBER(a->depth), 'w', NUMBER(a->width));
  return start_trial(scope, text, -2, 2);
}

/* Results are at most 2, where a bf16's last place is worth 1/128. */
static void expect_unfused(const trial *t) {
  expect_reference(t, "attention", t->inputs[0].shape.dtype == TG_BF16 ? 0.02 : 1e-5);
}

static void set_element(const tg_array *array, int64_t index, double value) {
  tg_store_bits(array->shape.dtype, array->data, index, tg_encode_float(array->shape.dtype, value));
}

TEST(attention_matches_the_unfused_program) {
  static const char *const fills[] = {MINUS_INFINITY, "-1.0e30", "-3.0"};
  srand48(3);
  for (int i = 0; i < 120; i++) {
    attention a = {.key_heads = pick(1, 2),
                   .group = pick(1, 3),
                   .queries = i % 3 ? pick(3, 70) : pick(1, 2),
                   .keys = i % 7 ? pick(7, 70) : pick(130, 200),
                   .depth = pick(10, 70),
                   .width = pick(0, 1) ? pick(10, 90) : 16 * pick(1, 5),
                   .masking = (masking)(i % MASKINGS),
                   .dtype = pick(0, 1) ? "f32" : "bf16",
                   .fill = fills[pick(0, 2)],
                   .zero_masked_rows = pick(0, 1)};
    tg_scope *own = tg_child_scope(scope);
    trial t = start_attention(own, &a);
    expect_unfused(&t);
    tg_scope_release(own);
  }
}

TEST(fully_masked_rows_are_as_unfused) {
  for (int i = 0; i < 8; i++) {
    attention a = {2,
                   1,
                   9,
                   21,
                   16,
                   16,
                   SELECTED,
                   i & 1 ? "bf16" : "f32",
                   i & 2 ? "-1.0e30" : MINUS_INFINITY,
                   i >= 4};
    trial t = start_attention(scope, &a);
    for (int key = 0; key < a.keys; key++) tg_store_bits(TG_I1, t.inputs[3].data, a.keys + key, 0);
    expect_unfused(&t);
  }
}

TEST(skipped_keys_hide_no_nan_or_infinity) {
  for (int i = 0; i < 12; i++) {
    attention a = {2, 1, 70, 70, 16, 16, CAUSAL, i & 1 ? "bf16" : "f32", MINUS_INFINITY, false};
    trial t = start_attention(scope, &a);
    const tg_array *spoilt = &t.inputs[i / 4];
    set_element(spoilt, tg_shape_count(&spoilt->shape) - 1, i & 2 ? NAN : INFINITY);
    expect_unfused(&t);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(attention_matches_the_unfused_program),
      cmocka_unit_test(fully_masked_rows_are_as_unfused),
      cmocka_unit_test(skipped_keys_hide_no_nan_or_infinity),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
