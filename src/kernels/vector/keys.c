/* One template serves every element size, which is a constant in each instance. */
#include "kernels/keys.h"

#include "kernels/vector/shuffle.h"

typedef struct keyer {
  int bytes;
  bool is_canonical;
  vu32 flip, flip_if_negative, infinity, nan, greatest;
} keyer;

/* The high half of `bits` if lanes are 32 bits wide. */
TG_INLINE vu32 splat_top(int bytes, uint64_t bits) {
  return bytes == 8 ? (vu32)splat_u64(bits) : splat_u32((uint32_t)(bits >> 32));
}
TG_INLINE vu32 less(int bytes, vu32 a, vu32 b) {
  return bytes == 8 ? (vu32)((vi64)a < (vi64)b) : (vu32)((vi32)a < (vi32)b);
}
TG_INLINE vu32 equal(int bytes, vu32 a, vu32 b) {
  return bytes == 8 ? (vu32)((vi64)a == (vi64)b) : (vu32)(a == b);
}

/* a < b ? x : y. Compilers do not find AVX-512's masks through SELECT. */
TG_INLINE vu32 if_less(int bytes, vu32 a, vu32 b, vu32 x, vu32 y) {
#if defined(__AVX512F__)
  __m512i left = (__m512i)a, right = (__m512i)b, yes = (__m512i)x, no = (__m512i)y;
  return (vu32)(bytes == 8 ? _mm512_mask_mov_epi64(no, _mm512_cmplt_epi64_mask(left, right), yes)
                           : _mm512_mask_mov_epi32(no, _mm512_cmplt_epi32_mask(left, right), yes));
#else
  return SELECT(less(bytes, a, b), x, y);
#endif
}
TG_INLINE vu32 least(int bytes, vu32 a, vu32 b) {
#if defined(__AVX512F__)
  return (vu32)(bytes == 8 ? _mm512_min_epi64((__m512i)a, (__m512i)b)
                           : _mm512_min_epi32((__m512i)a, (__m512i)b));
#else
  return if_less(bytes, a, b, a, b);
#endif
}

/* A bit for each element where a < b. */
TG_INLINE unsigned less_bits(int bytes, vu32 a, vu32 b) {
#if defined(__AVX512F__)
  return bytes == 8 ? _mm512_cmplt_epi64_mask((__m512i)a, (__m512i)b)
                    : _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
  vu32 mask = less(bytes, a, b);
  return bytes == 8 ? _mm256_movemask_pd((__m256d)mask) : _mm256_movemask_ps((__m256)mask);
#else
  vu32 mask = less(bytes, a, b) & (bytes == 8 ? (vu32){1, 0, 2, 0} : (vu32){1, 2, 4, 8});
  uint64_t halves = ((vu64)mask)[0] | ((vu64)mask)[1];
  return (unsigned)(halves | halves >> 32);
#endif
}

TG_INLINE keyer keyer_of(int bytes, const tg_key_format *f) {
  return (keyer){bytes,
                 f->infinity != 0,
                 splat_top(bytes, f->flip),
                 splat_top(bytes, f->flip_if_negative),
                 splat_top(bytes, f->infinity),
                 splat_top(bytes, f->nan),
                 splat_top(bytes, INT64_MAX)};
}

/* Each element's own number, in all its lanes. */
TG_INLINE vu32 element_numbers(int bytes) { return (vu32)lane_numbers() >> (bytes == 8); }

/* The lanes past `count` get the greatest key. */
TG_INLINE vu32 load_keys(const keyer *k, const char *from, int64_t count) {
  const int bytes = k->bytes;
  const vu32 zero = {};
  vu32 x = load_elements(from, bytes, count), key;
  if (bytes < 4) x <<= 32 - 8 * bytes;
  if (k->is_canonical) {
    vu32 magnitude = x & k->greatest, negated = bytes == 8 ? (vu32) - (vu64)magnitude : -magnitude;
    key = if_less(bytes, x, zero, negated, magnitude) ^ k->flip;
    key = if_less(bytes, k->infinity, magnitude, k->nan, key);
  } else {
    vu32 is_negative = bytes == 8 ? (vu32)((vi64)x >> 63) : (vu32)((vi32)x >> 31);
    key = x ^ (is_negative & k->flip_if_negative) ^ k->flip;
  }
  if (__builtin_constant_p(count) && count == elements_per_vector(bytes)) return key;
  return if_less(4, element_numbers(bytes), splat_u32(count), key, k->greatest);
}

/* Runs the statement for each vector of `total` elements, with `at` and `count` set. */
#define FOR_EACH_VECTOR(bytes, begin, total, ...)                                          \
  do {                                                                                     \
    int64_t at = (begin);                                                                  \
    for (; at + elements_per_vector(bytes) <= (total); at += elements_per_vector(bytes)) { \
      const int64_t count = elements_per_vector(bytes);                                    \
      __VA_ARGS__;                                                                         \
    }                                                                                      \
    const int64_t count = (total) - at;                                                    \
    if (count) {                                                                           \
      __VA_ARGS__;                                                                         \
    }                                                                                      \
  } while (0)

/* Stores one lane of each element. */
TG_INLINE void store_words(int bytes, int32_t *to, vu32 v, int lane, int64_t count) {
  if (bytes == 8) v = permute(v, (lane_numbers() * 2 + lane) & (LANES32 - 1));
  store_elements(to, v, 4, count);
}

TG_INLINE void make(keyer k, const char *from, int64_t total, int word, int32_t *to) {
  FOR_EACH_VECTOR(k.bytes, 0, total, {
    vu32 keys = load_keys(&k, from + at * k.bytes, count);
    if (word)
      store_words(k.bytes, to + at, keys ^ 0x80000000, 0, count);
    else
      store_words(k.bytes, to + at, keys, 1, count);
  });
}

TG_INLINE int64_t filter(keyer k, const char *from, int64_t begin, int64_t end, int64_t bar,
                         int32_t *positions, int64_t *found, int64_t enough) {
  const vi32 first = lane_numbers() & (lanes_per_element(k.bytes) - 1);
  const vu32 threshold = permute(load_keys(&k, from + bar * k.bytes, 1), first);
  FOR_EACH_VECTOR(k.bytes, begin, end, {
    unsigned bits = less_bits(k.bytes, load_keys(&k, from + at * k.bytes, count), threshold);
    if (!TG_LIKELY(!bits)) {
      for (; bits; bits &= bits - 1) positions[(*found)++] = (int32_t)at + __builtin_ctz(bits);
      if (*found >= enough) return at + count;
    }
  });
  return end;
}

/* The least element, in every element's place. */
TG_INLINE vu32 spread_least(int bytes, vu32 v) {
  UNROLL for (int apart = LANES32 / 2; apart >= lanes_per_element(bytes); apart /= 2) {
    v = least(bytes, v, permute(v, lane_numbers() ^ apart));
  }
  return v;
}

TG_INLINE void first_in_rows(keyer k, const char *from, int64_t rows, int64_t columns,
                             int32_t *positions) {
  for (int64_t row = 0; row < rows; row++, from += columns * k.bytes) {
    vu32 best = k.greatest, where = {};
    FOR_EACH_VECTOR(k.bytes, 0, columns, {
      vu32 keys = load_keys(&k, from + at * k.bytes, count);
      where = if_less(k.bytes, keys, best, splat_u32((uint32_t)at), where);
      best = least(k.bytes, keys, best);
    });
    where = if_less(k.bytes, spread_least(k.bytes, best), best, splat_u32(INT32_MAX),
                    where + element_numbers(k.bytes));
    positions[row] = (int32_t)spread_least(4, where)[0];
  }
}

TG_INLINE void first_in_columns(keyer k, const char *from, int64_t rows, int64_t columns,
                                int64_t row_stride, int32_t *positions) {
  const int length = elements_per_vector(k.bytes);
  vu32 best[TG_KEY_MOST_COLUMNS / LANES64], where[TG_KEY_MOST_COLUMNS / LANES64];
  for (int i = 0; i < TG_KEY_MOST_COLUMNS / length; i++) best[i] = k.greatest, where[i] = (vu32){};
  for (int64_t row = 0; row < rows; row++, from += row_stride * k.bytes)
    FOR_EACH_VECTOR(k.bytes, 0, columns, {
      const size_t i = (size_t)at / length;
      vu32 keys = load_keys(&k, from + at * k.bytes, count);
      where[i] = if_less(k.bytes, keys, best[i], splat_u32((uint32_t)row), where[i]);
      best[i] = least(k.bytes, keys, best[i]);
    });
  FOR_EACH_VECTOR(k.bytes, 0, columns,
                  store_words(k.bytes, positions + at, where[at / length], 0, count));
}

/* Ranks a vector of keys at a time. Earlier keys precede them when equal, and later ones do not. */
static void rank(const int32_t *keys, int64_t count, int32_t *ranks) {
  for (int64_t at = 0; at < count; at += LANES32) {
    const vu32 own = load(keys + at), lane = (vu32)lane_numbers();
    const int64_t next = tg_min(at + LANES32, count);
    vu32 sum = splat_u32((uint32_t)at), others[2] = {{0}, {0}};
    for (int64_t j = 0; j < at; j += 2) UNROLL for (int i = 0; i < 2; i++) {
        others[i] = if_less(4, own, splat_u32(keys[j + i]), others[i] - 1, others[i]);
      }
    for (int64_t j = at; j < next; j++) {
      vu32 key = splat_u32(keys[j]);
      sum -= less(4, key, own) | (equal(4, key, own) & less(4, splat_u32(j - at), lane));
    }
    int64_t j = next;
    for (; j + 1 < count; j += 2) UNROLL for (int i = 0; i < 2; i++) {
        others[i] = if_less(4, splat_u32(keys[j + i]), own, others[i] + 1, others[i]);
      }
    if (j < count) sum -= less(4, splat_u32(keys[j]), own);
    store(ranks + at, sum + others[0] + others[1]);
  }
}

#define DEFINE(bytes)                                                                         \
  static void make_##bytes(const tg_key_format *f, const void *from, int64_t count, int word, \
                           int32_t *to) {                                                     \
    make(keyer_of(bytes, f), from, count, word, to);                                          \
  }                                                                                           \
  static int64_t filter_##bytes(const tg_key_format *f, const void *from, int64_t begin,      \
                                int64_t end, int64_t bar, int32_t *positions, int64_t *found, \
                                int64_t enough) {                                             \
    return filter(keyer_of(bytes, f), from, begin, end, bar, positions, found, enough);       \
  }                                                                                           \
  static void rows_##bytes(const tg_key_format *f, const void *from, int64_t rows,            \
                           int64_t columns, int32_t *positions) {                             \
    first_in_rows(keyer_of(bytes, f), from, rows, columns, positions);                        \
  }                                                                                           \
  static void columns_##bytes(const tg_key_format *f, const void *from, int64_t rows,         \
                              int64_t columns, int64_t row_stride, int32_t *positions) {      \
    first_in_columns(keyer_of(bytes, f), from, rows, columns, row_stride, positions);         \
  }
DEFINE(1)
DEFINE(2)
DEFINE(4)
DEFINE(8)

#define KERNEL(bytes) {make_##bytes, filter_##bytes, rows_##bytes, columns_##bytes}
const struct tg_key_kernels TG_ISA_NAME(tg_key_kernels) = {
    {KERNEL(1), KERNEL(2), KERNEL(4), KERNEL(8)}, rank, 12 * LANES32};
