/* Convolution of planar images, which then need no transpose, and nor do their OIHW weights. */
#include "runtime/convolution/convolution.h"

/* Output pixels of one image, and input channels of one group. */
typedef struct panel_part {
  const char *planes;
  int64_t inputs, pixel, pixels;
} panel_part;

/* Writes [input][tap][pixel]. */
static void gather_panel(const tg_convolution_run *run, panel_part part, char *panel) {
  static const uint64_t zero;
  const tg_convolution *c = run->c;
  const tg_planar_blocks *p = &c->planar;
  const int64_t *strides = c->input.strides, bytes = run->bytes;
  const int64_t width = tg_round_up(part.pixels, p->kernel->lanes);
  const tg_tile_strides to_strides = {c->y.taps * c->x.taps * width, 1}, repeated = {0, 0};
  const tg_tile_strides from_strides = {strides[TG_CHANNEL], c->x.stride * strides[TG_X]};
  for (int64_t done = 0, count; done < part.pixels; done += count) {
    const int64_t line = (part.pixel + done) / c->x.outputs,
                  column = (part.pixel + done) % c->x.outputs;
    count = tg_min(part.pixels - done, c->x.outputs - column);
    const int64_t padded = done + count == part.pixels ? width - done : count;
    char *to = panel + done * bytes;
    for (int64_t i = 0, y = line * c->y.stride - c->y.pad; i < c->y.taps; i++, y += c->y.dilation) {
      const bool has_row = y >= 0 && y < c->y.inputs;
      int64_t x = column * c->x.stride - c->x.pad;
      for (int64_t j = 0; j < c->x.taps; j++, x += c->x.dilation, to += width * bytes) {
        const tg_range inside = tg_inside(x, c->x.stride, has_row ? count : 0, c->x.inputs);
        const int64_t offset = y * strides[TG_Y] + (x + inside.begin * c->x.stride) * strides[TG_X];
        if (inside.begin) p->fill(part.inputs, inside.begin, to, to_strides, &zero, repeated);
        if (inside.begin < inside.end)
          p->gather(part.inputs, inside.end - inside.begin, to + inside.begin * bytes, to_strides,
                    part.planes + offset * bytes, from_strides);
        if (inside.end < padded)
          p->fill(part.inputs, padded - inside.end, to + inside.end * bytes, to_strides, &zero,
                  repeated);
      }
    }
  }
}

static int64_t plane_pixels(const tg_convolution *c) { return c->y.outputs * c->x.outputs; }

static int64_t block_count(const tg_convolution *c) {
  return c->out.dims[TG_IMAGE] * c->groups * tg_ceil_div(c->outputs, c->planar.block_outputs);
}

/* A few panels are made narrower and more, so that the threads get as many each. */
static int64_t panel_count(const tg_convolution_run *run) {
  const tg_convolution *c = run->c;
  const int64_t threads = run->frame->threads;
  const int64_t panels = tg_ceil_div(plane_pixels(c), c->planar.kernel->panel_columns);
  if (block_count(c) % threads == 0 || panels >= 8 * threads) return panels;
  return tg_min(tg_round_up(panels, threads),
                tg_ceil_div(plane_pixels(c), c->planar.kernel->lanes));
}

/* Whole vectors of pixels are dealt out evenly. */
static int64_t first_pixel(const tg_convolution *c, int64_t panel, int64_t panels) {
  const int64_t lanes = c->planar.kernel->lanes;
  return tg_min(tg_ceil_div(plane_pixels(c), lanes) * panel / panels * lanes, plane_pixels(c));
}

static void convolve_panel(const tg_convolution_run *run, int64_t image, int64_t group,
                           int64_t output, int64_t pixel, int64_t end_pixel, char *panel) {
  const tg_convolution *c = run->c;
  const tg_planar_blocks *p = &c->planar;
  const int64_t taps = c->y.taps * c->x.taps, bytes = run->bytes,
                filter = group * c->outputs + output;
  const int64_t *strides = c->out.strides;
  tg_gemm gemm = {.rows = tg_min(p->block_outputs, c->outputs - output),
                  .columns = end_pixel - pixel,
                  .left_stride = c->weights.strides[TG_FILTER] * bytes,
                  .panel = panel,
                  .out = run->out +
                         (image * strides[TG_IMAGE] + filter * strides[TG_CHANNEL] + pixel) * bytes,
                  .out_stride = strides[TG_CHANNEL] * bytes,
                  .initial_stride = strides[TG_CHANNEL] * bytes};
  for (int64_t input = 0; input < c->inputs; input += p->block_inputs, gemm.initial = gemm.out) {
    const int64_t offset = image * c->input.strides[TG_IMAGE] +
                           (group * c->inputs + input) * c->input.strides[TG_CHANNEL];
    const int64_t inputs = tg_min(p->block_inputs, c->inputs - input);
    gather_panel(run, (panel_part){run->input + offset * bytes, inputs, pixel, gemm.columns},
                 panel);
    gemm.left = run->weights + filter * gemm.left_stride + input * taps * bytes;
    gemm.depth = inputs * taps;
    p->kernel->multiply(&gemm);
  }
}

static void convolve_panels(void *context, int64_t begin, int64_t end, int worker) {
  const tg_convolution_run *run = context;
  const tg_convolution *c = run->c;
  const int64_t panels = panel_count(run),
                blocks = tg_ceil_div(c->outputs, c->planar.block_outputs);
  for (int64_t task = begin; task < end; task++) {
    const int64_t group = task / panels / blocks;
    convolve_panel(run, group / c->groups, group % c->groups,
                   task / panels % blocks * c->planar.block_outputs,
                   first_pixel(c, task % panels, panels), first_pixel(c, task % panels + 1, panels),
                   tg_scratch(run->frame, worker));
  }
}

void tg_convolve_planes(tg_convolution_run *run) {
  const tg_convolution *c = run->c;
  tg_parallel_for(run->frame, block_count(c) * panel_count(run), c->nanoseconds, convolve_panels,
                  run);
}
