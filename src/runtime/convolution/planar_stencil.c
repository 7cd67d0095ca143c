/* Pooling, and convolution with few outputs in a group, with pixels in a vector's lanes. */
#include "runtime/convolution/convolution.h"

/* Staged elements are in the order [input][row][phase][pitch]. */
static int64_t staged_row(const tg_convolution *c) { return c->x.stride * c->stencil.pitch; }
static int64_t staged_plane(const tg_convolution *c) {
  return c->stencil.staged_rows * staged_row(c);
}

/* Down the window's columns, if rows are then to share their loads. */
static void list_taps(const tg_convolution_run *run, tg_tap *taps, bool goes_down) {
  const tg_convolution *c = run->c;
  const int64_t *weights = c->weights.strides;
  for (int64_t input = 0; input < c->inputs; input++, taps += c->y.taps * c->x.taps) {
    for (int64_t i = 0; i < c->y.taps; i++) {
      const int64_t row = input * staged_plane(c) + i * c->y.dilation * staged_row(c);
      for (int64_t j = 0, x = 0; j < c->x.taps; j++, x += c->x.dilation) {
        const int64_t from = row + x % c->x.stride * c->stencil.pitch + x / c->x.stride;
        const int64_t weight =
            input * weights[TG_FILTER_INPUT] + i * weights[TG_FILTER_Y] + j * weights[TG_FILTER_X];
        taps[goes_down ? j * c->y.taps + i : i * c->x.taps + j] =
            (tg_tap){from * run->bytes, weight * run->bytes};
      }
    }
  }
}

/* Stages one plane for the outputs from (`top`, `left`). */
static void stage_plane(const tg_convolution_run *run, const char *plane, int64_t top, int64_t left,
                        char *staging, bool has_padding) {
  const tg_convolution *c = run->c;
  const tg_stencil_blocks *s = &c->stencil;
  const int64_t *strides = c->input.strides, y = top * c->y.stride - c->y.pad,
                x = left * c->x.stride - c->x.pad;
  const tg_range rows = tg_inside(y, 1, s->staged_rows, c->y.inputs);
  const bool is_inside =
      rows.end - rows.begin == s->staged_rows && x >= 0 && x + staged_row(c) <= c->x.inputs;
  if (!is_inside && !has_padding)
    s->fill(1, staged_plane(c), staging, (tg_tile_strides){0, 1}, &s->padding_bits,
            (tg_tile_strides){0, 0});
  for (int64_t phase = 0; phase < c->x.stride; phase++) {
    const tg_range columns = tg_inside(x + phase, c->x.stride, s->pitch, c->x.inputs);
    if (rows.begin == rows.end || columns.begin == columns.end) continue;
    const int64_t to = rows.begin * staged_row(c) + phase * s->pitch + columns.begin;
    const int64_t from = (y + rows.begin) * strides[TG_Y] +
                         (x + phase + columns.begin * c->x.stride) * strides[TG_X];
    s->gather(rows.end - rows.begin, columns.end - columns.begin, staging + to * run->bytes,
              (tg_tile_strides){staged_row(c), 1}, plane + from * run->bytes,
              (tg_tile_strides){strides[TG_Y], c->x.stride * strides[TG_X]});
  }
}

static int64_t blocks_across(const tg_convolution *c) {
  return tg_ceil_div(c->x.outputs, c->stencil.block_columns);
}
static int64_t blocks_in_plane(const tg_convolution *c) {
  return tg_ceil_div(c->y.outputs, c->stencil.block_rows) * blocks_across(c);
}

static void apply_to_blocks(void *context, int64_t begin, int64_t end, int worker) {
  const tg_convolution_run *run = context;
  const tg_convolution *c = run->c;
  const tg_stencil_blocks *s = &c->stencil;
  const int64_t *in = c->input.strides, *out = c->out.strides, bytes = run->bytes;
  const int64_t blocks = blocks_in_plane(c), across = blocks_across(c);
  char *scratch = tg_scratch(run->frame, worker), *staging = scratch + s->staging;
  const bool in_threes = c->y.dilation == c->y.stride && c->y.taps % 3 == 0 && c->y.outputs >= 12;
  list_taps(run, (tg_tap *)scratch, in_threes);
  tg_stencil stencil = {.taps = (tg_tap *)scratch,
                        .tap_count = c->inputs * c->y.taps * c->x.taps,
                        .comes_in_threes = in_threes,
                        .from = staging,
                        .from_stride = c->y.stride * staged_row(c) * bytes,
                        .to_stride = out[TG_Y] * bytes,
                        .divisor = s->divisor};
  int64_t index[] = {begin / blocks / c->groups, begin / blocks % c->groups,
                     begin % blocks / across, begin % across};
  const tg_ints counts = TG_INTS(c->out.dims[TG_IMAGE], c->groups, blocks / across, across);
  for (int64_t task = begin; task < end; task++, tg_next_index(counts, index)) {
    const int64_t image = index[0], group = index[1];
    const int64_t top = index[2] * s->block_rows, left = index[3] * s->block_columns;
    for (int64_t input = 0; input < c->inputs; input++) {
      const int64_t plane = image * in[TG_IMAGE] + (group * c->inputs + input) * in[TG_CHANNEL];
      stage_plane(run, run->input + plane * bytes, top, left,
                  staging + input * staged_plane(c) * bytes, blocks == 1 && task > begin);
    }
    stencil.rows = tg_min(s->block_rows, c->y.outputs - top);
    stencil.columns = tg_min(s->block_columns, c->x.outputs - left);
    for (int64_t filter = group * c->outputs; filter < (group + 1) * c->outputs; filter++) {
      if (run->weights)
        stencil.weights = run->weights + filter * c->weights.strides[TG_FILTER] * bytes;
      stencil.to =
          run->out +
          (image * out[TG_IMAGE] + filter * out[TG_CHANNEL] + top * out[TG_Y] + left) * bytes;
      s->kernel(&stencil);
    }
  }
}

void tg_apply_planar_stencil(tg_convolution_run *run) {
  const tg_convolution *c = run->c;
  tg_parallel_for(run->frame, c->out.dims[TG_IMAGE] * c->groups * blocks_in_plane(c),
                  c->nanoseconds, apply_to_blocks, run);
}
