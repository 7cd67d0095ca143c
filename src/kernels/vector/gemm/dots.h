/* Products of operands that both run along the depth, with the depth in a vector's lanes. */
#pragma once

#include "kernels/vector/gemm/tile.h"
#include "kernels/vector/shuffle.h"

enum {
  DOT_ROWS = VECTOR_REGISTERS == 32 ? 6 : 3,
  DOT_COLUMNS = 4,
  DOT_SUMS = DOT_ROWS * DOT_COLUMNS
};

/* Leaves the total of the lanes of sums[i] as element i of the array. */
TG_INLINE void add_across_lanes(vsum *sums, const int count) {
  UNROLL for (int stage = 0; stage < __builtin_ctz(LANES); stage++) {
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

TG_INLINE void write_dots(const tg_dots *dots, int64_t row, int64_t column, const int rows,
                          const sum_element *totals) {
  int64_t count = tg_min(DOT_COLUMNS, dots->columns - column);
  UNROLL for (int r = 0; r < rows; r++) {
    char *out = dots->out + (row + r) * dots->out_stride;
    const sum_element *from = totals + r * DOT_COLUMNS;
    if (ELEMENT_BYTES == 2 && dots->narrows)
      store_narrowed(out + column * 2, (vsum)load_part(from, DOT_COLUMNS * sizeof(float)), count);
    else if (count == DOT_COLUMNS)
      memcpy(out + column * SUM_BYTES, from, DOT_COLUMNS * SUM_BYTES);
    else
      memcpy(out + column * SUM_BYTES, from, count * SUM_BYTES);
  }
}

/* Meanwhile fetches the next columns, `ahead_step` bytes of each for a vector of these. */
TG_INLINE void dot_tile(const tg_dots *dots, int64_t row, int64_t column, int64_t ahead,
                        int64_t ahead_step, const int rows) {
  const int64_t bytes = dots->depth * ELEMENT_BYTES, left_stride = dots->left_stride;
  const char *left = dots->left + row * left_stride, *right[DOT_COLUMNS];
  UNROLL for (int c = 0; c < DOT_COLUMNS; c++) {
    right[c] = dots->right + tg_min(column + c, dots->columns - 1) * dots->right_stride;
  }
  vsum sums[DOT_SUMS];
  UNROLL for (int i = 0; i < rows * DOT_COLUMNS; i++) sums[i] = (vsum){0};
  int64_t at = 0;
  for (; at + PANEL_VECTOR_BYTES <= bytes; at += PANEL_VECTOR_BYTES, ahead += ahead_step) {
    UNROLL for (int c = 0; c < DOT_COLUMNS; c++) __builtin_prefetch(right[c] + ahead, 0, 2);
    add_dots(left, left_stride, right, at, PANEL_VECTOR_BYTES, rows, sums);
  }
  if (at < bytes) add_dots(left, left_stride, right, at, bytes - at, rows, sums);
  add_across_lanes(sums, rows * DOT_COLUMNS);
  vsum totals[(DOT_SUMS + LANES - 1) / LANES];
  UNROLL for (int i = 0; i * LANES < rows * DOT_COLUMNS; i++) totals[i] = sums[i];
  write_dots(dots, row, column, rows, (const sum_element *)totals);
}

#define DOT_CASE(rows)                                                      \
  case rows:                                                                \
    if ((rows) <= DOT_ROWS) dot_tile(dots, row, column, ahead, step, rows); \
    break;

static void multiply_dots(const tg_dots *dots) {
  const int64_t step = tg_ceil_div(PANEL_VECTOR_BYTES, tg_ceil_div(dots->rows, DOT_ROWS));
  const int64_t share = dots->depth * ELEMENT_BYTES / PANEL_VECTOR_BYTES * step;
  for (int64_t column = 0; column < dots->columns; column += DOT_COLUMNS) {
    int64_t ahead = DOT_COLUMNS * dots->right_stride;
    for (int64_t row = 0, rows; row < dots->rows; row += rows, ahead += share) {
      rows = next_tile_rows(dots->rows - row, DOT_ROWS);
      switch (rows) {
        DOT_CASE(1) DOT_CASE(2) DOT_CASE(3) DOT_CASE(4) DOT_CASE(5) DOT_CASE(6) default : break;
      }
    }
  }
}
