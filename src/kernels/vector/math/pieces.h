/* exp, tanh, erf and GELU from tables of 16 short polynomials. AVX-512 holds such a table in one
 * register, and without fused multiply-adds longer polynomials would lose too much. */
#pragma once

#include "kernels/vector/math/order.h"
#include "kernels/vector/math/tables.h"

/* table[index % 16] */
TG_INLINE vf32 look_up(const float table[PIECES], vu32 index) {
#if defined(__AVX512F__)
  return _mm512_permutexvar_ps((__m512i)index, load_f32(table));
#else
  index &= 15;
  return (vf32){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#endif
}

/* The function at |x|. */
TG_INLINE vf32 evaluate_pieces(const piecewise *function, vf32 x) {
  x = at_most(function->end, magnitude_f32(x));
  vu32 piece = (vu32)(x + function->offset) >> function->shift;
  vf32 t = x - look_up(function->centres, piece);
  vf32 sum = look_up(function->terms[function->degree], piece);
  UNROLL for (int i = MOST_PIECE_DEGREE - 1; i >= 0; i--) {
    if (i < function->degree) sum = fma_f32(sum, t, look_up(function->terms[i], piece));
  }
  return sum;
}

/* For x from -110 to 110, or NaN: 2^(k/16) * exp(r), where r is small. */
TG_INLINE vf32 exp_in_range(vf32 x) {
  const float rounder = 0x1.8p19F; /* its last place is worth 1/16 */
  vf32 shifted = fma_f32(x, splat_f32(1.44269504F), splat_f32(rounder));
  vf32 exponent = shifted - rounder;
  /* ln 2 comes in two parts, the first short enough for an exact product. */
  vf32 r = fma_f32(exponent, splat_f32(-0.693359375F), x);
  r = fma_f32(exponent, splat_f32(2.12194440e-4F), r);
  vf32 series = fma_f32(fma_f32(r, splat_f32(1.0F / 6), splat_f32(0.500016F)), r, splat_f32(1));
  vf32 power = look_up(fractional_powers_of_two, (vu32)shifted);
  vf32 mantissa = fma_f32(power, series * r, power);
#if defined(__AVX512F__)
  return _mm512_scalef_ps(mantissa, exponent);
#else
  /* Two factors, since one cannot reach both the subnormals and infinity. */
  vi32 whole = (vi32)((vu32)shifted << 10) >> 14, half = whole >> 1;
  return mantissa * (vf32)((vu32)(half + 127) << 23) * (vf32)((vu32)(whole - half + 127) << 23);
#endif
}

TG_INLINE vf32 exp_f32(vf32 x) { return exp_in_range(at_most(110, at_least(-110, x))); }
TG_INLINE vf32 exp_of_negative(vf32 x) { return exp_in_range(at_least(-110, x)); }

TG_INLINE vf32 tanh_f32(vf32 x) { return with_sign_of(x, evaluate_pieces(&tanh_pieces, x)); }
TG_INLINE vf32 erf_f32(vf32 x) { return with_sign_of(x, evaluate_pieces(&erf_pieces, x)); }

/* x times a symmetric distribution function, given as its tail. */
TG_INLINE vf32 gate_by_tail(const piecewise *tail_function, vf32 x) {
  vf32 tail = evaluate_pieces(tail_function, x);
  return x * select_if_negative(x, tail, 1 - tail);
}
TG_INLINE vf32 gelu_f32(vf32 x) { return gate_by_tail(&gelu_tail_pieces, x); }
TG_INLINE vf32 gelu_tanh_f32(vf32 x) { return gate_by_tail(&gelu_tanh_tail_pieces, x); }
