/* Very few rows times a row-major matrix, which is read a few whole rows at a time. The left
 * operand stays in registers, and the sums in the nearest cache. */
#pragma once

#include "kernels/vector/gemm/pack.h"

enum { SWEEP_ROWS = VECTOR_REGISTERS / 8, SWEEP_DEPTH = 4 };

/* One vector of columns, for `depth` elements of depth. */
TG_INLINE void sweep_vector(vu32 factors[][SWEEP_DEPTH], const char *right, int64_t stride,
                            int64_t columns, const int rows, const int depth, vsum *sums) {
  vsum running[SWEEP_ROWS];
  UNROLL for (int r = 0; r < rows; r++) running[r] = sums[r];
  UNROLL for (int k = 0; k < depth; k += GROUP) {
    vu32 packed;
    UNROLL for (int i = k; i < k + GROUP; i++) __builtin_prefetch(right + (i + depth) * stride);
    store_lanes((char *)&packed, load_group(right + k * stride, stride, columns, k + 1 < depth));
    vu32 column = load_factors((const char *)&packed);
    UNROLL for (int r = 0; r < rows; r++) {
      running[r] = multiply_add(factors[r][k / GROUP], column, running[r]);
    }
  }
  UNROLL for (int r = 0; r < rows; r++) sums[r] = running[r];
}

TG_INLINE void sweep_band(const tg_gemm *gemm, int64_t k, const int rows, const int depth,
                          vsum *sums) {
  const int64_t stride = gemm->panel_stride, columns = gemm->columns;
  const char *right = gemm->panel + k * stride;
  vu32 factors[SWEEP_ROWS][SWEEP_DEPTH];
  UNROLL for (int r = 0; r < rows; r++) {
    UNROLL for (int i = 0; i < depth; i += GROUP) {
      const char *from = gemm->left + r * gemm->left_stride + (k + i) * gemm->left_step;
      factors[r][i / GROUP] = splat_factors(from, depth == 1 ? ELEMENT_BYTES : LANE_BYTES);
    }
  }
  int64_t c = 0;
  for (; c + LANES <= columns; c += LANES, sums += rows)
    sweep_vector(factors, right + c * ELEMENT_BYTES, stride, LANES, rows, depth, sums);
  if (c < columns)
    sweep_vector(factors, right + c * ELEMENT_BYTES, stride, columns - c, rows, depth, sums);
}

TG_INLINE void sweep_rows(const tg_gemm *gemm, const int rows, vsum *sums) {
  int64_t k = 0;
  for (; k + SWEEP_DEPTH <= gemm->depth; k += SWEEP_DEPTH)
    sweep_band(gemm, k, rows, SWEEP_DEPTH, sums);
  for (; k < gemm->depth; k++) sweep_band(gemm, k, rows, 1, sums);
}

static void sweep(const tg_gemm *gemm, char *scratch) {
  vsum *sums = (vsum *)scratch;
  memset(sums, 0, gemm->rows * tg_ceil_div(gemm->columns, LANES) * VECTOR_BYTES);
  if (gemm->rows == 1) sweep_rows(gemm, 1, sums);
  if (gemm->rows == 2) sweep_rows(gemm, 2, sums);
  if (gemm->rows == 3 && SWEEP_ROWS >= 3) sweep_rows(gemm, 3, sums);
  if (gemm->rows == 4 && SWEEP_ROWS >= 4) sweep_rows(gemm, 4, sums);
  for (int64_t c = 0; c < gemm->columns; c += LANES) {
    const int64_t count = tg_min(LANES, gemm->columns - c);
    for (int64_t r = 0; r < gemm->rows; r++, sums++) {
      char *out = gemm->out + r * gemm->out_stride;
      if (ELEMENT_BYTES == 2 && gemm->narrows)
        store_narrowed(out + c * 2, *sums, count);
      else
        store_part(out + c * SUM_BYTES, (vu32)*sums, count * SUM_BYTES);
    }
  }
}
