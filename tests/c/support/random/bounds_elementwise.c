/* Bounds on elementwise ops. */
#include "reference/scalar/scalar.h"
#include "support/random/bounds.h"

#include <float.h>

/* What an approximated function may miss by, in units of the last place of f32 or f64. */
enum { FUNCTION_ULPS = 4 };

static interval including(interval x, double y) {
  return (interval){tg_real_op(TG_OP_MINIMUM, TG_F64, x.low, y),
                    tg_real_op(TG_OP_MAXIMUM, TG_F64, x.high, y)};
}

static double rounded(double x, tg_dtype dtype) {
  return dtype == TG_F32 ? (float)x : tg_decode_float(dtype, tg_encode_float(dtype, x));
}

interval with_rounding(interval x, tg_dtype dtype) {
  if (dtype == TG_F64 || is_open(x) || isnan(x.low)) return x;
  for (tg_dtype step = TG_F32;; step = dtype) {
    x = including(including(x, rounded(x.low, step)), rounded(x.high, step));
    if (step == dtype) return x;
  }
}

/* Moves `x` by some units of the last place, without changing its sign. */
static double nudged(double x, double ulps, tg_dtype dtype) {
  if (!isfinite(x) || x == 0) return x;
  double unit = dtype == TG_F64 ? fmax(fabs(x) * DBL_EPSILON, DBL_TRUE_MIN)
                                : fmax(fabs(x) * FLT_EPSILON, FLT_TRUE_MIN);
  double moved = x + ulps * unit;
  return signbit(moved) == signbit(x) ? moved : copysign(0, x);
}

static interval widened(interval x, double ulps, tg_dtype dtype) {
  return (interval){nudged(x.low, -ulps, dtype), nudged(x.high, ulps, dtype)};
}

/* The ends, and the zeros between them, where the functions here turn or jump. */
static int samples_of(interval x, double samples[4]) {
  samples[0] = x.low;
  samples[1] = x.high;
  samples[2] = -0.0;
  samples[3] = 0.0;
  return is_point(x) ? 1 : signbit(x.low) == signbit(x.high) ? 2 : 4;
}

/* A fused multiply-add takes the whole product, which a double may not hold. */
static interval product_of(double x, double y) {
  double p = x * y;
  if (!isfinite(x) || !isfinite(y) || x == 0 || y == 0) return (interval){p, p};
  if (isinf(p) || fabs(p) < DBL_MIN / DBL_EPSILON) return OPEN;
  return widened((interval){p, p}, fma(x, y, -p) != 0, TG_F64);
}

/* What a double drops from a sum can still break a tie in a narrower type. */
static interval sum_of(double x, double y) {
  double sum = x + y;
  return widened((interval){sum, sum}, sum - x != y || sum - y != x, TG_F64);
}

/* For an op that is monotonic between the samples. */
static interval at_samples(tg_opcode code, interval x, interval y) {
  if (is_open(x) || is_open(y)) return OPEN;
  double xs[4], ys[4];
  int x_count = samples_of(x, xs), y_count = samples_of(y, ys), nans = 0;
  interval result = {INFINITY, -INFINITY};
  for (int i = 0; i < x_count; i++)
    for (int j = 0; j < y_count; j++) {
      double value = tg_real_op(code, TG_F64, xs[i], ys[j]);
      interval one = code == TG_OP_MULTIPLY ? product_of(xs[i], ys[j]) : (interval){value, value};
      if (code == TG_OP_ADD || code == TG_OP_SUBTRACT)
        one = sum_of(xs[i], code == TG_OP_ADD ? ys[j] : -ys[j]);
      result = including(including(result, one.low), one.high);
      nans += isnan(value) != 0;
    }
  return nans && nans < x_count * y_count ? OPEN : result;
}

static interval function_of(tg_opcode code, tg_dtype dtype, interval x, interval y) {
  interval result = at_samples(code, x, y);
  double width = is_point(x) ? 0 : x.high - x.low;
  switch (code) {
  case TG_OP_CHLO_SQUARE: return at_samples(TG_OP_MULTIPLY, x, x);
  case TG_OP_REMAINDER: return is_point(x) && is_point(y) ? result : OPEN;
  case TG_OP_POWER:
    if (!is_point(y) && !(x.low > 0)) return OPEN;
    if (!is_point(x) && !isfinite(y.low + y.high)) return OPEN;
    if (!is_point(x) && !is_point(y) && x.low < 1 && x.high > 1) result = including(result, 1);
    break;
  case TG_OP_TAN:
    if (!(width < 1) || tan(x.low) > tan(x.high)) return OPEN;
    break;
  case TG_OP_SINE:
  case TG_OP_COSINE: /* a peak between the ends is this close to them */
    if (!(width < 1)) return OPEN;
    if (width > 0) result = (interval){result.low - width * width, result.high + width * width};
    break;
  case TG_OP_ATAN2:
  case TG_OP_EXPONENTIAL:
  case TG_OP_EXPONENTIAL_MINUS_ONE:
  case TG_OP_LOG:
  case TG_OP_LOG_PLUS_ONE:
  case TG_OP_LOGISTIC:
  case TG_OP_TANH:
  case TG_OP_RSQRT:
  case TG_OP_CBRT:
  case TG_OP_CHLO_ERF:
  case TG_OP_CHLO_ERFC:
  case TG_OP_CHLO_ATAN: break;
  default: return result;
  }
  return widened(result, FUNCTION_ULPS, dtype);
}

static bool is_one_number(interval x) { return isnan(x.low) || x.low == x.high; }

/* Whether every value within the bounds gives the reference's integer, Boolean or bits. */
static bool is_settled(const tg_op *op, interval x, interval y) {
  tg_dtype from = tg_operand_type(op, 0)->dtype, to = tg_result_type(op)->dtype;
  if (is_open(x) || is_open(y)) return false;
  if (!tg_is_float(from)) return true;
  if (op->code == TG_OP_IS_FINITE) return is_point(x) || (isfinite(x.low) && isfinite(x.high));
  if (op->code == TG_OP_CONVERT && to == TG_I1) return is_one_number(x) || x.low > 0 || x.high < 0;
  if (op->code == TG_OP_CONVERT)
    return tg_convert_scalar(from, to, (tg_scalar){.real = x.low}).bits ==
           tg_convert_scalar(from, to, (tg_scalar){.real = x.high}).bits;
  bool has_nan = isnan(x.low) || isnan(y.low), apart = x.high < y.low || y.high < x.low;
  if (op->code == TG_OP_COMPARE && tg_get_int(op, TG_KEY_COMPARE_TYPE) != TG_COMPARE_TOTALORDER)
    return has_nan || apart || (is_one_number(x) && is_one_number(y));
  return !has_nan && (apart || (is_point(x) && is_point(y)));
}

static interval bounds_at(const bounded *x, int64_t index) {
  return x->bounds[x->reference.type->rank ? index : 0];
}

static interval bound_element(const tg_op *op, const bounded *in, const bounded *out, int64_t i) {
  tg_dtype from = in->reference.type->dtype, to = out->reference.type->dtype;
  interval x = bounds_at(in, i), y = bounds_at(&in[op->operand_count - 1], i);
  if (op->code == TG_OP_SELECT) {
    bool first = tg_element(&in->reference, in->reference.type->rank ? i : 0).bits;
    return is_open(x) ? OPEN : bounds_at(&in[first ? 1 : 2], i);
  }
  if (op->code == TG_OP_CLAMP)
    return at_samples(TG_OP_MINIMUM, at_samples(TG_OP_MAXIMUM, bounds_at(&in[1], i), x), y);
  if (!tg_is_float(to) || op->code == TG_OP_BITCAST_CONVERT)
    return is_settled(op, x, y) ? point_at(&out->reference, i) : OPEN;
  if (op->code != TG_OP_CONVERT) return with_rounding(function_of(op->code, to, x, y), to);
  if (!tg_is_float(from) && !is_open(x)) x.low = x.high = tg_element_as(to, &in->reference, i).real;
  return with_rounding(x, to);
}

void bound_elementwise(const tg_op *op, const bounded *in, const bounded *out) {
  for (int64_t i = 0, count = tg_element_count(out->reference.type); i < count; i++)
    out->bounds[i] = bound_element(op, in, out, i);
}
