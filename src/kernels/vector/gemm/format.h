/* How each element type takes part in a product. The includer defines FORMAT as one of these. */
#pragma once

#include "kernels/gemm.h"
#include "kernels/vector/narrow.h"

#define FORMAT_F32 1
#define FORMAT_F64 2
#define FORMAT_BF16 3 /* widened to f32 in registers, as is f16 */
#define FORMAT_F16 4
#define FORMAT_BF16_PAIRS 5 /* AVX-512's dot products */
#define FORMAT_I8 6         /* as pairs of i16 */

enum {
  ELEMENT_BYTES = FORMAT == FORMAT_F32   ? 4
                  : FORMAT == FORMAT_F64 ? 8
                  : FORMAT == FORMAT_I8  ? 1
                                         : 2,
  SUM_BYTES = FORMAT == FORMAT_F64 ? 8 : 4,
  GROUP = FORMAT == FORMAT_BF16_PAIRS || FORMAT == FORMAT_I8 ? 2 : 1,
  LANES = VECTOR_BYTES / SUM_BYTES,
  /* In memory, what widens to a lane and to a vector. */
  LANE_BYTES = ELEMENT_BYTES * GROUP,
  PANEL_VECTOR_BYTES = LANES * LANE_BYTES,
  PANEL_VECTORS = VECTOR_REGISTERS / 8,
};

typedef VECTOR(int16_t, VECTOR_BYTES / 2) vi16_pairs;
typedef VECTOR(int8_t, VECTOR_BYTES / 2) vi8_pairs;

/* A vector of factors from PANEL_VECTOR_BYTES of elements. */
TG_INLINE vu32 load_factors(const char *from) {
  if (FORMAT == FORMAT_BF16) return (vu32)load_bf16(from);
  if (FORMAT == FORMAT_F16) return (vu32)load_f16(from);
  if (FORMAT != FORMAT_I8) return load(from);
#if defined(__AVX512F__)
  return (vu32)_mm512_cvtepi8_epi16(_mm256_loadu_si256((const void *)from));
#elif defined(__AVX2__)
  return (vu32)_mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)from));
#else
  vi8_pairs bytes;
  memcpy(&bytes, from, sizeof bytes);
  return (vu32) __builtin_convertvector(bytes, vi16_pairs);
#endif
}

/* The same from fewer bytes, with zeros for the rest. */
TG_INLINE vu32 load_some_factors(const char *from, int64_t bytes) {
  vu32 part = load_part(from, bytes);
  return load_factors((const char *)&part);
}

/* One lane's factors, of which the first `bytes` are in memory, in every lane. */
TG_INLINE vu32 splat_factors(const char *from, const int bytes) {
  if (FORMAT == FORMAT_F32 || FORMAT == FORMAT_F64) {
    return FORMAT == FORMAT_F32 ? (vu32)splat_f32(*(const float *)from)
                                : (vu32)splat_f64(*(const double *)from);
  }
  if (LANE_BYTES == 4) {
    uint32_t pair = 0;
    memcpy(&pair, from, bytes);
    return splat_u32(pair);
  }
  int16_t bits = 0;
  memcpy(&bits, from, bytes);
  vi16_pairs repeated = bits - (vi16_pairs){};
  return FORMAT == FORMAT_BF16 ? (vu32)repeated << 16 : load_factors((const char *)&repeated);
}

TG_INLINE vu32 multiply_i16_pairs(vu32 a, vu32 b) {
#if defined(__AVX512F__)
  return (vu32)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
  return (vu32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__x86_64__)
  return (vu32)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
  vi32 products = (vi32)((vi16_pairs)a * (vi16_pairs)b); /* those of i8 fit */
  return (vu32)((products >> 16) + ((vi32)((vu32)products << 16) >> 16));
#endif
}

/* Sums have the type that their instruction takes, or GCC copies them between registers. */
#if FORMAT == FORMAT_F64
typedef vf64 vsum;
typedef double sum_element;
#elif FORMAT == FORMAT_I8
typedef vu32 vsum;
typedef uint32_t sum_element;
#else
typedef vf32 vsum;
typedef float sum_element;
#endif

TG_INLINE vsum multiply_add(vu32 a, vu32 b, vsum sums) {
#if FORMAT == FORMAT_BF16_PAIRS
  /* Assembly spares every inlined caller a `target` attribute. */
  __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
#elif FORMAT == FORMAT_I8
  return sums + multiply_i16_pairs(a, b);
#elif FORMAT == FORMAT_F64
  return fma_f64((vf64)a, (vf64)b, sums);
#else
  return fma_f32((vf32)a, (vf32)b, sums);
#endif
}

/* Writes the first `count` sums as the operands' own 16-bit floats. */
TG_INLINE void store_narrowed(char *to, vsum sums, int64_t count) {
  vu32 narrowed;
#if FORMAT == FORMAT_BF16_PAIRS
  __asm__("vcvtneps2bf16 %1, %t0" : "=v"(narrowed) : "v"(sums));
#else
  narrowed = (vu32){};
  if (FORMAT == FORMAT_F16) store_f16((char *)&narrowed, (vf32)sums);
  if (FORMAT == FORMAT_BF16) store_bf16((char *)&narrowed, (vf32)sums);
#endif
  if (count == LANES)
    memcpy(to, &narrowed, LANES * 2);
  else
    store_part(to, narrowed, count * 2);
}
