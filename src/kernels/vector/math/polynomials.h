/* exp, tanh, erf and GELU with no tables, which AVX2 and NEON are slow to look up. */
#pragma once

#include "kernels/vector/math/series.h"

/* Here 2^(k + 64) reads as zero, so masked scores are spared a slow underflow. */
constexpr float EXP_FLOOR = -132.4F;

/* Two factors, since one cannot reach both the subnormals and infinity. */
TG_INLINE vf32 exp_f32(vf32 x) {
  const reduced_exp e = reduce_for_exp(at_most(110, at_least(EXP_FLOOR, x)), 127);
  const vf32 second = select_if_negative(x, splat_f32(0x1p-64F), splat_f32(0x1p64F));
  const vf32 first = (vf32)((vu32)e.power - (vu32)second);
  return fma_f32(e.excess, first, first) * second;
}

TG_INLINE vf32 exp_of_negative(vf32 x) {
  const reduced_exp e = reduce_for_exp(at_least(EXP_FLOOR, x), 64);
  return fma_f32(e.excess, e.power, e.power) * 0x1p-64F;
}

/* 2^x to about 2^-23, for x from -127, which gives zero, to 128, which gives infinity. */
TG_INLINE vf32 rough_exp2(vf32 x) {
  const vf32 shifted = x + EXPONENT_ROUNDER;
  return POLYNOMIAL(exp2_terms, x - (shifted - EXPONENT_ROUNDER)) * (vf32)((vu32)shifted << 23);
}

TG_INLINE vf32 tanh_f32(vf32 x) {
  const vf32 size = at_most(10, magnitude_f32(x)), square = size * size;
  const reduced_exp e = reduce_for_exp(size + size, 0);
  const vf32 far = 1 - 2 / fma_f32(e.excess, e.power, e.power + 1);
  const vf32 near = fma_f32(POLYNOMIAL(tanh_terms, square), square * size, size);
  return with_sign_of(x, select_if_negative(size - TANH_TERMS_END, near, far));
}

TG_INLINE vf32 erf_f32(vf32 x) {
  const vf32 size = at_most(4, magnitude_f32(x));
  const vf32 far = 1 - rough_exp2(POLYNOMIAL(erfc_exponent_terms, size - 1));
  const vf32 near = fma_f32(POLYNOMIAL(erf_terms, size * size), size, size);
  return with_sign_of(x, select_if_negative(size - 1, near, far));
}

TG_INLINE vf32 gelu_f32(vf32 x) {
  const vf32 size = at_most(GELU_TAIL_END, magnitude_f32(x));
  const vf32 tail = rough_exp2(POLYNOMIAL(gelu_tail_exponent_terms, size));
  return fma_f32(-size, tail, x * select_if_negative(x, splat_f32(0), splat_f32(1)));
}

TG_INLINE vf32 gelu_tanh_f32(vf32 x) {
  /* -2 * sqrt(2 / pi) * (x + 0.044715 * x^3) / ln 2 */
  const vf32 exponent = x * fma_f32(x * x, splat_f32(-0.10294324F), splat_f32(-2.3022082F));
  return x / (1 + rough_exp2(at_most(128, at_least(-127, exponent))));
}
