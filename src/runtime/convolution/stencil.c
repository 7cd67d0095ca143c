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

/* Outputs `x` and on, `count` of them, all with the same taps inside. */
static void apply_to_run(const tg_convolution_run *run, int64_t line, int64_t x, int64_t count,
                         tg_tap *taps) {
  const tg_convolution *c = run->c;
  const int64_t *strides = c->input.strides, *weights = c->weights.strides, bytes = run->bytes;
  const int64_t channels = c->groups * c->outputs, y = line % c->y.outputs;
  const tg_range rows = tg_taps_inside(&c->y, y), columns = tg_taps_inside(&c->x, x);
  tg_stencil stencil = {.rows = count,
                        .columns = channels,
                        .taps = taps,
                        .weights = run->weights,
                        .from = run->input + line / c->y.outputs * strides[TG_IMAGE] * bytes,
                        .to = run->out + (line * c->x.outputs + x) * channels * bytes,
                        .from_stride = c->x.stride * strides[TG_X] * bytes,
                        .to_stride = channels * bytes,
                        .divisor = c->stencil.divisor,
                        .finish = {run->finish, line * c->x.outputs + x, 0}};
  for (int64_t i = rows.begin; i < rows.end; i++) {
    const int64_t row = (y * c->y.stride - c->y.pad + i * c->y.dilation) * strides[TG_Y];
    for (int64_t j = columns.begin; j < columns.end; j++) {
      const int64_t column = (x * c->x.stride - c->x.pad + j * c->x.dilation) * strides[TG_X];
      taps[stencil.tap_count++] = (tg_tap){
          (row + column) * bytes, (i * weights[TG_FILTER_Y] + j * weights[TG_FILTER_X]) * bytes};
    }
  }
  if (c->stencil.fetches && stencil.tap_count)
    stencil.ahead = taps[stencil.tap_count - 1].from + strides[TG_Y] * bytes;
  if (run->weights && stencil.tap_count < c->y.taps * c->x.taps) {
    for (int64_t i = 0; i < c->y.taps; i++)
      for (int64_t j = 0; j < c->x.taps; j++)
        if (i < rows.begin || i >= rows.end || j < columns.begin || j >= columns.end)
          taps[stencil.tap_count + stencil.padded_count++].weight =
              (i * weights[TG_FILTER_Y] + j * weights[TG_FILTER_X]) * bytes;
  }
  /* With no weights to tell channels apart, adjacent pixels are one long row. */
  if (!run->weights && stencil.from_stride == stencil.to_stride && channels < 32)
    stencil.columns *= count, stencil.rows = 1;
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
