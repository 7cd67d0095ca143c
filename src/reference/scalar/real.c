/* Elementwise ops on floats. Every format computes in f64. */
#include "reference/scalar/scalar.h"
#include "reference/scalar/special.h"

#include <math.h>

/* NaN wins, and -0 is below +0. */
static double maximum(double x, double y) {
  if (x == y) return signbit(x) ? y : x;
  return x > y || isnan(x) ? x : y;
}

static double logistic(double x) { return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)); }

/* CHLO defines cosh and sinh by this, and the conformance files hold its rounding error. */
static double half_exponential(tg_dtype dtype, double x) {
  return dtype == TG_F32 ? exp((float)x - (float)M_LN2) : exp(x - M_LN2);
}

double tg_real_op(tg_opcode code, tg_dtype dtype, double x, double y) {
  switch (code) {
  case TG_OP_ADD: return x + y;
  case TG_OP_SUBTRACT: return x - y;
  case TG_OP_MULTIPLY: return x * y;
  case TG_OP_DIVIDE: return x / y;
  case TG_OP_REMAINDER: return fmod(x, y);
  case TG_OP_POWER: return pow(x, y);
  case TG_OP_ATAN2: return atan2(x, y);
  case TG_OP_MAXIMUM: return maximum(x, y);
  case TG_OP_MINIMUM: return -maximum(-x, -y);
  case TG_OP_ABS: return fabs(x);
  case TG_OP_NEGATE: return -x;
  case TG_OP_SIGN: return x == 0 || isnan(x) ? x : copysign(1, x);
  case TG_OP_IMAG: return 0;
  case TG_OP_CEIL: return ceil(x);
  case TG_OP_FLOOR: return floor(x);
  case TG_OP_ROUND_NEAREST_AFZ: return round(x);
  case TG_OP_ROUND_NEAREST_EVEN: return rint(x);
  case TG_OP_SQRT: return sqrt(x);
  case TG_OP_RSQRT: return 1 / sqrt(x);
  case TG_OP_CBRT: return (double)cbrtl(x); /* cbrt misses exact cubes */
  case TG_OP_EXPONENTIAL: return exp(x);
  case TG_OP_EXPONENTIAL_MINUS_ONE: return expm1(x);
  case TG_OP_LOG: return log(x);
  case TG_OP_LOG_PLUS_ONE: return log1p(x);
  case TG_OP_LOGISTIC: return logistic(x);
  case TG_OP_SINE: return sin(x);
  case TG_OP_COSINE: return cos(x);
  case TG_OP_TAN: return tan(x);
  case TG_OP_TANH: return tanh(x);
  case TG_OP_IS_FINITE: return isfinite(x) != 0;
  case TG_OP_CHLO_IS_INF: return isinf(x) != 0;
  case TG_OP_CHLO_IS_NEG_INF: return x == -INFINITY;
  case TG_OP_CHLO_IS_POS_INF: return x == INFINITY;
  case TG_OP_CHLO_SQUARE: return x * x;
  case TG_OP_CHLO_ACOS: return acos(x);
  case TG_OP_CHLO_ACOSH: return acosh(x);
  case TG_OP_CHLO_ASIN: return asin(x);
  case TG_OP_CHLO_ASINH: return asinh(x);
  case TG_OP_CHLO_ATAN: return atan(x);
  case TG_OP_CHLO_ATANH: return atanh(x);
  case TG_OP_CHLO_COSH: return half_exponential(dtype, x) + half_exponential(dtype, -x);
  case TG_OP_CHLO_SINH:
    return fabs(x) < 1 ? sinh(x) : half_exponential(dtype, x) - half_exponential(dtype, -x);
  case TG_OP_CHLO_ERF: return erf(x);
  case TG_OP_CHLO_ERFC: return erfc(x);
  case TG_OP_CHLO_ERF_INV: return tg_erf_inv(x);
  case TG_OP_CHLO_LGAMMA: return lgamma_r(x, &(int){});
  case TG_OP_CHLO_DIGAMMA: return tg_digamma(x);
  case TG_OP_CHLO_POLYGAMMA: return tg_polygamma(x, y);
  case TG_OP_CHLO_ZETA: return tg_zeta(x, y);
  case TG_OP_CHLO_BESSEL_I1E: return tg_bessel_i1e(x);
  default: return x;
  }
}

uint64_t tg_next_after_bits(tg_dtype dtype, uint64_t from, uint64_t toward) {
  double x = tg_decode_float(dtype, from), y = tg_decode_float(dtype, toward);
  if (isnan(x)) return from;
  if (isnan(y) || x == y) return toward;
  if (x == 0) return (uint64_t)(y < 0) << (tg_dtypes[dtype].bits - 1) | 1;
  uint64_t next = (x < y) == (x > 0) ? from + 1 : from - 1;
  return isnan(tg_decode_float(dtype, next)) ? 0 : next; /* a format with no negative zero */
}

uint64_t tg_reduce_precision_bits(tg_dtype dtype, uint64_t bits, int64_t exponent_bits,
                                  int64_t mantissa_bits) {
  const tg_dtype_info *format = &tg_dtypes[dtype];
  if (isnan(tg_decode_float(dtype, bits)))
    return mantissa_bits ? bits : tg_encode_float(dtype, INFINITY);
  if (mantissa_bits < format->mantissa_bits) {
    uint64_t unit = 1ULL << (format->mantissa_bits - mantissa_bits);
    bits = (bits + unit / 2 - !(bits & unit)) & -unit;
  }
  if (exponent_bits >= format->exponent_bits) return bits;
  /* The narrower format has no subnormals. */
  double x = tg_decode_float(dtype, bits);
  int bias = (1 << (exponent_bits - 1)) - 1;
  if (fabs(x) >= ldexp(2, bias)) return tg_encode_float(dtype, copysign(INFINITY, x));
  return fabs(x) < ldexp(2, -bias) ? tg_encode_float(dtype, copysign(0, x)) : bits;
}
