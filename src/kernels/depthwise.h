/* The commonest depthwise convolution: a 3x3 window with a stride of 1 or 2, on channel-last
 * images. Its weights stay in registers while it slides along two lines of the output at once. */
#pragma once

#include "base/dtype.h"
#include "kernels/finish.h"
#include "kernels/isa.h"

enum { TG_DEPTHWISE_TAPS = 3, TG_DEPTHWISE_LINES = 2, TG_DEPTHWISE_INPUT_LINES = 5 };

/* Strides count bytes. Narrow floats are summed in f32. */
typedef struct tg_depthwise {
  const char *from[TG_DEPTHWISE_INPUT_LINES]; /* NULL for a line of padding */
  char *to[TG_DEPTHWISE_LINES];               /* the second may be NULL */
  int64_t channels;                           /* at least a vector of them */
  int64_t from_stride, to_stride;             /* from pixel to pixel */
  int64_t first, width, outputs; /* the first tap's pixel, which may be padding; pixels in a line */
  const char *weights;
  int64_t weight_row_stride, weight_column_stride;
  tg_finish_at finish; /* with no addend */
} tg_depthwise;

typedef void tg_depthwise_kernel(const tg_depthwise *depthwise);

struct tg_depthwise_kernels {
  /* For f32 and bf16, and enough channels; else NULL. */
  tg_depthwise_kernel *(*choose)(tg_dtype dtype, int64_t stride, int64_t channels);
};
TG_DECLARE_KERNELS(tg_depthwise_kernels);
