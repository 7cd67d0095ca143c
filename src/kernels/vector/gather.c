#include "kernels/gather.h"

#include "kernels/vector/vector.h"

/* Offsets are worked out this many at a time, so that reading indices overlaps with loading. */

enum { BATCH = 64, INDEX_BYTES_AHEAD = 4096, ROWS_AHEAD = 8, PREFETCHED_ROW_BYTES = 512 };

typedef VECTOR(int32_t, LANES64) half_i32;

#if VECTOR_BYTES == 64
#define EVERY_OTHER(first)                                                                 \
  (first), (first) + 2, (first) + 4, (first) + 6, (first) + 8, (first) + 10, (first) + 12, \
      (first) + 14
#elif VECTOR_BYTES == 32
/* Out of order, so that only the sums cross between the vector's halves. */
#define EVERY_OTHER(first) (first), (first) + 4, (first) + 2, (first) + 6
#else
#define EVERY_OTHER(first) (first), (first) + 2
#endif

TG_INLINE vi64 add_pairs(vi64 a, vi64 b) {
  vi64 sums =
      __builtin_shufflevector(a, b, EVERY_OTHER(0)) + __builtin_shufflevector(a, b, EVERY_OTHER(1));
#if VECTOR_BYTES == 32
  sums = __builtin_shufflevector(sums, sums, 0, 2, 1, 3);
#endif
  return sums;
}

TG_INLINE vi64 load_indices(const char *from, int index_bytes) {
  if (index_bytes == 8) return (vi64)load(from);
  half_i32 narrow;
  memcpy(&narrow, from, sizeof narrow);
#if defined(__AVX512F__)
  return (vi64)_mm512_cvtepi32_epi64((__m256i)narrow);
#else
  return __builtin_convertvector(narrow, vi64);
#endif
}

TG_INLINE vi64 clamp_indices(vi64 indices, vi64 limits) {
#if defined(__AVX512F__)
  return (vi64)_mm512_min_epi64(_mm512_max_epi64((__m512i)indices, (__m512i){}), (__m512i)limits);
#else
  return SELECT(indices > limits, limits, indices) & (indices > 0);
#endif
}

#if VECTOR_BYTES == 32
/* AVX2 multiplies only the low halves of its 64-bit lanes. */
TG_INLINE bool scales_vectors(const tg_gather *g) {
  for (int k = 0; k < g->components; k++)
    if (g->limits[k] > INT32_MAX || g->strides[k] != (int32_t)g->strides[k]) return false;
  return true;
}
TG_INLINE vi64 scale_indices(vi64 indices, vi64 strides) {
  return (vi64)_mm256_mul_epi32((__m256i)indices, (__m256i)strides);
}
#else
TG_INLINE bool scales_vectors(const tg_gather *) { return true; }
TG_INLINE vi64 scale_indices(vi64 indices, vi64 strides) { return indices * strides; }
#endif

/* Where a run of indices leads: to a list of their offsets or, given a table, to its elements. */
typedef struct sink {
  char *to;
  const char *table;
} sink;

#if defined(__AVX512F__)
/* The gather instructions take fewer slots than separate loads, so more misses are under way. */
TG_INLINE bool fetches_vectors(const tg_gather *g) { return g->element_bytes >= 4; }
TG_INLINE void fetch_vector(int bytes, char *to, const char *table, vi64 offsets) {
  if (bytes == 4)
    _mm256_storeu_si256((__m256i *)to, _mm512_i64gather_epi32((__m512i)offsets, table, 1));
  else
    store(to, (vu32)_mm512_i64gather_epi64((__m512i)offsets, table, 1));
}
#else
TG_INLINE bool fetches_vectors(const tg_gather *) { return false; }
#define fetch_vector(...) unreachable()
#endif

TG_INLINE vi64 cycle_through(const int64_t *values, int count, int first) {
  int64_t lanes[LANES64];
  UNROLL for (int lane = 0; lane < LANES64; lane++) lanes[lane] = values[(first + lane) % count];
  return (vi64)load(lanes);
}

/* Does whole vectors of indices that lie side by side, and returns how many that came to. */
TG_INLINE int64_t follow_vectors_of(const tg_gather *g, int64_t count, const char *indices,
                                    sink out, int components, int index_bytes) {
  vi64 limits[TG_MAX_COMPONENTS], strides[TG_MAX_COMPONENTS], terms[TG_MAX_COMPONENTS];
  UNROLL for (int k = 0; k < components; k++) {
    limits[k] = cycle_through(g->limits, components, k * LANES64);
    strides[k] = cycle_through(g->strides, components, k * LANES64);
  }
  int64_t done = 0, bytes = out.table ? g->element_bytes : 8;
  for (; done + LANES64 <= count; done += LANES64) {
    UNROLL for (int k = 0; k < components; k++, indices += (int64_t)LANES64 * index_bytes) {
      __builtin_prefetch(indices + INDEX_BYTES_AHEAD);
      terms[k] =
          scale_indices(clamp_indices(load_indices(indices, index_bytes), limits[k]), strides[k]);
    }
    if (components >= 2) terms[0] = add_pairs(terms[0], terms[1]);
    if (components == 4) terms[0] = add_pairs(terms[0], add_pairs(terms[2], terms[3]));
    if (out.table)
      fetch_vector((int)bytes, out.to + done * bytes, out.table, terms[0]);
    else
      store(out.to + done * bytes, (vu32)terms[0]);
  }
  return done;
}

TG_INLINE int64_t follow_vectors_by_width(const tg_gather *g, int64_t count, const char *indices,
                                          sink out, int components) {
  return g->index_bytes == 8 ? follow_vectors_of(g, count, indices, out, components, 8)
                             : follow_vectors_of(g, count, indices, out, components, 4);
}

static int64_t follow_vectors(const tg_gather *g, int64_t count, const char *indices,
                              int64_t index_stride, sink out) {
  if (count < LANES64 || index_stride != (int64_t)g->components * g->index_bytes) return 0;
  if (!scales_vectors(g)) return 0;
  return g->components == 1   ? follow_vectors_by_width(g, count, indices, out, 1)
         : g->components == 2 ? follow_vectors_by_width(g, count, indices, out, 2)
                              : follow_vectors_by_width(g, count, indices, out, 4);
}

static void linearise(const tg_gather *g, int64_t count, const char *indices, int64_t index_stride,
                      int64_t *offsets) {
  int64_t done = follow_vectors(g, count, indices, index_stride, (sink){(char *)offsets, nullptr});
  for (; done < count; done++) {
    const char *index = indices + done * index_stride;
    int64_t offset = 0;
    for (int k = 0; k < g->components; k++) {
      int64_t component =
          g->index_bytes == 8 ? ((const int64_t *)index)[k] : ((const int32_t *)index)[k];
      offset += tg_clamp(component, 0, g->limits[k]) * g->strides[k];
    }
    offsets[done] = offset;
  }
}

TG_INLINE void fetch_sized(int64_t count, char *to, const char *table, const int64_t *offsets,
                           int64_t table_stride, int bytes) {
  if (table_stride) {
    for (int64_t i = 0; i < count; i++)
      memcpy(to + i * bytes, table + offsets[i] + i * table_stride, bytes);
  } else {
    _Pragma("GCC unroll 8") for (int64_t i = 0; i < count; i++)
        memcpy(to + i * bytes, table + offsets[i], bytes);
  }
}

static void fetch(int bytes, int64_t count, char *to, const char *table, const int64_t *offsets,
                  int64_t table_stride) {
  switch (bytes) {
  case 1: fetch_sized(count, to, table, offsets, table_stride, 1); break;
  case 2: fetch_sized(count, to, table, offsets, table_stride, 2); break;
  case 4: fetch_sized(count, to, table, offsets, table_stride, 4); break;
  default: fetch_sized(count, to, table, offsets, table_stride, 8);
  }
}

static void gather_elements(const tg_gather *g, int64_t count, char *result, const char *table,
                            int64_t table_stride, const char *indices, int64_t index_stride) {
  int64_t offsets[BATCH], at = 0;
  if (fetches_vectors(g) && !table_stride)
    at = follow_vectors(g, count, indices, index_stride, (sink){result, table});
  for (; at < count; at += BATCH) {
    int64_t batch = tg_min(BATCH, count - at);
    linearise(g, batch, indices + at * index_stride, index_stride, offsets);
    fetch(g->element_bytes, batch, result + at * g->element_bytes, table + at * table_stride,
          offsets, table_stride);
  }
}

TG_INLINE void copy_row(char *to, const char *from, int64_t bytes) {
  int64_t at = 0;
  _Pragma("GCC unroll 4") for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES)
      store(to + at, load(from + at));
  if (at < bytes) store_part(to + at, load_part(from + at, bytes - at), bytes - at);
}

/* Rows lie anywhere, so the hardware cannot tell which comes next. */
TG_INLINE void prefetch_row(const char *row, int64_t bytes) {
  for (int64_t at = 0; at < tg_min(bytes, PREFETCHED_ROW_BYTES); at += TG_ALIGNMENT)
    __builtin_prefetch(row + at);
}

/* Only AVX-512 moves part of a vector as cheaply as a whole one. */
TG_INLINE void copy_short_rows(int64_t count, char *to, int64_t to_stride, const char *table,
                               const int64_t *offsets, int64_t bytes) {
  if (VECTOR_BYTES == 64) {
    for (int64_t i = 0; i < count; i++)
      store_part(to + i * to_stride, load_part(table + offsets[i], bytes), bytes);
    return;
  }
  UNROLL for (int power = 5; power >= 0; power--) {
    if (tg_min(bytes, 63) >> power != 1) continue;
    for (int64_t i = 0; i < count; i++)
      copy_in_two_parts(to + i * to_stride, table + offsets[i], bytes, 1 << power);
  }
}

static void gather_rows(const tg_gather *g, int64_t rows, int64_t bytes, char *result,
                        const char *table, const char *indices) {
  int64_t offsets[BATCH], to_stride = g->result_row_stride, table_stride = g->table.row;
  for (int64_t at = 0; at < rows; at += BATCH) {
    int64_t batch = tg_min(BATCH, rows - at);
    linearise(g, batch, indices + at * g->indices.row, g->indices.row, offsets);
    for (int64_t i = 0; table_stride && i < batch; i++) offsets[i] += (at + i) * table_stride;
    char *to = result + at * to_stride;
    if (bytes <= TG_ALIGNMENT) {
      copy_short_rows(batch, to, to_stride, table, offsets, bytes);
      continue;
    }
    for (int64_t i = 0, ahead = 1; i < batch; i++) {
      for (; ahead < tg_min(batch, i + ROWS_AHEAD); ahead++)
        prefetch_row(table + offsets[ahead], bytes);
      copy_row(to + i * to_stride, table + offsets[i], bytes);
    }
  }
}

static void run(const tg_gather *g, int64_t rows, int64_t columns, char *result, const char *table,
                const char *indices) {
  if (columns == 1 && g->result_row_stride == g->element_bytes)
    gather_elements(g, rows, result, table, g->table.row, indices, g->indices.row);
  else if (!g->indices.column && g->table.column == g->element_bytes)
    gather_rows(g, rows, columns * g->element_bytes, result, table, indices);
  else
    for (int64_t row = 0; row < rows; row++)
      gather_elements(g, columns, result + row * g->result_row_stride, table + row * g->table.row,
                      g->table.column, indices + row * g->indices.row, g->indices.column);
}

const struct tg_gather_kernels TG_ISA_NAME(tg_gather_kernels) = {run};
