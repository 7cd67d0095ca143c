/* Fourier transforms, triangular systems and complex arithmetic. */
#include "base/text.h"
#include "support/trial.h"

#include <math.h>

static const char *const floats[] = {"f32", "f64"};
static const double roundoffs[] = {0x1p-24, 0x1p-53};

TEST(transforms_match_the_reference) {
  /* The dimensions before the last, the lengths before the last, and the last. */
  static const struct {
    const char *dims, *lengths;
    int last, points;
  } cases[] = {{"", "", 2, 2},
               {"19x", "", 30, 30},
               {"3x", "", 2 * 7 * 31, 434},
               {"40x", "", 512, 512},
               {"", "", 9000, 9000},
               {"2x6x", "6, ", 20, 120},
               {"5x1x", "5, 1, ", 36, 180},
               {"2x", "", 64, 64}};
  static const char *const types[] = {"FFT", "IFFT", "RFFT", "IRFFT"};
  for (size_t i = 0; i < TG_COUNT_OF(cases); i++)
    for (int form = 0; form < 8; form++) {
      const char *part = floats[form / 4], *type = types[form % 4];
      int last = cases[i].last;
      bool is_real = form % 4 >= 2, is_inverse = form % 2;
      const char *signal =
          tg_format(scope, is_real ? "tensor<%s%dx%s>" : "tensor<%s%dxcomplex<%s>>", cases[i].dims,
                    last, part);
      const char *spectrum = tg_format(scope, "tensor<%s%dxcomplex<%s>>", cases[i].dims,
                                       is_real ? last / 2 + 1 : last, part);
      trial t =
          start_trial(scope,
                      FILL(scope,
                           "func.func @main(%x: $X) -> $Y {\n"
                           "  %y = stablehlo.fft %x, type = $T, length = [$L] : ($X) -> $Y\n"
                           "  return %y : $Y\n}",
                           'X', is_inverse ? spectrum : signal, 'Y', is_inverse ? signal : spectrum,
                           'T', type, 'L', tg_format(scope, "%s%d", cases[i].lengths, last)),
                      -1, 1);
      double typical = pow(cases[i].points, is_inverse ? -0.5 : 0.5);
      expect_reference(&t, "fft", 4 * log2(2 * cases[i].points) * typical * roundoffs[form / 4]);
    }
}

/* Makes the matrices' diagonals outweigh the rest of their rows. */
static void scale_matrices(const tg_array *a, int n) {
  tg_dtype dtype = a->shape.dtype;
  for (int64_t i = 0; i < tg_shape_count(&a->shape); i++) {
    double x = tg_load_real(dtype, a->data, i);
    tg_store_bits(dtype, a->data, i,
                  tg_encode_float(dtype, i / n % n == i % n ? 3 + x / 4 : x / n / 4));
  }
}

static const char *truth(int bit) { return bit ? "true" : "false"; }

TEST(triangular_solves_match_the_reference) {
  static const int sizes[][2] = {{1, 1}, {7, 3}, {22, 83}};
  for (size_t i = 0; i < TG_COUNT_OF(sizes); i++)
    for (int form = 0; form < 32; form++) {
      int n = sizes[i][0], m = sizes[i][1], is_left = form & 1;
      const char *text =
          FILL(scope,
               "func.func @main(%a: $A, %b: $B) -> $B {\n"
               "  %x = \"stablehlo.triangular_solve\"(%a, %b) {left_side = $S, lower = $L, "
               "unit_diagonal = $U,\n"
               "      transpose_a = #stablehlo<transpose $T>} : ($A, $B) -> $B\n"
               "  return %x : $B\n}",
               'A', tg_format(scope, "tensor<2x%dx%dx%s>", n, n, floats[form / 16]), 'B',
               tg_format(scope, "tensor<2x%dx%dx%s>", is_left ? n : m, is_left ? m : n,
                         floats[form / 16]),
               'S', truth(is_left), 'L', truth(form & 2), 'U', truth(form & 4), 'T',
               form & 8 ? "TRANSPOSE" : "NO_TRANSPOSE");
      trial t = start_trial(scope, text, -2, 2);
      scale_matrices(&t.inputs[0], n);
      expect_reference(&t, "triangular", 32 * roundoffs[form / 16]);
    }
}

TEST(cholesky_factors_match_the_reference) {
  static const int sizes[] = {1, 5, 64, 141};
  for (size_t i = 0; i < TG_COUNT_OF(sizes); i++)
    for (int form = 0; form < 4; form++) {
      const char *type =
          tg_format(scope, "tensor<3x%dx%dx%s>", sizes[i], sizes[i], floats[form / 2]);
      trial t = start_trial(scope,
                            FILL(scope,
                                 "func.func @main(%a: $A) -> $A {\n"
                                 "  %u = stablehlo.cholesky %a, lower = $L : $A\n"
                                 "  return %u : $A\n}",
                                 'A', type, 'L', truth(form & 1)),
                            -2, 2);
      const tg_array *a = t.inputs;
      scale_matrices(a, sizes[i]);
      /* The last matrix has no factor. */
      tg_store_bits(a->shape.dtype, a->data, tg_shape_count(&a->shape) - 1,
                    tg_encode_float(a->shape.dtype, -1));
      expect_reference(&t, "triangular", 32 * roundoffs[form / 2]);
    }
}

TEST(complex_arithmetic_runs_as_real_arithmetic) {
  for (int i = 0; i < 2; i++) {
    const char *text = FILL(
        scope,
        "func.func @main(%x: $Z, %y: $Z) -> ($Z, $Z, $Z, $R, tensor<9xcomplex<$T>>) {\n"
        "  %zero = stablehlo.constant dense<(0.0, 0.0)> : tensor<complex<$T>>\n"
        "  %shift = stablehlo.constant dense<(0.5, 0.0)> : $Z\n"
        "  %t = stablehlo.transpose %y, dims = [1, 0] : ($Z) -> $Z\n"
        "  %dot = stablehlo.dot_general %x, %t, contracting_dims = [1] x [0] : ($Z, $Z) -> $Z\n"
        "  %divisor = stablehlo.subtract %y, %shift : $Z\n"
        "  %quotient = stablehlo.divide %x, %divisor : $Z\n"
        "  %exp = stablehlo.exponential %x : $Z\n"
        "  %product = stablehlo.multiply %x, %y : $Z\n"
        "  %abs = stablehlo.abs %product : ($Z) -> $R\n"
        "  %sum = stablehlo.reduce(%product init: %zero) applies stablehlo.add across dimensions = "
        "[0]\n"
        "      : ($Z, tensor<complex<$T>>) -> tensor<9xcomplex<$T>>\n"
        "  return %dot, %quotient, %exp, %abs, %sum : $Z, $Z, $Z, $R, tensor<9xcomplex<$T>>\n}",
        'Z', tg_format(scope, "tensor<9x9xcomplex<%s>>", floats[i]), 'R',
        tg_format(scope, "tensor<9x9x%s>", floats[i]), 'T', floats[i]);
    trial t = start_trial(scope, text, -2, 2);
    expect_reference(&t, nullptr, 32 * roundoffs[i]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(transforms_match_the_reference),
      cmocka_unit_test(triangular_solves_match_the_reference),
      cmocka_unit_test(cholesky_factors_match_the_reference),
      cmocka_unit_test(complex_arithmetic_runs_as_real_arithmetic),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
