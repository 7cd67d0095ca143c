#include "runtime/convolution/convolution.h"

static tg_convolution_run start_run(const tg_step *step, const tg_frame *frame) {
  const tg_convolution *c = step->detail;
  return (tg_convolution_run){.step = step,
                              .frame = frame,
                              .c = c,
                              .weights = tg_address_if_any(frame, &c->weights),
                              .packed = tg_address_if_any(frame, &c->packed),
                              .bytes = tg_bytes_of(c->out.dtype)};
}

void tg_run_convolution(const tg_step *step, tg_frame *frame) {
  static tg_convolution_runner *const methods[] = {
      [TG_CONVOLVE_DIRECT] = tg_convolve_directly,
      [TG_CONVOLVE_WINOGRAD] = tg_convolve_by_winograd,
      [TG_CONVOLVE_DEPTHWISE] = tg_convolve_depthwise,
      [TG_CONVOLVE_STENCIL] = tg_apply_stencil,
      [TG_CONVOLVE_PLANAR] = tg_convolve_planes,
      [TG_CONVOLVE_PLANAR_STENCIL] = tg_apply_planar_stencil,
  };
  tg_convolution_run run = start_run(step, frame);
  if (!run.c->depthwise.expansion) run.input = tg_view_address(frame, &run.c->input);
  run.out = tg_view_address(frame, &run.c->out);
  tg_finish finish;
  if (run.weights && run.c->stencil.kind != TG_STENCIL_DOT)
    run.finish = tg_bind_finish(step, frame, &finish);
  methods[run.c->method](&run);
}

void tg_run_pooling(const tg_step *step, tg_frame *frame) { tg_run_convolution(step, frame); }

void tg_run_filter(const tg_step *step, tg_frame *frame) {
  tg_convolution_run run = start_run(step, frame);
  (run.c->method == TG_CONVOLVE_WINOGRAD ? tg_pack_winograd_filters : tg_pack_direct_filters)(&run);
}

tg_filters tg_read_filters(const tg_convolution_run *run, int64_t first, int64_t outputs,
                           int64_t input, int64_t inputs, char *staging) {
  const tg_convolution *c = run->c;
  const int64_t *strides = c->weights.strides, bytes = run->bytes, taps = c->y.taps * c->x.taps;
  const char *from =
      run->weights + (first * strides[TG_FILTER] + input * strides[TG_FILTER_INPUT]) * bytes;
  if (!tg_stages_filters(c))
    return (tg_filters){from,
                        inputs,
                        outputs,
                        strides[TG_FILTER_INPUT] * bytes,
                        strides[TG_FILTER_Y] * bytes,
                        strides[TG_FILTER_X] * bytes};
  const int64_t width = c->direct.kernel->panel_columns, tap = width * bytes;
  const tg_tile_strides staged = {width, 1}, stored = {1, strides[TG_FILTER]};
  TG_KERNELS(tg_copy_kernels)
      ->choose((int)bytes, outputs, staged, stored)(inputs * taps, outputs, staging, staged, from,
                                                    stored);
  return (tg_filters){staging, inputs, outputs, taps * tap, c->x.taps * tap, tap};
}
