#include "base/dtype.h"

#include <math.h>

#define SCALAR(text, class, width) \
  {.name = (text), .kind = (class), .bits = (width), .bytes = ((width) + 7) / 8}
#define FLOAT(text, width, exponent, mantissa, bias, specials) \
  {text, TG_FLOAT, width, ((width) + 7) / 8, exponent, mantissa, bias, TG_SPECIALS_##specials}

const tg_dtype_info tg_dtypes[TG_DTYPE_COUNT] = {
    [TG_I1] = SCALAR("i1", TG_BOOLEAN, 1),
    [TG_I2] = SCALAR("i2", TG_SIGNED, 2),
    [TG_I4] = SCALAR("i4", TG_SIGNED, 4),
    [TG_I8] = SCALAR("i8", TG_SIGNED, 8),
    [TG_I16] = SCALAR("i16", TG_SIGNED, 16),
    [TG_I32] = SCALAR("i32", TG_SIGNED, 32),
    [TG_I64] = SCALAR("i64", TG_SIGNED, 64),
    [TG_U2] = SCALAR("ui2", TG_UNSIGNED, 2),
    [TG_U4] = SCALAR("ui4", TG_UNSIGNED, 4),
    [TG_U8] = SCALAR("ui8", TG_UNSIGNED, 8),
    [TG_U16] = SCALAR("ui16", TG_UNSIGNED, 16),
    [TG_U32] = SCALAR("ui32", TG_UNSIGNED, 32),
    [TG_U64] = SCALAR("ui64", TG_UNSIGNED, 64),
    [TG_F4E2M1FN] = FLOAT("f4E2M1FN", 4, 2, 1, 1, NONE),
    [TG_F6E2M3FN] = FLOAT("f6E2M3FN", 6, 2, 3, 1, NONE),
    [TG_F6E3M2FN] = FLOAT("f6E3M2FN", 6, 3, 2, 3, NONE),
    [TG_F8E3M4] = FLOAT("f8E3M4", 8, 3, 4, 3, IEEE),
    [TG_F8E4M3] = FLOAT("f8E4M3", 8, 4, 3, 7, IEEE),
    [TG_F8E4M3FN] = FLOAT("f8E4M3FN", 8, 4, 3, 7, NAN_ALL_ONES),
    [TG_F8E4M3FNUZ] = FLOAT("f8E4M3FNUZ", 8, 4, 3, 8, NAN_MINUS_ZERO),
    [TG_F8E4M3B11FNUZ] = FLOAT("f8E4M3B11FNUZ", 8, 4, 3, 11, NAN_MINUS_ZERO),
    [TG_F8E5M2] = FLOAT("f8E5M2", 8, 5, 2, 15, IEEE),
    [TG_F8E5M2FNUZ] = FLOAT("f8E5M2FNUZ", 8, 5, 2, 16, NAN_MINUS_ZERO),
    [TG_F8E8M0FNU] = FLOAT("f8E8M0FNU", 8, 8, 0, 127, NAN_ALL_ONES),
    [TG_BF16] = FLOAT("bf16", 16, 8, 7, 127, IEEE),
    [TG_F16] = FLOAT("f16", 16, 5, 10, 15, IEEE),
    [TG_F32] = FLOAT("f32", 32, 8, 23, 127, IEEE),
    [TG_F64] = FLOAT("f64", 64, 11, 52, 1023, IEEE),
    [TG_C64] = SCALAR("complex<f32>", TG_COMPLEX, 64),
    [TG_C128] = SCALAR("complex<f64>", TG_COMPLEX, 128),
};

static uint64_t low_bits(int count) { return count >= 64 ? UINT64_MAX : (1ULL << count) - 1; }

uint64_t tg_load_bits(tg_dtype dtype, const void *data, int64_t index) {
  switch (tg_bytes_of(dtype)) {
  case 8: return ((const uint64_t *)data)[index];
  case 4: return ((const uint32_t *)data)[index];
  case 2: return ((const uint16_t *)data)[index];
  default: {
    uint8_t byte = ((const uint8_t *)data)[index];
    return dtype == TG_I1 ? byte != 0 : byte & low_bits(tg_dtypes[dtype].bits);
  }
  }
}

void tg_store_bits(tg_dtype dtype, void *data, int64_t index, uint64_t bits) {
  switch (tg_bytes_of(dtype)) {
  case 8: ((uint64_t *)data)[index] = bits; break;
  case 4: ((uint32_t *)data)[index] = bits; break;
  case 2: ((uint16_t *)data)[index] = bits; break;
  default: ((uint8_t *)data)[index] = bits & low_bits(tg_dtypes[dtype].bits);
  }
}

int64_t tg_load_integer(tg_dtype dtype, const void *data, int64_t index) {
  uint64_t bits = tg_load_bits(dtype, data, index);
  int spare = 64 - tg_dtypes[dtype].bits;
  return tg_is_signed(dtype) ? (int64_t)(bits << spare) >> spare : (int64_t)bits;
}

int64_t tg_load_index(tg_dtype dtype, const void *data, int64_t index) {
  int64_t value = tg_load_integer(dtype, data, index);
  return dtype == TG_U64 && value < 0 ? INT64_MAX : value;
}

double tg_load_real(tg_dtype dtype, const void *data, int64_t index) {
  if (tg_is_float(dtype)) return tg_decode_float(dtype, tg_load_bits(dtype, data, index));
  if (dtype == TG_U64) return (double)tg_load_bits(dtype, data, index);
  return (double)tg_load_integer(dtype, data, index);
}

typedef union single_bits {
  float value;
  uint32_t bits;
} single_bits;

typedef union double_bits {
  double value;
  uint64_t bits;
} double_bits;

/* The bits of the largest finite magnitude. */
static uint64_t largest_finite(const tg_dtype_info *format) {
  uint64_t all_ones = low_bits(format->bits - 1);
  if (format->specials == TG_SPECIALS_IEEE) return all_ones - (1ULL << format->mantissa_bits);
  return format->specials == TG_SPECIALS_NAN_ALL_ONES ? all_ones - 1 : all_ones;
}

double tg_decode_float(tg_dtype dtype, uint64_t bits) {
  const tg_dtype_info *format = &tg_dtypes[dtype];
  if (dtype == TG_F64) return (double_bits){.bits = bits}.value;
  if (dtype == TG_F32) return (single_bits){.bits = bits}.value;
  if (dtype == TG_F8E8M0FNU) return bits == 0xFF ? NAN : ldexp(1, (int)bits - format->bias);
  uint64_t magnitude = bits & low_bits(format->bits - 1), largest = largest_finite(format);
  double sign = bits == magnitude ? 1 : -1;
  if (format->specials == TG_SPECIALS_NAN_MINUS_ZERO && sign < 0 && !magnitude) return NAN;
  if (magnitude > largest) {
    bool infinite = format->specials == TG_SPECIALS_IEEE && magnitude == largest + 1;
    return copysign(infinite ? INFINITY : NAN, sign);
  }
  int exponent = (int)(magnitude >> format->mantissa_bits);
  uint64_t significand = magnitude & low_bits(format->mantissa_bits);
  if (exponent) significand |= 1ULL << format->mantissa_bits;
  int scale = (exponent ? exponent : 1) - format->bias - format->mantissa_bits;
  return sign * ldexp((double)significand, scale);
}

/* f8E8M0FNU is a bare power of two: it has no sign, no zero and no subnormals. */
static uint64_t encode_power_of_two(double value) {
  if (!(value > 0) || isinf(value)) return 0xFF;
  int exponent;
  double fraction = frexp(value, &exponent);
  return tg_clamp(exponent + 126 + (fraction >= 0.75), 0, 0xFF);
}

static uint64_t encode_not_finite(const tg_dtype_info *format, uint64_t sign, bool nan) {
  uint64_t largest = largest_finite(format), minus_zero = 1ULL << (format->bits - 1);
  switch (format->specials) {
  case TG_SPECIALS_IEEE: return sign | (largest + 1) | (uint64_t)nan << (format->mantissa_bits - 1);
  case TG_SPECIALS_NAN_ALL_ONES: return sign | (largest + 1);
  case TG_SPECIALS_NAN_MINUS_ZERO: return minus_zero;
  default: return nan ? sign ^ minus_zero : sign | largest;
  }
}

uint64_t tg_encode_float(tg_dtype dtype, double value) {
  const tg_dtype_info *format = &tg_dtypes[dtype];
  if (dtype == TG_F64) return (double_bits){.value = value}.bits;
  if (dtype == TG_F32) return (single_bits){.value = (float)value}.bits;
  if (dtype == TG_F8E8M0FNU) return encode_power_of_two(value);
  uint64_t sign = signbit(value) ? 1ULL << (format->bits - 1) : 0;
  if (!isfinite(value)) return encode_not_finite(format, sign, isnan(value));
  int lowest = 1 - format->bias;
  int exponent = value == 0 ? lowest : (int)tg_max(ilogb(value), lowest);
  /* Adding the significand, hidden bit and all, carries into the exponent when it rounds up. */
  uint64_t significand = (uint64_t)rint(ldexp(fabs(value), format->mantissa_bits - exponent));
  uint64_t magnitude = ((uint64_t)(exponent - lowest) << format->mantissa_bits) + significand;
  if (magnitude > largest_finite(format)) return encode_not_finite(format, sign, false);
  return !magnitude && format->specials == TG_SPECIALS_NAN_MINUS_ZERO ? 0 : sign | magnitude;
}
