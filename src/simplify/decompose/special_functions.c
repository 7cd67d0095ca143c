/* The inverse error function, and the logarithm of the gamma function with its derivative. */
#include "simplify/decompose/decompose.h"
#include "simplify/formula.h"

#include <math.h>

/* Coefficients run from the highest power down. */
static tg_value *polynomial(tg_builder *b, tg_value *x, const double *coefficients, int count) {
  tg_value *y = number(b, x, coefficients[0]);
  for (int i = 1; i < count; i++) y = plus(b, multiply(b, y, x), coefficients[i]);
  return y;
}
#define POLYNOMIAL(b, x, coefficients) polynomial(b, x, coefficients, TG_COUNT_OF(coefficients))

/* Chebyshev interpolants of erf_inv(x) / x, in w = -log(1 - x^2) near the centre and in its root in
 * the tails: the variables of Giles's "Approximating the erfinv function". */
static const double single_centre[] = {
    -8.93192597e-09, 2.33359672e-08, 4.68131348e-07, -3.46398527e-06, -4.97241969e-06,
    0.000218349386,  -0.00125272639, -0.00417739288, 0.246640279,     1.50140936};
static const double single_tail[] = {
    0.000129241755, -0.000319926673, -7.60479017e-05, 0.00149722251, -0.00358781577,
    0.00568267852,  -0.00763913903,  0.00944574382,   1.00167507,    2.83297679};
static const double double_centre[] = {
    3.240704459379902e-21,   -1.113483769832702e-21, -3.4996044354754177e-19,
    1.150022252066253e-18,   1.5574320246233251e-17, -1.3016928016796445e-16,
    -4.0282154327661744e-17, 6.5964077124208341e-15, -4.0012377350918961e-14,
    -8.1183994430743526e-14, 2.6304834740560442e-12, -1.2976885526532075e-11,
    -5.414287198084716e-11,  1.0512181539804126e-09, -4.1126608200232397e-09,
    -2.9070382262927266e-08, 4.2347881737823391e-07, -1.3654691850603575e-06,
    -1.3882523394405316e-05, 0.00018673420802464837, -0.00074070253415447704,
    -0.0060336708714278497,  0.24015818242558831,    1.6536545626831027};
static const double double_tail[] = {
    -1.5102695423335065e-08, 6.9692419776296945e-10,  1.3104351499972014e-07,
    -2.7134511054394561e-07, -2.7004219280868947e-08, 1.4987130784186127e-06,
    -3.986084395214756e-06,  2.9257291901789823e-06,  1.2465167157087251e-05,
    -4.7318984120112452e-05, 6.8287086547533766e-05,  2.4031257015092525e-05,
    -0.00035503780975963814, 0.00095328936374356377,  -0.0016882755357337071,
    0.0024914420969817607,   -0.003751208508215561,   0.0053709145535716799,
    1.0052589676941652,      3.0838856104922208};
static const double double_far_tail[] = {
    3.9887585218921013e-11,  -2.2684229251638027e-11, -4.2506971437736004e-10,
    1.489906578542122e-09,   -3.4928842815061367e-09, 7.6446273674160656e-09,
    -1.5235344539414491e-08, 2.9123405719057418e-08,  -6.7566458768977992e-08,
    2.2901636410215735e-07,  -9.9302636461530716e-07, 4.5260596499962558e-06,
    -1.9681771169480267e-05, 7.5995277399634655e-05,  -0.00021503011979528953,
    -0.00013871931835389233, 1.0103004648645446,      4.8499064014085844};

tg_value *tg_emit_erf_inv(tg_builder *b, tg_value *x) {
  tg_value *gap = multiply(b, one_minus(b, x), plus(b, x, 1));
  tg_value *w = tg_emit_unary(b, TG_OP_NEGATE, tg_emit_unary(b, TG_OP_LOG, gap));
  tg_value *root = tg_emit_unary(b, TG_OP_SQRT, w), *ratio = nullptr;
  /* Rounding may leave w just under 0 and its root NaN, so the centre is the default. */
  if (x->type->dtype == TG_F32) {
    tg_value *tail = POLYNOMIAL(b, plus(b, root, -3), single_tail);
    tg_value *centre = POLYNOMIAL(b, plus(b, w, -2.5), single_centre);
    ratio = tg_emit_select(b, is(b, w, TG_GT, 5), tail, centre);
  } else {
    tg_value *far_tail = POLYNOMIAL(b, plus(b, root, -5), double_far_tail);
    tg_value *tail = POLYNOMIAL(b, plus(b, root, -3.25), double_tail);
    tail = tg_emit_select(b, is(b, w, TG_GT, 16), far_tail, tail);
    tg_value *centre = POLYNOMIAL(b, plus(b, w, -3.125), double_centre);
    ratio = tg_emit_select(b, is(b, w, TG_GT, 6.25), tail, centre);
  }
  return multiply(b, x, replace_where(b, is(b, gap, TG_EQ, 0), INFINITY, ratio));
}

/* Both gamma functions step their argument up by SHIFT, where Stirling's series has converged. The
 * steps cancel against the series near the functions' zeros, so they run in f64. */
constexpr int SHIFT = 10;

/* B(2k) / (2k (2k - 1)) and B(2k) / 2k, for the Bernoulli numbers B. */
static const double lgamma_series[] = {1. / 156,  -691. / 360360, 1. / 1188, -1. / 1680,
                                       1. / 1260, -1. / 360,      1. / 12};
static const double digamma_series[] = {1. / 12,  -691. / 32760, 1. / 132, -1. / 240,
                                        1. / 252, -1. / 120,     1. / 12};

static tg_value *logarithm(tg_builder *b, tg_value *x) { return tg_emit_unary(b, TG_OP_LOG, x); }

static tg_value *lgamma_of_positive(tg_builder *b, tg_value *x) {
  tg_value *is_small = is(b, x, TG_LT, SHIFT), *steps = x;
  for (int k = 1; k < SHIFT; k++) steps = multiply(b, steps, plus(b, x, k));
  steps = tg_emit_select(b, is_small, steps, number(b, x, 1));
  tg_value *z = tg_emit_select(b, is_small, plus(b, x, SHIFT), x), *inverse = reciprocal(b, z);
  tg_value *series =
      multiply(b, inverse, POLYNOMIAL(b, multiply(b, inverse, inverse), lgamma_series));
  tg_value *leading = multiply(b, plus(b, z, -0.5), plus(b, logarithm(b, z), -1));
  return add(b, subtract(b, leading, logarithm(b, steps)),
             plus(b, series, log(2 * M_PI) / 2 - 0.5));
}

/* Pi times the distance to the nearest integer, which is exact before it is scaled. */
static tg_value *reflection_angle(tg_builder *b, tg_value *x) {
  return times(b, subtract(b, x, tg_emit_unary(b, TG_OP_ROUND_NEAREST_EVEN, x)), M_PI);
}

tg_value *tg_emit_lgamma(tg_builder *b, tg_value *narrow) {
  tg_value *x = tg_emit_convert(b, narrow, TG_F64), *reflects = is(b, x, TG_LT, 0);
  tg_value *y = lgamma_of_positive(b, tg_emit_select(b, reflects, one_minus(b, x), x));
  tg_value *sine =
      tg_emit_unary(b, TG_OP_ABS, tg_emit_unary(b, TG_OP_SINE, reflection_angle(b, x)));
  tg_value *reflected = subtract(b, number(b, x, log(M_PI)), add(b, logarithm(b, sine), y));
  /* Poles and -infinity fail this test. */
  reflected = tg_emit_select(b, is(b, sine, TG_GT, 0), reflected, number(b, x, INFINITY));
  y = tg_emit_select(b, reflects, reflected, y);
  y = replace_where(b, tg_emit_binary(b, TG_OP_OR, is(b, x, TG_EQ, 1), is(b, x, TG_EQ, 2)), 0, y);
  return tg_emit_convert(b, y, narrow->type->dtype);
}

static tg_value *digamma_of_positive(tg_builder *b, tg_value *x) {
  tg_value *z = plus(b, x, SHIFT), *inverse = reciprocal(b, z),
           *square = multiply(b, inverse, inverse);
  tg_value *steps =
      add(b, times(b, inverse, 0.5), multiply(b, square, POLYNOMIAL(b, square, digamma_series)));
  for (int k = SHIFT - 1; k >= 0; k--) steps = add(b, steps, reciprocal(b, plus(b, x, k)));
  return subtract(b, logarithm(b, z), steps);
}

tg_value *tg_emit_digamma(tg_builder *b, tg_value *narrow) {
  tg_value *x = tg_emit_convert(b, narrow, TG_F64), *reflects = is(b, x, TG_LE, 0);
  tg_value *y = digamma_of_positive(b, tg_emit_select(b, reflects, one_minus(b, x), x));
  tg_value *angle = reflection_angle(b, x);
  tg_value *reflected =
      subtract(b, y, divide(b, number(b, x, M_PI), tg_emit_unary(b, TG_OP_TAN, angle)));
  reflected = replace_where(b, is(b, angle, TG_EQ, 0), NAN, reflected);
  return tg_emit_convert(b, tg_emit_select(b, reflects, reflected, y), narrow->type->dtype);
}
