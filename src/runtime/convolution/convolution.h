/* What the methods of convolution share. */
#pragma once

#include "plan/convolution.h"
#include "runtime/finish.h"
#include "runtime/parallel.h"

typedef struct tg_convolution_run {
  const tg_step *step;
  const tg_frame *frame;
  const tg_convolution *c;
  const char *input, *weights;
  char *out, *packed;      /* `packed` is NULL without a filter step */
  int64_t bytes;           /* of an element */
  const tg_finish *finish; /* if kernels apply the epilogue */
} tg_convolution_run;

typedef void tg_convolution_runner(tg_convolution_run *run);
tg_convolution_runner tg_convolve_directly, tg_convolve_by_winograd, tg_convolve_planes,
    tg_convolve_depthwise, tg_apply_stencil, tg_apply_planar_stencil;
tg_convolution_runner tg_pack_direct_filters, tg_pack_winograd_filters;

/* Output pixels, counted through all images, by at most one panel of output channels. */
typedef struct tg_output_block {
  int64_t pixel, pixels, group, channel, channels;
} tg_output_block;

/* Computes at most block_pixels, and applies any finish. Packs weights itself if `panel` is NULL.
 * `is_repeat` says that the last call with this scratch had the same pixels. */
void tg_convolve_block(const tg_convolution_run *run, tg_output_block block, const char *panel,
                       char *scratch, bool is_repeat);

/* Some of the weights of filters `first` and on, with their outputs contiguous. They are transposed
 * into `staging` if tg_stages_filters, and `inputs` is then at most TG_STAGED_INPUTS. */
tg_filters tg_read_filters(const tg_convolution_run *run, int64_t first, int64_t outputs,
                           int64_t input, int64_t inputs, char *staging);

static inline void tg_finish_block(const tg_convolution_run *run, int worker,
                                   tg_output_block block) {
  if (run->step->epilogue && !run->finish)
    tg_run_epilogue(run->step, run->frame, worker, block.pixel, block.pixels,
                    block.group * run->c->outputs + block.channel, block.channels);
}
