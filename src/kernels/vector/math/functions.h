/* The functions that kernels inline. Each follows IEEE for NaN, infinities, signed zeros and
 * subnormals. tests/c/kernels/math_test.c holds them to the errors stated here. */
#pragma once

#include "kernels/vector/math/series.h"

/* Either gives exp within 1.1 ULP, tanh within 1.5, erf within 3, and both GELUs within 2 ULP of
 * x. Like the formulas that they stand for, GELU and SiLU give NaN for -infinity. */
#if HAS_FMA && VECTOR_BYTES < 64
#include "kernels/vector/math/polynomials.h"
#else
#include "kernels/vector/math/pieces.h"
#endif

TG_INLINE vf32 times_logistic(vf32 factor, vf32 x) {
  vf32 small = exp_of_negative(-magnitude_f32(x));
  return factor * select_if_negative(x, small, splat_f32(1)) / (1 + small);
}

/* Within 3 ULP, and within 2 ULP of x. */
TG_INLINE vf32 logistic_f32(vf32 x) { return times_logistic(splat_f32(1), x); }
TG_INLINE vf32 silu_f32(vf32 x) { return times_logistic(x, x); }

/* x = mantissa * 2^exponent, with the mantissa from 3/4 to 3/2. Zero and infinity show in the
 * exponent, and a negative x gives NaN. */
TG_INLINE vf32 split_for_log(vf32 x, vf32 *exponent) {
#if defined(__AVX512F__)
  vf32 mantissa = _mm512_getmant_ps(x, _MM_MANT_NORM_p75_1p5, _MM_MANT_SIGN_nan);
  mantissa = magnitude_f32(mantissa);
  *exponent = _mm512_getexp_ps(x) - _mm512_getexp_ps(mantissa);
  return mantissa;
#else
  vi32 subnormal = x < 0x1p-126F;
  vu32 bits = (vu32)SELECT(subnormal, x * 0x1p24F, x);
  vi32 whole = (vi32)(bits - 0x3f400000) >> 23;
  vf32 finite = __builtin_convertvector(whole - (subnormal & 24), vf32);
  vf32 nonzero = SELECT(x < __builtin_inff(), finite, x);
  *exponent = (vf32)((vi32)SELECT(x == 0, splat_f32(-__builtin_inff()), nonzero) | (x < 0));
  return (vf32)(bits - ((vu32)whole << 23));
#endif
}

/* Within 2 ULP. */
TG_INLINE vf32 log_f32(vf32 x) {
  vf32 exponent, t = split_for_log(x, &exponent) - 1;
  return fma_f32(exponent, splat_f32(0.693147181F), fma_f32(POLYNOMIAL(log_terms, t), t * t, t));
}

#if HAS_FMA
/* Within 2 ULP. It works at half scale, as 2^k overflows a little before the result does. */
TG_INLINE vf32 expm1_f32(vf32 x) {
  const reduced_exp e = reduce_for_exp(at_most(89, at_least(-20, x)), -1);
  const vf32 half = fma_f32(e.excess, e.power, e.power - 0.5F);
  return select_if_negative(magnitude_f32(x) - 0x1p-100F, x, half + half);
}

/* Within 4 ULP. Past zero, it is exp(-x^2) / (1 + 2x) times what is smooth in x / (x + 2). */
TG_INLINE vf32 erfc_f32(vf32 x) {
  const vf32 size = at_most(11, magnitude_f32(x)), square = size * size;
  const vf32 bell = exp_of_negative(-square), lost = fma_f32(size, size, -square);
  const vf32 smooth = POLYNOMIAL(erfc_terms, size / (size + 2)), divisor = size + size + 1;
  const vf32 tail = fma_f32(bell, fma_f32(-lost, smooth, smooth) - lost, bell) / divisor;
  return select_if_negative(x, 2 - tail, tail);
}
#endif
