/* Dividing a matmul into blocks, and feeding each to the product kernels. */
#include "plan/matmul.h"
#include "plan/nest.h"
#include "runtime/finish.h"
#include "runtime/parallel.h"

enum { CACHED_BYTES = 4 << 20 };

typedef struct matmul_run {
  const tg_step *step;
  const tg_frame *frame;
  int64_t row_blocks, column_blocks;
} matmul_run;

/* A task's part of one matrix of the result. `left` and `out` point at its first element, and
 * `right` at the start of the matrix. */
typedef struct block {
  const tg_step *step;
  const tg_frame *frame;
  int worker;
  int64_t batch, row, rows, column, columns;
  const char *left, *right;
  char *out;
  int64_t out_bytes;
  bool has_copy;           /* scratch holds its panels or its bundles from the last task */
  const tg_finish *finish; /* if the kernel applies the epilogue */
} block;

/* Whether threads had better share out rows. Each then reads all the weights, but meets the same
 * rows as in the steps before and after, and lines that cross between cores cost several times
 * more. */
static bool keeps_rows_apart(const tg_matmul *m) {
  return m->method == TG_MATMUL_PREPACKED &&
         4 * m->rows * (m->depth + m->columns) >= m->depth * m->columns;
}
static bool is_tall(const tg_matmul *m) { return m->rows > 2 * m->columns || keeps_rows_apart(m); }

static void finish(const block *b, int64_t row, int64_t rows) {
  const tg_matmul *m = b->step->detail;
  if (!b->step->epilogue || b->finish) return;
  if (m->is_swapped)
    tg_run_epilogue(b->step, b->frame, b->worker, b->batch * m->columns + b->column, b->columns, 0,
                    1);
  else
    tg_run_epilogue(b->step, b->frame, b->worker, b->batch * m->rows + b->row + row, rows,
                    b->column, b->columns);
}

static const char *right_at(const block *b, int64_t k, int64_t column) {
  const tg_matmul *m = b->step->detail;
  int64_t offset = k * tg_row_stride(&m->right) + column * tg_column_stride(&m->right);
  return b->right + offset * m->kernel->element_bytes;
}

static void pack(const block *b, int64_t k, int64_t depth, int64_t column, int64_t columns) {
  const tg_matmul *m = b->step->detail;
  m->kernel->pack(tg_scratch(b->frame, b->worker), right_at(b, k, column), depth, columns,
                  tg_row_stride(&m->right), tg_column_stride(&m->right));
}

static const char *prepacked_at(const block *b, int64_t k, int64_t column) {
  const tg_matmul *m = b->step->detail;
  int64_t columns = tg_min(m->kernel->panel_columns, m->columns - column);
  return b->right + tg_panel_bytes(m->kernel, m->depth, column) +
         tg_panel_bytes(m->kernel, k, columns);
}

static char *waiting_sums(const block *b) {
  return tg_scratch(b->frame, b->worker) + ((const tg_matmul *)b->step->detail)->sums_offset;
}

/* Where the bundles for the block of depth that starts at `k` lie. */
static char *bundles_at(const block *b, int64_t k) {
  const tg_gemm_kernel *kernel = ((const tg_matmul *)b->step->detail)->kernel;
  return tg_scratch(b->frame, b->worker) +
         k * tg_round_up(b->rows, kernel->bundle_rows) * kernel->element_bytes;
}

static void bundle_rows(const block *b) {
  const tg_matmul *m = b->step->detail;
  const int64_t bytes = m->kernel->element_bytes;
  for (int64_t k = 0; k < m->depth; k += m->block_depth)
    m->kernel->bundle(bundles_at(b, k), b->left + k * bytes, b->rows,
                      tg_min(m->block_depth, m->depth - k), tg_row_stride(&m->left) * bytes);
}

static void multiply_as_dots(const block *b) {
  const tg_matmul *m = b->step->detail;
  const int64_t bytes = m->kernel->element_bytes, width = m->dot_columns;
  const bool is_bundled = m->method == TG_MATMUL_BUNDLES;
  if (is_bundled && !b->has_copy) bundle_rows(b);
  tg_dots dots = {.rows = b->rows,
                  .left_stride = tg_row_stride(&m->left) * bytes,
                  .right_stride = tg_column_stride(&m->right) * bytes,
                  .initial_stride = width * m->kernel->sum_bytes};
  for (int64_t c = 0; c < b->columns; c += width) {
    for (int64_t k = 0; k < m->depth; k += m->block_depth) {
      const bool is_last = k + m->block_depth >= m->depth;
      dots.columns = tg_min(width, b->columns - c);
      dots.depth = tg_min(m->block_depth, m->depth - k);
      dots.left = is_bundled ? bundles_at(b, k) : b->left + k * bytes;
      dots.right = right_at(b, k, b->column + c);
      dots.initial = k ? waiting_sums(b) : nullptr;
      dots.out = is_last ? b->out + c * b->out_bytes : waiting_sums(b);
      dots.out_stride = is_last ? m->columns * b->out_bytes : dots.initial_stride;
      dots.narrows = is_last && m->narrows;
      /* The processor's own fetching keeps up with a single pass. */
      if (is_bundled || (b->rows > m->kernel->dot_rows && width < m->columns))
        dots.ahead = is_last ? dots.columns * dots.right_stride - k * bytes : dots.depth * bytes;
      (is_bundled ? m->kernel->multiply_bundles : m->kernel->multiply_dots)(&dots);
    }
  }
  finish(b, 0, b->rows);
}

/* The product of some of the block's rows and the block of depth that starts at `k`. */
static tg_gemm begin_product(const block *b, int64_t k, int64_t row, int64_t rows) {
  const tg_matmul *m = b->step->detail;
  const int64_t left_stride = tg_row_stride(&m->left) * m->kernel->element_bytes;
  const int64_t left_step = tg_column_stride(&m->left) * m->kernel->element_bytes;
  const int64_t sums_stride = (int64_t)m->kernel->panel_columns * m->kernel->sum_bytes;
  const bool is_last = k + m->block_depth >= m->depth;
  return (tg_gemm){.rows = rows,
                   .depth = tg_min(m->block_depth, m->depth - k),
                   .left = b->left + row * left_stride + k * left_step,
                   .left_stride = left_stride,
                   .left_step = left_step,
                   .initial_stride = sums_stride,
                   .out_stride = is_last ? m->columns * b->out_bytes : sums_stride,
                   .narrows = is_last && m->narrows};
}

/* Aims it at the panel of the block's column `c`. Until the depth ends, its sums are the panel's
 * worth that start `slot` sums into scratch. */
static void aim_product(const block *b, int64_t k, int64_t row, int64_t c, int64_t slot,
                        tg_gemm *gemm) {
  const tg_matmul *m = b->step->detail;
  char *sums = m->block_depth < m->depth ? waiting_sums(b) + slot * m->kernel->sum_bytes : nullptr;
  gemm->columns = tg_min(m->kernel->panel_columns, b->columns - c);
  gemm->initial = k ? sums : nullptr;
  gemm->out = k + gemm->depth == m->depth ? b->out + (row * m->columns + c) * b->out_bytes : sums;
  if (k + gemm->depth == m->depth)
    gemm->finish = (tg_finish_at){b->finish, b->batch * m->rows + b->row + row, b->column + c};
}

static void multiply_by_sweep(const block *b) {
  const tg_matmul *m = b->step->detail;
  tg_gemm gemm = begin_product(b, 0, 0, b->rows);
  gemm.columns = b->columns;
  gemm.panel = right_at(b, 0, b->column);
  gemm.panel_stride = tg_row_stride(&m->right) * m->kernel->element_bytes;
  gemm.out = b->out;
  m->kernel->sweep(&gemm, waiting_sums(b));
  finish(b, 0, b->rows);
}

/* Each piece is fetched into the nearest cache while all the rows use the one before. */
static void multiply_streamed(const block *b) {
  const tg_matmul *m = b->step->detail;
  const char *panel = prepacked_at(b, 0, b->column);
  for (int64_t c = 0; c < b->columns; c += m->kernel->panel_columns) {
    for (int64_t k = 0; k < m->depth; k += m->block_depth) {
      tg_gemm gemm = begin_product(b, k, 0, b->rows);
      aim_product(b, k, 0, c, 0, &gemm);
      int64_t bytes = tg_panel_bytes(m->kernel, gemm.depth, gemm.columns);
      gemm.panel = panel;
      panel += bytes;
      gemm.ahead = tg_one_run(panel, b->rows > m->kernel->tile_rows ? bytes : 0);
      m->kernel->multiply(&gemm);
    }
  }
  finish(b, 0, b->rows);
}

/* Part `at` to `at + size` of `whole`, of some runs. */
static tg_runs share_of(tg_runs runs, int64_t at, int64_t size, int64_t whole) {
  if (runs.count == 1 || runs.stride == runs.bytes) {
    const int64_t bytes = runs.count * runs.bytes;
    return tg_one_run(runs.start + bytes * at / whole, bytes * size / whole);
  }
  const int64_t first = runs.count * at / whole, end = runs.count * (at + size) / whole;
  /* A run may straddle one more line than its length needs. */
  return (tg_runs){runs.start + first * runs.stride, runs.bytes + TG_ALIGNMENT * 3 / 4, end - first,
                   runs.stride};
}

/* The block of the right operand that this thread will probably want after the one at depth `k`. */
static tg_runs next_right_block(const block *b, int64_t k) {
  const tg_matmul *m = b->step->detail;
  int64_t column = b->column;
  if ((k += m->block_depth) >= m->depth) {
    k = 0;
    column += b->columns;
    if (column >= m->columns || (!is_tall(m) && b->row + b->rows < m->rows)) return (tg_runs){};
  }
  const int64_t depth = tg_min(m->block_depth, m->depth - k), bytes = m->kernel->element_bytes;
  const int64_t columns = tg_min(b->columns, m->columns - column), width = m->kernel->panel_columns;
  if (m->method == TG_MATMUL_PREPACKED)
    return (tg_runs){prepacked_at(b, k, column), tg_panel_bytes(m->kernel, depth, width),
                     tg_ceil_div(columns, width), tg_panel_bytes(m->kernel, m->depth, width)};
  const int64_t down = tg_row_stride(&m->right), across = tg_column_stride(&m->right);
  if (across == 1) return (tg_runs){right_at(b, k, column), columns * bytes, depth, down * bytes};
  return (tg_runs){right_at(b, k, column), depth * bytes, down == 1 ? columns : 0, across * bytes};
}

/* A band's part of the left operand or of the result, whichever is more, if they are not in cache.
 */
static tg_runs next_band(const block *b, int64_t k, int64_t row, int64_t rows) {
  const tg_matmul *m = b->step->detail;
  const int64_t bytes = m->kernel->element_bytes, depth = tg_min(m->block_depth, m->depth - k);
  const int64_t stride = tg_row_stride(&m->left) * bytes, out_stride = m->columns * b->out_bytes;
  rows = tg_min(rows, m->rows - b->row - row);
  if (m->batches * m->rows * tg_max(stride, out_stride) < CACHED_BYTES) return (tg_runs){};
  if (b->columns > depth)
    return (tg_runs){b->out + row * out_stride, b->columns * b->out_bytes, rows, out_stride};
  return (tg_runs){b->left + row * stride + k * bytes, depth * bytes,
                   tg_column_stride(&m->left) == 1 ? rows : 0, stride};
}

/* Points `gemm` at the panel that starts at depth `k` and the block's column `c`. */
static void find_panel(const block *b, int64_t k, int64_t c, tg_gemm *gemm) {
  const tg_matmul *m = b->step->detail;
  const int64_t column = b->column + c;
  gemm->panel = tg_scratch(b->frame, b->worker);
  gemm->panel_stride = 0;
  if (m->method == TG_MATMUL_PREPACKED) {
    gemm->panel = prepacked_at(b, k, column);
  } else if (m->rows > m->band_rows) {
    gemm->panel += tg_panel_bytes(m->kernel, gemm->depth, c);
  } else if (m->method == TG_MATMUL_IN_PLACE && !(gemm->columns & (m->kernel->lanes - 1))) {
    gemm->panel = right_at(b, k, column);
    gemm->panel_stride = tg_row_stride(&m->right) * m->kernel->element_bytes;
  } else {
    pack(b, k, gemm->depth, column, gemm->columns);
  }
}

/* Each panel's product fetches its share of `ahead`. */
static void multiply_band(const block *b, int64_t k, int64_t row, int64_t rows, tg_runs ahead) {
  const tg_matmul *m = b->step->detail;
  const int64_t width = m->kernel->panel_columns;
  tg_gemm gemm = begin_product(b, k, row, rows);
  for (int64_t c = 0; c < b->columns; c += width) {
    aim_product(b, k, row, c, c * b->rows + row * width, &gemm);
    find_panel(b, k, c, &gemm);
    if (ahead.count) gemm.ahead = share_of(ahead, c, gemm.columns, b->columns);
    m->kernel->multiply(&gemm);
  }
  if (k + gemm.depth == m->depth) finish(b, row, rows);
}

static void multiply_as_panels(const block *b) {
  const tg_matmul *m = b->step->detail;
  for (int64_t k = 0; k < m->depth; k += m->block_depth) {
    if (m->method == TG_MATMUL_PACKING && m->rows > m->band_rows && !b->has_copy)
      pack(b, k, tg_min(m->block_depth, m->depth - k), b->column, b->columns);
    const tg_runs next = next_right_block(b, k);
    for (int64_t row = 0, rows; row < b->rows; row += rows) {
      rows = b->rows - row < m->band_rows * 3 / 2 ? b->rows - row : m->band_rows;
      multiply_band(b, k, row, rows,
                    next.count ? share_of(next, row, rows, b->rows)
                               : next_band(b, k, row + rows, rows));
    }
  }
}

/* Where part `index` of `parts` starts, when `size` is dealt out evenly in whole units. */
static int64_t part_start(int64_t size, int64_t unit, int64_t parts, int64_t index) {
  if (index == 0 || index == parts) return index ? size : 0;
  return tg_ceil_div(size, unit) * index / parts * unit;
}

/* Tasks finish with one block of the larger operand before they go on to the next. */
static void locate(const matmul_run *run, int64_t task, block *b) {
  const tg_matmul *m = run->step->detail;
  int64_t i = 0, j = 0, tile = m->kernel->tile_rows, width = m->kernel->panel_columns;
  if (run->row_blocks > 1 || run->column_blocks > 1) {
    const int64_t blocks = run->row_blocks * run->column_blocks, at = task % blocks;
    i = is_tall(m) ? at / run->column_blocks : at % run->row_blocks;
    j = is_tall(m) ? at % run->column_blocks : at / run->row_blocks;
    task /= blocks;
  }
  b->batch = task;
  b->row = part_start(m->rows, tile, run->row_blocks, i);
  b->rows = part_start(m->rows, tile, run->row_blocks, i + 1) - b->row;
  b->column = part_start(m->columns, width, run->column_blocks, j);
  b->columns = part_start(m->columns, width, run->column_blocks, j + 1) - b->column;
  int64_t left = tg_matrix_offset(&m->left, task) + b->row * tg_row_stride(&m->left);
  int64_t out = (task * m->rows + b->row) * m->columns + b->column;
  b->left = tg_view_address(run->frame, &m->left) + left * m->kernel->element_bytes;
  b->right = tg_view_address(run->frame, &m->right) +
             tg_matrix_offset(&m->right, task) * m->kernel->element_bytes;
  b->out = tg_view_address(run->frame, &m->out) + out * b->out_bytes;
}

static void run_blocks(void *context, int64_t begin, int64_t end, int worker) {
  const matmul_run *run = context;
  const tg_matmul *m = run->step->detail;
  block b = {.step = run->step,
             .frame = run->frame,
             .worker = worker,
             .out_bytes = tg_bytes_of(m->out.dtype)};
  tg_finish bound;
  if (tg_uses_panels(m) && !m->is_swapped && m->out.dtype == m->left.dtype)
    b.finish = tg_bind_finish(run->step, run->frame, &bound);
  for (int64_t task = begin; task < end; task++) {
    const int64_t batch = b.batch, row = b.row, column = b.column;
    locate(run, task, &b);
    b.has_copy =
        task > begin && b.batch == batch &&
        (m->method == TG_MATMUL_BUNDLES ? b.row == row
                                        : b.column == column && m->block_depth == m->depth);
    switch (m->method) {
    case TG_MATMUL_DOTS:
    case TG_MATMUL_BUNDLES: multiply_as_dots(&b); break;
    case TG_MATMUL_SWEEP: multiply_by_sweep(&b); break;
    case TG_MATMUL_STREAMED: multiply_streamed(&b); break;
    default: multiply_as_panels(&b);
    }
  }
}

/* Makes a few tasks into a number that the threads share evenly. Dividing columns costs nothing,
 * while each block of rows reads or packs the right operand again. */
static void balance(const tg_matmul *m, int64_t threads, matmul_run *run) {
  int64_t tasks = m->batches * run->row_blocks * run->column_blocks;
  if (tasks >= 16 * threads) return;
  int64_t panels = tg_ceil_div(m->columns, m->kernel->panel_columns);
  int64_t tiles = tg_ceil_div(m->rows, m->kernel->tile_rows);
  if (m->batches % threads == 0 || (m->batches > 1 && tasks >= 6 * threads)) return;
  int64_t spare_columns = tg_round_up(panels, threads) * m->kernel->panel_columns - m->columns;
  if (panels >= threads && (spare_columns * 12 <= m->columns || tiles < 4 * threads) &&
      m->rows <= 4 * m->columns && !keeps_rows_apart(m))
    run->column_blocks = tg_min(panels, tg_round_up(run->column_blocks, threads));
  else
    run->row_blocks = tg_min(tiles, tg_round_up(run->row_blocks, threads));
}

void tg_run_matmul(const tg_step *step, tg_frame *frame) {
  const tg_matmul *m = step->detail;
  matmul_run run = {step, frame, 1, 1};
  if (m->rows > m->block_rows) run.row_blocks = tg_ceil_div(m->rows, m->block_rows);
  if (m->columns > m->block_columns) run.column_blocks = tg_ceil_div(m->columns, m->block_columns);
  const double nanoseconds = m->nanoseconds + (step->epilogue ? step->epilogue->nanoseconds : 0);
  bool is_shared = frame->threads > 1 && nanoseconds >= m->sharing_nanoseconds;
  if (is_shared) balance(m, frame->threads, &run);
  int64_t tasks = m->batches * run.row_blocks * run.column_blocks;
  if (is_shared)
    tg_parallel_for(frame, tasks, nanoseconds, run_blocks, &run);
  else
    run_blocks(&run, 0, tasks, 0);
}
