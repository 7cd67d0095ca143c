/* ttnn.matmul: choosing how its operands are read, and the blocks that it is computed in. */
#include "schedule/matmul.h"

#include "plan/matmul.h"
#include "schedule/parts.h"

#include <math.h>

enum {
  /* What a block of the right operand may take of the second-level cache, beside the next one. */
  BLOCK_BYTES = 256 << 10,
  /* And what a piece of a panel may take of the first-level cache. */
  PIECE_BYTES = 16 << 10,
  /* Up to this many rows, time goes to reading the right operand more than to multiplying. */
  FEW_ROWS = TG_SWEEP_ROWS,
};

static bool is_transposed(const tg_op *op, int side) {
  return tg_get_int(op, side ? TG_KEY_TRANSPOSE_B : TG_KEY_TRANSPOSE_LHS);
}

/* An operand as [batch..., free, depth], on request with adjacent elements along the depth. */
static tg_view factor(tg_scheduler *s, const tg_op *op, int side, bool along_depth) {
  const tg_value *value = op->operands[side];
  bool is_depth_last = is_transposed(op, side) == side;
  tg_view view = along_depth ? tg_operand_along(s, value, value->type->rank - 2 + is_depth_last)
                             : tg_operand_view(s, value);
  if (!is_depth_last) view = tg_transpose_view(view);
  if (view.dims[view.rank - 1] == 1) view.strides[view.rank - 1] = 1;
  return view;
}

static tg_view broadcast_batches(tg_view view, const tg_view *out) {
  for (int d = 0; d < view.rank; d++) {
    if (view.dims[d] == 1) view.strides[d] = d >= view.rank - 2;
    if (d < view.rank - 2) view.dims[d] = out->dims[d];
  }
  return view;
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
  /* Several tiles of dots are bound by loads, which the count leaves out. */
  if (rows > (is_prepacked ? kernel->dot_rows : FEW_ROWS) && columns > kernel->lanes) return false;
  double vectors = (double)tg_ceil_div(depth, (int64_t)kernel->lanes * kernel->group);
  double steps = (double)tg_ceil_div(depth, kernel->group);
  double panel_vectors = (double)tg_ceil_div(columns, kernel->lanes);
  double dots = (double)rows * (double)tg_round_up(columns, 4) * (vectors / 2 + 1.5);
  double panels = ((double)rows * 0.55 + (is_prepacked ? 0 : 2.5)) * panel_vectors * steps;
  return dots < panels;
}

/* Whether the right operand is too large to stay in the nearest cache. */
static bool has_large_right(const tg_matmul *m) {
  return m->depth * m->columns * m->kernel->element_bytes > BLOCK_BYTES / 4;
}

/* Bundles pay to add lanes and to copy the left operand, which a shallow product cannot repay. */
static bool are_bundles_faster(const tg_matmul *m) {
  const int64_t depth_bytes = m->depth * m->kernel->element_bytes;
  return m->kernel->bundle_rows && m->rows > m->kernel->dot_rows && m->rows <= 3 * FEW_ROWS &&
         depth_bytes % TG_RUN_BYTES == 0 && depth_bytes > 1024 && m->columns >= 128;
}

/* Frozen weights are not packed for rows so few that they read as fast in place. */
static tg_matmul_method choose_method(const tg_matmul *m, bool is_frozen) {
  const tg_gemm_kernel *kernel = m->kernel;
  const bool has_dots = tg_column_stride(&m->left) == 1 && tg_row_stride(&m->right) == 1;
  const bool has_rows = tg_column_stride(&m->right) == 1 && tg_row_stride(&m->right) != 0;
  const bool is_large = has_large_right(m), may_pack = is_frozen && (m->rows > 2 || !is_large);
  if (has_dots && !is_frozen && are_bundles_faster(m)) return TG_MATMUL_BUNDLES;
  if (has_dots && are_dots_faster(kernel, m->rows, m->columns, m->depth, may_pack))
    return TG_MATMUL_DOTS;
  /* A sweep copies the left operand, a little at a time, which many columns must repay. */
  bool is_wide = m->columns >= tg_max(2 * (int64_t)kernel->panel_columns, 6 * m->rows);
  if (has_rows && !may_pack && is_wide && m->rows <= FEW_ROWS &&
      (is_large || !kernel->reads_in_place))
    return TG_MATMUL_SWEEP;
  if (is_frozen) return m->rows <= FEW_ROWS ? TG_MATMUL_STREAMED : TG_MATMUL_PREPACKED;
  bool is_in_place = has_rows && kernel->reads_in_place && m->rows <= FEW_ROWS;
  return is_in_place ? TG_MATMUL_IN_PLACE : TG_MATMUL_PACKING;
}

typedef struct block_limits {
  int64_t rows, columns, depth;
} block_limits;

/* With several tiles of rows, one tile's piece of the depth stays in the nearest cache. */
static block_limits limit_dots(tg_matmul *m) {
  const int64_t bytes = m->kernel->element_bytes;
  const bool has_one_pass = m->rows <= m->kernel->dot_rows || m->columns <= m->kernel->lanes;
  m->dot_columns = has_one_pass ? 256 : m->rows <= 2 * m->kernel->dot_rows ? 16 : 64;
  return (block_limits){.rows = tg_max(FEW_ROWS, BLOCK_BYTES / (m->depth * bytes)),
                        .columns = 256,
                        .depth = has_one_pass ? m->depth : 3072 / bytes};
}

/* The bundles of a block of depth stay in the second-level cache while all its columns go by. */
static block_limits limit_bundles(tg_matmul *m) {
  m->dot_columns = 384;
  return (block_limits){.rows = m->rows,
                        .columns = m->dot_columns,
                        .depth = 2 * BLOCK_BYTES / (m->rows * m->kernel->element_bytes)};
}

static block_limits limit_few_rows(const tg_matmul *m) {
  const tg_gemm_kernel *kernel = m->kernel;
  const int64_t piece =
      PIECE_BYTES / tg_panel_bytes(kernel, 1, kernel->panel_columns) * kernel->group;
  block_limits most = {.rows = m->rows, .columns = 256, .depth = piece};
  if (m->method == TG_MATMUL_STREAMED) {
    /* Small pieces keep memory busiest, and large ones the arithmetic. */
    const int64_t tiles = tg_ceil_div(m->rows, kernel->tile_rows);
    most.depth = tiles == 1 ? m->depth : tiles == 2 ? piece / 2 : tiles <= 4 ? piece : 2 * piece;
  } else if (m->method == TG_MATMUL_SWEEP) {
    most.depth = m->depth;
    most.columns = BLOCK_BYTES / 2 / (m->rows * kernel->sum_bytes);
  } else if (m->method == TG_MATMUL_IN_PLACE) {
    most.depth = has_large_right(m) ? piece / 2 : m->depth;
  } else {
    most.depth = 2 * piece;
  }
  return most;
}

static block_limits limit_many_rows(const tg_matmul *m) {
  const int64_t bytes = m->kernel->element_bytes;
  /* Each step of a transposed left operand is on another page. */
  const int64_t depth = tg_column_stride(&m->left) == 1 ? 4096 / bytes : 128;
  const int64_t columns = BLOCK_BYTES / (tg_even_part(m->depth, depth, 16) * bytes);
  return (block_limits){.rows = 768, .columns = tg_min(1024, columns), .depth = depth};
}

static void choose_blocks(tg_matmul *m) {
  const int64_t width = m->kernel->panel_columns;
  const bool is_bundled = m->method == TG_MATMUL_BUNDLES, has_few_rows = m->rows <= FEW_ROWS;
  const bool is_dots = is_bundled || m->method == TG_MATMUL_DOTS;
  block_limits most = is_bundled     ? limit_bundles(m)
                      : is_dots      ? limit_dots(m)
                      : has_few_rows ? limit_few_rows(m)
                                     : limit_many_rows(m);
  m->block_depth = tg_min(m->depth, tg_even_part(m->depth, most.depth, is_dots ? 64 : 8));
  m->block_columns = tg_even_part(m->columns, most.columns / width * width, width);
  m->block_rows = tg_even_part(m->rows, most.rows, m->kernel->tile_rows);
  m->band_rows = has_few_rows ? m->rows : tg_round_up(tg_max(24, 6144 / m->block_columns), 24);
}

static int64_t lay_out_scratch(tg_matmul *m) {
  const tg_gemm_kernel *kernel = m->kernel;
  if (m->method == TG_MATMUL_IN_PLACE || m->method == TG_MATMUL_PACKING) {
    int64_t columns = m->rows > m->band_rows ? m->block_columns : kernel->panel_columns;
    m->sums_offset = tg_round_up(tg_panel_bytes(kernel, m->block_depth, columns), TG_ALIGNMENT);
  }
  if (m->method == TG_MATMUL_BUNDLES)
    m->sums_offset = tg_round_up(
        tg_round_up(m->rows, kernel->bundle_rows) * m->depth * kernel->element_bytes, TG_ALIGNMENT);
  bool keeps_sums = m->block_depth < m->depth || m->method == TG_MATMUL_SWEEP;
  int64_t sums = keeps_sums ? m->block_rows * tg_max(m->block_columns, m->dot_columns) : 0;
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
  return broadcast_batches(pack->to, &m->out);
}

static double estimate_nanoseconds(const tg_matmul *m) {
  const tg_gemm_kernel *kernel = m->kernel;
  double vectors = (double)tg_ceil_div(m->columns, kernel->lanes);
  double steps = (double)m->depth / kernel->group;
  return (double)m->batches * (20 + ((double)m->rows + 2) * vectors * (steps + 4) / 7);
}

/* A small left operand and result are in the caller's cache, and would have to cross to another
 * core. Large ones are spread over the cores already. */
static double estimate_cost_of_sharing(const tg_matmul *m) {
  double bytes =
      (double)(m->batches * m->rows) * (double)(m->depth + m->columns) * m->kernel->element_bytes;
  return 4000 + fmin(bytes / 6, 10000);
}

/* The product as [batch..., rows, columns]. */
static tg_view as_matrices(const tg_view *product, const tg_view *left, const tg_view *right) {
  tg_view shape = *left;
  for (int d = 0; d < shape.rank - 2; d++) shape.dims[d] = tg_max(left->dims[d], right->dims[d]);
  shape.dims[shape.rank - 1] = right->dims[right->rank - 1];
  tg_view out = tg_dense_view(product->buffer, product->dtype, tg_view_dims(&shape));
  out.offset = product->offset;
  return out;
}

static void add_steps(tg_scheduler *s, const tg_view *product, const tg_view *left,
                      const tg_view *right, bool is_right_frozen, bool is_swapped) {
  const int rank = left->rank;
  tg_matmul *m = TG_NEW(tg_plan_scope(s), tg_matmul);
  m->kernel = tg_gemm_kernel_for(left->dtype);
  m->product = *product;
  m->narrows = tg_bytes_of(product->dtype) < m->kernel->sum_bytes;
  m->is_swapped = is_swapped;
  m->out = as_matrices(product, left, right);
  m->left = broadcast_batches(*left, &m->out);
  m->right = broadcast_batches(*right, &m->out);
  if (!is_swapped) merge_batches_into_rows(m);
  m->rows = m->out.dims[rank - 2];
  m->columns = m->out.dims[rank - 1];
  m->depth = left->dims[rank - 1];
  m->batches = tg_view_count(product) / (m->rows * m->columns);
  m->method = choose_method(m, is_right_frozen);
  choose_blocks(m);
  m->nanoseconds = estimate_nanoseconds(m);
  m->sharing_nanoseconds = estimate_cost_of_sharing(m);
  if (m->method == TG_MATMUL_PREPACKED || m->method == TG_MATMUL_STREAMED) m->right = prepack(s, m);

  tg_step *step = tg_add_step(s, TG_STEP_MATMUL, m);
  tg_step_reads(s, step, &m->left);
  tg_step_reads(s, step, &m->right);
  tg_step_writes(s, step, &m->product);
  step->product = &m->product;
  step->scratch_bytes = lay_out_scratch(m);
  step->flops = 2.0 * (double)tg_view_count(product) * (double)m->depth;
}

void tg_add_matmul(tg_scheduler *s, const tg_view *product, const tg_view *left,
                   const tg_view *right, bool is_right_frozen) {
  add_steps(s, product, left, right, is_right_frozen, false);
}

bool tg_plan_matmul(tg_scheduler *s, const tg_op *op) {
  const tg_gemm_kernel *kernel = tg_gemm_kernel_for(tg_operand_type(op, 0)->dtype);
  const tg_view product = tg_dense_result(s, op->results[0]);
  const int64_t rows = product.dims[product.rank - 2], columns = product.dims[product.rank - 1];
  const bool is_swapped = columns == 1 && rows > 1;
  tg_view left = factor(s, op, is_swapped ? 1 : 0, kernel->group > 1 || is_swapped);
  if (tg_column_stride(&left) == 0) left = factor(s, op, is_swapped, true);
  /* A copy of a few columns is cheap beside many rows, or beside panels that are mostly padding. */
  bool wants_dots = !is_swapped && tg_column_stride(&left) == 1 &&
                    (rows > FEW_ROWS || columns <= 4) &&
                    are_dots_faster(kernel, rows, columns, left.dims[left.rank - 1], true);
  const tg_view right = tg_transpose_view(factor(s, op, !is_swapped, wants_dots));
  add_steps(s, &product, &left, &right, tg_is_frozen(s, op->operands[!is_swapped]), is_swapped);
  return true;
}
