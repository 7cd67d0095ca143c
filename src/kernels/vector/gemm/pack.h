/* Laying the right operand out as panels. */
#pragma once

#include "kernels/vector/gemm/format.h"
#include "kernels/vector/shuffle.h"

enum { PANEL_COLUMNS = PANEL_VECTORS * LANES };

/* Moves the bits of a panel's vector, with one lane in each of the register's. */
TG_INLINE vu32 load_lanes(const char *from) {
  return LANE_BYTES == 2 ? load_u16(from) : load(from);
}
TG_INLINE void store_lanes(char *to, vu32 lanes) {
  if (LANE_BYTES == 2)
    store_u16(to, lanes);
  else
    store(to, lanes);
}

/* The lanes of up to LANES adjacent columns, from one row or from a pair of them. */
TG_INLINE vu32 load_group(const char *from, int64_t depth_stride, int64_t columns, bool has_pair) {
  vu32 lanes = load_elements(from, ELEMENT_BYTES, columns);
  if (GROUP == 2 && has_pair)
    lanes |= load_elements(from + depth_stride, ELEMENT_BYTES, columns) << (ELEMENT_BYTES * 8 % 32);
  return lanes;
}

TG_INLINE void pack_row(char *to, const char *from, int64_t columns, int64_t depth_stride,
                        bool has_pair) {
  UNROLL for (int64_t c = 0; c < PANEL_COLUMNS; c += LANES) {
    if (c >= columns) break;
    store_lanes(to + c * LANE_BYTES, load_group(from + c * ELEMENT_BYTES, depth_stride,
                                                tg_min(LANES, columns - c), has_pair));
  }
}

/* From adjacent columns. A few rows at a time cross all the panels, so reads run along memory. */
static void pack_rows(char *panels, const char *from, int64_t depth, int64_t columns,
                      int64_t depth_stride) {
  enum { BAND = 8 };
  const int64_t panel_rows = tg_ceil_div(depth, GROUP);
  for (int64_t band = 0; band < depth; band += BAND) {
    for (int64_t c = 0; c < columns; c += PANEL_COLUMNS) {
      int64_t width = tg_min(PANEL_COLUMNS, columns - c);
      int64_t row_bytes = tg_round_up(width, LANES) * LANE_BYTES;
      char *to = panels + c * panel_rows * LANE_BYTES + band / GROUP * row_bytes;
      for (int64_t k = band; k < tg_min(depth, band + BAND); k += GROUP, to += row_bytes) {
        const char *row = from + k * depth_stride + c * ELEMENT_BYTES;
        if (width == PANEL_COLUMNS && k + GROUP <= depth)
          pack_row(to, row, PANEL_COLUMNS, depth_stride, true);
        else
          pack_row(to, row, width, depth_stride, k + 1 < depth);
      }
    }
  }
}

/* Up to LANES columns, each of `bytes` along the depth. */
TG_INLINE void pack_square(char *to, int64_t row_bytes, const char *from, int64_t column_stride,
                           int64_t columns, int64_t bytes) {
  vu32 square[LANES];
  UNROLL for (int c = 0; c < LANES; c++, from += column_stride) {
    if (c >= columns) {
      square[c] = (vu32){};
    } else if (bytes == PANEL_VECTOR_BYTES) {
      square[c] = load_lanes(from);
    } else {
      vu32 part = load_part(from, bytes);
      square[c] = load_lanes((const char *)&part);
    }
  }
  transpose_square(square, SUM_BYTES / 4);
  UNROLL for (int k = 0; k < LANES; k++, to += row_bytes) {
    if (k * LANE_BYTES < bytes) store_lanes(to, square[k]);
  }
}

/* One panel, from columns that each run along memory. */
static void pack_columns(char *panel, const char *from, int64_t depth, int64_t columns,
                         int64_t column_stride) {
  const int64_t row_bytes = tg_round_up(columns, LANES) * LANE_BYTES, bytes = depth * ELEMENT_BYTES;
  for (int64_t c = 0; c < columns; c += LANES) {
    char *to = panel + c * LANE_BYTES;
    const char *column = from + c * column_stride;
    for (int64_t at = 0; at < bytes; at += PANEL_VECTOR_BYTES, to += LANES * row_bytes) {
      if (c + LANES <= columns && at + PANEL_VECTOR_BYTES <= bytes)
        pack_square(to, row_bytes, column + at, column_stride, LANES, PANEL_VECTOR_BYTES);
      else
        pack_square(to, row_bytes, column + at, column_stride, columns - c,
                    tg_min(PANEL_VECTOR_BYTES, bytes - at));
    }
  }
}

static void pack_scattered(char *panel, const char *from, int64_t depth, int64_t columns,
                           int64_t depth_stride, int64_t column_stride) {
  const int64_t row_bytes = tg_round_up(columns, LANES) * LANE_BYTES;
  memset(panel, 0, tg_ceil_div(depth, GROUP) * row_bytes);
  for (int64_t k = 0; k < depth; k++) {
    char *to = panel + k / GROUP * row_bytes + k % GROUP * ELEMENT_BYTES;
    for (int64_t c = 0; c < columns; c++)
      memcpy(to + c * LANE_BYTES, from + k * depth_stride + c * column_stride, ELEMENT_BYTES);
  }
}

static void pack(char *panels, const char *from, int64_t depth, int64_t columns,
                 int64_t depth_stride, int64_t column_stride) {
  depth_stride *= ELEMENT_BYTES;
  column_stride *= ELEMENT_BYTES;
  if (column_stride == ELEMENT_BYTES) {
    pack_rows(panels, from, depth, columns, depth_stride);
    return;
  }
  for (int64_t c = 0; c < columns; c += PANEL_COLUMNS) {
    char *panel = panels + c * tg_ceil_div(depth, GROUP) * LANE_BYTES;
    int64_t width = tg_min(PANEL_COLUMNS, columns - c);
    if (depth_stride == ELEMENT_BYTES || depth == 1)
      pack_columns(panel, from + c * column_stride, depth, width, column_stride);
    else
      pack_scattered(panel, from + c * column_stride, depth, width, depth_stride, column_stride);
  }
}
