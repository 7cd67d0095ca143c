/* A few rows times a row-major matrix, which is read once, along several of its rows at a time.
 * The registers hold a patch of the matrix, and the sums wait in the nearest cache. */
#pragma once

#include "kernels/vector/gemm/pack.h"

/* One or two rows wait only on memory, and do better with fewer streams. */
enum { SWEEP_STEPS = 6, THIN_STEPS = 4 };

/* The left operand's part in a band of the depth, each factor as it is in a lane. */
typedef struct band_factors {
  alignas(8) char lanes[TG_SWEEP_ROWS][SWEEP_STEPS][SUM_BYTES];
} band_factors;

TG_INLINE vu32 splat_lane(const char *lane) {
  return SUM_BYTES == 8 ? (vu32)splat_f64(*(const double *)lane)
                        : (vu32)splat_f32(*(const float *)lane);
}

/* `vectors` of columns, the last with `last_lanes`, by `depth`. Their sums lie row after row.
 * The patch below is fetched meanwhile. */
TG_INLINE void sweep_patch(const band_factors *factors, int64_t rows, const char *right,
                           int64_t stride, const int depth, const int vectors, int64_t last_lanes,
                           vsum *sums) {
  vu32 patch[SWEEP_STEPS][PANEL_VECTORS];
  UNROLL for (int k = 0; k < depth; k += GROUP) {
    UNROLL for (int v = 0; v < vectors; v++) {
      const char *from = right + k * stride + v * LANES * ELEMENT_BYTES;
      UNROLL for (int i = 0; i < GROUP; i++) {
        if (v * LANES * ELEMENT_BYTES % TG_ALIGNMENT == 0)
          __builtin_prefetch(from + (i + depth) * stride);
      }
      vu32 packed;
      store_lanes((char *)&packed, v < vectors - 1
                                       ? load_group(from, stride, LANES, k + 1 < depth)
                                       : load_group(from, stride, last_lanes, k + 1 < depth));
      patch[k / GROUP][v] = load_factors((const char *)&packed);
    }
  }
  for (int64_t r = 0; r < rows; r++, sums += vectors) {
    vsum running[PANEL_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) running[v] = sums[v];
    UNROLL for (int step = 0; step * GROUP < depth; step++) {
      const vu32 factor = splat_lane(factors->lanes[r][step]);
      UNROLL for (int v = 0; v < vectors; v++) running[v] =
          multiply_add(factor, patch[step][v], running[v]);
    }
    UNROLL for (int v = 0; v < vectors; v++) sums[v] = running[v];
  }
}

TG_INLINE void sweep_band(const tg_gemm *gemm, int64_t rows, int64_t k, const int depth,
                          vsum *sums) {
  const int64_t stride = gemm->panel_stride, columns = gemm->columns;
  const char *right = gemm->panel + k * stride;
  band_factors factors;
  for (int64_t r = 0; r < rows; r++) {
    UNROLL for (int i = 0; i < depth; i += GROUP) {
      const char *from = gemm->left + r * gemm->left_stride + (k + i) * gemm->left_step;
      const vu32 repeated = splat_factors(from, depth == 1 ? ELEMENT_BYTES : LANE_BYTES);
      memcpy(factors.lanes[r][i / GROUP], &repeated, SUM_BYTES);
    }
  }
  int64_t c = 0;
  for (; c + PANEL_COLUMNS <= columns; c += PANEL_COLUMNS, sums += rows * PANEL_VECTORS)
    sweep_patch(&factors, rows, right + c * ELEMENT_BYTES, stride, depth, PANEL_VECTORS, LANES,
                sums);
  for (; c < columns; c += LANES, sums += rows)
    sweep_patch(&factors, rows, right + c * ELEMENT_BYTES, stride, depth, 1,
                tg_min(LANES, columns - c), sums);
}

/* As many whole bands as there are from `k` on. Returns where they end. */
TG_INLINE int64_t sweep_bands(const tg_gemm *gemm, int64_t rows, int64_t k, const int depth,
                              vsum *sums) {
  for (; k + depth <= gemm->depth; k += depth) sweep_band(gemm, rows, k, depth, sums);
  return k;
}

static void write_swept(const tg_gemm *gemm, const vsum *sums) {
  for (int64_t c = 0, width; c < gemm->columns; c += width) {
    width = c + PANEL_COLUMNS <= gemm->columns ? PANEL_COLUMNS : LANES;
    for (int64_t r = 0; r < gemm->rows; r++) {
      char *out = gemm->out + r * gemm->out_stride;
      for (int64_t at = c; at < c + width; at += LANES, sums++) {
        const int64_t count = tg_min(LANES, gemm->columns - at);
        if (ELEMENT_BYTES == 2 && gemm->narrows)
          store_narrowed(out + at * 2, *sums, count);
        else
          store_part(out + at * SUM_BYTES, (vu32)*sums, count * SUM_BYTES);
      }
    }
  }
}

static void sweep(const tg_gemm *gemm, char *scratch) {
  vsum *sums = (vsum *)scratch;
  memset(sums, 0, gemm->rows * tg_ceil_div(gemm->columns, LANES) * VECTOR_BYTES);
  int64_t k = 0;
  if (gemm->rows == 1)
    k = sweep_bands(gemm, 1, k, THIN_STEPS * GROUP, sums);
  else if (gemm->rows == 2)
    k = sweep_bands(gemm, 2, k, THIN_STEPS * GROUP, sums);
  else
    k = sweep_bands(gemm, gemm->rows, k, SWEEP_STEPS * GROUP, sums);
  sweep_bands(gemm, gemm->rows, k, 1, sums);
  write_swept(gemm, sums);
}
