/* A 3x3 depthwise convolution, in parts: one panel of the channels of one band of the output's
 * lines. With an expansion, a part first computes its new input lines into scratch, where those of
 * the band before still are. With a projection, a task has all of a band's parts, and keeps their
 * output. */
#include "plan/matmul.h"
#include "runtime/convolution/convolution.h"

/* A worker's parts since it last skipped any. Each has a cache line to itself. */
typedef struct streak {
  alignas(TG_ALIGNMENT) int64_t begin;
  int64_t end;
} streak;

typedef struct depthwise_run {
  tg_convolution_run run;
  const tg_finish *expansion_finish, *window_finish;
  int64_t bands, line_unit, panels; /* of one image */
  streak *streaks;
} depthwise_run;

/* Lines of the input from `first` on. */
typedef struct input_lines {
  char *data;
  int64_t first;
} input_lines;

typedef struct part {
  int64_t image, band, line, lines, pixel, channel, channels;
  input_lines earlier, own; /* the first holds those before the second's */
  int64_t pixel_bytes;
} part;

static int64_t first_line(const depthwise_run *shared, int64_t band) {
  const int64_t lines = shared->run.c->y.outputs, unit = shared->line_unit;
  return tg_min(lines, tg_ceil_div(lines, unit) * band / shared->bands * unit);
}

static part locate(const depthwise_run *shared, int64_t number) {
  const tg_convolution *c = shared->run.c;
  part p = {.image = number / shared->panels / shared->bands,
            .band = number / shared->panels % shared->bands,
            .channel = number % shared->panels * c->depthwise.block_channels};
  p.line = first_line(shared, p.band);
  p.lines = first_line(shared, p.band + 1) - p.line;
  p.pixel = (p.image * c->y.outputs + p.line) * c->x.outputs;
  p.channels = tg_min(c->depthwise.block_channels, c->groups - p.channel);
  return p;
}

/* A product with one panel of a matmul's packed weights, which fetches the panel after it. */
static tg_gemm with_panel(const tg_frame *frame, const tg_matmul *m, int64_t column) {
  const int64_t width = m->kernel->panel_columns, columns = tg_min(width, m->columns - column);
  const int64_t next = column + columns;
  const char *weights = tg_view_address(frame, &m->right);
  return (tg_gemm){
      .columns = columns,
      .depth = m->depth,
      .panel = weights + tg_panel_bytes(m->kernel, m->depth, column),
      .narrows = m->narrows,
      .ahead = tg_one_run(weights + tg_panel_bytes(m->kernel, m->depth, next),
                          tg_panel_bytes(m->kernel, m->depth, tg_min(width, m->columns - next)))};
}

/* Computes the lines from `to->first` up to `end`, but for those that are padding. */
static void expand(const depthwise_run *shared, const part *p, const input_lines *to, int64_t end) {
  const tg_convolution_run *run = &shared->run;
  const tg_convolution *c = run->c;
  const tg_matmul *m = c->depthwise.expansion;
  const int64_t first = tg_max(to->first, 0), lines = tg_min(end, c->y.inputs) - first;
  if (lines <= 0) return;
  const int64_t row = (p->image * c->y.inputs + first) * c->x.inputs;
  tg_gemm gemm = with_panel(run->frame, m, p->channel);
  gemm.rows = lines * c->x.inputs;
  gemm.left_stride = tg_row_stride(&m->left) * run->bytes;
  gemm.left_step = tg_column_stride(&m->left) * run->bytes;
  gemm.left = tg_view_address(run->frame, &m->left) + row * gemm.left_stride;
  gemm.out = to->data + (first - to->first) * c->x.inputs * p->pixel_bytes;
  gemm.out_stride = p->pixel_bytes;
  gemm.finish = (tg_finish_at){shared->expansion_finish, row, p->channel};
  const tg_matmul *next = c->depthwise.projection;
  if (!gemm.ahead.bytes && next) {
    const tg_gemm later = with_panel(run->frame, next, 0);
    gemm.ahead = tg_one_run(later.panel, tg_panel_bytes(next->kernel, later.depth, later.columns));
  }
  m->kernel->multiply(&gemm);
}

/* Each panel has two places for its bands' own lines, which it uses in turn. */
static void expand_part(const depthwise_run *shared, part *p, char *scratch, bool has_earlier) {
  const tg_convolution *c = shared->run.c;
  const tg_depthwise_blocks *d = &c->depthwise;
  const int64_t top = p->line * c->y.stride - c->y.pad, overlap = TG_DEPTHWISE_TAPS - c->y.stride;
  p->pixel_bytes = p->channels * shared->run.bytes;
  p->own = (input_lines){scratch, top};
  if (d->keeps_lines) {
    scratch += p->channel / d->block_channels * 2 * d->band_bytes;
    p->own = (input_lines){scratch + p->band % 2 * d->band_bytes, top + overlap};
    p->earlier = (input_lines){scratch + (p->band + 1) % 2 * d->band_bytes, top};
    if (has_earlier && p->band)
      p->earlier.first = p->own.first - (p->line - first_line(shared, p->band - 1)) * c->y.stride;
    else
      expand(shared, p, &p->earlier, p->own.first);
  }
  expand(shared, p, &p->own, top + p->lines * c->y.stride + overlap);
}

static const char *line_at(const tg_convolution *c, const part *p, int64_t y) {
  const int64_t last = (p->line + p->lines - 1) * c->y.stride - c->y.pad + TG_DEPTHWISE_TAPS - 1;
  if (y < 0 || y >= c->y.inputs || y > last) return nullptr;
  const input_lines *lines = y < p->own.first ? &p->earlier : &p->own;
  return lines->data + (y - lines->first) * c->x.inputs * p->pixel_bytes;
}

/* `out` is the band's first pixel. */
static void convolve_part(const depthwise_run *shared, const part *p, char *out) {
  const tg_convolution *c = shared->run.c;
  const int64_t bytes = shared->run.bytes;
  tg_depthwise d = {.channels = p->channels,
                    .from_stride = p->pixel_bytes,
                    .to_stride = c->groups * bytes,
                    .first = -c->x.pad,
                    .width = c->x.inputs,
                    .outputs = c->x.outputs,
                    .weights = shared->run.weights + p->channel * bytes,
                    .weight_row_stride = c->weights.strides[TG_FILTER_Y] * bytes,
                    .weight_column_stride = c->weights.strides[TG_FILTER_X] * bytes,
                    .finish = {shared->window_finish, 0, p->channel}};
  for (int64_t done = 0; done < p->lines; done += TG_DEPTHWISE_LINES) {
    for (int64_t i = 0; i < TG_DEPTHWISE_INPUT_LINES; i++)
      d.from[i] = line_at(c, p, (p->line + done) * c->y.stride - c->y.pad + i);
    d.to[0] = out + done * c->x.outputs * d.to_stride + p->channel * bytes;
    d.to[1] = done + 1 < p->lines ? d.to[0] + c->x.outputs * d.to_stride : nullptr;
    c->depthwise.kernel(&d);
  }
}

static void project(const tg_convolution_run *run, const part *p, const char *band, int worker) {
  const tg_matmul *m = run->c->depthwise.projection;
  const int64_t pixels = p->lines * run->c->x.outputs;
  for (int64_t column = 0; column < m->columns; column += m->kernel->panel_columns) {
    tg_gemm gemm = with_panel(run->frame, m, column);
    gemm.rows = pixels;
    gemm.left = band;
    gemm.left_stride = m->depth * run->bytes;
    gemm.out = run->out + (p->pixel * m->columns + column) * run->bytes;
    gemm.out_stride = m->columns * run->bytes;
    gemm.finish = (tg_finish_at){run->finish, p->pixel, column};
    m->kernel->multiply(&gemm);
  }
  tg_finish_block(run, worker, (tg_output_block){p->pixel, pixels, 0, 0, m->columns});
}

static void compute_part(const depthwise_run *shared, part p, int worker, bool has_earlier) {
  const tg_convolution_run *run = &shared->run;
  const tg_convolution *c = run->c;
  char *scratch = tg_scratch(run->frame, worker);
  if (c->depthwise.expansion) {
    expand_part(shared, &p, scratch + c->depthwise.lines_offset, has_earlier);
  } else {
    p.own.data = (char *)run->input + p.image * c->input.strides[TG_IMAGE] * run->bytes;
    p.pixel_bytes = c->groups * run->bytes;
  }
  if (c->depthwise.projection) {
    convolve_part(shared, &p, scratch);
    if (p.channel + p.channels == c->groups) project(run, &p, scratch, worker);
  } else {
    convolve_part(shared, &p, run->out + p.pixel * c->groups * run->bytes);
    tg_finish_block(run, worker,
                    (tg_output_block){p.pixel, p.lines * c->x.outputs, 0, p.channel, p.channels});
  }
}

static int64_t parts_in_a_task(const depthwise_run *shared) {
  return shared->run.c->depthwise.projection ? shared->panels : 1;
}

static void compute_parts(void *context, int64_t begin, int64_t end, int worker) {
  const depthwise_run *shared = context;
  streak *done = &shared->streaks[worker];
  begin *= parts_in_a_task(shared);
  end *= parts_in_a_task(shared);
  if (done->end != begin) done->begin = begin;
  done->end = end;
  for (int64_t number = begin; number < end; number++)
    compute_part(shared, locate(shared, number), worker, number - shared->panels >= done->begin);
}

/* Threads get equal numbers of bands. All but the last have at least two lines, which the next band
 * reads. Sums are the same however it is cut. */
static void cut_into_bands(depthwise_run *shared, int64_t threads) {
  const tg_convolution *c = shared->run.c;
  const int64_t lines = c->y.outputs, fewest = tg_ceil_div(lines, c->depthwise.block_lines);
  shared->bands =
      fewest == 1 && !c->depthwise.projection
          ? 1
          : tg_min(tg_round_up(fewest, threads), tg_ceil_div(lines, TG_DEPTHWISE_LINES));
  shared->line_unit = shared->bands == threads && lines >= 2 * threads ? 1 : TG_DEPTHWISE_LINES;
}

void tg_convolve_depthwise(tg_convolution_run *run) {
  const tg_convolution *c = run->c;
  const tg_depthwise_blocks *d = &c->depthwise;
  streak streaks[TG_MAX_THREADS];
  for (int worker = 0; worker < run->frame->threads; worker++) streaks[worker].end = -1;
  if (!d->projection && run->finish && run->finish->addend) run->finish = nullptr;
  tg_finish bound[2];
  depthwise_run shared = {
      .run = *run,
      .expansion_finish = tg_bind_finish_plan(d->expansion_finish, run->frame, &bound[0]),
      .window_finish = d->projection ? tg_bind_finish_plan(d->window_finish, run->frame, &bound[1])
                                     : run->finish,
      .panels = tg_ceil_div(c->groups, d->block_channels),
      .streaks = streaks};
  cut_into_bands(&shared, run->frame->threads);
  const int64_t parts = c->input.dims[TG_IMAGE] * shared.bands * shared.panels;
  tg_parallel_for(run->frame, parts / parts_in_a_task(&shared), c->nanoseconds, compute_parts,
                  &shared);
}
