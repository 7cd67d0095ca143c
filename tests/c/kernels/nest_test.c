/* The kernels of loop nests against the reference evaluator, on odd, empty and large shapes. */
#include "base/text.h"
#include "kernels/gather.h"
#include "support/trial.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

static const char *const shapes[] = {"", "0x", "1x", "37x", "3x129x", "70001x"};
static const char *const integers[] = {"i8", "ui8", "i16", "ui16", "i32", "ui32", "i64", "ui64"};
static const char *const floats[] = {"f32", "f64", "bf16", "f16"};
static const char *const all_types[] = {"i1",  "i8",   "ui8",  "i16", "ui16", "i32", "ui32",
                                        "i64", "ui64", "bf16", "f16", "f32",  "f64"};

#define EACH_OF(item, array) \
  for (const char *const *item = (array); item < (array) + TG_COUNT_OF(array); item++)

static const char *tensor(tg_scope *scope, const char *shape, const char *type) {
  return tg_format(scope, "tensor<%s%s>", shape, type);
}

/* `op` is written with $T for the type of %a and %b, and $R for that of its result. */
static trial elementwise(tg_scope *scope, const char *op, const char *operand, const char *result) {
  const char *text = FILL(
      scope, "func.func @main(%a: $T, %b: $T) -> $R {\n  %r = stablehlo.$O\n  return %r : $R\n}",
      'O', op);
  return start_trial(scope, FILL(scope, text, 'T', operand, 'R', result), -9, 70);
}

static const char *step_for(const char *shape) { return strcmp(shape, "0x") ? "nest" : nullptr; }

TEST(integer_ops_are_exact_for_any_bits) {
  static const char *const ops[] = {"add %a, %b",
                                    "subtract %a, %b",
                                    "multiply %a, %b",
                                    "divide %a, %b",
                                    "remainder %a, %b",
                                    "power %a, %b",
                                    "minimum %a, %b",
                                    "maximum %a, %b",
                                    "and %a, %b",
                                    "or %a, %b",
                                    "xor %a, %b",
                                    "shift_left %a, %b",
                                    "shift_right_logical %a, %b",
                                    "shift_right_arithmetic %a, %b",
                                    "negate %a",
                                    "not %a",
                                    "popcnt %a",
                                    "count_leading_zeros %a"};
  EACH_OF(op, ops) EACH_OF(type, integers) EACH_OF(shape, shapes) {
    if (strlen(*shape) > 5 && op != ops) continue;
    tg_scope *own = tg_child_scope(scope);
    const char *t = tensor(own, *shape, *type);
    trial run = elementwise(own, tg_format(own, "%s : $T", *op), t, t);
    randomise_bits(&run, 0);
    expect_reference(&run, step_for(*shape), 0);
    randomise_bits(&run, 1);
    expect_reference(&run, step_for(*shape), 0);
    tg_scope_release(own);
  }
}

TEST(correctly_rounded_float_ops_are_exact) {
  static const char *const ops[] = {"add %a, %b",
                                    "subtract %a, %b",
                                    "multiply %a, %b",
                                    "divide %a, %b",
                                    "remainder %a, %b",
                                    "minimum %a, %b",
                                    "maximum %a, %b",
                                    "negate %a",
                                    "abs %a",
                                    "sign %a",
                                    "sqrt %a",
                                    "floor %a",
                                    "ceil %a",
                                    "round_nearest_even %a",
                                    "round_nearest_afz %a"};
  EACH_OF(op, ops) EACH_OF(type, floats) {
    const char *t = tensor(scope, "3x1291x", *type);
    trial run = elementwise(scope, tg_format(scope, "%s : $T", *op), t, t);
    add_special_values(&run, 0);
    add_special_values(&run, 1);
    expect_reference(&run, "nest", 0);
    randomise_bits(&run, 0);
    expect_reference(&run, "nest", 0);
  }
}

TEST(sine_and_cosine_are_close_for_small_and_huge_angles) {
  static const char *const ops[] = {"sine %a : $T", "cosine %a : $T"};
  EACH_OF(op, ops) {
    trial run = elementwise(scope, *op, "tensor<70001xf32>", "tensor<70001xf32>");
    add_special_values(&run, 0);
    expect_reference(&run, "nest", 0x1p-23);
    randomise_bits(&run, 0);
    expect_reference(&run, "nest", 0x1p-23);
  }
}

TEST(comparisons_and_conversions_are_exact) {
  static const char *const directions[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};
  EACH_OF(from, all_types) {
    const char *t = tensor(scope, "517x", *from);
    EACH_OF(direction, directions) {
      trial run =
          elementwise(scope, tg_format(scope, "compare %s, %%a, %%b : ($T, $T) -> $R", *direction),
                      t, "tensor<517xi1>");
      if (strchr(*from, 'f')) add_special_values(&run, 0);
      expect_reference(&run, "nest", 0);
    }
    EACH_OF(to, all_types) {
      if (to == from) continue;
      trial run = elementwise(scope, "convert %a : ($T) -> $R", t, tensor(scope, "517x", *to));
      expect_reference(&run, "nest", 0);
      if (from != all_types) randomise_bits(&run, 0);
      expect_reference(&run, "nest", 0);
    }
  }
}

TEST(select_keeps_every_bit_with_any_predicate) {
  static const char *const predicates[][2] = {
      {"5x203x", "0, 1"}, {"5x", "0"}, {"203x", "1"}, {"", ""}};
  EACH_OF(type, all_types)
  for (size_t p = 0; p < TG_COUNT_OF(predicates); p++) {
    const char *text =
        FILL(scope,
             "func.func @main(%p: $P, %a: $T, %b: $T) -> $T {\n"
             "  %m = stablehlo.broadcast_in_dim %p, dims = [$D] : ($P) -> tensor<5x203xi1>\n"
             "  %r = stablehlo.select %m, %a, %b : tensor<5x203xi1>, $T\n  return %r : $T\n}",
             'P', tensor(scope, predicates[p][0], "i1"), 'D', predicates[p][1], 'T',
             tensor(scope, "5x203x", *type));
    trial run = start_trial(scope, text, 0, 1);
    for (int i = 1; i < 3 && type != all_types; i++) randomise_bits(&run, i);
    expect_reference(&run, "nest", 0);
  }
}

TEST(gathers_clamp_and_copy_for_every_width) {
  /* The indices' shape, the result's, and the attributes. */
  static const char *const forms[][3] = {
      {"0x1x", "0x5x3x7x",
       "offset_dims = [1, 2, 3], collapsed_slice_dims = [0], start_index_map = [0], "
       "index_vector_dim = 1>, slice_sizes = array<i64: 1, 5, 3, 7>"},
      {"131x1x", "131x5x3x7x",
       "offset_dims = [1, 2, 3], collapsed_slice_dims = [0], start_index_map = [0], "
       "index_vector_dim = 1>, slice_sizes = array<i64: 1, 5, 3, 7>"},
      {"131x2x", "131x3x7x",
       "offset_dims = [1, 2], collapsed_slice_dims = [0, 1], start_index_map = [0, 1], "
       "index_vector_dim = 1>, slice_sizes = array<i64: 1, 1, 3, 7>"},
      {"131x3x", "131x7x",
       "offset_dims = [1], collapsed_slice_dims = [0, 1, 2], start_index_map = [0, 1, 2], "
       "index_vector_dim = 1>, slice_sizes = array<i64: 1, 1, 1, 7>"},
      {"20011x4x", "20011x",
       "collapsed_slice_dims = [0, 1, 2, 3], start_index_map = [0, 1, 2, 3], index_vector_dim = "
       "1>, slice_sizes = array<i64: 1, 1, 1, 1>"},
      {"131x1x", "11x5x3x131x",
       "offset_dims = [0, 1, 2], collapsed_slice_dims = [3], start_index_map = [3], "
       "index_vector_dim = 1>, slice_sizes = array<i64: 11, 5, 3, 1>"},
      {"131x2x", "131x4x2x3x7x",
       "offset_dims = [1, 2, 3, 4], start_index_map = [0, 1], index_vector_dim = 1>, slice_sizes = "
       "array<i64: 4, 2, 3, 7>"},
      {"11x9x1x", "11x9x3x7x",
       "offset_dims = [2, 3], collapsed_slice_dims = [1], operand_batching_dims = [0], "
       "start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, "
       "slice_sizes = array<i64: 1, 1, 3, 7>"},
  };
  static const char *const elements[] = {"i8", "f16", "f32", "f64"}, *const indices[] = {
                                                                         "i8", "i32", "ui32", "i64",
                                                                         "ui64"};
  for (size_t f = 0; f < TG_COUNT_OF(forms); f++)
    EACH_OF(element, elements) EACH_OF(index, indices) {
      const char *text =
          FILL(scope,
               "func.func @main(%t: $T, %i: $I) -> $R {\n"
               "  %r = \"stablehlo.gather\"(%t, %i) <{dimension_numbers = #stablehlo.gather<$A}> : "
               "($T, $I) -> $R\n"
               "  return %r : $R\n}",
               'T', tensor(scope, "11x5x3x7x", *element), 'I', tensor(scope, forms[f][0], *index),
               'R', tensor(scope, forms[f][1], *element), 'A', forms[f][2]);
      trial run = start_trial(scope, text, -2, 13);
      randomise_bits(&run, 0);
      expect_reference(&run, f ? "nest" : nullptr, 0);
    }
}

TEST(iota_counts_in_every_type_along_any_dimension) {
  EACH_OF(type, all_types)
  for (int dimension = 0; dimension < 3 && type != all_types; dimension++) {
    const char *text =
        FILL(scope,
             "func.func @main() -> $T {\n  %r = stablehlo.iota dim = $D : $T\n  return %r : $T\n}",
             'T', tensor(scope, "3x101x127x", *type), 'D', tg_format(scope, "%d", dimension));
    trial run = start_trial(scope, text, 0, 0);
    expect_reference(&run, "nest", 0);
  }
}

/* The table is address space alone, but for the two pages that are read. */
TEST(softmaxes_and_their_logarithms_match_on_rows_of_any_length) {
  static const char *const sizes[][2] = {
      {"3", "64"}, {"37", "131"}, {"2", "1601"}, {"1", "70001"}, {"1500", "1003"}};
  for (size_t i = 0; i < 4 * TG_COUNT_OF(sizes); i++) {
    trial t = start_trial(
        scope,
        FILL(scope,
             "func.func @main(%x: $X) -> $X {\n"
             "  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>\n"
             "  %zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
             "  %peak = stablehlo.reduce(%x init: %low) applies stablehlo.maximum\n"
             "      across dimensions = [1] : ($X, tensor<f32>) -> $R\n"
             "  %peaks = stablehlo.broadcast_in_dim %peak, dims = [0] : ($R) -> $X\n"
             "  %shifted = stablehlo.subtract %x, %peaks : $X\n"
             "  %weights = stablehlo.exponential %shifted : $X\n"
             "  %sum = stablehlo.reduce(%weights init: %zero) applies stablehlo.add\n"
             "      across dimensions = [1] : ($X, tensor<f32>) -> $R\n"
             "  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : ($R) -> $X\n"
             "  %logarithms = stablehlo.log %sums : $X\n"
             "  %y = stablehlo.$O : $X\n"
             "  return %y : $X\n}\n",
             'X', tg_format(scope, "tensor<%sx%sxf32>", sizes[i / 4][0], sizes[i / 4][1]), 'R',
             tg_format(scope, "tensor<%sxf32>", sizes[i / 4][0]), 'O',
             i & 1 ? "divide %weights, %sums" : "subtract %shifted, %logarithms"),
        -5, 5);
    float *x = t.inputs[0].data;
    x[1] = -INFINITY;
    if (i & 2) x[t.inputs[0].shape.dims[1] - 1] = NAN;
    expect_reference(&t, "nest", i & 1 ? 1e-7 : 4e-6);
  }
}

TEST(layer_norms_match_on_rows_of_any_length) {
  static const char *const sizes[][2] = {
      {"3", "640"}, {"37", "531"}, {"2", "2001"}, {"1", "70001"}};
  static const char text[] =
      "func.func @main(%x: $X, %gain: $C, %bias: $C) -> $X {\n"
      "  %zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
      "  %count = stablehlo.constant dense<$N.0> : $R\n"
      "  %mean_sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add\n"
      "      across dimensions = [1] : ($X, tensor<f32>) -> $R\n"
      "  %mean = stablehlo.divide %mean_sum, %count : $R\n"
      "  %means = stablehlo.broadcast_in_dim %mean, dims = [0] : ($R) -> $X\n"
      "  %centred = stablehlo.subtract %x, %means : $X\n"
      "  %squares = stablehlo.multiply %centred, %centred : $X\n"
      "  %variance_sum = stablehlo.reduce(%squares init: %zero) applies stablehlo.add\n"
      "      across dimensions = [1] : ($X, tensor<f32>) -> $R\n"
      "  %variance = stablehlo.divide %variance_sum, %count : $R\n"
      "  %factor = stablehlo.rsqrt %variance : $R\n"
      "  %factors = stablehlo.broadcast_in_dim %factor, dims = [0] : ($R) -> $X\n"
      "  %gains = stablehlo.broadcast_in_dim %gain, dims = [1] : ($C) -> $X\n"
      "  %biases = stablehlo.broadcast_in_dim %bias, dims = [1] : ($C) -> $X\n"
      "  %normal = stablehlo.multiply %centred, %factors : $X\n"
      "  %scaled = stablehlo.multiply %normal, %gains : $X\n"
      "  %y = stablehlo.add %scaled, %biases : $X\n"
      "  return %y : $X\n}\n";
  for (size_t i = 0; i < 2 * TG_COUNT_OF(sizes); i++) {
    const char *rows = sizes[i / 2][0], *columns = sizes[i / 2][1];
    trial t = start_trial(scope,
                          FILL(scope, text, 'N', columns, 'X',
                               tg_format(scope, "tensor<%sx%sxf32>", rows, columns), 'R',
                               tg_format(scope, "tensor<%sxf32>", rows), 'C',
                               tg_format(scope, "tensor<%sxf32>", columns)),
                          -3, 5);
    if (i & 1) ((float *)t.inputs[0].data)[t.inputs[0].shape.dims[1] - 1] = NAN;
    expect_reference(&t, "nest", 2e-5);
    assert_non_null(strstr(plan_of(&t, (tg_options){}), "fold_squares"));
  }
}

TEST(gathers_reach_past_four_gigabytes) {
  constexpr int64_t far = 1LL << 32;
  constexpr int count = 16;
  char *table = mmap(nullptr, far + 1, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  assert_ptr_not_equal(table, MAP_FAILED);
  table[0] = 1;
  table[far] = 2;
  for (int64_t limit = 1; limit <= far; limit *= 1 << 16) {
    const tg_gather gather = {.element_bytes = 1,
                              .index_bytes = 8,
                              .components = 1,
                              .limits = {limit},
                              .strides = {far / limit},
                              .indices.column = 8};
    int64_t indices[count];
    char result[count];
    for (int i = 0; i < count; i++) indices[i] = i % 2 * limit;
    TG_KERNELS(tg_gather_kernels)->run(&gather, 1, count, result, table, (const char *)indices);
    for (int i = 0; i < count; i++) assert_int_equal(result[i], 1 + i % 2);
  }
  munmap(table, far + 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(integer_ops_are_exact_for_any_bits),
      cmocka_unit_test(correctly_rounded_float_ops_are_exact),
      cmocka_unit_test(sine_and_cosine_are_close_for_small_and_huge_angles),
      cmocka_unit_test(comparisons_and_conversions_are_exact),
      cmocka_unit_test(select_keeps_every_bit_with_any_predicate),
      cmocka_unit_test(gathers_clamp_and_copy_for_every_width),
      cmocka_unit_test(softmaxes_and_their_logarithms_match_on_rows_of_any_length),
      cmocka_unit_test(layer_norms_match_on_rows_of_any_length),
      cmocka_unit_test(gathers_reach_past_four_gigabytes),
      cmocka_unit_test(iota_counts_in_every_type_along_any_dimension),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
