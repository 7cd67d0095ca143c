/* Converting and ordering elements of any type. */
#include "reference/scalar/scalar.h"

#include <math.h>

/* Keeps a sticky bit for what a double cannot hold, so that a narrower float rounds only once. */
static double integer_to_real(tg_dtype from, tg_dtype to, tg_scalar x) {
  bool negative = tg_is_signed(from) && x.integer < 0;
  uint64_t magnitude = negative ? -x.bits : x.bits, low = (1U << 11) - 1;
  if (tg_part_dtype(to) != TG_F64 && magnitude >> 53 && magnitude & low)
    magnitude = (magnitude & ~low) | (low + 1);
  return negative ? -(double)magnitude : (double)magnitude;
}

/* Saturates, and takes NaN to zero. */
static uint64_t real_to_integer(tg_dtype to, double x) {
  int digits = tg_dtypes[to].bits - tg_is_signed(to);
  uint64_t largest = UINT64_MAX >> (64 - digits);
  double limit = ldexp(1, digits);
  if (isnan(x)) return 0;
  if (x >= limit) return largest;
  if (!tg_is_signed(to)) return x > 0 ? (uint64_t)x : 0;
  return x <= -limit ? ~largest : (uint64_t)(int64_t)x;
}

tg_scalar tg_convert_scalar(tg_dtype from, tg_dtype to, tg_scalar x) {
  bool from_real = tg_is_float(tg_part_dtype(from));
  if (tg_is_complex(from) && tg_is_complex(to)) return x;
  if (to == TG_I1) return (tg_scalar){.bits = from_real ? x.real != 0 : x.bits != 0};
  if (tg_is_integer(to))
    return (tg_scalar){.bits = from_real ? real_to_integer(to, x.real) : x.bits};
  return (tg_scalar){.z = from_real ? x.real : integer_to_real(from, to, x)};
}

tg_scalar tg_rounded(tg_dtype dtype, tg_scalar x) {
  tg_scalar cell;
  tg_store_scalar(dtype, &cell, 0, x);
  return tg_load_scalar(dtype, &cell, 0);
}

bool tg_compare_scalars(tg_direction direction, tg_dtype dtype, tg_scalar x, tg_scalar y) {
  bool less, equal, greater;
  if (tg_is_float(tg_part_dtype(dtype))) {
    bool by_imaginary = tg_is_complex(dtype) && x.real == y.real;
    double a = by_imaginary ? cimag(x.z) : x.real, b = by_imaginary ? cimag(y.z) : y.real;
    less = a < b;
    equal = a == b;
    greater = a > b;
  } else {
    less = tg_is_signed(dtype) ? x.integer < y.integer : x.bits < y.bits;
    equal = x.bits == y.bits;
    greater = !less && !equal;
  }
  switch (direction) {
  case TG_EQ: return equal;
  case TG_NE: return !equal;
  case TG_GE: return greater || equal;
  case TG_GT: return greater;
  case TG_LE: return less || equal;
  default: return less;
  }
}

int64_t tg_order_key(tg_dtype dtype, const void *data, int64_t index) {
  uint64_t bits = tg_load_bits(dtype, data, index), sign = 1ULL << (tg_dtypes[dtype].bits - 1);
  if (dtype == TG_U64) return (int64_t)(bits ^ sign);
  if (!tg_is_float(dtype) || dtype == TG_F8E8M0FNU) return tg_load_integer(dtype, data, index);
  if (bits == sign && tg_dtypes[dtype].specials == TG_SPECIALS_NAN_MINUS_ZERO) return INT64_MIN;
  return (int64_t)(bits & sign ? ~(bits ^ sign) : bits);
}
