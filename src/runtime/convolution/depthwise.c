/* A 3x3 depthwise convolution, a band of the output's lines at a time. With an expansion, a task
 * first computes one panel of the band's new input lines into scratch, where the last band's are.
 */
#include "plan/matmul.h"
#include "runtime/convolution/convolution.h"

/* A worker's tasks since it last skipped any. Each has a cache line to itself. */
typedef struct streak {
  _Alignas(TG_ALIGNMENT) int64_t begin;
  int64_t end;
} streak;

typedef struct depthwise_run {
  tg_convolution_run run;
  const tg_finish *expansion_finish;
  streak *streaks;
} depthwise_run;

/* Lines of the input from `first` on. */
typedef struct input_lines {
  char *data;
  int64_t first;
} input_lines;

typedef struct band {
  int64_t image, number, line, lines, channel, channels;
  input_lines earlier, own; /* the first holds those before the second's */
  int64_t pixel_bytes;
} band;

static int64_t band_count(const tg_convolution *c) {
  return tg_ceil_div(c->y.outputs, c->depthwise.block_lines);
}
static int64_t panel_count(const tg_convolution *c) {
  return tg_ceil_div(c->groups, c->depthwise.block_channels);
}

static band locate(const tg_convolution *c, int64_t task) {
  const tg_depthwise_blocks *d = &c->depthwise;
  const int64_t strip = task / panel_count(c);
  band b = {.image = strip / band_count(c),
            .number = strip % band_count(c),
            .channel = task % panel_count(c) * d->block_channels};
  b.line = b.number * d->block_lines, b.lines = tg_min(d->block_lines, c->y.outputs - b.line);
  b.channels = tg_min(d->block_channels, c->groups - b.channel);
  return b;
}

/* Computes the lines from `to->first` up to `end`, but for those that are padding. */
static void expand(const depthwise_run *shared, const band *b, input_lines *to, int64_t end) {
  const tg_convolution *c = shared->run.c;
  const tg_matmul *m = c->depthwise.expansion;
  const int64_t first = tg_max(to->first, 0), lines = tg_min(end, c->y.inputs) - first;
  if (lines <= 0) return;
  const int64_t row = (b->image * c->y.inputs + first) * c->x.inputs, bytes = shared->run.bytes;
  const int64_t left_stride = tg_row_stride(&m->left) * bytes;
  tg_gemm gemm = {.rows = lines * c->x.inputs,
                  .columns = b->channels,
                  .depth = m->depth,
                  .left = tg_view_address(shared->run.frame, &m->left) + row * left_stride,
                  .left_stride = left_stride,
                  .left_step = tg_column_stride(&m->left) * bytes,
                  .panel = tg_view_address(shared->run.frame, &m->right) +
                           tg_panel_bytes(m->kernel, m->depth, b->channel),
                  .out = to->data + (first - to->first) * c->x.inputs * b->pixel_bytes,
                  .out_stride = b->pixel_bytes,
                  .narrows = m->narrows,
                  .finish = {shared->expansion_finish, row, b->channel}};
  if (b->channel + b->channels < c->groups) {
    gemm.ahead_bytes = tg_panel_bytes(m->kernel, m->depth, b->channels);
    gemm.ahead = gemm.panel + gemm.ahead_bytes;
  } else {
    gemm.ahead_bytes = gemm.rows * left_stride;
    gemm.ahead = gemm.left + gemm.ahead_bytes;
  }
  m->kernel->multiply(&gemm);
}

/* Each panel has two places for its bands' own lines, which it uses in turn. */
static void expand_band(const depthwise_run *shared, band *b, char *scratch, bool has_earlier) {
  const tg_convolution *c = shared->run.c;
  const tg_depthwise_blocks *d = &c->depthwise;
  const int64_t top = b->line * c->y.stride - c->y.pad,
                shared_lines = TG_DEPTHWISE_TAPS - c->y.stride;
  const int64_t end = top + b->lines * c->y.stride + shared_lines;
  b->pixel_bytes = b->channels * shared->run.bytes;
  if (band_count(c) == 1) {
    b->own = (input_lines){scratch, top};
    expand(shared, b, &b->own, end);
    return;
  }
  scratch += b->channel / d->block_channels * 2 * d->band_bytes;
  b->own = (input_lines){scratch + b->number % 2 * d->band_bytes, top + shared_lines};
  b->earlier = (input_lines){scratch + (b->number + 1) % 2 * d->band_bytes, top};
  if (has_earlier && b->number)
    b->earlier.first = b->own.first - d->block_lines * c->y.stride;
  else
    expand(shared, b, &b->earlier, b->own.first);
  expand(shared, b, &b->own, end);
}

static const char *line_at(const tg_convolution *c, const band *b, int64_t y) {
  const int64_t last = (b->line + b->lines - 1) * c->y.stride - c->y.pad + TG_DEPTHWISE_TAPS - 1;
  if (y < 0 || y >= c->y.inputs || y > last) return NULL;
  const input_lines *lines = y < b->own.first ? &b->earlier : &b->own;
  return lines->data + (y - lines->first) * c->x.inputs * b->pixel_bytes;
}

static void convolve_band(const tg_convolution_run *run, const band *b, int worker) {
  const tg_convolution *c = run->c;
  const int64_t pixel = (b->image * c->y.outputs + b->line) * c->x.outputs;
  tg_depthwise d = {.channels = b->channels,
                    .from_stride = b->pixel_bytes,
                    .to_stride = c->groups * run->bytes,
                    .first = -c->x.pad,
                    .width = c->x.inputs,
                    .outputs = c->x.outputs,
                    .weights = run->weights + b->channel * run->bytes,
                    .weight_row_stride = c->weights.strides[TG_FILTER_Y] * run->bytes,
                    .weight_column_stride = c->weights.strides[TG_FILTER_X] * run->bytes,
                    .finish = {run->finish, 0, b->channel}};
  for (int64_t done = 0; done < b->lines; done += TG_DEPTHWISE_LINES) {
    for (int64_t i = 0; i < TG_DEPTHWISE_INPUT_LINES; i++)
      d.from[i] = line_at(c, b, (b->line + done) * c->y.stride - c->y.pad + i);
    d.to[0] = run->out + (pixel + done * c->x.outputs) * d.to_stride + b->channel * run->bytes;
    d.to[1] = done + 1 < b->lines ? d.to[0] + c->x.outputs * d.to_stride : NULL;
    c->depthwise.kernel(&d);
  }
  tg_finish_block(run, worker,
                  (tg_output_block){.pixel = pixel,
                                    .pixels = b->lines * c->x.outputs,
                                    .channel = b->channel,
                                    .channels = b->channels});
}

static void convolve_bands(void *context, int64_t begin, int64_t end, int worker) {
  const depthwise_run *shared = context;
  const tg_convolution_run *run = &shared->run;
  const tg_convolution *c = run->c;
  streak *done = &shared->streaks[worker];
  if (done->end != begin) done->begin = begin;
  done->end = end;
  for (int64_t task = begin; task < end; task++) {
    band b = locate(c, task);
    if (c->depthwise.expansion) {
      expand_band(shared, &b, tg_scratch(run->frame, worker), task - panel_count(c) >= done->begin);
    } else {
      b.own.data = (char *)run->input + b.image * c->input.strides[TG_IMAGE] * run->bytes;
      b.pixel_bytes = c->groups * run->bytes;
    }
    convolve_band(run, &b, worker);
  }
}

void tg_convolve_depthwise(tg_convolution_run *run) {
  const tg_convolution *c = run->c;
  streak streaks[TG_MAX_THREADS];
  for (int worker = 0; worker < run->frame->threads; worker++) streaks[worker].end = -1;
  depthwise_run shared = {*run, .streaks = streaks};
  if (run->finish && run->finish->addend) shared.run.finish = NULL;
  tg_finish finish;
  if (c->depthwise.expansion_finish)
    shared.expansion_finish = tg_bind_operands(c->depthwise.expansion_finish, run->frame, &finish);
  tg_parallel_for(run->frame, c->out.dims[TG_IMAGE] * band_count(c) * panel_count(c),
                  c->nanoseconds, convolve_bands, &shared);
}
