/* Comparing floats, and their signs. */
#pragma once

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
#if defined(__AVX2__)
/* Given an intrinsic and a constant, GCC 16 makes a comparison and a blend. */
#define DEFINE_CHOICE(instruction, lanes)                                \
  TG_INLINE lanes instruction(lanes a, lanes b) {                        \
    lanes chosen;                                                        \
    __asm__(#instruction " %2, %1, %0" : "=v"(chosen) : "v"(a), "v"(b)); \
    return chosen;                                                       \
  }
DEFINE_CHOICE(vmaxps, vf32)
DEFINE_CHOICE(vmaxpd, vf64)
DEFINE_CHOICE(vminps, vf32)
DEFINE_CHOICE(vminpd, vf64)
#define GREATER(suffix, a, b) vmax##suffix(a, b)
#define LESSER(suffix, a, b) vmin##suffix(a, b)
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
/* Either may come for -0 and for NaN. */
TG_INLINE vf32 select_if_negative(vf32 x, vf32 negative, vf32 other) {
#if defined(__AVX512F__)
  return _mm512_mask_mov_ps(other, _mm512_cmp_ps_mask(x, (vf32){}, _CMP_LT_OQ), negative);
#elif defined(__AVX2__)
  return _mm256_blendv_ps(other, negative, x);
#else
  return SELECT(x < 0, negative, other);
#endif
}
