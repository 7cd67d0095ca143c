/* Moving 32-bit lanes about. Indices that are known at compile time get the best instruction. */
#pragma once

#include "kernels/vector/narrow.h"

/* Lane i is lane index[i] % LANES32 of `v`. */
TG_INLINE vu32 permute(vu32 v, vi32 index) {
#if !defined(__clang__)
  return __builtin_shuffle(v, index);
#elif defined(__AVX512F__)
  return (vu32)_mm512_permutexvar_epi32((__m512i)index, (__m512i)v);
#elif defined(__AVX2__)
  return (vu32)_mm256_permutevar8x32_epi32((__m256i)v, (__m256i)index);
#else
  return __builtin_shufflevector(v, index);
#endif
}

/* The same, from `a` followed by `b`. */
TG_INLINE vu32 permute_pair(vu32 a, vu32 b, vi32 index) {
#if !defined(__clang__)
  return __builtin_shuffle(a, b, index);
#elif defined(__AVX512F__)
  return (vu32)_mm512_permutex2var_epi32((__m512i)a, (__m512i)index, (__m512i)b);
#else
  return SELECT((index & LANES32) == 0, permute(a, index), permute(b, index));
#endif
}

/* The same, from `count` vectors in a row: 1 to 4. */
TG_INLINE vu32 permute_many(const vu32 *v, int count, vi32 index) {
  vu32 low = count == 1 ? permute(v[0], index) : permute_pair(v[0], v[1], index);
  if (count <= 2) return low;
  vu32 high = count == 3 ? permute(v[2], index) : permute_pair(v[2], v[3], index);
  return SELECT(index < 2 * LANES32, low, high);
}

/* Transposes a square of elements that are `width` lanes wide (1 or 2), a vector a row. */
TG_INLINE void transpose_square(vu32 *rows, int width) {
  const int count = LANES32 / width;
  vi32 lane = lane_numbers();
  /* First within each 16 bytes, by interleaving, which every instruction set does cheaply. */
  vi32 zip = width == 1 ? (lane & ~3) + (lane >> 1 & 1) + (lane & 1) * LANES32
                        : (lane & ~2) + (lane >> 1 & 1) * LANES32;
  UNROLL for (int group = 0; group < count; group += 4 / width) {
    vu32 *v = rows + group, first = v[0];
    if (width == 2) {
      v[0] = permute_pair(first, v[1], zip), v[1] = permute_pair(first, v[1], zip + 2);
      continue;
    }
    vu32 a = permute_pair(first, v[2], zip), b = permute_pair(first, v[2], zip + 2);
    vu32 c = permute_pair(v[1], v[3], zip), d = permute_pair(v[1], v[3], zip + 2);
    v[0] = permute_pair(a, c, zip), v[1] = permute_pair(a, c, zip + 2);
    v[2] = permute_pair(b, d, zip), v[3] = permute_pair(b, d, zip + 2);
  }
  /* Then those blocks as wholes, by taking the even ones and the odd ones. */
  vi32 even_blocks = lane + (lane & ~3);
  UNROLL for (int stage = 0; stage < LANES32 / 8; stage++) {
    const int apart = (4 << stage) / width;
    UNROLL for (int i = 0; i < count; i++) {
      if (i & apart) continue;
      vu32 a = rows[i], b = rows[i + apart];
      rows[i] = permute_pair(a, b, even_blocks);
      rows[i + apart] = permute_pair(a, b, even_blocks + 4);
    }
  }
}

/* Elements of 1 or 2 bytes take a lane each, and those of 8 take two. */
TG_INLINE int lanes_per_element(int bytes) { return bytes == 8 ? 2 : 1; }
TG_INLINE int elements_per_vector(int bytes) { return LANES32 / lanes_per_element(bytes); }

typedef VECTOR(uint8_t, LANES32) quarter_vu8;

/* The first `count` elements, laid in lanes as above. */
TG_INLINE vu32 load_elements(const void *from, int bytes, int64_t count) {
  bool is_whole = __builtin_constant_p(count) && count == elements_per_vector(bytes);
  if (bytes >= 4) return is_whole ? load(from) : load_part(from, count * bytes);
  vu32 part;
  if (!is_whole) part = load_part(from, count * bytes), from = &part;
  if (bytes == 2) return load_u16(from);
#if defined(__AVX512F__)
  return (vu32)_mm512_cvtepu8_epi32(_mm_loadu_si128(from));
#elif defined(__AVX2__)
  return (vu32)_mm256_cvtepu8_epi32(_mm_loadl_epi64(from));
#else
  quarter_vu8 narrow;
  memcpy(&narrow, from, sizeof narrow);
  return __builtin_convertvector(__builtin_convertvector(narrow, half_vu16), vu32);
#endif
}

TG_INLINE void store_elements(void *to, vu32 v, int bytes, int64_t count) {
  bool is_whole = __builtin_constant_p(count) && count == elements_per_vector(bytes);
  if (bytes >= 4) {
    is_whole ? store(to, v) : store_part(to, v, count * bytes);
    return;
  }
#if defined(__AVX512F__)
  __mmask16 mask = (__mmask16)((1U << count) - 1);
  if (bytes == 2) _mm256_mask_storeu_epi16(to, mask, _mm512_cvtepi32_epi16((__m512i)v));
  if (bytes == 1) _mm_mask_storeu_epi8(to, mask, _mm512_cvtepi32_epi8((__m512i)v));
#else
  half_vu16 halves;
  store_u16(&halves, v);
  quarter_vu8 narrow = __builtin_convertvector(halves, quarter_vu8);
  memcpy(to, bytes == 2 ? (void *)&halves : (void *)&narrow, count * bytes);
#endif
}
