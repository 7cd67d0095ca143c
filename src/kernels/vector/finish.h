/* Applying a tg_finish to a block of sums. */
#pragma once

#include "kernels/finish.h"
#include "kernels/vector/floats.h"
#include "kernels/vector/math/order.h"

/* A block's sums: `rows` of `vectors`, `pitch` apart in `sums`. The last vector of a row has `last`
 * lanes. */
typedef struct sum_block {
  tg_dtype dtype;
  vf32 *sums;
  int rows, vectors, pitch;
  int64_t last;
} sum_block;

#define EACH_VECTOR(v) UNROLL for (int v = 0; v < b.vectors; v++)
#define EACH_BLOCK_ROW(r) UNROLL for (int r = 0; r < b.rows; r++)

TG_INLINE bool has_finish(tg_dtype dtype) { return dtype == TG_F32 || dtype == TG_BF16; }

TG_INLINE vf32 load_block_vector(sum_block b, tg_dtype dtype, const char *row, int64_t column,
                                 int v) {
  const char *from = row + (column + (int64_t)v * LANES32) * float_bytes(dtype);
  return (vf32)(v < b.vectors - 1 ? load_floats(dtype, from, LANES32)
                                  : load_floats(dtype, from, b.last));
}

TG_INLINE vf32 load_factor(sum_block b, const tg_affine *affine, const char *factors, float absent,
                           int64_t column, int v) {
  if (!factors) return splat_f32(absent);
  return b.dtype == TG_BF16 && affine->is_narrow ? load_block_vector(b, TG_BF16, factors, column, v)
                                                 : load_block_vector(b, TG_F32, factors, column, v);
}

/* at_least lets -0 past a bound of +0. Adding mends that, on units that products leave idle. */
TG_INLINE vf32 raised_to(float low, vf32 x) { return at_least(low, x) + (low == 0 ? low : -0.0F); }

/* To be called some time before finish_sums. */
TG_INLINE void fetch_addend(tg_finish_at at, sum_block b) {
  const tg_finish *f = at.finish;
  if (!f->addend) return;
  const int64_t bytes = float_bytes(b.dtype);
  const char *row = f->addend + at.row * f->addend_stride + at.column * bytes;
  for (int r = 0; r < b.rows; r++, row += f->addend_stride) {
    UNROLL for (int64_t i = 0; i < bytes * b.vectors * LANES32; i += TG_ALIGNMENT)
        __builtin_prefetch(row + i);
  }
}

TG_INLINE void finish_sums(tg_finish_at at, sum_block b) {
  const tg_finish *f = at.finish;
  EACH_VECTOR(v) {
    vf32 scale = load_factor(b, &f->own, f->own.scale, 1, at.column, v);
    vf32 shift = load_factor(b, &f->own, f->own.shift, -0.0F, at.column, v);
    EACH_BLOCK_ROW(r) b.sums[r * b.pitch + v] = fma_f32(b.sums[r * b.pitch + v], scale, shift);
  }
  if (f->addend) {
    EACH_VECTOR(v) {
      vf32 scale = load_factor(b, &f->other, f->other.scale, 1, at.column, v);
      vf32 shift = load_factor(b, &f->other, f->other.shift, -0.0F, at.column, v);
      const char *row = f->addend + at.row * f->addend_stride;
      EACH_BLOCK_ROW(r) {
        b.sums[r * b.pitch + v] +=
            fma_f32(load_block_vector(b, b.dtype, row, at.column, v), scale, shift);
        row += f->addend_stride;
      }
    }
  }
  if (f->has_low) {
    const float low = f->low;
    EACH_VECTOR(v)
    EACH_BLOCK_ROW(r) b.sums[r * b.pitch + v] = raised_to(low, b.sums[r * b.pitch + v]);
  }
  if (f->has_high) {
    EACH_VECTOR(v)
    EACH_BLOCK_ROW(r) b.sums[r * b.pitch + v] = at_most(f->high, b.sums[r * b.pitch + v]);
  }
}

/* A finish with no addend, in registers, for a kernel that stays in one whole vector of columns. */
typedef struct column_finish {
  vf32 scale, shift;
  float low, high;
} column_finish;

TG_INLINE column_finish finish_of_column(const tg_finish *f, tg_dtype dtype, int64_t column) {
  static const tg_finish none;
  const sum_block b = {.dtype = dtype, .vectors = 1, .last = LANES32};
  if (!f) f = &none;
  return (column_finish){load_factor(b, &f->own, f->own.scale, 1, column, 0),
                         load_factor(b, &f->own, f->own.shift, -0.0F, column, 0),
                         f->has_low ? f->low : -__builtin_inff(),
                         f->has_high ? f->high : __builtin_inff()};
}

TG_INLINE vf32 finish_vector(const column_finish *f, vf32 sums) {
  return at_most(f->high, raised_to(f->low, fma_f32(sums, f->scale, f->shift)));
}

#undef EACH_VECTOR
#undef EACH_BLOCK_ROW
