/* The thin layer under every kernel: one register's worth of lanes, as GNU vectors. A comparison
 * gives a mask, with all ones in the lanes where it holds. */
#pragma once

#include "kernels/isa.h"

#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#elif defined(__aarch64__)
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 32
#else
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 16
#endif

#if defined(__FMA__) || defined(__aarch64__)
#define HAS_FMA 1
#else
#define HAS_FMA 0
#endif

enum { LANES32 = VECTOR_BYTES / 4, LANES64 = VECTOR_BYTES / 8 };

/* Given a count, Clang unrolls by it before it inlines and learns the real one. */
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif
#define VECTOR(element, lanes) __attribute__((vector_size(sizeof(element) * (lanes)))) element

typedef VECTOR(float, LANES32) vf32;
typedef VECTOR(int32_t, LANES32) vi32;
typedef VECTOR(uint32_t, LANES32) vu32;
typedef VECTOR(double, LANES64) vf64;
typedef VECTOR(int64_t, LANES64) vi64;
typedef VECTOR(uint64_t, LANES64) vu64;

/* Any alignment. Cast the result to the lanes wanted. */
TG_INLINE vu32 load(const void *from) {
  vu32 v;
  memcpy(&v, from, sizeof v);
  return v;
}
TG_INLINE void store(void *to, vu32 v) { memcpy(to, &v, sizeof v); }

/* `length` bytes, from `part` to twice that, as two moves of `part` bytes that may overlap. */
TG_INLINE void copy_in_two_parts(char *to, const char *from, int64_t length, int part) {
  memcpy(to, from, part);
  memcpy(to + length - part, from + length - part, part);
}

/* 0, 1, 2, ... */
TG_INLINE vi32 lane_numbers(void) {
#if VECTOR_BYTES == 64
  return (vi32){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#elif VECTOR_BYTES == 32
  return (vi32){0, 1, 2, 3, 4, 5, 6, 7};
#else
  return (vi32){0, 1, 2, 3};
#endif
}

/* The first `bytes` bytes (0 to VECTOR_BYTES), touching no others. The rest load as zeros. */
TG_INLINE vu32 load_part(const void *from, int64_t bytes) {
#if defined(__AVX512F__)
  return (vu32)_mm512_maskz_loadu_epi8(_bzhi_u64(~0ULL, bytes), from);
#else
#if defined(__AVX2__)
  if (bytes % 4 == 0)
    return (vu32)_mm256_maskload_epi32(from, (__m256i)(lane_numbers() < (int32_t)(bytes / 4)));
#else
  if (bytes == VECTOR_BYTES) return load(from);
  if (bytes % 4 == 0) {
    uint32_t words[3] = {};
    UNROLL for (int64_t i = 0; i < 3; i++) {
      if (4 * i < bytes) memcpy(&words[i], (const char *)from + 4 * i, 4);
    }
    return (vu32){words[0], words[1], words[2], 0};
  }
#endif
  vu32 v = {};
  memcpy(&v, from, bytes);
  return v;
#endif
}
TG_INLINE void store_part(void *to, vu32 v, int64_t bytes) {
#if defined(__AVX512F__)
  _mm512_mask_storeu_epi8(to, _bzhi_u64(~0ULL, bytes), (__m512i)v);
#else
  if (bytes == VECTOR_BYTES) {
    store(to, v);
  } else if (bytes % 4 == 0) {
#if defined(__AVX2__)
    /* AVX2's masked store is slow on Zen 3. */
    __m128i rest = _mm256_castsi256_si128((__m256i)v);
    if (bytes & 16) {
      _mm_storeu_si128(to, rest);
      rest = _mm256_extracti128_si256((__m256i)v, 1);
    }
    if (bytes & 8) {
      _mm_storeu_si64((char *)to + (bytes & 16), rest);
      rest = _mm_unpackhi_epi64(rest, rest);
    }
    if (bytes & 4) _mm_storeu_si32((char *)to + (bytes & 24), rest);
#else
    UNROLL for (int64_t i = 0; i < 3; i++) {
      if (4 * i < bytes) memcpy((char *)to + 4 * i, &(uint32_t){v[i]}, 4);
    }
#endif
  } else {
    vu32 spilled = v;
    memcpy(to, &spilled, bytes);
  }
#endif
}

/* Keeps GCC from loading a vector again for each instruction that uses it. */
TG_INLINE vu32 in_register(vu32 v) {
#if defined(__x86_64__)
  __asm__("" : "+v"(v));
#endif
  return v;
}

/* Bypasses the caches. `to` is aligned to VECTOR_BYTES; call end_streaming before others read. */
TG_INLINE void store_streaming(void *to, vu32 v) {
#if defined(__AVX512F__)
  _mm512_stream_si512(to, (__m512i)v);
#elif defined(__AVX2__)
  _mm256_stream_si256(to, (__m256i)v);
#elif defined(__x86_64__)
  _mm_stream_si128(to, (__m128i)v);
#else
  store(to, v);
#endif
}
TG_INLINE void end_streaming(void) {
#if defined(__x86_64__)
  _mm_sfence();
#endif
}

TG_INLINE vf32 load_f32(const float *from) { return (vf32)load(from); }
TG_INLINE vf64 load_f64(const double *from) { return (vf64)load(from); }
TG_INLINE void store_f32(float *to, vf32 v) { store(to, (vu32)v); }
TG_INLINE void store_f64(double *to, vf64 v) { store(to, (vu32)v); }

/* Subtracting zero keeps -0, and the compiler folds it away. */
TG_INLINE vf32 splat_f32(float x) { return x - (vf32){}; }
TG_INLINE vf64 splat_f64(double x) { return x - (vf64){}; }
TG_INLINE vu32 splat_u32(uint32_t x) { return x - (vu32){}; }
TG_INLINE vu64 splat_u64(uint64_t x) { return x - (vu64){}; }

/* Lanes of `a` where the mask is set, else of `b`; for any lane type. */
#define SELECT(mask, a, b) ((typeof(a))(((vu32)(mask) & (vu32)(a)) | (~(vu32)(mask) & (vu32)(b))))

/* a * b + c, rounded once where the CPU can. */
TG_INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
  return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f32(c, a, b);
#else
  return a * b + c;
#endif
}
TG_INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__)
  return _mm256_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f64(c, a, b);
#else
  return a * b + c;
#endif
}
