/* Names for one float type, which the file that includes this gives as REAL_BITS. */
#pragma once

#include "kernels/vector/shuffle.h"

#if REAL_BITS == 32
typedef float real;
typedef vf32 vreal;
#define splat splat_f32
#define fused fma_f32
#else
typedef double real;
typedef vf64 vreal;
#define splat splat_f64
#define fused fma_f64
#endif

/* An element takes WIDTH 32-bit lanes. */
enum { WIDTH = REAL_BITS / 32, LANES = LANES32 / WIDTH };

#define FOR_THIS_TYPE(name) TG_PASTE(TG_ISA_NAME(name), TG_PASTE(_f, REAL_BITS))

/* Element i of the result is element index(i) of `a` followed by `b`. */
#define ELEMENT_NUMBERS (lane_numbers() / WIDTH)
TG_INLINE vreal pick(vreal a, vreal b, vi32 index) {
  return (vreal)permute_pair((vu32)a, (vu32)b, index * WIDTH + (lane_numbers() & (WIDTH - 1)));
}

/* `count` may be more than fit, or negative. */
TG_INLINE vreal load_up_to(const real *from, int64_t count) {
  if (count >= LANES) return (vreal)load(from);
  return (vreal)load_part(from, tg_max(count, 0) * (int64_t)sizeof(real));
}
TG_INLINE void store_up_to(real *to, vreal v, int64_t count) {
  if (count >= LANES)
    store(to, (vu32)v);
  else if (count > 0)
    store_part(to, (vu32)v, count * (int64_t)sizeof(real));
}
