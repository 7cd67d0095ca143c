/* Convolution of planar images, which then need no transpose, and nor do their OIHW weights. */
#include "runtime/convolution/convolution.h"

/* Output pixels of one image, and input channels of one group. */
typedef struct strip_part {
  const char *planes;
  int64_t inputs, pixel, pixels;
} strip_part;

/* Writes [input][tap][pixel]: several panels side by side. */
static void gather_strip(const tg_convolution_run *run, strip_part part, char *strip) {
  static const uint64_t zero;
  const tg_convolution *c = run->c;
  const tg_planar_blocks *p = &c->planar;
  const int64_t *strides = c->input.strides, bytes = run->bytes;
  const int64_t width = tg_round_up(part.pixels, p->kernel->lanes);
  const tg_tile_strides to_strides = {c->y.taps * c->x.taps * p->pitch, 1}, repeated = {0, 0};
  const tg_tile_strides from_strides = {strides[TG_CHANNEL], c->x.stride * strides[TG_X]};
  for (int64_t done = 0, count; done < part.pixels; done += count) {
    const int64_t line = (part.pixel + done) / c->x.outputs,
                  column = (part.pixel + done) % c->x.outputs;
    count = tg_min(part.pixels - done, c->x.outputs - column);
    const int64_t padded = done + count == part.pixels ? width - done : count;
    char *to = strip + done * bytes;
    for (int64_t i = 0, y = line * c->y.stride - c->y.pad; i < c->y.taps; i++, y += c->y.dilation) {
      const bool has_row = y >= 0 && y < c->y.inputs;
      int64_t x = column * c->x.stride - c->x.pad;
      for (int64_t j = 0; j < c->x.taps; j++, x += c->x.dilation, to += p->pitch * bytes) {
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

/* A few strips are made narrower and more, so that the threads get as many each. */
static int64_t strip_count(const tg_convolution_run *run) {
  const tg_convolution *c = run->c;
  const int64_t threads = run->frame->threads;
  const int64_t strips = tg_ceil_div(plane_pixels(c), c->planar.strip_pixels);
  if (block_count(c) % threads == 0 || strips >= 8 * threads) return strips;
  return tg_min(tg_round_up(strips, threads),
                tg_ceil_div(plane_pixels(c), c->planar.kernel->lanes));
}

/* Whole vectors of pixels are dealt out evenly. */
static int64_t first_pixel(const tg_convolution *c, int64_t strip, int64_t strips) {
  const int64_t lanes = c->planar.kernel->lanes;
  return tg_min(tg_ceil_div(plane_pixels(c), lanes) * strip / strips * lanes, plane_pixels(c));
}

static void convolve_strip(const tg_convolution_run *run, int64_t image, int64_t group,
                           int64_t output, int64_t pixel, int64_t end_pixel, char *strip) {
  const tg_convolution *c = run->c;
  const tg_planar_blocks *p = &c->planar;
  const int64_t taps = c->y.taps * c->x.taps, bytes = run->bytes,
                filter = group * c->outputs + output;
  const int64_t *strides = c->out.strides;
  char *out = run->out + (image * strides[TG_IMAGE] + filter * strides[TG_CHANNEL] + pixel) * bytes;
  const int64_t pixels = end_pixel - pixel, width = p->kernel->panel_columns;
  tg_gemm gemm = {.rows = tg_min(p->block_outputs, c->outputs - output),
                  .left_stride = c->weights.strides[TG_FILTER] * bytes,
                  .panel_stride = p->pitch * bytes,
                  .out_stride = strides[TG_CHANNEL] * bytes,
                  .initial_stride = strides[TG_CHANNEL] * bytes};
  for (int64_t input = 0; input < c->inputs; input += p->block_inputs) {
    const int64_t offset = image * c->input.strides[TG_IMAGE] +
                           (group * c->inputs + input) * c->input.strides[TG_CHANNEL];
    const int64_t inputs = tg_min(p->block_inputs, c->inputs - input);
    gather_strip(run, (strip_part){run->input + offset * bytes, inputs, pixel, pixels}, strip);
    gemm.left = run->weights + filter * gemm.left_stride + input * taps * bytes;
    gemm.depth = inputs * taps;
    for (int64_t at = 0; at < pixels; at += width) {
      gemm.columns = tg_min(width, pixels - at);
      gemm.panel = strip + at * bytes;
      gemm.out = out + at * bytes;
      gemm.initial = input ? gemm.out : nullptr;
      p->kernel->multiply(&gemm);
    }
  }
}

static void convolve_strips(void *context, int64_t begin, int64_t end, int worker) {
  const tg_convolution_run *run = context;
  const tg_convolution *c = run->c;
  const int64_t strips = strip_count(run),
                blocks = tg_ceil_div(c->outputs, c->planar.block_outputs);
  for (int64_t task = begin; task < end; task++) {
    const int64_t group = task / strips / blocks;
    convolve_strip(run, group / c->groups, group % c->groups,
                   task / strips % blocks * c->planar.block_outputs,
                   first_pixel(c, task % strips, strips), first_pixel(c, task % strips + 1, strips),
                   tg_scratch(run->frame, worker));
  }
}

void tg_convolve_planes(tg_convolution_run *run) {
  const tg_convolution *c = run->c;
  tg_parallel_for(run->frame, block_count(c) * strip_count(run), c->nanoseconds, convolve_strips,
                  run);
}
