/* bf16 and f16, held as f32 in registers. Loads and stores move LANES32 elements. Narrowing rounds
 * to nearest, ties to even, keeps subnormals, and leaves a NaN a NaN. */
#pragma once

#include "kernels/vector/vector.h"

typedef VECTOR(uint16_t, LANES32) half_vu16;

/* 16-bit elements, in the low half of each lane. */
TG_INLINE vu32 load_u16(const void *from) {
#if defined(__AVX512F__)
  return (vu32)_mm512_cvtepu16_epi32(_mm256_loadu_si256(from));
#elif defined(__AVX2__)
  return (vu32)_mm256_cvtepu16_epi32(_mm_loadu_si128(from));
#else
  half_vu16 v;
  memcpy(&v, from, sizeof v);
  return __builtin_convertvector(v, vu32);
#endif
}
/* Every lane is below 65,536. */
TG_INLINE void store_u16(void *to, vu32 v) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  __m128i high = _mm256_extracti128_si256((__m256i)v, 1);
  _mm_storeu_si128(to, _mm_packus_epi32(_mm256_castsi256_si128((__m256i)v), high));
#else
  half_vu16 narrow = __builtin_convertvector(v, half_vu16);
  memcpy(to, &narrow, sizeof narrow);
#endif
}

/* The nearest bf16 in the high half of each lane; the low half means nothing. */
TG_INLINE vu32 bf16_in_high_half(vf32 v) {
  vu32 bits = (vu32)v, quiet = splat_u32(0x400000);
  vu32 rounded = bits + 0x7fff + ((bits >> 16) & 1);
#if defined(__AVX512F__)
  __mmask16 nan = _mm512_cmp_ps_mask(v, v, _CMP_UNORD_Q);
  return (vu32)_mm512_mask_or_epi32((__m512i)rounded, nan, (__m512i)bits, (__m512i)quiet);
#else
  return SELECT(v != v, bits | quiet, rounded);
#endif
}

TG_INLINE vf32 load_bf16(const void *from) { return (vf32)(load_u16(from) << 16); }
TG_INLINE void store_bf16(void *to, vf32 v) { store_u16(to, bf16_in_high_half(v) >> 16); }
TG_INLINE vf32 round_bf16(vf32 v) { return (vf32)(bf16_in_high_half(v) & 0xffff0000); }

TG_INLINE vf32 load_f16(const void *from) {
#if defined(__AVX512F__)
  return _mm512_cvtph_ps(_mm256_loadu_si256(from));
#elif defined(__AVX2__)
  return _mm256_cvtph_ps(_mm_loadu_si128(from));
#elif defined(__aarch64__)
  return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from)));
#else
  vu32 half = load_u16(from), magnitude = half & 0x7fff;
  /* The product changes the exponent's bias, and normalises subnormals. */
  vu32 finite = (vu32)((vf32)(magnitude << 13) * 0x1p112F);
  vu32 special = (vu32)((vi32)magnitude >= 0x7c00) & 0x7f800000;
  return (vf32)(finite | special | (half ^ magnitude) << 16);
#endif
}

TG_INLINE void store_f16(void *to, vf32 v) {
#if defined(__AVX512F__)
  _mm256_storeu_si256(to, _mm512_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__AVX2__)
  _mm_storeu_si128(to, _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__aarch64__)
  vst1_u8(to, vreinterpret_u8_f16(vcvt_f16_f32(v)));
#else
  vu32 bits = (vu32)v & 0x7fffffff;
  vf32 magnitude = (vf32)bits;
  vu32 normal = (bits - (112 << 23) + 0xfff + ((bits >> 13) & 1)) >> 13;
  /* The last place of 0.5 is worth the smallest f16, so the sum does the rounding. */
  vu32 subnormal = (vu32)(magnitude + 0.5F) & 0x7ff;
  vu32 half = SELECT(magnitude < 0x1p-14F, subnormal, normal);
  half = SELECT(magnitude >= 0x1p16F, splat_u32(0x7c00), half);
  half = SELECT(v != v, splat_u32(0x7e00), half);
  store_u16(to, half | ((vu32)v ^ bits) >> 16);
#endif
}

TG_INLINE vf32 round_f16(vf32 v) {
  half_vu16 narrow;
  store_f16(&narrow, v);
  return load_f16(&narrow);
}
