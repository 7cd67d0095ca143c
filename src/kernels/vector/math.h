/* The functions that kernels inline. Each follows IEEE for NaN, infinities, signed zeros and
 * subnormals. tests/c/kernels/math_test.c holds them to the errors stated here. */
#pragma once

#include "kernels/vector/math_tables.h"
#include "kernels/vector/vector.h"

/* StableHLO's maximum and minimum: NaN wins, and -0 is below +0. */
#if defined(__AVX512F__)
#define EXTREMUM(suffix, a, b, which)                                  \
  _mm512_mask_range_##suffix(_mm512_set1_##suffix(__builtin_nanf("")), \
                             _mm512_cmp_##suffix##_mask(a, b, _CMP_ORD_Q), a, b, which)
TG_INLINE vf32 maximum_f32(vf32 a, vf32 b) { return EXTREMUM(ps, a, b, 5); }
TG_INLINE vf32 minimum_f32(vf32 a, vf32 b) { return EXTREMUM(ps, a, b, 4); }
TG_INLINE vf64 maximum_f64(vf64 a, vf64 b) { return EXTREMUM(pd, a, b, 5); }
TG_INLINE vf64 minimum_f64(vf64 a, vf64 b) { return EXTREMUM(pd, a, b, 4); }
#undef EXTREMUM
#elif defined(__aarch64__)
TG_INLINE vf32 maximum_f32(vf32 a, vf32 b) { return vmaxq_f32(a, b); }
TG_INLINE vf32 minimum_f32(vf32 a, vf32 b) { return vminq_f32(a, b); }
TG_INLINE vf64 maximum_f64(vf64 a, vf64 b) { return vmaxq_f64(a, b); }
TG_INLINE vf64 minimum_f64(vf64 a, vf64 b) { return vminq_f64(a, b); }
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
#define HAS_IEEE_EXTREMA 1
#else
#define HAS_IEEE_EXTREMA 0
#endif

/* a > b ? a : b, and a < b ? a : b. One instruction on x86; a NaN in `b` comes through. */
#if defined(__AVX512F__)
#define GREATER(suffix, a, b) _mm512_max_##suffix(a, b)
#define LESSER(suffix, a, b) _mm512_min_##suffix(a, b)
#elif defined(__AVX2__)
#define GREATER(suffix, a, b) _mm256_max_##suffix(a, b)
#define LESSER(suffix, a, b) _mm256_min_##suffix(a, b)
#elif defined(__x86_64__)
#define GREATER(suffix, a, b) _mm_max_##suffix(a, b)
#define LESSER(suffix, a, b) _mm_min_##suffix(a, b)
#else
#define GREATER(suffix, a, b) SELECT((a) > (b), a, b)
#define LESSER(suffix, a, b) SELECT((a) < (b), a, b)
#endif

/* A mask of the lanes where either is NaN. */
#if VECTOR_BYTES == 32
#define UNORDERED(suffix, a, b) _mm256_cmp_##suffix(a, b, _CMP_UNORD_Q)
#else
#define UNORDERED(suffix, a, b) (((a) != (a)) | ((b) != (b)))
#endif

#if !HAS_IEEE_EXTREMA
/* The two orders differ only for zeros and NaNs, where their bits combine to the answer. */
#define MAXIMUM(suffix, a, b) \
  (((vu32)GREATER(suffix, a, b) & (vu32)GREATER(suffix, b, a)) | (vu32)UNORDERED(suffix, a, b))
#define MINIMUM(suffix, a, b) ((vu32)LESSER(suffix, a, b) | (vu32)LESSER(suffix, b, a))
TG_INLINE vf32 maximum_f32(vf32 a, vf32 b) { return (vf32)MAXIMUM(ps, a, b); }
TG_INLINE vf32 minimum_f32(vf32 a, vf32 b) { return (vf32)MINIMUM(ps, a, b); }
TG_INLINE vf64 maximum_f64(vf64 a, vf64 b) { return (vf64)MAXIMUM(pd, a, b); }
TG_INLINE vf64 minimum_f64(vf64 a, vf64 b) { return (vf64)MINIMUM(pd, a, b); }
#undef MAXIMUM
#undef MINIMUM
#endif

TG_INLINE vf32 at_least(float low, vf32 x) { return GREATER(ps, splat_f32(low), x); }
TG_INLINE vf32 at_most(float high, vf32 x) { return LESSER(ps, splat_f32(high), x); }
TG_INLINE vf32 magnitude_f32(vf32 x) { return (vf32)((vu32)x & 0x7fffffff); }
TG_INLINE vf32 with_sign_of(vf32 x, vf32 magnitude) {
  return (vf32)(((vu32)x & 0x80000000) | (vu32)magnitude);
}
TG_INLINE vf32 select_if_negative(vf32 x, vf32 negative, vf32 other) {
#if defined(__AVX512F__)
  return _mm512_mask_mov_ps(other, _mm512_cmp_ps_mask(x, (vf32){}, _CMP_LT_OQ), negative);
#else
  return SELECT(x < 0, negative, other);
#endif
}

/* table[index % 16] */
TG_INLINE vf32 look_up(const float table[PIECES], vu32 index) {
#if defined(__AVX512F__)
  return _mm512_permutexvar_ps((__m512i)index, load_f32(table));
#elif defined(__AVX2__)
  return _mm256_blendv_ps(_mm256_permutevar8x32_ps(load_f32(table), (__m256i)index),
                          _mm256_permutevar8x32_ps(load_f32(table + 8), (__m256i)index),
                          (vf32)(index << 28));
#elif defined(__aarch64__)
  vu32 bytes = (index & 15) * 0x04040404 + 0x03020100;
  return (vf32)vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)table), (uint8x16_t)bytes);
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

/* Within 1.1 ULP. */
TG_INLINE vf32 exp_f32(vf32 x) { return exp_in_range(at_most(110, at_least(-110, x))); }

/* Within 1.5 ULP and 3 ULP. */
TG_INLINE vf32 tanh_f32(vf32 x) { return with_sign_of(x, evaluate_pieces(&tanh_pieces, x)); }
TG_INLINE vf32 erf_f32(vf32 x) { return with_sign_of(x, evaluate_pieces(&erf_pieces, x)); }

/* Within 3.5 ULP. */
TG_INLINE vf32 logistic_f32(vf32 x) {
  vf32 small = exp_in_range(at_least(-110, -magnitude_f32(x)));
  return select_if_negative(x, small, splat_f32(1)) / (1 + small);
}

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
  enum { DEGREE = TG_COUNT_OF(log_terms) - 1 };
  vf32 exponent, t = split_for_log(x, &exponent) - 1, sum = splat_f32(log_terms[DEGREE]);
  UNROLL for (int i = DEGREE - 1; i >= 2; i--) sum = fma_f32(sum, t, splat_f32(log_terms[i]));
  return fma_f32(exponent, splat_f32(0.693147181F), fma_f32(sum, t * t, t));
}

/* x times a symmetric distribution function, given as its tail. */
TG_INLINE vf32 gate_by_tail(const piecewise *tail_function, vf32 x) {
  vf32 tail = evaluate_pieces(tail_function, x);
  return x * select_if_negative(x, tail, 1 - tail);
}

/* Within 2 ULP of x. Like the formulas that they stand for, these three give NaN for -infinity. */
TG_INLINE vf32 gelu_f32(vf32 x) { return gate_by_tail(&gelu_tail_pieces, x); }
TG_INLINE vf32 gelu_tanh_f32(vf32 x) { return gate_by_tail(&gelu_tanh_tail_pieces, x); }
TG_INLINE vf32 silu_f32(vf32 x) { return x * logistic_f32(x); }
