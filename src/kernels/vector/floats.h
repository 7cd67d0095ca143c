/* Vectors of any of the four float types, for templates whose `dtype` is a constant. */
#pragma once

#include "base/dtype.h"
#include "kernels/vector/shuffle.h"

TG_INLINE int float_bytes(tg_dtype dtype) { return dtype == TG_F64 ? 8 : dtype == TG_F32 ? 4 : 2; }
TG_INLINE int float_lanes(tg_dtype dtype) { return dtype == TG_F64 ? LANES64 : LANES32; }

/* The first `count` elements, as f64 or else f32. The other lanes are zeros. */
TG_INLINE vu32 load_floats(tg_dtype dtype, const char *from, int64_t count) {
  if (dtype == TG_BF16) return load_elements(from, 2, count) << 16;
  if (dtype != TG_F16) return load_elements(from, float_bytes(dtype), count);
  if (__builtin_constant_p(count) && count == LANES32) return (vu32)load_f16(from);
  vu32 part = load_part(from, 2 * count);
  return (vu32)load_f16(&part);
}

TG_INLINE void store_floats(tg_dtype dtype, char *to, vu32 v, int64_t count) {
  if (dtype == TG_BF16) v = bf16_in_high_half((vf32)v) >> 16;
  if (dtype != TG_F16) {
    store_elements(to, v, float_bytes(dtype), count);
  } else if (__builtin_constant_p(count) && count == LANES32) {
    store_f16(to, (vf32)v);
  } else {
    store_f16(&v, (vf32)v);
    store_part(to, v, 2 * count);
  }
}
