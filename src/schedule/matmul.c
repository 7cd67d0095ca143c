/* ttnn.matmul: choosing how its operands are read, and the blocks that it is computed in. */
#include "plan/matmul.h"
#include "schedule/scheduler.h"

enum {
  /* What a block of the right operand may take of the second-level cache, beside the next one. */
  BLOCK_BYTES = 256 << 10,
  /* Up to this many rows, time goes to reading the right operand more than to multiplying. */
  FEW_ROWS = 48,
};

static tg_view transposed(tg_view view) {
  int64_t order[TG_MAX_RANK];
  for (int d = 0; d < view.rank; d++) order[d] = d < view.rank - 2 ? d : 2 * view.rank - 3 - d;
  return tg_permute_view(&view, (tg_ints){order, view.rank});
}

static bool is_transposed(const tg_op *op, int side) {
  return tg_get_int(op, side ? TG_KEY_TRANSPOSE_B : TG_KEY_TRANSPOSE_LHS);
}

/* An operand as [batch..., free, depth], on request with adjacent elements along the depth. */
static tg_view factor(tg_scheduler *s, const tg_op *op, int side, bool along_depth) {
  const tg_value *value = op->operands[side];
  bool is_depth_last = is_transposed(op, side) == side;
  tg_view view = along_depth ? tg_operand_along(s, value, value->type->rank - 2 + is_depth_last)
                             : tg_operand_view(s, value);
  if (!is_depth_last) view = transposed(view);
  for (int d = view.rank - 2; d < view.rank; d++)
    if (view.dims[d] == 1) view.strides[d] = 1;
  return view;
}

static void broadcast_batches(tg_view *view, const tg_view *out) {
  for (int d = 0; d < view->rank - 2; d++) {
    if (view->dims[d] == 1) view->strides[d] = 0;
    view->dims[d] = out->dims[d];
  }
}

/* Batches that share their right operand become more rows. */
static void merge_batches_into_rows(tg_matmul *m) {
  const int row = m->out.rank - 2;
  for (int d = row - 1; d >= 0; d--) {
    int64_t rows = m->left.dims[row];
    if (m->out.dims[d] == 1) continue;
    if (m->right.strides[d]) return;
    if (rows == 1) m->left.strides[row] = m->left.strides[d];
    if (m->left.strides[d] != rows * m->left.strides[row]) return;
    m->left.dims[row] = m->out.dims[row] = rows * m->out.dims[d];
    m->left.dims[d] = m->right.dims[d] = m->out.dims[d] = 1;
  }
}

/* Compares rough cycles for one row block: dot products pay to add across lanes, while panels pay
 * for padding, and for the transpose that packs them. */
static bool are_dots_faster(const tg_gemm_kernel *kernel, int64_t rows, int64_t columns,
                            int64_t depth, bool is_prepacked) {
  if (rows > FEW_ROWS && columns > kernel->lanes) return false;
  double vectors = (double)tg_ceil_div(depth, (int64_t)kernel->lanes * kernel->group);
  double steps = (double)tg_ceil_div(depth, kernel->group);
  double panel_vectors = (double)tg_ceil_div(columns, kernel->lanes);
  double dots = (double)rows * (double)tg_round_up(columns, 4) * (vectors / 2 + 1.5);
  double panels = ((double)rows * 0.55 + (is_prepacked ? 0 : 2.5)) * panel_vectors * steps;
  return dots < panels;
}

static tg_matmul_method choose_method(const tg_matmul *m, bool is_frozen) {
  const tg_gemm_kernel *kernel = m->kernel;
  bool has_dots = tg_column_stride(&m->left) == 1 && tg_row_stride(&m->right) == 1;
  if (has_dots && are_dots_faster(kernel, m->rows, m->columns, m->depth, is_frozen))
    return TG_MATMUL_DOTS;
  if (is_frozen) return TG_MATMUL_PREPACKED;
  bool has_rows = tg_column_stride(&m->right) == 1 && tg_row_stride(&m->right) != 0;
  return kernel->reads_in_place && has_rows && m->rows <= FEW_ROWS ? TG_MATMUL_IN_PLACE
                                                                   : TG_MATMUL_PACKING;
}

/* The size of the fewest even parts of at most about `most`, in whole units. */
static int64_t even_part(int64_t size, int64_t most, int64_t unit) {
  return tg_round_up(tg_ceil_div(size, tg_ceil_div(size, tg_max(most, unit))), unit);
}

static void choose_blocks(tg_matmul *m) {
  const tg_gemm_kernel *kernel = m->kernel;
  const int64_t width = kernel->panel_columns, bytes = kernel->element_bytes;
  const bool has_few_rows = m->rows <= FEW_ROWS;
  int64_t depth = 4096 / bytes, columns, rows = 768;
  if (tg_column_stride(&m->left) != 1) depth = 128;
  if (m->method == TG_MATMUL_DOTS) {
    depth = m->depth;
    columns = 256;
    rows = has_few_rows ? m->rows : tg_max(FEW_ROWS, BLOCK_BYTES / (m->depth * bytes));
  } else if (has_few_rows && m->method != TG_MATMUL_PREPACKED && tg_column_stride(&m->right) == 1) {
    /* A few rows of the right operand at a time, so that each is read in a long run. */
    if (m->depth * m->columns * bytes > BLOCK_BYTES / 4) depth = 32;
    columns = BLOCK_BYTES / (m->rows * kernel->sum_bytes);
  } else {
    if (has_few_rows) depth = 4096 / bytes;
    int64_t block_bytes = has_few_rows ? BLOCK_BYTES / 2 : BLOCK_BYTES;
    columns = tg_min(1024, block_bytes / (even_part(m->depth, depth, 16) * bytes));
  }
  m->block_depth = tg_min(m->depth, even_part(m->depth, depth, 16));
  m->block_columns = even_part(m->columns, columns / width * width, width);
  m->block_rows = even_part(m->rows, rows, kernel->tile_rows);
  m->band_rows = has_few_rows ? m->rows : tg_round_up(tg_max(24, 6144 / m->block_columns), 24);
}

static int64_t lay_out_scratch(tg_matmul *m) {
  const tg_gemm_kernel *kernel = m->kernel;
  if (m->method == TG_MATMUL_DOTS) return 0;
  bool packs_blocks = m->method == TG_MATMUL_PACKING && m->rows > m->band_rows;
  int64_t columns = packs_blocks ? m->block_columns : kernel->panel_columns;
  if (m->method != TG_MATMUL_PREPACKED)
    m->sums_offset = tg_round_up(tg_panel_bytes(kernel, m->block_depth, columns), TG_ALIGNMENT);
  int64_t sums = m->block_depth < m->depth ? m->block_rows * m->block_columns : 0;
  return m->sums_offset + sums * kernel->sum_bytes;
}

/* Adds a pack step, and gives its result. A matrix that batches share is packed once. */
static tg_view prepack(tg_scheduler *s, const tg_matmul *m) {
  tg_pack *pack = TG_NEW(tg_plan_scope(s), tg_pack);
  const int rank = m->right.rank;
  pack->kernel = m->kernel;
  pack->from = m->right;
  for (int d = 0; d < rank - 2; d++)
    if (!pack->from.strides[d]) pack->from.dims[d] = 1;
  tg_view shape = pack->from;
  shape.dims[rank - 2] = 1;
  shape.dims[rank - 1] = tg_panel_bytes(m->kernel, m->depth, m->columns) / m->kernel->element_bytes;
  pack->to = tg_temporary(s, shape.dtype, tg_view_dims(&shape));
  tg_step *step = tg_add_step(s, TG_STEP_PACK, pack);
  tg_step_reads(s, step, &pack->from);
  tg_step_writes(s, step, &pack->to);
  tg_view packed = pack->to;
  broadcast_batches(&packed, &m->out);
  return packed;
}

static void find_operands(tg_scheduler *s, const tg_op *op, tg_matmul *m) {
  const int rank = m->product.rank;
  const int64_t rows = m->product.dims[rank - 2], columns = m->product.dims[rank - 1];
  m->is_swapped = columns == 1 && rows > 1;
  m->out = m->is_swapped ? transposed(m->product) : m->product;
  const int left = m->is_swapped, right = !left;
  m->left = factor(s, op, left, m->kernel->group > 1 || m->is_swapped);
  if (tg_column_stride(&m->left) == 0) m->left = factor(s, op, left, true);
  m->depth = m->left.dims[rank - 1];
  /* A copy of a few columns is cheap beside many rows. */
  bool wants_dots = !m->is_swapped && tg_column_stride(&m->left) == 1 && rows > FEW_ROWS &&
                    are_dots_faster(m->kernel, rows, columns, m->depth, true);
  m->right = transposed(factor(s, op, right, wants_dots));
  broadcast_batches(&m->left, &m->out);
  broadcast_batches(&m->right, &m->out);
  if (!m->is_swapped) merge_batches_into_rows(m);
  m->rows = m->out.dims[rank - 2];
  m->columns = m->out.dims[rank - 1];
  m->batches = tg_view_count(&m->out) / (m->rows * m->columns);
}

static double estimate_nanoseconds(const tg_matmul *m) {
  const tg_gemm_kernel *kernel = m->kernel;
  double vectors = (double)tg_ceil_div(m->columns, kernel->lanes);
  double steps = (double)m->depth / kernel->group;
  return (double)m->batches * (20 + ((double)m->rows + 2) * vectors * (steps + 4) / 7);
}

bool tg_plan_matmul(tg_scheduler *s, const tg_op *op) {
  tg_matmul *m = TG_NEW(tg_plan_scope(s), tg_matmul);
  m->kernel = tg_gemm_kernel_for(tg_operand_type(op, 0)->dtype);
  m->product = tg_dense_result(s, op->results[0]);
  m->narrows = tg_bytes_of(m->product.dtype) < m->kernel->sum_bytes;
  find_operands(s, op, m);
  m->method = choose_method(m, tg_is_frozen(s, op->operands[!m->is_swapped]));
  choose_blocks(m);
  m->nanoseconds = estimate_nanoseconds(m);
  if (m->method == TG_MATMUL_PREPACKED) m->right = prepack(s, m);

  tg_step *step = tg_add_step(s, TG_STEP_MATMUL, m);
  tg_step_reads(s, step, &m->left);
  tg_step_reads(s, step, &m->right);
  tg_step_writes(s, step, &m->product);
  step->product = &m->product;
  step->scratch_bytes = lay_out_scratch(m);
  step->flops = 2.0 * (double)tg_view_count(&m->out) * (double)m->depth;
  return true;
}
