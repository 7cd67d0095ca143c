/* Each case is evaluated before and after tg_simplify, and must change as expected. */
#include "ir/verify.h"
#include "reference/reference.h"
#include "simplify/simplify.h"
#include "support/reading.h"
#include "support/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct outcome {
  const tg_function *before, *after;
  const char *text; /* of `after` */
} outcome;

static outcome simplify(tg_scope *scope, const char *text, bool folds) {
  tg_module *module = read_text(scope, text);
  tg_verify(scope, module);
  module = tg_normalise(scope, module, tg_find_function(module, "main"), nullptr);
  tg_module *simplified = tg_simplify(scope, module, folds);
  tg_verify(scope, simplified);
  return (outcome){module->functions.items[0], simplified->functions.items[0],
                   printed(scope, simplified)};
}

static int count_of(const char *text, const char *word) {
  int count = 0;
  for (; (text = strstr(text, word)); text++) count++;
  return count;
}

/* Special values, and then seeded ones: of every size, near 1, and small. */
static double sample(int64_t i, unsigned short *seed) {
  static const double specials[] = {0,      -0.0, 1,        -1,        2,    -2,    0.5,
                                    -0.5,   2.5,  -7,       88.9,      89.3, 710.2, 1e-40,
                                    1e-310, 3e38, INFINITY, -INFINITY, NAN};
  if (i < (int64_t)TG_COUNT_OF(specials)) return specials[i];
  double unit = 2 * erand48(seed) - 1;
  switch (i % 4) {
  case 0: return ldexp(unit, (int)(nrand48(seed) % 250) - 125);
  case 1: return 1 + ldexp(unit, -(int)(nrand48(seed) % 53));
  case 2: return 30 * unit;
  default: return unit;
  }
}

static tg_tensor *tensors_for(tg_scope *scope, tg_values values) {
  tg_tensor *tensors = TG_NEW_ARRAY(scope, tg_tensor, values.count);
  unsigned short seed[3] = {1, 2, 3};
  for (int v = 0; v < values.count; v++) {
    const tg_type *type = values.items[v]->type;
    int64_t count = tg_element_count(type);
    tensors[v] = (tg_tensor){type, tg_allocate_data(scope, tg_byte_count(type)), false};
    for (int64_t i = 0; i < count; i++) {
      uint64_t bits = (uint64_t)jrand48(seed) << 32 ^ (uint64_t)nrand48(seed);
      bits = i % 3 ? bits : bits >> nrand48(seed) % 64;
      if (tg_is_float(type->dtype))
        bits = tg_encode_float(type->dtype, count < 100 ? 3 * erand48(seed)
                                                        : sample(i < 400 && v ? i / 20
                                                                 : i < 400    ? i % 20
                                                                              : i,
                                                                 seed));
      tg_store_bits(type->dtype, tensors[v].data, i, bits);
    }
  }
  return tensors;
}

/* Floats may differ by `ulps`, plus `slack`. Zeros and infinities keep their signs. */
static bool is_close(tg_dtype dtype, uint64_t got, uint64_t wanted, int ulps, double slack) {
  if (!tg_is_float(dtype)) return got == wanted;
  double a = tg_decode_float(dtype, got), b = tg_decode_float(dtype, wanted);
  if (isnan(a) || isnan(b)) return isnan(a) && isnan(b);
  return (got > wanted ? got - wanted : wanted - got) <= (uint64_t)ulps || fabs(a - b) < slack;
}

static const char *expect_same_results(tg_scope *scope, const char *text, int ulps, double slack) {
  outcome o = simplify(scope, text, true);
  tg_tensor *inputs = tensors_for(scope, o.before->body->arguments);
  tg_tensor *wanted = tensors_for(scope, o.before->body->results),
            *got = tensors_for(scope, o.after->body->results);
  tg_evaluate_function(scope, o.before, inputs, wanted);
  tg_evaluate_function(scope, o.after, inputs, got);
  for (int r = 0; r < o.before->body->results.count; r++) {
    tg_dtype dtype = got[r].type->dtype;
    for (int64_t i = 0; i < tg_element_count(got[r].type); i++)
      if (!is_close(dtype, tg_load_bits(dtype, got[r].data, i),
                    tg_load_bits(dtype, wanted[r].data, i), ulps, slack))
        fail_msg("result %d, element %d: %.17g, not %.17g, from\n%s", r, (int)i,
                 tg_load_real(dtype, got[r].data, i), tg_load_real(dtype, wanted[r].data, i), text);
  }
  return o.text;
}

/* `op` takes %x, and %y or the constant %c, and must be replaced. */
static void expect_replaced(tg_scope *scope, const char *op, const char *operands,
                            const char *attributes, const char *dtype, const char *constant,
                            int ulps, double slack) {
  const char *type = tg_format(scope, "tensor<3000x%s>", dtype);
  const char *text = FILL(scope,
                          "func.func @main(%x: $T, %y: $T) -> $T {\n"
                          "  %c = stablehlo.constant dense<$C> : $T\n"
                          "  %r = \"$O\"($X) {$A} : ($S) -> $T\n"
                          "  return %r : $T\n}",
                          'T', type, 'C', constant, 'O', op, 'X', operands, 'A', attributes, 'S',
                          strchr(operands, ',') ? tg_format(scope, "%s, %s", type, type) : type);
  if (strstr(expect_same_results(scope, text, ulps, slack), op))
    fail_msg("%s remains in\n%s", op, text);
}

static const char *const floats[] = {"f16", "bf16", "f32", "f64"};
static const char *const integers[] = {"i8", "ui8", "i16", "i32", "ui32", "i64", "ui64"};
#define EACH(item, list) \
  for (const char *const *item = list; item < list + TG_COUNT_OF(list); item++)

TEST(functions_are_within_four_ulps) {
  static const char *const ops[] = {"chlo.asin",    "chlo.acos",  "chlo.atan", "chlo.asinh",
                                    "chlo.acosh",   "chlo.atanh", "chlo.sinh", "chlo.cosh",
                                    "chlo.erf_inv", "chlo.square"};
  EACH(dtype, floats) {
    EACH(op, ops) expect_replaced(scope, *op, "%x", "", *dtype, "0.0", 4, 0);
    /* Near their zeros, these are accurate in absolute terms. */
    expect_replaced(scope, "chlo.lgamma", "%x", "", *dtype, "0.0", 4, 3e-14);
    expect_replaced(scope, "chlo.digamma", "%x", "", *dtype, "0.0", 4, 3e-14);
  }
}

TEST(bit_ops_are_exact) {
  EACH(dtype, floats) {
    expect_replaced(scope, "chlo.next_after", "%x, %y", "", *dtype, "0.0", 0, 0);
    for (int exponent = 1; exponent < 12; exponent += 3)
      for (int mantissa = 0; mantissa < 30; mantissa += 7)
        expect_replaced(scope, "stablehlo.reduce_precision", "%x",
                        tg_format(scope, "exponent_bits = %d : i32, mantissa_bits = %d : i32",
                                  exponent, mantissa),
                        *dtype, "0.0", 0, 0);
  }
  EACH(dtype, integers) {
    expect_replaced(scope, "chlo.mulhi", "%x, %y", "", *dtype, "0", 0, 0);
    expect_replaced(scope, "stablehlo.divide", "%x, %c", "", *dtype, "8", 0, 0);
    expect_replaced(scope, "stablehlo.remainder", "%x, %c", "", *dtype, "64", 0, 0);
    expect_replaced(scope, "stablehlo.power", "%x, %c", "", *dtype, "5", 0, 0);
  }
}

TEST(powers_keep_their_special_cases) {
  for (int halves = -6; halves <= 8; halves++)
    for (int wide = 2; wide < 4; wide++)
      expect_replaced(scope, "stablehlo.power", "%x, %c", "", floats[wide],
                      tg_format(scope, "%.1f", halves / 2.0), 3, 0);
}

TEST(only_negative_zero_is_an_additive_identity) {
  expect_replaced(scope, "stablehlo.add", "%c, %x", "", "f32", "-0.0", 0, 0);
  expect_replaced(scope, "stablehlo.multiply", "%x, %c", "", "f32", "1.0", 0, 0);
  const char *text = expect_same_results(
      scope,
      "func.func @main(%x: tensor<500xf32>) -> (tensor<500xf32>, tensor<500xf32>) {\n"
      "  %c = stablehlo.constant dense<0.0> : tensor<500xf32>\n"
      "  %a = stablehlo.add %x, %c : tensor<500xf32>\n"
      "  %m = stablehlo.multiply %x, %c : tensor<500xf32>\n"
      "  return %a, %m : tensor<500xf32>, tensor<500xf32>\n}",
      0, 0);
  assert_int_equal(count_of(text, "stablehlo.add") + count_of(text, "stablehlo.multiply"), 2);
}

TEST(views_of_views_merge) {
  const char *text = expect_same_results(
      scope,
      "func.func @main(%x: tensor<2x3x9xi32>) -> tensor<2x3x2xi32> {\n"
      "  %a = stablehlo.transpose %x, dims = [2, 0, 1] : (tensor<2x3x9xi32>) -> tensor<9x2x3xi32>\n"
      "  %b = stablehlo.transpose %a, dims = [1, 2, 0] : (tensor<9x2x3xi32>) -> tensor<2x3x9xi32>\n"
      "  %c = stablehlo.concatenate %x, %b, dim = 2 : (tensor<2x3x9xi32>, tensor<2x3x9xi32>) -> "
      "tensor<2x3x18xi32>\n"
      "  %d = stablehlo.slice %c [0:2, 0:3, 2:18:2] : (tensor<2x3x18xi32>) -> tensor<2x3x8xi32>\n"
      "  %e = stablehlo.slice %d [0:2, 0:3, 4:8:3] : (tensor<2x3x8xi32>) -> tensor<2x3x2xi32>\n"
      "  return %e : tensor<2x3x2xi32>\n}",
      0, 0);
  assert_int_equal(count_of(text, "stablehlo."), 1);
}

TEST(constants_fold_only_when_asked_and_never_iota) {
  const char *text = "func.func @main() -> (tensor<3xf32>, tensor<3xf32>) {\n"
                     "  %c = stablehlo.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>\n"
                     "  %i = stablehlo.iota dim = 0 : tensor<3xf32>\n"
                     "  %a = stablehlo.exponential %c : tensor<3xf32>\n"
                     "  %b = stablehlo.negate %i : tensor<3xf32>\n"
                     "  return %a, %b : tensor<3xf32>, tensor<3xf32>\n}";
  assert_non_null(strstr(simplify(scope, text, false).text, "exponential"));
  const char *folded = expect_same_results(scope, text, 0, 0);
  assert_null(strstr(folded, "exponential"));
  assert_non_null(strstr(folded, "iota"));
}

/* It carries a counter, a sum, a value that it never changes, and one that nothing uses. */
static const char loop[] =
    "func.func @main(%x: $T, %w: $T) -> $T {\n"
    "  %zero = stablehlo.constant dense<0> : $I\n"
    "  %r:4 = stablehlo.while(%i = %zero, %s = %x, %k = %w, %u = %x) : $I, $T, $T, $T\n"
    "  cond {\n"
    "    %n = stablehlo.constant dense<$N> : $I\n"
    "    %go = stablehlo.compare LT, %i, %n : ($I, $I) -> tensor<i1>\n"
    "    stablehlo.return %go : tensor<i1>\n"
    "  } do {\n"
    "    %one = stablehlo.constant dense<1> : $I\n"
    "    %j = stablehlo.add %i, %one : $I\n"
    "    %v = stablehlo.reverse %k, dims = [0] : $T\n"
    "    %e = stablehlo.sine %v : $T\n"
    "    %f = stablehlo.sine %v : $T\n"
    "    %p = stablehlo.multiply %s, %e : $T\n"
    "    %t = stablehlo.subtract %p, %f : $T\n"
    "    %d = stablehlo.cosine %u : $T\n"
    "    stablehlo.return %j, %t, %k, %d : $I, $T, $T, $T\n"
    "  }\n"
    "  return %r#1 : $T\n}";

static const char *simplified_loop(tg_scope *scope, const char *trips) {
  return expect_same_results(
      scope, FILL(scope, loop, 'T', "tensor<5xf32>", 'I', "tensor<i32>", 'N', trips), 0, 0);
}

TEST(loops_keep_only_what_varies) {
  const char *text = simplified_loop(scope, "20");
  assert_null(strstr(text, "cosine"));
  assert_int_equal(count_of(text, "stablehlo.sine"), 1);
  assert_true(strstr(text, "stablehlo.sine") < strstr(text, "stablehlo.while"));
  assert_true(strstr(text, "stablehlo.multiply") > strstr(text, "stablehlo.while"));
}

TEST(short_loops_unroll) {
  const char *text = simplified_loop(scope, "3");
  assert_null(strstr(text, "while"));
  assert_int_equal(count_of(text, "multiply"), 3);
  assert_int_equal(count_of(simplified_loop(scope, "-1"), "stablehlo."), 0);
}

TEST(a_known_window_is_updated_without_scatter) {
  for (int start = 0; start < 9; start += 2) {
    const char *text = expect_same_results(
        scope,
        FILL(scope,
             "func.func @main(%x: tensor<9xi32>, %u: tensor<4xi32>) -> tensor<9xi32> {\n"
             "  %i = stablehlo.constant dense<$S> : tensor<1xi32>\n"
             "  %r = \"stablehlo.scatter\"(%x, %i, %u) <{scatter_dimension_numbers = "
             "#stablehlo.scatter<"
             "update_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({\n"
             "  ^bb0(%a: tensor<i32>, %b: tensor<i32>):\n"
             "    %c = stablehlo.subtract %a, %b : tensor<i32>\n"
             "    stablehlo.return %c : tensor<i32>\n"
             "  }) : (tensor<9xi32>, tensor<1xi32>, tensor<4xi32>) -> tensor<9xi32>\n"
             "  return %r : tensor<9xi32>\n}",
             'S', tg_format(scope, "%d", start)),
        0, 0);
    assert_int_equal(strstr(text, "scatter") != nullptr, start + 4 > 9);
  }
}

TEST(batch_norms_decompose) {
  const char *text = expect_same_results(
      scope,
      FILL(scope,
           "func.func @main(%x: $T, %g: $T, %s: $F, %o: $F) -> ($T, $T, $F, $F) {\n"
           "  %t:3 = \"stablehlo.batch_norm_training\"(%x, %s, %o) $A : ($T, $F, $F) -> ($T, $F, "
           "$F)\n"
           "  %d:3 = \"stablehlo.batch_norm_grad\"(%x, %s, %t#1, %t#2, %g) $A : ($T, $F, $F, $F, "
           "$T) -> ($T, $F, $F)\n"
           "  return %t#0, %d#0, %d#1, %d#2 : $T, $T, $F, $F\n}",
           'T', "tensor<4x3x5xf64>", 'F', "tensor<3xf64>", 'A',
           "{epsilon = 0.25 : f32, feature_index = 1 : i64}"),
      0, 1e-12);
  assert_null(strstr(text, "batch_norm"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(functions_are_within_four_ulps),
      cmocka_unit_test(bit_ops_are_exact),
      cmocka_unit_test(powers_keep_their_special_cases),
      cmocka_unit_test(only_negative_zero_is_an_additive_identity),
      cmocka_unit_test(views_of_views_merge),
      cmocka_unit_test(constants_fold_only_when_asked_and_never_iota),
      cmocka_unit_test(loops_keep_only_what_varies),
      cmocka_unit_test(short_loops_unroll),
      cmocka_unit_test(a_known_window_is_updated_without_scatter),
      cmocka_unit_test(batch_norms_decompose),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
