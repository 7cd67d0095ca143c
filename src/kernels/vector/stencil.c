#include "kernels/stencil.h"

#include "kernels/vector/finish.h"

typedef struct variant {
  tg_stencil_kind kind;
  tg_dtype dtype;
} variant;

enum { BLOCK_ROWS = 4, BLOCK_VECTORS = 2 };

TG_INLINE bool has_column_weights(variant v) {
  return v.kind == TG_STENCIL_COLUMN_WEIGHTS || v.kind == TG_STENCIL_DOT;
}

TG_INLINE vu32 first_value(variant v) {
  if (v.kind != TG_STENCIL_MAX) return (vu32){};
  return v.dtype == TG_F64 ? (vu32)splat_f64(-__builtin_inf()) : (vu32)splat_f32(-__builtin_inff());
}

TG_INLINE vu32 load_weight(variant v, const char *weight, int64_t at, int64_t count) {
  if (has_column_weights(v)) return load_floats(v.dtype, weight + at, count);
  if (v.kind != TG_STENCIL_ONE_WEIGHT) return (vu32){};
  if (v.dtype == TG_F64) return (vu32)splat_f64(*(const double *)weight);
  if (v.dtype == TG_F32) return (vu32)splat_f32(*(const float *)weight);
  vu32 repeated = splat_u32(*(const uint16_t *)weight * 0x10001U);
  return load_floats(v.dtype, (const char *)&repeated, LANES32);
}

TG_INLINE vu32 add(variant v, vu32 a, vu32 b) {
  return v.dtype == TG_F64 ? (vu32)((vf64)a + (vf64)b) : (vu32)((vf32)a + (vf32)b);
}

TG_INLINE vu32 add_tap(variant v, vu32 total, vu32 x, vu32 weight) {
  const bool is_wide = v.dtype == TG_F64;
  if (v.kind == TG_STENCIL_MAX)
    return is_wide ? (vu32)maximum_f64((vf64)total, (vf64)x)
                   : (vu32)maximum_f32((vf32)total, (vf32)x);
  if (v.kind == TG_STENCIL_AVERAGE) return add(v, total, x);
  /* Not fusing costs little beside the loads, and it gives the bits that a plain loop does. */
  return add(v, total, is_wide ? (vu32)((vf64)x * (vf64)weight) : (vu32)((vf32)x * (vf32)weight));
}

TG_INLINE vu32 average(variant v, vu32 total, double divisor) {
  if (v.kind != TG_STENCIL_AVERAGE || divisor == 1) return total;
  return v.dtype == TG_F64 ? (vu32)((vf64)total / divisor) : (vu32)((vf32)total / (float)divisor);
}

/* Adds `run` taps that are one row apart. */
TG_INLINE void add_taps(variant v, const tg_stencil *s, const tg_tap *taps, int run, int64_t at,
                        int rows, int64_t count, vf32 *totals) {
  const char *from = s->from + taps->from + at;
  vu32 weights[3];
  UNROLL for (int t = 0; t < run; t++) weights[t] =
      load_weight(v, s->weights + taps[t].weight, at, count);
  UNROLL for (int r = 0; r < rows + run - 1; r++) {
    vu32 x = load_floats(v.dtype, from + r * s->from_stride, count);
    if (run > 1) x = in_register(x);
    UNROLL for (int t = 0; t < run; t++) {
      const int row = r - t;
      if (row >= 0 && row < rows)
        totals[row * BLOCK_VECTORS] =
            (vf32)add_tap(v, (vu32)totals[row * BLOCK_VECTORS], x, weights[t]);
    }
  }
}

/* `rows` by `vectors`, each of `count` elements, starting `at` bytes along the rows. */
TG_INLINE void compute_block(variant v, const tg_stencil *s, int64_t at, int rows, int vectors,
                             int64_t count, vu32 *dots) {
  const int64_t step = (int64_t)float_lanes(v.dtype) * float_bytes(v.dtype);
  vf32 totals[BLOCK_ROWS][BLOCK_VECTORS];
  UNROLL for (int i = 0; i < vectors; i++) {
    vu32 first = first_value(v);
    for (int64_t j = 0; has_column_weights(v) && j < s->padded_count; j++) {
      const char *weights = s->weights + s->taps[s->tap_count + j].weight;
      first = add_tap(v, first, (vu32){}, load_weight(v, weights, at + i * step, count));
    }
    UNROLL for (int r = 0; r < rows; r++) totals[r][i] = (vf32)first;
  }
  if (s->ahead) {
    UNROLL for (int r = 0; r < rows; r++) {
      UNROLL for (int i = 0; i < vectors; i++)
          __builtin_prefetch(s->from + s->ahead + r * s->from_stride + at + i * step, 0, 2);
    }
  }
  const tg_tap *tap = s->taps, *end = tap + s->tap_count;
  for (; v.kind >= TG_STENCIL_COLUMN_WEIGHTS && s->comes_in_threes && tap < end; tap += 3) {
    UNROLL for (int i = 0; i < vectors; i++)
        add_taps(v, s, tap, 3, at + i * step, rows, count, &totals[0][i]);
  }
  for (; tap < end; tap++) {
    UNROLL for (int i = 0; i < vectors; i++)
        add_taps(v, s, tap, 1, at + i * step, rows, count, &totals[0][i]);
  }
  if (v.kind == TG_STENCIL_COLUMN_WEIGHTS && has_finish(v.dtype) && s->finish.finish)
    finish_sums((tg_finish_at){s->finish.finish, s->finish.row, at / float_bytes(v.dtype)},
                (sum_block){v.dtype, totals[0], rows, vectors, BLOCK_VECTORS, count});
  UNROLL for (int r = 0; r < rows; r++) {
    UNROLL for (int i = 0; i < vectors; i++) {
      char *to = s->to + r * s->to_stride + at + i * step;
      if (v.kind == TG_STENCIL_DOT)
        dots[r] = add(v, dots[r], (vu32)totals[r][i]);
      else
        store_floats(v.dtype, to, average(v, (vu32)totals[r][i], s->divisor), count);
    }
  }
}

TG_INLINE void store_dots(variant v, const tg_stencil *s, int rows, vu32 *dots) {
  UNROLL for (int r = 0; r < rows; r++) {
    UNROLL for (int stage = v.dtype == TG_F64; stage < __builtin_ctz(LANES32); stage++) {
      dots[r] = add(v, dots[r], permute(dots[r], lane_numbers() ^ (1 << stage)));
    }
    store_floats(v.dtype, s->to + r * s->to_stride, dots[r], 1);
  }
}

TG_INLINE void compute_rows(variant v, tg_stencil *s, int rows) {
  const int64_t lanes = float_lanes(v.dtype), bytes = float_bytes(v.dtype);
  while (s->rows >= rows) {
    vu32 dots[BLOCK_ROWS] = {};
    int64_t column = 0;
    for (; column + BLOCK_VECTORS * lanes <= s->columns; column += BLOCK_VECTORS * lanes)
      compute_block(v, s, column * bytes, rows, BLOCK_VECTORS, lanes, dots);
    for (; column < s->columns; column += lanes)
      compute_block(v, s, column * bytes, rows, 1, tg_min(lanes, s->columns - column), dots);
    if (v.kind == TG_STENCIL_DOT) store_dots(v, s, rows, dots);
    /* A last block that overlaps this one beats two or more single rows. */
    const int64_t left = s->rows - rows, done = left > 1 && left < rows ? left : rows;
    s->from += done * s->from_stride;
    s->to += done * s->to_stride;
    s->finish.row += done;
    s->rows -= done;
  }
}

#define DEFINE_KERNEL(kind, type)                                          \
  static void kind##_##type(const tg_stencil *stencil) {                   \
    tg_stencil s = *stencil;                                               \
    compute_rows((variant){TG_STENCIL_##kind, TG_##type}, &s, BLOCK_ROWS); \
    compute_rows((variant){TG_STENCIL_##kind, TG_##type}, &s, 1);          \
  }
#define TYPES(X, kind) X(kind, F32) X(kind, F64) X(kind, BF16) X(kind, F16)
#define VARIANTS(X) \
  TYPES(X, MAX) TYPES(X, AVERAGE) TYPES(X, COLUMN_WEIGHTS) TYPES(X, ONE_WEIGHT) TYPES(X, DOT)
VARIANTS(DEFINE_KERNEL)

static tg_stencil_kernel *choose(tg_stencil_kind kind, tg_dtype dtype) {
#define ENTRY(name, type) [TG_STENCIL_##name][TG_##type] = name##_##type,
  static tg_stencil_kernel *const kernels[][TG_DTYPE_COUNT] = {VARIANTS(ENTRY)};
  return kernels[kind][dtype];
}

const struct tg_stencil_kernels TG_ISA_NAME(tg_stencil_kernels) = {choose};
