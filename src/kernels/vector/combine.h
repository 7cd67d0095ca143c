/* Combining elements of any computable type, lane by lane.
 *
 * A kernel is compiled for each family of types. The narrow floats are one family, widened to f32,
 * and i1 and the narrow integers another, widened to i32; their kernels ask which type they have
 * as they load and store. */
#pragma once

#include "kernels/reduce.h"
#include "kernels/vector/math/order.h"
#include "kernels/vector/shuffle.h"

/* Each family is named by one of its members. X(combiner, family). */
#define EACH_SIGNLESS_FAMILY(X, c) X(c, F32) X(c, F64) X(c, BF16) X(c, I8) X(c, I32) X(c, I64)
#define EACH_FAMILY(X, c) EACH_SIGNLESS_FAMILY(X, c) X(c, U32) X(c, U64)
#define EACH_COMBINATION(X)    \
  EACH_SIGNLESS_FAMILY(X, ADD) \
  EACH_SIGNLESS_FAMILY(X, MULTIPLY) EACH_FAMILY(X, MAX) EACH_FAMILY(X, MIN)

TG_INLINE tg_dtype family_of(tg_combiner combiner, tg_dtype dtype) {
  if (tg_bytes_of(dtype) < 4) return tg_is_float(dtype) ? TG_BF16 : TG_I8;
  if (combiner == TG_COMBINE_MAX || combiner == TG_COMBINE_MIN) return dtype;
  return dtype == TG_U32 ? TG_I32 : dtype == TG_U64 ? TG_I64 : dtype;
}

TG_INLINE bool is_narrow_family(tg_dtype family) { return family == TG_BF16 || family == TG_I8; }
/* Of an element in a register. */
TG_INLINE int widened_bytes(tg_dtype family) {
  return family == TG_F64 || family == TG_I64 || family == TG_U64 ? 8 : 4;
}
TG_INLINE int stored_bytes(tg_dtype family, tg_dtype dtype) {
  if (family == TG_I8) return dtype == TG_I16 || dtype == TG_U16 ? 2 : 1;
  return family == TG_BF16 ? 2 : widened_bytes(family);
}

TG_INLINE vu32 load_widened(tg_dtype family, tg_dtype dtype, const void *from, int64_t count) {
  if (!is_narrow_family(family)) return load_elements(from, widened_bytes(family), count);
  if (family == TG_BF16 && dtype == TG_F16) {
    vu32 part = load_part(from, count * 2);
    return (vu32)load_f16(&part);
  }
  if (family == TG_BF16) return load_elements(from, 2, count) << 16;
  vu32 v = stored_bytes(family, dtype) == 2 ? load_elements(from, 2, count)
                                            : load_elements(from, 1, count);
  uint32_t sign = dtype == TG_I16 ? 0x8000 : dtype == TG_I8 ? 0x80 : 0;
  return (v ^ sign) - sign;
}

TG_INLINE void store_narrowed(tg_dtype family, tg_dtype dtype, void *to, vu32 v, int64_t count) {
  if (!is_narrow_family(family)) {
    store_elements(to, v, widened_bytes(family), count);
  } else if (family == TG_BF16 && dtype == TG_F16) {
    vu32 part = {};
    store_f16(&part, (vf32)v);
    store_part(to, part, count * 2);
  } else if (family == TG_BF16) {
    store_elements(to, bf16_in_high_half((vf32)v) >> 16, 2, count);
  } else if (stored_bytes(family, dtype) == 2) {
    store_elements(to, v & 0xffff, 2, count);
  } else {
    store_elements(to, v & 0xff, 1, count);
  }
}

#define COMBINE(arithmetic, ordered, maximum, minimum)                       \
  (combiner == TG_COMBINE_ADD        ? (vu32)((arithmetic)a + (arithmetic)b) \
   : combiner == TG_COMBINE_MULTIPLY ? (vu32)((arithmetic)a * (arithmetic)b) \
   : combiner == TG_COMBINE_MAX      ? (vu32)maximum((ordered)a, (ordered)b) \
                                     : (vu32)minimum((ordered)a, (ordered)b))
#define LARGER(a, b) SELECT((a) > (b), a, b)
#define SMALLER(a, b) SELECT((a) < (b), a, b)

TG_INLINE vu32 combine_lanes(tg_combiner combiner, tg_dtype family, vu32 a, vu32 b) {
  switch (family) {
  case TG_I8:
  case TG_I32: return COMBINE(vu32, vi32, LARGER, SMALLER);
  case TG_U32: return COMBINE(vu32, vu32, LARGER, SMALLER);
  case TG_I64: return COMBINE(vu64, vi64, LARGER, SMALLER);
  case TG_U64: return COMBINE(vu64, vu64, LARGER, SMALLER);
  case TG_F64: return COMBINE(vf64, vf64, maximum_f64, minimum_f64);
  default: return COMBINE(vf32, vf32, maximum_f32, minimum_f32);
  }
}

#undef COMBINE
