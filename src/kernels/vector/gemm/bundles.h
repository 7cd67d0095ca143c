/* Dot products of some tens of rows with a large matrix that is read once, in place. A vector holds
 * a short run of the depth from each of a bundle of rows, and meets the same run of one column in
 * all of them. So the matrix is read at an even pace, which memory needs to keep up, and few lanes
 * are left to add at the end. */
#pragma once

#include "kernels/vector/gemm/dots.h"

enum {
  HAS_BUNDLES = FORMAT == FORMAT_F32 || FORMAT == FORMAT_BF16_PAIRS,
  BUNDLE_ROWS = VECTOR_BYTES / TG_RUN_BYTES,
  BUNDLE_COLUMNS = 6,
  MOST_BUNDLES = PANEL_VECTORS, /* in a tile */
  TOTALS_PITCH = 8,             /* a row's totals, padded to two runs */
};

static row_shares share_bundles(int64_t rows) {
  return share_rows(tg_ceil_div(rows, BUNDLE_ROWS), MOST_BUNDLES);
}

/* To [tile][run][row]. */
static void bundle(char *to, const char *left, int64_t rows, int64_t depth, int64_t left_stride) {
  const row_shares shares = share_bundles(rows);
  const int64_t bytes = depth * ELEMENT_BYTES;
  for (int64_t t = 0; t < shares.tiles; t++) {
    const int64_t padded = (shares.rows + (t < shares.taller)) * BUNDLE_ROWS;
    const int64_t real = tg_min(padded, rows);
    for (int64_t at = 0; at < bytes; at += TG_RUN_BYTES, to += padded * TG_RUN_BYTES) {
      store(to + padded * TG_RUN_BYTES - VECTOR_BYTES, (vu32){});
      for (int64_t r = 0; r < real; r++)
        memcpy(to + r * TG_RUN_BYTES, left + r * left_stride + at, TG_RUN_BYTES);
    }
    left += real * left_stride, rows -= real;
  }
}

TG_INLINE vu32 splat_run(const char *from) {
#if defined(__AVX512F__)
  return in_register((vu32)_mm512_broadcast_i32x4(_mm_loadu_si128((const void *)from)));
#elif defined(__AVX2__)
  return in_register((vu32)_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)from)));
#else
  return load(from);
#endif
}

/* Leaves each row's totals side by side in `totals`. */
TG_INLINE void total_bundle(vsum *sums, vsum *totals) {
  add_lanes(sums, BUNDLE_COLUMNS, 2);
  const vi32 lane = lane_numbers();
  const vi32 paired = (lane & 3) + (lane >> 3) * 4 + (lane >> 2 & 1) * LANES32;
  totals[0] = (vsum)permute_pair((vu32)sums[0], (vu32)sums[1], paired);
  totals[1] = (vsum)permute_pair((vu32)sums[0], (vu32)sums[1],
                                 paired + (BUNDLE_ROWS == 1 ? LANES32 : LANES32 / 2));
}

TG_INLINE void write_bundle(const tg_dots *dots, int64_t row, int64_t column, int64_t columns,
                            vsum *sums) {
  enum { VECTORS = TOTALS_PITCH / 4 };
  const int64_t rows = tg_min(BUNDLE_ROWS, dots->rows - row);
  vsum totals[VECTORS];
  total_bundle(sums, totals);
  if (dots->initial) {
    vsum initial[VECTORS] = {};
    for (int64_t r = 0; r < rows; r++)
      memcpy((char *)initial + r * TOTALS_PITCH * SUM_BYTES,
             dots->initial + (row + r) * dots->initial_stride + column * SUM_BYTES,
             columns * SUM_BYTES);
    UNROLL for (int i = 0; i < VECTORS; i++) totals[i] += initial[i];
  }
  char *out = dots->out + row * dots->out_stride;
  if (ELEMENT_BYTES == 2 && dots->narrows) {
    char narrowed[VECTORS * LANES * 2];
    UNROLL for (int i = 0; i < VECTORS; i++)
        store_narrowed(narrowed + i * LANES * 2, totals[i], LANES);
    for (int64_t r = 0; r < rows; r++, out += dots->out_stride)
      memcpy(out + column * 2, narrowed + r * TOTALS_PITCH * 2, columns * 2);
  } else {
    for (int64_t r = 0; r < rows; r++, out += dots->out_stride)
      memcpy(out + column * SUM_BYTES, (char *)totals + r * TOTALS_PITCH * SUM_BYTES,
             columns * SUM_BYTES);
  }
}

/* How far the tiles of one group of columns have come. Each fetches its share of the next group,
 * in as many pieces as there are columns, so that no piece crosses from one column to the next. */
typedef struct bundle_walk {
  const char *left;
  int64_t row, column;
  int64_t tiles, piece_depth, ahead_step; /* in bytes */
  const char *ahead_column;
  int64_t ahead_piece;
} bundle_walk;

TG_INLINE const char *next_piece(const tg_dots *dots, bundle_walk *walk) {
  const char *piece = walk->ahead_column +
                      walk->ahead_piece * (walk->piece_depth / TG_RUN_BYTES) * walk->ahead_step;
  if (++walk->ahead_piece == walk->tiles)
    walk->ahead_piece = 0, walk->ahead_column += dots->right_stride;
  return piece;
}

TG_INLINE void multiply_bundle_tile(const tg_dots *dots, bundle_walk *walk, const int bundles) {
  const int64_t bytes = dots->depth * ELEMENT_BYTES, ahead_step = walk->ahead_step;
  const int64_t columns = tg_min(BUNDLE_COLUMNS, dots->columns - walk->column);
  const char *left = walk->left, *right[BUNDLE_COLUMNS];
  vsum sums[MOST_BUNDLES][BUNDLE_COLUMNS];
  UNROLL for (int c = 0; c < BUNDLE_COLUMNS; c++) {
    right[c] = dots->right + (walk->column + tg_min(c, columns - 1)) * dots->right_stride;
    UNROLL for (int b = 0; b < bundles; b++) sums[b][c] = (vsum){};
  }
  for (int64_t at = 0; at < bytes;) {
    const char *ahead = next_piece(dots, walk);
    const int64_t end = tg_min(at + walk->piece_depth, bytes);
    do {
      UNROLL for (int i = 0; i < AHEAD_BYTES; i += TG_ALIGNMENT) __builtin_prefetch(ahead + i);
      vu32 rows[MOST_BUNDLES];
      UNROLL for (int b = 0; b < bundles; b++) rows[b] = in_register(load(left + b * VECTOR_BYTES));
      UNROLL for (int c = 0; c < BUNDLE_COLUMNS; c++) {
        const vu32 run = splat_run(right[c] + at);
        UNROLL for (int b = 0; b < bundles; b++) sums[b][c] =
            multiply_add(run, rows[b], sums[b][c]);
      }
      left += bundles * VECTOR_BYTES, ahead += ahead_step;
    } while ((at += TG_RUN_BYTES) != end);
  }
  walk->left = left;
  UNROLL for (int b = 0; b < bundles; b++, walk->row += BUNDLE_ROWS) {
    if (columns == BUNDLE_COLUMNS)
      write_bundle(dots, walk->row, walk->column, BUNDLE_COLUMNS, sums[b]);
    else
      write_bundle(dots, walk->row, walk->column, columns, sums[b]);
  }
}

static void multiply_bundles(const tg_dots *dots) {
  const row_shares shares = share_bundles(dots->rows);
  bundle_walk walk = {.tiles = shares.tiles,
                      .piece_depth = tg_round_up(
                          tg_ceil_div(dots->depth * ELEMENT_BYTES, BUNDLE_COLUMNS), TG_RUN_BYTES),
                      .ahead_step = tg_ceil_div(BUNDLE_COLUMNS * TG_RUN_BYTES, shares.tiles)};
  for (; walk.column < dots->columns; walk.column += BUNDLE_COLUMNS) {
    const int64_t next = walk.column + BUNDLE_COLUMNS;
    walk.left = dots->left, walk.row = walk.ahead_piece = 0;
    walk.ahead_column =
        dots->right + (next < dots->columns ? next * dots->right_stride : dots->ahead);
    for (int64_t t = 0; t < shares.tiles; t++) {
      switch (shares.rows + (t < shares.taller)) {
      case 1: multiply_bundle_tile(dots, &walk, 1); break;
      case 2: multiply_bundle_tile(dots, &walk, 2); break;
      case 3:
        if (MOST_BUNDLES > 3) multiply_bundle_tile(dots, &walk, 3);
        break;
      default: multiply_bundle_tile(dots, &walk, MOST_BUNDLES);
      }
    }
  }
}
