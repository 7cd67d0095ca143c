/* Steps that slide a window over images. Convolution, pooling and filter steps share one detail;
 * a filter step lays out the weights of the convolution that follows it. */
#pragma once

#include "kernels/copy.h"
#include "kernels/depthwise.h"
#include "kernels/gemm.h"
#include "kernels/stencil.h"
#include "kernels/winograd.h"
#include "plan/step.h"

/* The dimensions of images, and of weights. */
enum { TG_IMAGE, TG_Y, TG_X, TG_CHANNEL };
enum { TG_FILTER, TG_FILTER_INPUT, TG_FILTER_Y, TG_FILTER_X };

/* Along one side, tap t of output o reads input o * stride + t * dilation - pad. */
typedef struct tg_slide {
  int64_t inputs, outputs, taps, stride, dilation, pad;
} tg_slide;

/* "Planar" images have contiguous rows of pixels. The others have contiguous channels. */
typedef enum tg_convolution_method {
  TG_CONVOLVE_DIRECT,    /* pixels, found through pointers, times panels of weights */
  TG_CONVOLVE_WINOGRAD,  /* or directly, where that gives NaN or infinity */
  TG_CONVOLVE_DEPTHWISE, /* 3x3, with one filter for each channel */
  TG_CONVOLVE_STENCIL,   /* each channel, or each filter, on its own */
  TG_CONVOLVE_PLANAR,    /* weights, read in place, times panels of pixels */
  TG_CONVOLVE_PLANAR_STENCIL,
} tg_convolution_method;

/* The depth of a direct product is in segments: one for each tap, or for each row of taps. */
typedef struct tg_direct_blocks {
  const tg_gemm_kernel *kernel;
  int64_t segments, taps_per_segment, depth;
  /* A task has block_pixels by one panel. It takes several whole segments at a time, or part of
   * one. */
  int64_t block_pixels, block_segments, block_depth;
  bool is_panel_major; /* tasks that share weights are neighbours */
  /* Offsets in scratch. */
  int64_t pointers, zeros, edges, sums, panel, staging;
} tg_direct_blocks;

typedef struct tg_winograd_blocks {
  tg_winograd_kernel transforms;
  const tg_gemm_kernel *kernel;
  int tile, positions;
  bool fetches_images;
  int64_t tiles_down, tiles_across, block_tiles, block_inputs, block_outputs;
  /* Floats between positions. They are padded, so as to fall in different cache sets. */
  int64_t input_stride, filter_stride, product_stride;
  /* Offsets in scratch. */
  int64_t inputs, products, filters, staging;
} tg_winograd_blocks;

typedef struct tg_planar_blocks {
  const tg_gemm_kernel *kernel;
  tg_copy_kernel *gather, *fill;
  int64_t block_inputs, block_outputs;
  int64_t strip_pixels, pitch; /* those gathered at a time, and the length of their rows */
} tg_planar_blocks;

/* The step may also do the prepacked products before and after it, whose wide images are then never
 * stored. With a projection, `out`, the epilogue and the finish are that product's. */
typedef struct tg_depthwise_blocks {
  tg_depthwise_kernel *kernel;
  int64_t block_lines, block_channels;
  const struct tg_matmul *expansion, *projection;
  const struct tg_finish_plan *expansion_finish, *window_finish;
  /* Scratch holds a band for the projection, and from `lines_offset` the expansion's lines, in
   * places of `band_bytes`. Each panel has two if it `keeps_lines` for the next band. */
  int64_t lines_offset, band_bytes;
  bool keeps_lines;
} tg_depthwise_blocks;

typedef struct tg_stencil_blocks {
  tg_stencil_kind kind;
  tg_stencil_kernel *kernel;
  double divisor;
  bool fetches;                      /* the image is too large to be in cache */
  int64_t block_rows, block_columns; /* of output pixels */
  /* A planar block's inputs are staged with their padding. Each row is split into one phase for
   * each step of the stride, `pitch` elements long, so that a tap reads neighbours. */
  tg_copy_kernel *gather, *fill;
  uint64_t padding_bits;
  int64_t staged_rows, pitch, staging;
} tg_stencil_blocks;

typedef struct tg_convolution {
  tg_convolution_method method;
  tg_view input, weights, out;
  tg_view packed; /* from a filter step; without one, it has no buffer */
  tg_slide y, x;
  int64_t groups, inputs, outputs; /* channels are counted within a group */
  double nanoseconds;

  tg_direct_blocks direct;
  tg_winograd_blocks winograd;
  tg_planar_blocks planar;
  tg_depthwise_blocks depthwise;
  tg_stencil_blocks stencil;
} tg_convolution;

/* In all the images. */
static inline int64_t tg_output_pixels(const tg_convolution *c) {
  return c->out.dims[TG_IMAGE] * c->y.outputs * c->x.outputs;
}

/* Channels of weights that are transposed at a time, on their way into panels. */
enum { TG_STAGED_INPUTS = 16 };

/* Whether each filter is one run of memory, in OIHW order. */
bool tg_has_dense_filters(const tg_convolution *c);
/* Whether its weights must be transposed before their taps can be read apart. */
static inline bool tg_stages_filters(const tg_convolution *c) {
  return c->weights.strides[TG_FILTER] != 1 && c->y.taps * c->x.taps > 1 &&
         c->y.taps * c->x.taps <= 256 && tg_has_dense_filters(c);
}

/* With column weights, a pixel's channels are ordered [input][group], and each input has taps. */
static inline int64_t tg_inputs_as_taps(const tg_convolution *c) {
  return c->stencil.kind == TG_STENCIL_COLUMN_WEIGHTS ? c->inputs : 1;
}

typedef struct tg_range {
  int64_t begin, end;
} tg_range;

/* The i below `count` for which first + i * step is at least 0 and below `size`. */
static inline tg_range tg_inside(int64_t first, int64_t step, int64_t count, int64_t size) {
  tg_range range = {0, count};
  if (first < 0) range.begin = tg_min(count, step == 1 ? -first : tg_ceil_div(-first, step));
  if (first + (count - 1) * step >= size)
    range.end = tg_max(range.begin, step == 1 ? size - first : tg_ceil_div(size - first, step));
  return range;
}
static inline tg_range tg_taps_inside(const tg_slide *slide, int64_t output) {
  return tg_inside(output * slide->stride - slide->pad, slide->dilation, slide->taps,
                   slide->inputs);
}
