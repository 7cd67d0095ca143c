/* Sine and cosine in f32, within 2 ULP, for the arguments that programs mostly have. SLEEF's take
 * twice as long to finish, which is what a small simulation's loop waits for. Needs fused
 * multiply-add. */
#pragma once

#include "kernels/vector/vector.h"

constexpr float LARGEST_REDUCED_ANGLE = 8192.0F;

/* sin(x + quarter_turns * pi / 2), for |x| up to LARGEST_REDUCED_ANGLE. */
TG_INLINE vf32 turned_sine(vf32 x, uint32_t quarter_turns) {
  const float rounder = 0x1.8p23F; /* adding it leaves an integer in the low bits */
  vf32 shifted = fma_f32(x, splat_f32(0x1.45f306p-1F), splat_f32(rounder)), n = rounder - shifted;
  /* pi / 2 in three parts. */
  vf32 r = fma_f32(n, splat_f32(0x1.921fb6p0F), x);
  r = fma_f32(n, splat_f32(-0x1.777a5cp-25F), r);
  r = fma_f32(n, splat_f32(-0x1.ee59dap-50F), r);

  /* Taylor series, in pairs of terms that do not wait for each other. */
  vf32 r2 = r * r, r4 = r2 * r2;
  vf32 odd = fma_f32(r4, fma_f32(r2, splat_f32(1.0F / 362880), splat_f32(-1.0F / 5040)),
                     fma_f32(r2, splat_f32(1.0F / 120), splat_f32(-1.0F / 6)));
  vf32 even = fma_f32(r4, fma_f32(r2, splat_f32(-1.0F / 3628800), splat_f32(1.0F / 40320)),
                      fma_f32(r2, splat_f32(-1.0F / 720), splat_f32(1.0F / 24)));
  vf32 sine = fma_f32(r * r2, odd, r);
  vf32 cosine = fma_f32(r4, even, fma_f32(r2, splat_f32(-0.5F), splat_f32(1)));

  vu32 quadrant = (vu32)shifted + quarter_turns;
  vf32 y = (vf32)((vu32)SELECT(-(quadrant & 1), cosine, sine) ^ (quadrant >> 1 << 31));
  return quarter_turns ? y : SELECT(x == 0, x, y);
}
