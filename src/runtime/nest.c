/* Running loop nests, as steps of their own and as epilogues. */
#include "plan/nest.h"
#include "runtime/parallel.h"

#include <string.h>

/* One worker's place in a nest. */
typedef struct walk {
  const tg_nest *nest;
  const tg_nest_loop *loops;
  char *scratch;
  uintptr_t *bases, *addresses, *ends; /* by access */
  int64_t rows, columns;
  int64_t index[TG_MAX_NEST_LOOPS];
} walk;

TG_INLINE void begin_walk(walk *w, const tg_nest *nest, const tg_frame *frame, int worker) {
  int count = nest->accesses.count;
  w->nest = nest;
  w->loops = nest->loops;
  w->scratch = tg_scratch(frame, worker) + frame->nest_scratch_offset;
  w->bases = (uintptr_t *)(w->scratch + nest->table_offset);
  w->addresses = w->bases + count;
  w->ends = w->addresses + count;
  for (int a = 0; a < count; a++) {
    const tg_access *access = &nest->accesses.items[a];
    const tg_buffer *buffer = access->buffer;
    uintptr_t base = (uintptr_t)(buffer               ? tg_address(frame, buffer)
                                 : access->is_scratch ? w->scratch
                                                      : nullptr);
    w->bases[a] = w->addresses[a] = base + access->offset;
    w->ends[a] = buffer && !tg_has_slack(buffer) ? base + buffer->bytes : UINTPTR_MAX;
  }
  w->rows = nest->loops[nest->row_loop].tile;
  w->columns = nest->loops[nest->column_loop].tile;
}

static int64_t tile_size(const walk *w, int loop) {
  return tg_min(w->loops[loop].tile, w->loops[loop].extent - w->index[loop]);
}

static void enter_tile(walk *w) {
  const tg_nest *nest = w->nest;
  for (int a = 0; a < nest->accesses.count; a++) {
    const int64_t *strides = nest->accesses.items[a].strides;
    if (!strides) continue;
    uintptr_t address = w->bases[a];
    for (int l = 0; l < nest->loop_count; l++) address += w->index[l] * strides[l];
    w->addresses[a] = address;
  }
  w->rows = tile_size(w, nest->row_loop);
  w->columns = tile_size(w, nest->column_loop);
}

/* Moves loops `first` to `end` to their tile number `tile`. */
static void seek(walk *w, int first, int end, int64_t tile) {
  for (int l = end - 1; l >= first; l--) {
    int64_t tiles = tile ? tg_ceil_div(w->loops[l].extent, w->loops[l].tile) : 1;
    w->index[l] = tile ? tile % tiles * w->loops[l].tile : 0;
    if (tile) tile /= tiles;
  }
}

static void advance(walk *w, int first, int end) {
  for (int l = end - 1; l >= first; l--) {
    w->index[l] += w->loops[l].tile;
    if (w->index[l] < w->loops[l].extent) return;
    w->index[l] = 0;
  }
}

static int64_t rows_of(const walk *w, int shape) { return shape & TG_ALONG_ROWS ? w->rows : 1; }
static int64_t columns_of(const walk *w, int shape) {
  return shape & TG_ALONG_COLUMNS ? w->columns : 1;
}

typedef struct span {
  int64_t begin, end;
} span;

/* Which of `count` elements, whose indices go from `index` by `step`, an overlay covers. */
static span covered(const tg_instruction *i, int64_t index, int64_t step, int64_t count) {
  int64_t low = i->copy.begin - index, high = i->copy.end - index;
  if (!step) return (span){0, low <= 0 && high > 0 ? count : 0};
  if (step < 0) {
    int64_t mirrored_low = 1 - high;
    high = 1 - low;
    low = mirrored_low;
    step = -step;
  }
  return (span){tg_ceil_div(tg_max(low, 0), step),
                tg_min(count, tg_ceil_div(tg_max(high, 0), step))};
}

static void copy_part(const walk *w, const tg_instruction *i, span rows, span columns) {
  if (rows.begin >= rows.end || columns.begin >= columns.end) return;
  tg_tile_strides to = i->copy.to, from = i->copy.from;
  int64_t bytes = i->copy.element_bytes;
  i->copy.kernel(
      rows.end - rows.begin, columns.end - columns.begin,
      (char *)(w->addresses[i->to] + (rows.begin * to.row + columns.begin * to.column) * bytes), to,
      (const char *)(w->addresses[i->from] +
                     (rows.begin * from.row + columns.begin * from.column) * bytes),
      from);
}

static void run_copy(const walk *w, const tg_instruction *i, int64_t rows, int64_t columns) {
  if (i->copy.is_turned) {
    columns = rows;
    rows = 1;
  }
  int64_t index = (int64_t)w->addresses[i->indices];
  tg_tile_strides step = i->copy.index;
  if (i->kind == TG_RUN_COPY)
    copy_part(w, i, (span){0, rows}, (span){0, columns});
  else if (!step.column)
    copy_part(w, i, covered(i, index, step.row, rows), (span){0, columns});
  else if (!step.row)
    copy_part(w, i, (span){0, rows}, covered(i, index, step.column, columns));
  else
    for (int64_t row = 0; row < rows; row++)
      copy_part(w, i, (span){row, row + 1},
                covered(i, index + row * step.row, step.column, columns));
}

static void run_reduce(const walk *w, const tg_instruction *i, int64_t rows, int64_t columns,
                       bool accumulate) {
  if (i->reduce.folded_columns) columns = i->reduce.folded_columns;
  if (i->reduce.is_flat) {
    columns *= rows;
    rows = 1;
  }
  i->reduce.kernel(rows, columns, (const char *)w->addresses[i->from], i->reduce.row_stride,
                   (char *)w->addresses[i->to], accumulate);
}

TG_INLINE void run_instructions(const walk *w, const tg_instructions *instructions,
                                bool accumulate) {
  TG_EACH(i, *instructions) {
    int64_t rows = rows_of(w, i->shape), columns = columns_of(w, i->shape);
    if (i->kind == TG_RUN_CHAIN)
      w->nest->chain_kernels->run(&i->chain, w->addresses, w->ends,
                                  w->scratch + w->nest->spare_offset, rows, columns);
    else if (i->kind == TG_RUN_GATHER)
      TG_KERNELS(tg_gather_kernels)
          ->run(&i->gather, rows, columns, (char *)w->addresses[i->to],
                (const char *)w->addresses[i->from], (const char *)w->addresses[i->indices]);
    else if (i->kind == TG_RUN_REDUCE)
      run_reduce(w, i, rows, columns, accumulate);
    else
      run_copy(w, i, rows, columns);
  }
}

static void run_once(const walk *w, const tg_instructions *instructions) {
  run_instructions(w, instructions, false);
}

static void sweep(walk *w, const tg_pass *pass, int64_t first_tile, int64_t end_tile) {
  const tg_nest *nest = w->nest;
  seek(w, nest->first_swept, nest->loop_count, first_tile);
  for (int64_t tile = first_tile; tile < end_tile; tile++) {
    enter_tile(w);
    run_instructions(w, &pass->instructions, tile != first_tile);
    advance(w, nest->first_swept, nest->loop_count);
  }
}

static void run_tiles(walk *w, int64_t begin, int64_t end) {
  const tg_nest *nest = w->nest;
  run_once(w, &nest->setup);
  seek(w, 0, nest->first_swept, begin);
  seek(w, nest->first_swept, nest->loop_count, 0);
  for (int64_t tile = begin; tile < end; tile++) {
    enter_tile(w);
    TG_EACH(pass, nest->passes)
      if (pass->is_sweep) {
        sweep(w, pass, 0, nest->swept_tiles);
        enter_tile(w); /* the last swept tile may have been a short one */
      } else {
        run_once(w, &pass->instructions);
      }
    advance(w, 0, nest->first_swept);
  }
  if (nest->streams_results) nest->chain_kernels->end_streaming();
}

typedef struct job {
  const tg_nest *nest;
  const tg_frame *frame;
} job;

static void tiles_task(void *context, int64_t begin, int64_t end, int worker) {
  const job *j = context;
  walk w;
  begin_walk(&w, j->nest, j->frame, worker);
  run_tiles(&w, begin, end);
}

/* A nest in segments has three passes: one before its sweep, the sweep, and one after. */
enum { BEFORE, SWEEP, AFTER };

static void enter_segmented_tile(walk *w, int64_t tile) {
  seek(w, 0, w->nest->first_swept, tile);
  seek(w, w->nest->first_swept, w->nest->loop_count, 0);
  enter_tile(w);
  run_once(w, &w->nest->passes.items[BEFORE].instructions);
}

static int64_t result_count(const walk *w, const tg_instruction *reduce) {
  return rows_of(w, reduce->reduce.result_shape) * columns_of(w, reduce->reduce.result_shape);
}

static void segments_task(void *context, int64_t begin, int64_t end, int worker) {
  const job *j = context;
  const tg_nest *nest = j->nest;
  walk w;
  begin_walk(&w, nest, j->frame, worker);
  run_once(&w, &nest->setup);
  for (int64_t task = begin; task < end; task++) {
    int64_t first = task % nest->segments * nest->segment_tiles;
    enter_segmented_tile(&w, task / nest->segments);
    sweep(&w, &nest->passes.items[SWEEP], first,
          tg_min(first + nest->segment_tiles, nest->swept_tiles));
    char *partials = tg_address(j->frame, nest->partials) + task * nest->segment_bytes;
    TG_EACH(i, nest->passes.items[SWEEP].instructions)
      if (i->kind == TG_RUN_REDUCE)
        memcpy(partials + i->reduce.partial_offset, (const char *)w.addresses[i->to],
               result_count(&w, i) * i->reduce.result_bytes);
  }
  if (nest->streams_results) nest->chain_kernels->end_streaming();
}

static void merge_segments(const tg_nest *nest, const tg_frame *frame) {
  walk w;
  begin_walk(&w, nest, frame, 0);
  run_once(&w, &nest->setup);
  for (int64_t tile = 0; tile < nest->tiles; tile++) {
    enter_segmented_tile(&w, tile);
    char *partials =
        tg_address(frame, nest->partials) + tile * nest->segments * nest->segment_bytes;
    TG_EACH(i, nest->passes.items[SWEEP].instructions)
      if (i->kind == TG_RUN_REDUCE)
        i->reduce.merge(nest->segments, result_count(&w, i), partials + i->reduce.partial_offset,
                        nest->segment_bytes / i->reduce.result_bytes, (char *)w.addresses[i->to],
                        false);
    run_once(&w, &nest->passes.items[AFTER].instructions);
  }
}

/* Small nests, which fill the bodies of loops, skip the walk over tiles. */
static void run_only_tile(const tg_nest *nest, const tg_frame *frame) {
  walk w;
  begin_walk(&w, nest, frame, 0);
  TG_EACH(pass, nest->passes) run_instructions(&w, &pass->instructions, false);
}

void tg_run_nest(const tg_step *step, tg_frame *frame) {
  const tg_nest *nest = step->detail;
  job j = {nest, frame};
  if (nest->tiles == 1 && nest->swept_tiles == 1) {
    run_only_tile(nest, frame);
  } else if (nest->partials) {
    tg_parallel_for(frame, nest->tiles * nest->segments, nest->nanoseconds, segments_task, &j);
    merge_segments(nest, frame);
  } else {
    tg_parallel_for(frame, nest->tiles, nest->nanoseconds, tiles_task, &j);
  }
}

/* An epilogue has two loops: the product's rows, then its columns. */
void tg_run_epilogue(const tg_step *step, const tg_frame *frame, int worker, int64_t row,
                     int64_t rows, int64_t column, int64_t columns) {
  const tg_nest *nest = step->epilogue;
  if (!nest || rows <= 0 || columns <= 0) return;
  walk w;
  begin_walk(&w, nest, frame, worker);
  for (int a = 0; a < nest->accesses.count; a++) {
    const int64_t *strides = nest->accesses.items[a].strides;
    if (strides) w.addresses[a] = w.bases[a] += row * strides[0] + column * strides[1];
  }
  w.rows = tg_min(rows, nest->loops[0].tile);
  w.columns = tg_min(columns, nest->loops[1].tile);
  const tg_nest_loop block[TG_MAX_NEST_LOOPS] = {{rows, w.rows}, {columns, w.columns}};
  w.loops = block;
  run_tiles(&w, 0, tg_ceil_div(rows, w.rows) * tg_ceil_div(columns, w.columns));
}
