#include "report/accuracy.h"

#include <math.h>
#include <string.h>

static double element(tg_dtype dtype, const void *data, int64_t index) {
  return dtype == TG_F32 ? ((const float *)data)[index] : tg_load_real(dtype, data, index);
}

/* Unlike fmax, it keeps a NaN. */
static double larger(double a, double b) { return a > b || isnan(a) ? a : b; }

typedef struct pair {
  tg_dtype dtype;
  const void *actual, *expected;
  int64_t count;
} pair;

/* Doubles cannot tell all 64-bit integers apart. */
static double difference(const pair *p, int64_t i, double x, double y) {
  if (tg_is_float(p->dtype)) return x == y || (isnan(x) && isnan(y)) ? 0 : fabs(x - y);
  uint64_t a = tg_load_integer(p->dtype, p->actual, i),
           b = tg_load_integer(p->dtype, p->expected, i);
  bool is_less = tg_is_signed(p->dtype) ? (int64_t)a < (int64_t)b : a < b;
  return (double)(is_less ? b - a : a - b);
}

/* Sums are taken from the first pair, which keeps a constant's variance at exactly zero, and in
 * units of `scale`, which keeps squares in range. */
static void correlate(const pair *p, double scale, tg_accuracy *result) {
  double n = 0, x0 = 0, y0 = 0, sx = 0, sy = 0, sxx = 0, syy = 0, sxy = 0, error = 0, size = 0;
  for (int64_t i = 0; i < p->count; i++) {
    double x = element(p->dtype, p->actual, i) / scale,
           y = element(p->dtype, p->expected, i) / scale;
    if (!isfinite(x) || !isfinite(y)) continue;
    if (n++ == 0) x0 = x, y0 = y;
    error += (x - y) * (x - y);
    size += y * y;
    x -= x0;
    y -= y0;
    sx += x;
    sy += y;
    sxx += x * x;
    syy += y * y;
    sxy += x * y;
  }
  double pcc = (sxy - sx * sy / n) / sqrt(sxx - sx * sx / n) / sqrt(syy - sy * sy / n);
  result->pcc = isfinite(pcc) ? fmin(fmax(pcc, -1), 1) : NAN;
  result->relative = error == 0 ? 0 : sqrt(error / size);
}

tg_accuracy tg_measure(const tg_type *type, const void *actual, const void *expected) {
  tg_accuracy result = {.is_measured = true, .pcc = 1};
  pair p = {tg_part_dtype(type->dtype), actual, expected,
            tg_element_count(type) * (tg_is_complex(type->dtype) ? 2 : 1)};
  if (!p.count || !memcmp(actual, expected, tg_byte_count(type))) return result;
  double largest = 0;
  for (int64_t i = 0; i < p.count; i++) {
    double x = element(p.dtype, actual, i), y = element(p.dtype, expected, i);
    result.atol = larger(result.atol, difference(&p, i, x, y));
    if (isfinite(x) && isfinite(y)) largest = larger(largest, larger(fabs(x), fabs(y)));
  }
  if (result.atol != 0) correlate(&p, largest > 0 ? ldexp(1, ilogb(largest)) : 1, &result);
  return result;
}

tg_accuracy tg_worse(tg_accuracy a, tg_accuracy b) {
  if (!a.is_measured || !b.is_measured) return a.is_measured ? a : b;
  return (tg_accuracy){true, -larger(-a.pcc, -b.pcc), larger(a.atol, b.atol),
                       larger(a.relative, b.relative)};
}

const char *tg_shortfall(tg_scope *scope, tg_accuracy accuracy, tg_thresholds thresholds) {
  if (!accuracy.is_measured) return nullptr;
  if (!isfinite(accuracy.atol)) return "NaNs or infinities differ";
  if (accuracy.pcc < thresholds.min_pcc)
    return tg_format(scope, "PCC %.8g is under %.8g", accuracy.pcc, thresholds.min_pcc);
  if (accuracy.atol > thresholds.max_atol)
    return tg_format(scope, "ATOL %.4g is over %.4g", accuracy.atol, thresholds.max_atol);
  /* PCC cannot see a wrong scale or offset. Those may be as large as the noise that it allows. */
  double allowed = sqrt(2 * (1 - thresholds.min_pcc));
  if (accuracy.relative > allowed)
    return tg_format(scope, "relative error %.4g is over %.4g", accuracy.relative, allowed);
  return nullptr;
}
