/* Pooling, and convolution with few outputs in a group, with channels in a vector's lanes. */
#include "runtime/convolution/convolution.h"

static void apply_each_filter(const tg_convolution_run *run, tg_stencil stencil) {
  const tg_convolution *c = run->c;
  stencil.columns = c->inputs;
  for (int64_t group = 0; group < c->groups; group++, stencil.from += c->inputs * run->bytes) {
    for (int64_t output = 0; output < c->outputs; output++, stencil.to += run->bytes) {
      c->stencil.kernel(&stencil);
      stencil.weights += c->weights.strides[TG_FILTER] * run->bytes;
    }
  }
}

/* Lists the taps of output (y, x): first those inside the image, then those in its padding. */
static void list_taps(const tg_convolution_run *run, int64_t y, int64_t x, tg_tap *taps,
                      tg_stencil *stencil) {
  const tg_convolution *c = run->c;
  const int64_t *strides = c->input.strides, *weights = c->weights.strides, bytes = run->bytes;
  const int64_t inputs = tg_inputs_as_taps(c);
  const tg_range rows = tg_taps_inside(&c->y, y), columns = tg_taps_inside(&c->x, x);
  stencil->taps = taps;
  stencil->comes_in_threes = c->x.dilation == c->x.stride && (columns.end - columns.begin) % 3 == 0;
  stencil->tap_count = (rows.end - rows.begin) * (columns.end - columns.begin) * inputs;
  /* Padding matters only to weights. */
  const tg_range down = run->weights ? (tg_range){0, c->y.taps} : rows,
                 across = run->weights ? (tg_range){0, c->x.taps} : columns;
  stencil->padded_count =
      (down.end - down.begin) * (across.end - across.begin) * inputs - stencil->tap_count;
  const int64_t left = x * c->x.stride - c->x.pad + across.begin * c->x.dilation;
  tg_tap *padded = taps + stencil->tap_count;
  for (int64_t input = 0; input < inputs; input++) {
    for (int64_t i = down.begin; i < down.end; i++) {
      const int64_t row = (y * c->y.stride - c->y.pad + i * c->y.dilation) * strides[TG_Y];
      tg_tap tap = {(row + left * strides[TG_X] + input * c->groups) * bytes,
                    (i * weights[TG_FILTER_Y] + input * weights[TG_FILTER_INPUT]) * bytes};
      const tg_range inside = i >= rows.begin && i < rows.end ? columns : (tg_range){0, 0};
      for (int64_t j = across.begin; j < across.end; j++) {
        *(j >= inside.begin && j < inside.end ? taps++ : padded++) = tap;
        tap.from += c->x.dilation * strides[TG_X] * bytes;
        tap.weight += weights[TG_FILTER_X] * bytes;
      }
    }
  }
}

/* Outputs `x` and on, `count` of them, all with the same taps inside. */
static void apply_to_run(const tg_convolution_run *run, int64_t line, int64_t x, int64_t count,
                         tg_tap *taps) {
  const tg_convolution *c = run->c;
  const int64_t *strides = c->input.strides, bytes = run->bytes, channels = c->groups * c->outputs;
  const int64_t image = line / c->y.outputs, pixel = line * c->x.outputs + x;
  tg_stencil stencil = {.rows = count,
                        .columns = channels,
                        .weights = run->weights,
                        .from = run->input + image * strides[TG_IMAGE] * bytes,
                        .to = run->out + pixel * channels * bytes,
                        .from_stride = c->x.stride * strides[TG_X] * bytes,
                        .to_stride = channels * bytes,
                        .divisor = c->stencil.divisor,
                        .finish = {run->finish, pixel, 0}};
  list_taps(run, line - image * c->y.outputs, x, taps, &stencil);
  if (c->stencil.fetches && stencil.tap_count)
    stencil.ahead = taps[stencil.tap_count - 1].from + strides[TG_Y] * bytes;
  /* With no weights to tell channels apart, adjacent pixels are one long row. */
  if (!run->weights && stencil.from_stride == stencil.to_stride && channels < 32) {
    stencil.columns *= count;
    stencil.rows = 1;
  }
  if (c->stencil.kind == TG_STENCIL_DOT)
    apply_each_filter(run, stencil);
  else
    c->stencil.kernel(&stencil);
}

static void apply_to_blocks(void *context, int64_t begin, int64_t end, int worker) {
  const tg_convolution_run *run = context;
  const tg_convolution *c = run->c;
  const tg_stencil_blocks *s = &c->stencil;
  const int64_t across = tg_ceil_div(c->x.outputs, s->block_columns),
                all_lines = c->out.dims[TG_IMAGE] * c->y.outputs;
  const tg_range whole = tg_inside(-c->x.pad, c->x.stride, c->x.outputs,
                                   c->x.inputs - (c->x.taps - 1) * c->x.dilation);
  for (int64_t task = begin; task < end; task++) {
    const int64_t first = task / across * s->block_rows,
                  lines = tg_min(s->block_rows, all_lines - first);
    const int64_t left = task % across * s->block_columns,
                  right = tg_min(left + s->block_columns, c->x.outputs);
    for (int64_t line = first; line < first + lines; line++) {
      for (int64_t x = left, count; x < right; x += count) {
        count = x >= whole.begin && x < whole.end ? tg_min(whole.end, right) - x : 1;
        apply_to_run(run, line, x, count, (tg_tap *)tg_scratch(run->frame, worker));
      }
    }
    /* A block of several lines is their whole width. */
    tg_finish_block(run, worker,
                    (tg_output_block){.pixel = first * c->x.outputs + left,
                                      .pixels = lines * (right - left),
                                      .channels = c->groups * c->outputs});
  }
}

void tg_apply_stencil(tg_convolution_run *run) {
  const tg_convolution *c = run->c;
  const int64_t down = tg_ceil_div(c->out.dims[TG_IMAGE] * c->y.outputs, c->stencil.block_rows);
  tg_parallel_for(run->frame, down * tg_ceil_div(c->x.outputs, c->stencil.block_columns),
                  c->nanoseconds, apply_to_blocks, run);
}
