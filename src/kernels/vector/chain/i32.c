/* Stages on 32-bit integer lanes, with those that load and store every narrower type. */
#define LANE_BITS 32
#include "kernels/vector/chain/integer.h"
#include "kernels/vector/narrow.h"

typedef VECTOR(uint8_t, LANES32) narrow_bytes;

TG_INLINE vu32 load_u8(const void *from) {
#if defined(__AVX512F__)
  return (vu32)_mm512_cvtepu8_epi32(_mm_loadu_si128(from));
#elif defined(__AVX2__)
  return (vu32)_mm256_cvtepu8_epi32(_mm_loadl_epi64(from));
#else
  narrow_bytes bytes;
  memcpy(&bytes, from, sizeof bytes);
  return __builtin_convertvector(bytes, vu32);
#endif
}

TG_INLINE void store_8(void *to, vu32 v) {
#if defined(__AVX512F__)
  _mm_storeu_si128(to, _mm512_cvtepi32_epi8((__m512i)v));
#elif defined(__AVX2__)
  __m256i low = _mm256_shuffle_epi8((__m256i)v, _mm256_set1_epi32(0x0C080400));
  _mm_storel_epi64(
      to, _mm_unpacklo_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
#else
  narrow_bytes bytes = __builtin_convertvector(v, narrow_bytes);
  memcpy(to, &bytes, sizeof bytes);
#endif
}

TG_INLINE vi32 load_i1(const void *from) { return -(vi32)load_u8(from) >> 31; }
TG_INLINE vi32 load_i8(const void *from) { return (vi32)(load_u8(from) << 24) >> 24; }
TG_INLINE vi32 load_i16(const void *from) { return (vi32)(load_u16(from) << 16) >> 16; }
TG_INLINE void store_i1(void *to, vu32 v) { store_8(to, v >> 31); }
TG_INLINE void store_16(void *to, vu32 v) { store_u16(to, v & 0xFFFF); }
TG_INLINE void store_as_bf16(void *to, vu32 v) { store_bf16(to, (vf32)v); }
TG_INLINE void store_as_f16(void *to, vu32 v) { store_f16(to, (vf32)v); }

TG_INLINE vi64 widen_signed(half_i32 v) {
#if defined(__AVX512F__)
  return (vi64)_mm512_cvtepi32_epi64((__m256i)v);
#else
  return __builtin_convertvector(v, vi64);
#endif
}
TG_INLINE vi64 widen_unsigned(half_i32 v) { return widen_signed(v) & 0xFFFFFFFF; }

#define STAGES(X)                                                                            \
  INTEGER_STAGES(X)                                                                          \
  X(LOADER, LOAD_I1, 1, load_i1)                                                             \
  X(LOADER, LOAD_I8, 1, load_i8)                                                             \
  X(LOADER, LOAD_U8, 1, load_u8)                                                             \
  X(LOADER, LOAD_I16, 2, load_i16)                                                           \
  X(LOADER, LOAD_U16, 2, load_u16)                                                           \
  X(LOADER, LOAD_BF16, 2, load_bf16)                                                         \
  X(LOADER, LOAD_F16, 2, load_f16)                                                           \
  X(STORER, STORE_I1, 1, store_i1)                                                           \
  X(STORER, STORE_8, 1, store_8)                                                             \
  X(STORER, STORE_16, 2, store_16)                                                           \
  X(STORER, STORE_BF16, 2, store_as_bf16)                                                    \
  X(STORER, STORE_F16, 2, store_as_f16)                                                      \
  X(CUSTOM, SPILL, char *to = (char *)ADDRESS(x); CHEAP(store(to + i * VECTOR_BYTES, r[i]))) \
  X(CUSTOM, PREFETCH, prefetch_block(ADDRESS(x), live * stage->x.scale))                     \
  X(WIDENER, WIDEN, widen_signed)                                                            \
  X(WIDENER, WIDEN_UNSIGNED, widen_unsigned)                                                 \
  X(UNARY, TO_FLOAT, CHEAP, __builtin_convertvector((vi32)a, vf32))                          \
  X(UNARY, UNSIGNED_TO_FLOAT, CHEAP, __builtin_convertvector(a, vf32))

STAGES(DEFINE)

static void stage_END_0(STAGE_PARAMETERS) {
  at += live;
  if (at == end) return;
  const tg_stage *first = stage - stage->x.offset;
  ((stage_function *)first->code)(first, addresses, at, tg_min(stage->x.scale, end - at), end, r0,
                                  r1, r2, r3, r4, r5, r6, r7);
}

tg_stage_table TG_ISA_NAME(tg_i32_stages) = {STAGES(TABULATE) TABULATE(CUSTOM, END, )};
