/* The errors that kernels/vector/math/functions.h states, and the rounding of narrow floats. */
#include "base/dtype.h"
#include "base/text.h"
#include "support/api.h"

#include <math.h>
#include <string.h>

enum { COUNT = 1 << 17 };

/* Runs `%y = op` on COUNT elements. */
static void *apply(tg_scope *scope, const char *op, tg_dtype from, void *data, tg_dtype to) {
  const char *x = tg_format(scope, "tensor<%dx%s>", COUNT, tg_dtypes[from].name);
  const char *y = tg_format(scope, "tensor<%dx%s>", COUNT, tg_dtypes[to].name);
  const char *text = tg_format(
      scope, "func.func @main(%%x: %s) -> %s {\n%%y = %s : (%s) -> %s\nreturn %%y : %s\n}", x, y,
      op, x, y, y);
  const tg_array input = {.data = data, .shape = {from, 1, {COUNT}}};
  tg_array output = {.data = tg_allocate(scope, COUNT, tg_bytes_of(to)), .shape = {to, 1, {COUNT}}};
  tg_executable *executable = compile_text(text, nullptr);
  assert_ok(tg_run(executable, &input, 1, &output, 1));
  tg_executable_release(executable);
  return output.data;
}

/* Half are spread over all bit patterns, and half over the range in which the functions bend. */
static float *sample_floats(tg_scope *scope) {
  static const float specials[] = {0,         -0.0F, INFINITY, -INFINITY, NAN,
                                   0x1p-149F, 1,     88.72F,   88.73F,    -103.9F};
  float *x = TG_NEW_ARRAY(scope, float, COUNT);
  for (uint32_t i = 0; i < COUNT; i++) {
    const uint32_t bits = i * 2654435761U;
    memcpy(&x[i], &bits, sizeof bits);
    if (i % 2) x[i] = (float)(int32_t)bits * 0x1p-28F;
  }
  return memcpy(x, specials, sizeof specials);
}

static double logistic(double x) { return 1 / (1 + exp(-x)); }
static double silu(double x) { return x * logistic(x); }
static double gelu(double x) { return x * erfc(-x / sqrt(2)) / 2; }
static double gelu_tanh(double x) {
  return x * logistic(sqrt(8 / M_PI) * (x + 0.044715 * x * x * x));
}

static bool is_same(double a, double b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

TEST(functions_keep_to_their_stated_errors) {
  static const struct {
    const char *op;
    double (*exact)(double), ulps;
    bool is_relative_to_x;
  } functions[] = {
      {"\"ttnn.exp\"(%x)", exp, 1.1, false},
      {"\"ttnn.log\"(%x)", log, 2, false},
      {"\"ttnn.tanh\"(%x)", tanh, 1.5, false},
      {"\"ttnn.erf\"(%x)", erf, 3, false},
      {"\"ttnn.erfc\"(%x)", erfc, 4, false},
      {"\"ttnn.expm1\"(%x)", expm1, 2, false},
      {"\"ttnn.sigmoid\"(%x)", logistic, 3, false},
      {"\"ttnn.silu\"(%x)", silu, 2, true},
      {"\"ttnn.gelu\"(%x)", gelu, 2, true},
      {"\"ttnn.gelu\"(%x) {fast_and_approximate_mode = true}", gelu_tanh, 2, true},
  };
  float *x = sample_floats(scope);
  for (size_t f = 0; f < TG_COUNT_OF(functions); f++) {
    const float *y = apply(scope, functions[f].op, TG_F32, x, TG_F32);
    for (int i = 0; i < COUNT; i++) {
      const double exact = functions[f].exact(x[i]),
                   scale = functions[f].is_relative_to_x ? x[i] : exact;
      const bool is_special = x[i] == 0 || !isfinite((float)exact) || !isfinite(x[i]);
      if (is_special ? !is_same((float)exact, y[i])
                     : !(fabs(y[i] - exact) <=
                         ldexp(functions[f].ulps, (int)tg_max(ilogb(scale), -126) - 23)))
        fail_msg("%s of %a is %a, not %a", functions[f].op, x[i], y[i], exact);
    }
  }
}

TEST(narrow_floats_widen_exactly_and_round_to_even) {
  static const tg_dtype dtypes[] = {TG_BF16, TG_F16};
  uint16_t *patterns = TG_NEW_ARRAY(scope, uint16_t, COUNT);
  for (int i = 0; i < COUNT; i++) patterns[i] = (uint16_t)i;
  for (size_t d = 0; d < TG_COUNT_OF(dtypes); d++) {
    const tg_dtype dtype = dtypes[d];
    float *x = apply(scope, "stablehlo.convert %x", dtype, patterns, TG_F32);
    for (int i = 0; i < COUNT; i++) assert_true(is_same(x[i], tg_decode_float(dtype, patterns[i])));
    /* Every tie, and then numbers of all kinds. */
    for (int i = 0; i < COUNT / 2; i++) x[i] = x[i] / 2 + x[i + 1] / 2;
    memcpy(x + COUNT / 2, sample_floats(scope), COUNT / 2 * sizeof *x);
    const uint16_t *y = apply(scope, "stablehlo.convert %x", TG_F32, x, dtype);
    for (int i = 0; i < COUNT; i++)
      if (!is_same(tg_decode_float(dtype, y[i]),
                   tg_decode_float(dtype, tg_encode_float(dtype, x[i]))))
        fail_msg("%a became %#x in %s", x[i], y[i], tg_dtypes[dtype].name);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(functions_keep_to_their_stated_errors),
      cmocka_unit_test(narrow_floats_widen_exactly_and_round_to_even)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
