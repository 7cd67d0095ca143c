/* Looking up a tile of elements by index, in one pass that clamps, linearises and loads. */
#pragma once

#include "kernels/copy.h"

constexpr int TG_MAX_COMPONENTS = 4;

/* Element (r, c) of the result is in the table at r * table.row + c * table.column, plus
 * clamp(index[k], 0, limits[k]) * strides[k] for each component k of the index at (r, c).
 * Every stride counts bytes, and the result's rows are contiguous. */
typedef struct tg_gather {
  int element_bytes; /* 1, 2, 4 or 8 */
  int index_bytes;   /* of a component, which is signed: 4 or 8 */
  int components;    /* 1, 2 or 4, side by side */
  int64_t limits[TG_MAX_COMPONENTS], strides[TG_MAX_COMPONENTS];
  tg_tile_strides table, indices;
  int64_t result_row_stride;
} tg_gather;

struct tg_gather_kernels {
  void (*run)(const tg_gather *gather, int64_t rows, int64_t columns, char *result,
              const char *table, const char *indices);
};
TG_DECLARE_KERNELS(tg_gather_kernels);
