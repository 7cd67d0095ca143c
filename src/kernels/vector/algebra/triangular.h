/* The template of the triangular kernels. A tile of the solution stays in registers while all the
 * rows above it are subtracted. */
#pragma once

#include "kernels/triangular.h"
#include "kernels/vector/algebra/real.h"

#include <tgmath.h>

enum { TILE_ROWS = 4, TILE_VECTORS = VECTOR_REGISTERS / 8, STRIP = TILE_VECTORS * LANES };

/* Solves `rows` rows from `first`, in at most `vectors` vectors of columns. */
TG_INLINE void solve_tile(const tg_triangular_system *s, int64_t first, int rows, int vectors,
                          int64_t columns) {
  const real *a = (const real *)s->matrix + first * s->row_stride;
  const int64_t row_stride = s->row_stride, column_stride = s->column_stride,
                stride = s->sides_stride;
  real *x = s->sides;
  vreal tile[TILE_ROWS][TILE_VECTORS], known[TILE_VECTORS];
  UNROLL for (int r = 0; r < rows; r++) UNROLL for (int v = 0; v < vectors; v++) {
    tile[r][v] = load_up_to(x + (first + r) * stride + v * LANES, columns - v * LANES);
  }
  for (int64_t j = 0; j < first; j++, a += column_stride, x += stride) {
    UNROLL for (int v = 0; v < vectors; v++) known[v] =
        load_up_to(x + v * LANES, columns - v * LANES);
    UNROLL for (int r = 0; r < rows; r++) UNROLL for (int v = 0; v < vectors; v++) {
      tile[r][v] = fused(-splat(a[r * row_stride]), known[v], tile[r][v]);
    }
  }
  UNROLL for (int j = 0; j < rows; j++, a += column_stride, x += stride)
      UNROLL for (int v = 0; v < vectors; v++) {
    if (!s->has_unit_diagonal) tile[j][v] /= a[j * row_stride];
    UNROLL for (int r = j + 1; r < rows; r++) {
      tile[r][v] = fused(-splat(a[r * row_stride]), tile[j][v], tile[r][v]);
    }
    store_up_to(x + v * LANES, tile[j][v], columns - v * LANES);
  }
}

static void solve_row(const tg_triangular_system *s, int64_t row, int64_t columns) {
  if (columns <= LANES)
    solve_tile(s, row, 1, 1, columns);
  else
    solve_tile(s, row, 1, TILE_VECTORS, columns);
}

static void solve(const tg_triangular_system *s) {
  const int64_t columns = s->columns;
  int64_t row = 0;
  for (; row + TILE_ROWS <= s->size; row += TILE_ROWS) {
    if (columns == STRIP)
      solve_tile(s, row, TILE_ROWS, TILE_VECTORS, STRIP);
    else if (columns <= LANES)
      solve_tile(s, row, TILE_ROWS, 1, columns);
    else
      solve_tile(s, row, TILE_ROWS, TILE_VECTORS, columns);
  }
  for (; row < s->size; row++) solve_row(s, row, columns);
}

/* Above the diagonal, each strip of the factor solves the transpose of the factor to its left. */
static bool factor_strip(real *u, int64_t size, int64_t column, int64_t columns) {
  tg_triangular_system s = {column, u, 1, size, false, u + column, size, columns};
  solve(&s);
  s.has_unit_diagonal = true;
  for (int64_t i = 0; i < columns; i++) {
    real *row = u + (column + i) * size + column;
    solve_row(&s, column + i, columns);
    if (!(row[i] > 0)) return false;
    const real pivot = sqrt(row[i]);
    for (int at = 0; at < columns; at += LANES) {
      vreal scaled = load_up_to(row + at, columns - at) / pivot;
      store_up_to(row + at, SELECT(ELEMENT_NUMBERS + at < (int)i, (vreal){}, scaled), columns - at);
    }
    row[i] = pivot;
    if (column) memset(row - column, 0, column * sizeof *row);
  }
  return true;
}

static void factor(void *matrix, int64_t size) {
  for (int64_t column = 0; column < size; column += STRIP) {
    if (factor_strip(matrix, size, column, tg_min(STRIP, size - column))) continue;
    for (int64_t i = 0; i < size * size; i++) ((real *)matrix)[i] = NAN;
    return;
  }
}

const struct tg_triangular_kernel FOR_THIS_TYPE(tg_triangular_kernel) = {STRIP, solve, factor};
