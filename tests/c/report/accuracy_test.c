#include "report/accuracy.h"
#include "support/test.h"

#include <math.h>

static const tg_thresholds usual = {0.99, INFINITY};

static tg_accuracy measure(tg_scope *scope, tg_dtype dtype, const void *actual,
                           const void *expected) {
  return tg_measure(tg_tensor_type(scope, dtype, TG_INTS(4)), actual, expected);
}

#define DOUBLES(...) ((const double[]){__VA_ARGS__})

TEST(pcc_is_pearsons_at_any_scale) {
  for (int power = -1000; power <= 1000; power += 500) {
    double s = ldexp(1, power);
    tg_accuracy a =
        measure(scope, TG_F64, DOUBLES(s, 2 * s, 3 * s, 4 * s), DOUBLES(s, 3 * s, 2 * s, 4 * s));
    assert_true(fabs(a.pcc - 0.8) < 1e-15 && a.atol == s);
    assert_non_null(tg_shortfall(scope, a, usual));
  }
}

TEST(a_wrong_scale_falls_short_though_it_correlates) {
  tg_accuracy a = measure(scope, TG_F64, DOUBLES(2, 4, 6, 8), DOUBLES(1, 2, 3, 4));
  assert_true(a.pcc > 0.999999);
  assert_non_null(tg_shortfall(scope, a, usual));
}

TEST(constants_are_judged_by_their_difference) {
  const double *ones = DOUBLES(1, 1, 1, 1);
  tg_accuracy near = measure(scope, TG_F64, DOUBLES(1.001, 1.001, 1.001, 1.001), ones);
  assert_true(isnan(near.pcc));
  assert_null(tg_shortfall(scope, near, usual));
  assert_non_null(tg_shortfall(scope, near, (tg_thresholds){0.99, 1e-4}));
  assert_non_null(tg_shortfall(scope, measure(scope, TG_F64, ones, DOUBLES(0, 0, 0, 0)), usual));
}

TEST(nans_and_infinities_must_be_in_the_same_places) {
  const double *expected = DOUBLES(NAN, INFINITY, 0, 2);
  tg_accuracy same = measure(scope, TG_F64, DOUBLES(-NAN, INFINITY, -0.0, 2), expected);
  assert_true(same.pcc == 1 && same.atol == 0);
  tg_accuracy nan = measure(scope, TG_F64, DOUBLES(1, INFINITY, 0, 2), expected);
  tg_accuracy infinite = measure(scope, TG_F64, DOUBLES(NAN, -INFINITY, 0, 2), expected);
  assert_true(isnan(nan.atol) && isinf(infinite.atol) && isnan(tg_worse(nan, same).atol));
  assert_true(tg_shortfall(scope, nan, usual) && tg_shortfall(scope, infinite, usual));
}

TEST(large_integers_differ_exactly) {
  const int64_t actual[] = {INT64_MAX, 0, 0, 0}, expected[] = {INT64_MAX - 1, 0, 0, 0};
  assert_true(measure(scope, TG_I64, actual, expected).atol == 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(pcc_is_pearsons_at_any_scale),
      cmocka_unit_test(a_wrong_scale_falls_short_though_it_correlates),
      cmocka_unit_test(constants_are_judged_by_their_difference),
      cmocka_unit_test(nans_and_infinities_must_be_in_the_same_places),
      cmocka_unit_test(large_integers_differ_exactly),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
