#include "reference/scalar/special.h"

#include "base/common.h"

#include <math.h>

/* B2, B4, ...: the coefficients of the asymptotic series of digamma and zeta. */
static const double bernoulli[] = {1.0 / 6,       -1.0 / 30,      1.0 / 42, -1.0 / 30,
                                   5.0 / 66,      -691.0 / 2730,  7.0 / 6,  -3617.0 / 510,
                                   43867.0 / 798, -174611.0 / 330};
enum { SERIES_START = 16 }; /* from here on, those terms give all of a double */

static bool is_pole(double x) { return x <= 0 && x == floor(x); }

/* Winitzki's estimate, good to three digits, refined by Halley's method. */
double tg_erf_inv(double x) {
  double size = fabs(x);
  if (!(size < 1)) return size == 1 ? copysign(INFINITY, x) : NAN;
  const double a = 0.147, slope_at_zero = M_2_SQRTPI;
  double logarithm = log1p(-size * size), middle = 2 / (M_PI * a) + logarithm / 2;
  double y =
      size < 0.01 ? size / slope_at_zero : sqrt(sqrt(middle * middle - logarithm / a) - middle);
  for (int i = 0; i < 3; i++) {
    double excess = size < 0.5 ? erf(y) - size : (1 - size) - erfc(y);
    double step = excess / (slope_at_zero * exp(-y * y));
    y -= step / (1 + y * step);
  }
  return copysign(y, x);
}

static long double digamma_of_positive(long double x) {
  long double sum = 0, power = 1;
  while (x < SERIES_START) sum -= 1 / x++;
  for (size_t k = 0; k < TG_COUNT_OF(bernoulli); k++) {
    power *= x * x;
    sum -= bernoulli[k] / (power * (2 * k + 2));
  }
  return sum + logl(x) - 1 / (2 * x);
}

double tg_digamma(double x) {
  if (is_pole(x)) return NAN;
  if (x > 0) return (double)digamma_of_positive(x);
  return (double)(digamma_of_positive(1.0L - x) - M_PIl / tanl(M_PIl * (x - rint(x))));
}

/* By Euler and Maclaurin's formula. Where s is too large for it, the tail is negligible. */
static long double zeta_of_positive(long double s, long double q) {
  long double sum = 0;
  for (int k = 0; k < SERIES_START; k++) sum += powl(q++, -s);
  long double last = powl(q, -s), term = last * s / (2 * q);
  if (last == 0) return sum + powl(q, 1 - s) / (s - 1);
  sum += last * q / (s - 1) + last / 2;
  for (size_t k = 0; k < TG_COUNT_OF(bernoulli); k++) {
    sum += bernoulli[k] * term;
    term *= (s + 2 * k + 1) * (s + 2 * k + 2) / (q * q * (2 * k + 3) * (2 * k + 4));
  }
  return sum;
}

double tg_zeta(double s, double q) {
  if (!(s > 1)) return s == 1 ? INFINITY : NAN;
  if (q > 0) return (double)zeta_of_positive(s, q);
  if (s != floor(s)) return NAN;
  bool even = fmod(s, 2) == 0;
  if (is_pole(q)) return even ? INFINITY : NAN;
  /* The negative terms are, but for their sign, the difference of two positive series. */
  long double fraction = (long double)q - floor(q);
  long double negatives = zeta_of_positive(s, 1 - fraction) - zeta_of_positive(s, 1.0L - q);
  return (double)(zeta_of_positive(s, fraction) + (even ? negatives : -negatives));
}

double tg_polygamma(double order, double x) {
  if (order < 0 || order != floor(order)) return NAN;
  if (order == 0) return tg_digamma(x);
  return (fmod(order, 2) == 0 ? -1 : 1) * tgamma(order + 1) * tg_zeta(order + 1, x);
}

double tg_bessel_i1e(double x) {
  long double size = fabs(x), sum = 1, term = 1;
  bool small = size < 25; /* the power series, or else the asymptotic one */
  for (int k = 1; k < 100 && fabsl(term) > 1e-19L * sum; k++) {
    term *= small ? size * size / (4 * k * (k + 1)) : (4 * k * (k - 1) - 3) / (8 * k * size);
    sum += term;
  }
  return copysign((double)(small ? sum * size / 2 * expl(-size) : sum / sqrtl(2 * M_PIl * size)),
                  x);
}
