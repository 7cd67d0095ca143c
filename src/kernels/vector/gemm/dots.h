/* Products of operands that both run along the depth, with the depth in a vector's lanes. */
#pragma once

#include "kernels/vector/gemm/tile.h"
#include "kernels/vector/shuffle.h"

enum {
  DOT_ROWS = VECTOR_REGISTERS == 32 ? 6 : 3,
  DOT_COLUMNS = 4,
  DOT_SUMS = DOT_ROWS * DOT_COLUMNS
};

/* Totals each 2^stages neighbouring lanes, and lays the totals of as many vectors side by side. For
 * whole vectors, that leaves the total of sums[i] as element i of the array. */
TG_INLINE void add_lanes(vsum *sums, const int count, const int stages) {
  UNROLL for (int stage = 0; stage < stages; stage++) {
    const int live = (count + (1 << stage) - 1) >> stage, run = SUM_BYTES / 4 << stage;
    /* Seen as runs of lanes, the even runs of two vectors in turn. */
    const vi32 even = lane_numbers() + (((lane_numbers() & run) != 0) & (LANES32 - run));
    UNROLL for (int i = 0; i < live; i += 2) {
      vu32 a = (vu32)sums[i], b = (vu32)sums[i + 1 < live ? i + 1 : i];
      sums[i / 2] = (vsum)permute_pair(a, b, even) + (vsum)permute_pair(a, b, even + run);
    }
  }
}

TG_INLINE void add_dots(const char *left, int64_t left_stride, const char *const *right, int64_t at,
                        int64_t bytes, const int rows, vsum *sums) {
  const bool is_whole = __builtin_constant_p(bytes);
  vu32 factors[DOT_ROWS];
  UNROLL for (int r = 0; r < rows; r++) {
    const char *from = left + r * left_stride + at;
    factors[r] = is_whole ? load_factors(from) : load_some_factors(from, bytes);
  }
  UNROLL for (int c = 0; c < DOT_COLUMNS; c++) {
    vu32 column = is_whole ? load_factors(right[c] + at) : load_some_factors(right[c] + at, bytes);
    UNROLL for (int r = 0; r < rows; r++) {
      sums[r * DOT_COLUMNS + c] = multiply_add(factors[r], column, sums[r * DOT_COLUMNS + c]);
    }
  }
}

typedef VECTOR(sum_element, DOT_COLUMNS) dot_row;

TG_INLINE void write_dots(const tg_dots *dots, int64_t row, int64_t column, const int rows,
                          const char *totals) {
  const int64_t count = tg_min(DOT_COLUMNS, dots->columns - column);
  for (int r = 0; r < rows; r++) {
    char *out = dots->out + (row + r) * dots->out_stride;
    dot_row sums, initial = {};
    memcpy(&sums, totals + r * sizeof sums, sizeof sums);
    if (dots->initial) {
      const char *from = dots->initial + (row + r) * dots->initial_stride + column * SUM_BYTES;
      count == DOT_COLUMNS ? memcpy(&initial, from, sizeof initial)
                           : memcpy(&initial, from, count * SUM_BYTES);
      sums += initial;
    }
    if (ELEMENT_BYTES == 2 && dots->narrows) {
      vsum wide = {sums[0], sums[1]};
      wide[2 % LANES] = sums[2], wide[3 % LANES] = sums[3];
      store_narrowed(out + column * 2, wide, count);
    } else if (count == DOT_COLUMNS) {
      memcpy(out + column * SUM_BYTES, &sums, sizeof sums);
    } else {
      memcpy(out + column * SUM_BYTES, (dot_row[]){sums}, count * SUM_BYTES);
    }
  }
}

/* Meanwhile fetches from `ahead` of each column, `ahead_step` bytes for each vector of depth. */
TG_INLINE void dot_tile(const tg_dots *dots, int64_t row, int64_t column, int64_t ahead,
                        int64_t ahead_step, const int rows) {
  const int64_t bytes = dots->depth * ELEMENT_BYTES, left_stride = dots->left_stride;
  const char *left = dots->left + row * left_stride, *right[DOT_COLUMNS];
  UNROLL for (int c = 0; c < DOT_COLUMNS; c++) {
    right[c] = dots->right + tg_min(column + c, dots->columns - 1) * dots->right_stride;
  }
  vsum sums[DOT_SUMS];
  UNROLL for (int i = 0; i < rows * DOT_COLUMNS; i++) sums[i] = (vsum){};
  int64_t at = 0;
  for (; at + PANEL_VECTOR_BYTES <= bytes; at += PANEL_VECTOR_BYTES, ahead += ahead_step) {
    UNROLL for (int c = 0; c < DOT_COLUMNS; c++) __builtin_prefetch(right[c] + ahead);
    add_dots(left, left_stride, right, at, PANEL_VECTOR_BYTES, rows, sums);
  }
  if (at < bytes) add_dots(left, left_stride, right, at, bytes - at, rows, sums);
  add_lanes(sums, rows * DOT_COLUMNS, __builtin_ctz(LANES));
  vsum totals[(DOT_SUMS + LANES - 1) / LANES];
  UNROLL for (int i = 0; i * LANES < rows * DOT_COLUMNS; i++) totals[i] = sums[i];
  write_dots(dots, row, column, rows, (const char *)totals);
}

#define DOT_CASE(rows)                                                 \
  case rows:                                                           \
    if ((rows) <= DOT_ROWS) dot_tile(dots, row, c, ahead, step, rows); \
    break;

/* A tile's rows stay in the nearest cache while the columns go by. The block ahead is fetched in
 * order, in as many shares for each group of columns as there are tiles of rows. */
static void multiply_dots(const tg_dots *dots) {
  const row_shares shares = share_rows(dots->rows, DOT_ROWS);
  const int64_t step = dots->ahead ? tg_ceil_div(PANEL_VECTOR_BYTES, shares.tiles) : 0;
  const int64_t share = dots->depth * ELEMENT_BYTES / PANEL_VECTOR_BYTES * step;
  int64_t fetched_columns = 0, fetched_shares = 0;
  for (int64_t t = 0, row = 0; t < shares.tiles; t++) {
    const int64_t rows = shares.rows + (t < shares.taller);
    for (int64_t c = 0; c < dots->columns; c += DOT_COLUMNS) {
      int64_t ahead =
          dots->ahead + (fetched_columns - c) * dots->right_stride + fetched_shares * share;
      if (++fetched_shares == shares.tiles) fetched_shares = 0, fetched_columns += DOT_COLUMNS;
      switch (rows) {
        DOT_CASE(1) DOT_CASE(2) DOT_CASE(3) DOT_CASE(4) DOT_CASE(5) DOT_CASE(6) default : break;
      }
    }
    row += rows;
  }
}
