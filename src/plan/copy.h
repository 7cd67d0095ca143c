/* A copy between any two strided views of one shape, as a loop over tiles. */
#pragma once

#include "kernels/copy.h"
#include "plan/step.h"

/* One level of the loop. Its steps are in bytes. */
typedef struct tg_copy_loop {
  int64_t count, to_step, from_step;
} tg_copy_loop;

typedef struct tg_copy {
  tg_view to, from;

  /* Above zero when both views are this one run of bytes, and it is too short to share out. */
  int64_t plain_bytes;

  /* Outermost first. The last two step from tile to tile, down the rows and along the columns. */
  tg_copy_loop *loops;
  int depth;
  bool runs_down; /* the last two are the other way round */
  int64_t rows, columns, tile_rows, tile_columns, tiles;
  int element_bytes; /* short runs count as one element */
  tg_tile_strides to_strides, from_strides;
  tg_copy_kernel *kernel;
  double nanoseconds;
} tg_copy;
