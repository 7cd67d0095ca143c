/* Copying a tile between any two strided layouts. */
#pragma once

#include "kernels/isa.h"

/* In elements. A source's may be zero or negative. */
typedef struct tg_tile_strides {
  int64_t row, column;
} tg_tile_strides;

/* The tiles do not overlap, and no byte outside them is touched. */
typedef void tg_copy_kernel(int64_t rows, int64_t columns, void *to, tg_tile_strides to_strides,
                            const void *from, tg_tile_strides from_strides);

struct tg_copy_kernels {
  /* The kernel for elements of 1, 2, 4, 8 or 16 bytes with these strides, in tiles of at most
   * `columns`: contiguous, broadcast, transposing, reversed, every nth, or general. */
  tg_copy_kernel *(*choose)(int element_bytes, int64_t columns, tg_tile_strides to,
                            tg_tile_strides from);
  /* The same, for a destination too large to cache. It is NULL unless the copy gains by bypassing
   * the caches. */
  tg_copy_kernel *(*choose_streaming)(int element_bytes, int64_t columns, tg_tile_strides to,
                                      tg_tile_strides from);
};
TG_DECLARE_KERNELS(tg_copy_kernels);
