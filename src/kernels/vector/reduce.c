/* One template serves every combiner and type: both are constants in each instance. Whatever is
 * missing from a vector is filled with the combiner's identity, so it changes no result. */
#include "kernels/reduce.h"

#include "kernels/vector/combine.h"

typedef struct reduction {
  tg_combiner combiner;
  tg_dtype dtype;
} reduction;

/* Memory gives most to several streams that lie pages apart, and asking ahead only slows them. */
enum { STREAMS = 4, GROUP_ROWS = 128, SHORT_VECTORS = 8 };

TG_INLINE bool is_wide(reduction r) {
  return r.dtype == TG_F64 || r.dtype == TG_I64 || r.dtype == TG_U64;
}
TG_INLINE bool is_narrow(reduction r) { return r.dtype == TG_BF16 || r.dtype == TG_F16; }
TG_INLINE int64_t result_bytes(reduction r) { return r.dtype == TG_I1 ? 1 : is_wide(r) ? 8 : 4; }
TG_INLINE int64_t source_bytes(reduction r) { return is_narrow(r) ? 2 : result_bytes(r); }
/* Elements in a vector. Four i1 share a lane until the very end. */
TG_INLINE int64_t length(reduction r) { return VECTOR_BYTES / result_bytes(r); }

TG_INLINE vu32 combine(reduction r, vu32 a, vu32 b) {
  if (r.dtype == TG_I1) return r.combiner == TG_COMBINE_MAX ? a | b : a & b;
  return combine_lanes(r.combiner, r.dtype, a, in_register(b));
}

#define IDENTITY(splat, zero, lowest, highest)              \
  (vu32) splat(r.combiner == TG_COMBINE_ADD        ? zero   \
               : r.combiner == TG_COMBINE_MULTIPLY ? 1      \
               : r.combiner == TG_COMBINE_MAX      ? lowest \
                                                   : highest)

TG_INLINE vu32 identity(reduction r) {
  switch (r.dtype) {
  case TG_I1: return IDENTITY(splat_u32, 0, 0, 0x01010101);
  case TG_I32: return IDENTITY(splat_u32, 0, INT32_MIN, INT32_MAX);
  case TG_U32: return IDENTITY(splat_u32, 0, 0, UINT32_MAX);
  case TG_I64: return IDENTITY(splat_u64, 0, INT64_MIN, INT64_MAX);
  case TG_U64: return IDENTITY(splat_u64, 0, 0, UINT64_MAX);
  case TG_F64: return IDENTITY(splat_f64, -0.0, -__builtin_inf(), __builtin_inf());
  default: return IDENTITY(splat_f32, -0.0F, -__builtin_inff(), __builtin_inff());
  }
}

TG_INLINE vu32 load_source(reduction r, const void *from) {
  return r.dtype == TG_BF16  ? (vu32)load_bf16(from)
         : r.dtype == TG_F16 ? (vu32)load_f16(from)
                             : load(from);
}
TG_INLINE vu32 load_source_part(reduction r, const char *from, int64_t count) {
  vu32 part = load_part(from, count * source_bytes(r));
  return load_source(r, &part);
}
/* The identity in all but the first `count` elements, which are zeros. */
TG_INLINE vu32 padding_after(reduction r, int64_t count) {
  vu32 ones = ~(vu32){};
  return identity(r) & ~load_part(&ones, count * result_bytes(r));
}

/* `a` and `b` hold rows of `width` lanes. This gives all their rows, half as wide. AVX2 is slow to
 * move lanes between a vector's halves, so there the rows go out of order until the end. */
TG_INLINE vu32 halve_rows(reduction r, vu32 a, vu32 b, int width) {
  vi32 lane = lane_numbers(), low = lane + (lane & -(width / 2));
  if (VECTOR_BYTES == 32 && width < LANES32)
    low = (lane & 4) + (lane & 2) * 4 + (lane & 1) * (width == 2 ? 2 : 1);
  return combine(r, permute_pair(a, b, low), permute_pair(a, b, low + width / 2));
}
/* Of rows that began `width` lanes wide. */
TG_INLINE vu32 in_row_order(reduction r, vu32 results, int width) {
  if (VECTOR_BYTES != 32) return results;
  const vi32 lane = lane_numbers();
  return permute(results, is_wide(r) || width == 2 ? (lane & 1) + (lane & 2) * 2 + (lane & 4) / 2
                                                   : (lane >> 1) + (lane & 1) * 4);
}

/* Reduces each of `count` vectors to one element of the result. */
TG_INLINE vu32 fold_rows(reduction r, vu32 *v, int count) {
  UNROLL for (int level = 4; level > is_wide(r); level--) {
    if (1 << level > LANES32) continue;
    for (int i = 0; i < count; i += 2)
      v[i / 2] = halve_rows(r, v[i], v[i + 1 < count ? i + 1 : i], 1 << level);
    count = (count + 1) / 2;
  }
  return in_row_order(r, v[0], LANES32);
}
/* The same in registers, for a vector's worth of rows that are `width` lanes wide. */
TG_INLINE vu32 fold_all_rows(reduction r, vu32 *v, int width) {
  UNROLL for (int level = 4; level > is_wide(r); level--) {
    if (1 << level > width) continue;
    UNROLL for (int i = 0; i < 1 << level >> is_wide(r); i += 2) {
      v[i / 2] = halve_rows(r, v[i], v[i + 1], 1 << level);
    }
  }
  return in_row_order(r, v[0], width);
}

TG_INLINE void store_row_results(reduction r, char *to, vu32 v, int64_t count, bool accumulate) {
  const int bytes = (int)result_bytes(r);
  if (r.dtype == TG_I1) v = (vu32)(r.combiner == TG_COMBINE_MAX ? v != 0 : v == identity(r)) & 1;
  if (accumulate) v = combine(r, load_elements(to, bytes, count), v);
  store_elements(to, v, bytes, count);
}

/* Where StableHLO's max and min take many instructions, a run of them takes three each: the plain
 * extremum, with the sign and any NaN kept apart. */
typedef struct running {
  vu32 value, signs, nans;
} running;

TG_INLINE bool keeps_apart(reduction r) {
  return !HAS_IEEE_EXTREMA && r.combiner >= TG_COMBINE_MAX &&
         (r.dtype == TG_F32 || r.dtype == TG_F64 || is_narrow(r));
}

TG_INLINE running begin_run(reduction r) { return (running){identity(r), identity(r), {}}; }

TG_INLINE running run_on(reduction r, running run, vu32 a, vu32 b) {
  if (!keeps_apart(r)) return (running){.value = combine(r, run.value, combine(r, a, b))};
  a = in_register(a), b = in_register(b);
  const bool is_max = r.combiner == TG_COMBINE_MAX;
#define PLAIN(suffix, lanes)                                                             \
  (vu32)(is_max ? GREATER(suffix, (lanes)run.value, GREATER(suffix, (lanes)a, (lanes)b)) \
                : LESSER(suffix, (lanes)run.value, LESSER(suffix, (lanes)a, (lanes)b))), \
      is_max ? run.signs &(a & b) : run.signs | (a | b),                                 \
      run.nans | (vu32)UNORDERED(suffix, (lanes)a, (lanes)b)
  return is_wide(r) ? (running){PLAIN(pd, vf64)} : (running){PLAIN(ps, vf32)};
#undef PLAIN
}

TG_INLINE vu32 end_run(reduction r, running run) {
  if (!keeps_apart(r)) return run.value;
  const vu32 sign = is_wide(r) ? (vu32)splat_f64(-0.0) : (vu32)splat_f32(-0.0F);
  return (run.value & ~sign) | (run.signs & sign) | run.nans;
}

/* Reduces STREAMS runs of whole vectors, `apart` bytes from one another, to a vector each. Blocks
 * keep a long sum's rounding errors from growing. */
TG_INLINE void reduce_streams(reduction r, vu32 *totals, const char *from, int64_t apart,
                              int64_t pairs) {
  const int64_t step = length(r) * source_bytes(r), block = 256;
  for (int64_t done = 0; done == 0 || done < pairs; done += block) {
    running runs[STREAMS];
    UNROLL for (int s = 0; s < STREAMS; s++) runs[s] = begin_run(r);
    for (const char *end = from + tg_min(pairs - done, block) * 2 * step; from < end;
         from += 2 * step) {
      UNROLL for (int s = 0; s < STREAMS; s++) {
        const char *pair = from + s * apart;
        runs[s] = run_on(r, runs[s], load_source(r, pair), load_source(r, pair + step));
      }
    }
    UNROLL for (int s = 0; s < STREAMS; s++) {
      totals[s] = done ? combine(r, totals[s], end_run(r, runs[s])) : end_run(r, runs[s]);
    }
  }
}

/* The end of a row: whole vectors, then `rest` elements. */
typedef struct tail {
  int64_t vectors, rest;
  vu32 padding;
} tail;

TG_INLINE vu32 add_tail(reduction r, vu32 total, const char *from, tail end) {
  for (int64_t i = 0; i < end.vectors; i++, from += length(r) * source_bytes(r))
    total = combine(r, total, load_source(r, from));
  return end.rest ? combine(r, total, load_source_part(r, from, end.rest) | end.padding) : total;
}

typedef struct tile {
  int64_t rows, columns, stride; /* the stride is in bytes */
  const char *source;
  char *result;
  bool accumulate;
} tile;

TG_INLINE int64_t rows_per_vector(reduction r) { return is_wide(r) ? LANES64 : LANES32; }
TG_INLINE void finish_rows(reduction r, tile *t, vu32 results, int64_t rows) {
  store_row_results(r, t->result, results, rows, t->accumulate);
  t->rows -= rows;
  t->source += rows * t->stride;
  t->result += rows * result_bytes(r);
}

/* Adjacent rows that fit `width` lanes, so that one load takes several. */
TG_INLINE void reduce_packed_rows(reduction r, tile *t, int width) {
  const int lanes = (int)t->columns << is_wide(r), together = LANES32 / width;
  vi32 lane = lane_numbers(), column = lane & (width - 1), index = lane / width * lanes + column;
  vu32 is_padding = (vu32)(column >= lanes);
  while (t->rows >= rows_per_vector(r)) {
    vu32 v[LANES32];
    UNROLL for (int i = 0; i < width >> is_wide(r); i++) {
      const char *from = t->source + i * together * t->stride;
      if (width == 2 << is_wide(r)) {
        v[i] = load_source(r, from);
      } else {
        v[i] = permute(load_source_part(r, from, together * t->columns), index);
        v[i] = SELECT(is_padding, identity(r), v[i]);
      }
    }
    finish_rows(r, t, fold_all_rows(r, v, width), rows_per_vector(r));
  }
}

/* Rows of a few vectors, a vector's worth of them at a time. */
TG_INLINE void reduce_short_rows(reduction r, tile *t) {
  if (r.dtype != TG_I1 && t->stride == t->columns * source_bytes(r) && t->columns > 1) {
    UNROLL for (int level = 1 + is_wide(r); level < 4; level++) {
      if (1 << level < LANES32 && t->columns << is_wide(r) <= 1 << level)
        reduce_packed_rows(r, t, 1 << level);
    }
  }
  const int64_t step = length(r) * source_bytes(r), rest = (t->columns - 1) % length(r) + 1;
  const int64_t last = (t->columns - rest) * source_bytes(r);
  const vu32 padding = padding_after(r, rest);
  while (t->rows >= rows_per_vector(r)) {
    vu32 v[LANES32];
    const char *from = t->source + last;
    UNROLL for (int i = 0; i < rows_per_vector(r); i++, from += t->stride) {
      v[i] = load_source_part(r, from, rest) | padding;
    }
    for (int64_t at = 0; at < last; at += step) {
      from = t->source + at;
      UNROLL for (int i = 0; i < rows_per_vector(r); i++, from += t->stride) {
        v[i] = combine(r, v[i], load_source(r, from));
      }
    }
    finish_rows(r, t, fold_all_rows(r, v, LANES32), rows_per_vector(r));
  }
}

/* Reduces `rows` rows to a vector each. Each stream takes a share of the rows, and then a share of
 * each row that is left over. */
TG_INLINE void reduce_to_vectors(reduction r, const tile *t, int64_t rows, vu32 *v, tail end) {
  const int64_t pair = 2 * length(r) * source_bytes(r), share = rows / STREAMS;
  const int64_t vectors = t->columns / length(r);
  vu32 totals[STREAMS];
  end.vectors = vectors % 2;
  for (int64_t row = 0; row < share; row++) {
    const char *from = t->source + row * t->stride;
    reduce_streams(r, totals, from, share * t->stride, vectors / 2);
    UNROLL for (int s = 0; s < STREAMS; s++, from += share * t->stride) {
      v[row + s * share] = add_tail(r, totals[s], from + vectors / 2 * pair, end);
    }
  }
  const int64_t pairs = vectors / 2 / STREAMS;
  end.vectors = vectors - pairs * 2 * STREAMS;
  for (int64_t row = share * STREAMS; row < rows; row++) {
    const char *from = t->source + row * t->stride;
    reduce_streams(r, totals, from, pairs * pair, pairs);
    vu32 total = combine(r, combine(r, totals[0], totals[1]), combine(r, totals[2], totals[3]));
    v[row] = add_tail(r, total, from + STREAMS * pairs * pair, end);
  }
}

TG_INLINE void reduce_each_row(reduction r, tile t) {
  if (t.rows >= rows_per_vector(r) && t.columns <= SHORT_VECTORS * length(r))
    reduce_short_rows(r, &t);
  const tail end = {0, t.columns % length(r), padding_after(r, t.columns % length(r))};
  while (t.rows) {
    vu32 group[GROUP_ROWS], *v = group;
    int64_t rows = tg_min(t.rows, GROUP_ROWS);
    reduce_to_vectors(r, &t, rows, group, end);
    for (; rows >= rows_per_vector(r); rows -= rows_per_vector(r), v += rows_per_vector(r)) {
      vu32 held[LANES32];
      UNROLL for (int i = 0; i < rows_per_vector(r); i++) held[i] = v[i];
      finish_rows(r, &t, fold_all_rows(r, held, LANES32), rows_per_vector(r));
    }
    if (rows) finish_rows(r, &t, fold_rows(r, v, (int)rows), rows);
  }
}

/* Reduces the first `count` columns, which fit a vector. */
TG_INLINE void reduce_strip(reduction r, tile t, int64_t count, bool is_whole) {
#define NEXT_ROW()                                                      \
  (t.source += t.stride, is_whole ? load_source(r, t.source - t.stride) \
                                  : load_source_part(r, t.source - t.stride, count))
  running run = begin_run(r);
  for (; t.rows >= 4; t.rows -= 4) {
    vu32 a = NEXT_ROW(), b = NEXT_ROW(), c = NEXT_ROW(), d = NEXT_ROW();
    run = keeps_apart(r) ? run_on(r, run_on(r, run, a, b), c, d)
                         : run_on(r, run, combine(r, a, b), combine(r, c, d));
  }
  vu32 total = end_run(r, run);
  for (; t.rows; t.rows--) total = combine(r, total, NEXT_ROW());
#undef NEXT_ROW
  const int64_t bytes = count * result_bytes(r);
  if (t.accumulate)
    total = combine(r, is_whole ? load(t.result) : load_part(t.result, bytes), total);
  is_whole ? store(t.result, total) : store_part(t.result, total, bytes);
}

/* Bands of rows: few when they are long, so that each is a stream that the CPU prefetches. */
TG_INLINE void reduce_each_column(reduction r, tile t) {
  const int64_t band = t.columns * source_bytes(r) > 256 ? 8 : 64;
  for (int64_t row = 0; row < t.rows; row += band) {
    tile strip = {tg_min(band, t.rows - row), t.columns, t.stride,
                  t.source + row * t.stride,  t.result,  t.accumulate || row > 0};
    for (; strip.columns >= length(r); strip.columns -= length(r)) {
      reduce_strip(r, strip, length(r), true);
      strip.source += length(r) * source_bytes(r);
      strip.result += VECTOR_BYTES;
    }
    if (strip.columns) reduce_strip(r, strip, strip.columns, false);
  }
}

/* Narrow adjacent rows are reduced as fewer, longer ones, whose parts `merge` then combines. */
static void reduce_narrow_columns(tg_reduce_kernel *reduce, tg_reduce_kernel *merge,
                                  int64_t source_size, int64_t result_size, tile t) {
  vu32 partial[8];
  int64_t together = 1;
  while (2 * together * t.columns * result_size <= (int64_t)sizeof partial) together *= 2;
  const int64_t long_rows = t.rows / together, long_columns = together * t.columns;
  if (long_rows >= 4) {
    reduce(long_rows, long_columns, t.source, long_columns, partial, false);
    merge(together, t.columns, partial, t.columns, t.result, t.accumulate);
    t.rows %= together;
    t.source += long_rows * long_columns * source_size;
    t.accumulate = true;
  }
  reduce(t.rows, t.columns, t.source, t.columns, t.result, t.accumulate);
}

#define PARAMETERS \
  int64_t rows, int64_t columns, const void *source, int64_t stride, void *result, bool accumulate
#define TILE(r) ((tile){rows, columns, stride * source_bytes(r), source, result, accumulate})

#define DEFINE_KERNELS(combiner, type, result_type)                                      \
  static void rows_##combiner##_##type(PARAMETERS) {                                     \
    const reduction r = {TG_COMBINE_##combiner, TG_##type};                              \
    reduce_each_row(r, TILE(r));                                                         \
  }                                                                                      \
  [[gnu::noinline]] static void bands_##combiner##_##type(PARAMETERS) {                  \
    const reduction r = {TG_COMBINE_##combiner, TG_##type};                              \
    reduce_each_column(r, TILE(r));                                                      \
  }                                                                                      \
  static void columns_##combiner##_##type(PARAMETERS) {                                  \
    const reduction r = {TG_COMBINE_##combiner, TG_##type};                              \
    if (stride == columns && columns < length(r))                                        \
      reduce_narrow_columns(bands_##combiner##_##type, bands_##combiner##_##result_type, \
                            source_bytes(r), result_bytes(r), TILE(r));                  \
    else                                                                                 \
      bands_##combiner##_##type(rows, columns, source, stride, result, accumulate);      \
  }

/* X(combiner, type, result type). Signed integers add and multiply as unsigned ones do. */
#define NUMBERS(X, combiner) \
  X(combiner, F32, F32)      \
  X(combiner, BF16, F32)     \
  X(combiner, F16, F32) X(combiner, F64, F64) X(combiner, U32, U32) X(combiner, U64, U64)
#define ORDERED(X, combiner) \
  NUMBERS(X, combiner) X(combiner, I32, I32) X(combiner, I64, I64) X(combiner, I1, I1)
#define INSTANCES(X) NUMBERS(X, ADD) NUMBERS(X, MULTIPLY) ORDERED(X, MAX) ORDERED(X, MIN)

INSTANCES(DEFINE_KERNELS)

typedef struct kernel_pair {
  tg_reduce_kernel *each_row, *each_column;
} kernel_pair;

static kernel_pair find(tg_combiner combiner, tg_dtype dtype) {
  if (combiner == TG_COMBINE_ADD || combiner == TG_COMBINE_MULTIPLY)
    dtype = dtype == TG_I32 ? TG_U32 : dtype == TG_I64 ? TG_U64 : dtype;
#define ENTRY(name, type, result_type) \
  [TG_COMBINE_##name][TG_##type] = {rows_##name##_##type, columns_##name##_##type},
  static const kernel_pair kernels[][TG_DTYPE_COUNT] = {INSTANCES(ENTRY)};
  return kernels[combiner][dtype];
}

static tg_reduce_kernel *each_row(tg_combiner combiner, tg_dtype dtype) {
  return find(combiner, dtype).each_row;
}
static tg_reduce_kernel *each_column(tg_combiner combiner, tg_dtype dtype) {
  return find(combiner, dtype).each_column;
}

const struct tg_reduce_kernels TG_ISA_NAME(tg_reduce_kernels) = {each_row, each_column};
