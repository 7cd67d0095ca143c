/* Winograd's transforms for 3x3 filters. A square tile of outputs comes from a patch of inputs two
 * wider, with one multiplication for each position of the patch.
 *
 * Channels are contiguous. Transformed values are f32, padded with zeros to whole vectors, with
 * `position_stride` floats from one position to the next. Other strides count bytes. */
#pragma once

#include "base/dtype.h"
#include "kernels/finish.h"
#include "kernels/isa.h"

/* The part of a patch or a tile that lies inside its image. `data` is that part's first pixel. */
typedef struct tg_patch {
  char *data;
  int64_t row_stride, column_stride;
  int top, bottom, left, right; /* the second of each pair is one past the end */
  tg_finish_at finish;          /* of a tile, whose rows are `image_width` of the result's apart */
  int64_t image_width;
} tg_patch;

/* Filters whose output channels are contiguous. */
typedef struct tg_filters {
  const char *data;
  int64_t inputs, outputs, input_stride, row_stride, column_stride;
} tg_filters;

typedef struct tg_winograd_kernel {
  void (*transform_input)(const tg_patch *patch, int64_t channels, float *to,
                          int64_t position_stride);
  /* Each position gets one panel of the product kernel. */
  void (*transform_filters)(const tg_filters *filters, float *to, int64_t position_stride);
  /* Returns whether all that it computed is finite. */
  bool (*transform_output)(const tg_patch *tile, int64_t channels, const float *from,
                           int64_t position_stride);
} tg_winograd_kernel;

struct tg_winograd_kernels {
  /* For tiles of 2 or 4 a side, of f32, bf16 or f16. */
  tg_winograd_kernel (*choose)(int tile, tg_dtype dtype);
};
TG_DECLARE_KERNELS(tg_winograd_kernels);
