/* What each element type is, and one element's value whatever its type. */
#pragma once

#include "base/common.h"

typedef enum tg_dtype_kind {
  TG_BOOLEAN,
  TG_SIGNED,
  TG_UNSIGNED,
  TG_FLOAT,
  TG_COMPLEX
} tg_dtype_kind;

/* Which bit patterns of a float format are not finite numbers. */
typedef enum tg_float_specials {
  TG_SPECIALS_IEEE,           /* the top exponent holds the infinities and NaNs */
  TG_SPECIALS_NAN_ALL_ONES,   /* no infinity */
  TG_SPECIALS_NAN_MINUS_ZERO, /* no infinity and no negative zero */
  TG_SPECIALS_NONE,
} tg_float_specials;

typedef struct tg_dtype_info {
  const char *name; /* as MLIR spells it */
  tg_dtype_kind kind;
  int bits, bytes;
  int exponent_bits, mantissa_bits, bias;
  tg_float_specials specials;
} tg_dtype_info;

extern const tg_dtype_info tg_dtypes[TG_DTYPE_COUNT];

static inline int tg_bytes_of(tg_dtype dtype) { return tg_dtypes[dtype].bytes; }
static inline bool tg_is_float(tg_dtype dtype) { return tg_dtypes[dtype].kind == TG_FLOAT; }
static inline bool tg_is_complex(tg_dtype dtype) { return tg_dtypes[dtype].kind == TG_COMPLEX; }
static inline bool tg_is_signed(tg_dtype dtype) { return tg_dtypes[dtype].kind == TG_SIGNED; }
static inline bool tg_is_unsigned(tg_dtype dtype) { return tg_dtypes[dtype].kind == TG_UNSIGNED; }
static inline bool tg_is_integer(tg_dtype dtype) {
  return tg_is_signed(dtype) || tg_is_unsigned(dtype);
}
/* The type of a complex number's parts; any other type is its own. */
static inline tg_dtype tg_part_dtype(tg_dtype dtype) {
  return dtype == TG_C64 ? TG_F32 : dtype == TG_C128 ? TG_F64 : dtype;
}

/* Kernels compute on i1, integers of 8 bits and more, bf16, f16, f32 and f64. */
static inline bool tg_is_computable(tg_dtype dtype) {
  return dtype == TG_I1 || (tg_is_integer(dtype) && tg_dtypes[dtype].bits >= 8) ||
         (tg_is_float(dtype) && tg_dtypes[dtype].bits >= 16);
}
/* Kernels move and select the bits of any element that fits a lane. */
static inline bool tg_is_movable(tg_dtype dtype) { return tg_bytes_of(dtype) <= 8; }

/* An element's bits, for any type of at most 8 bytes. */
uint64_t tg_load_bits(tg_dtype dtype, const void *data, int64_t index);
void tg_store_bits(tg_dtype dtype, void *data, int64_t index, uint64_t bits);

/* The value of an i1 or integer element. A ui64 above INT64_MAX comes back wrapped. */
int64_t tg_load_integer(tg_dtype dtype, const void *data, int64_t index);
/* As tg_load_integer, but such a ui64 is INT64_MAX, so that it clamps as an index must. */
int64_t tg_load_index(tg_dtype dtype, const void *data, int64_t index);

/* The value of any element that is not complex. */
double tg_load_real(tg_dtype dtype, const void *data, int64_t index);

double tg_decode_float(tg_dtype dtype, uint64_t bits);
/* Rounds to nearest, ties to even. Overflow gives infinity, else NaN, else the largest value. */
uint64_t tg_encode_float(tg_dtype dtype, double value);
