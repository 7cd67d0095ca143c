/* Dots and convolutions, as a matrix of widened elements times a few columns at a time. */
#include "ir/attr_views.h"
#include "reference/call.h"
#include "reference/view.h"

enum { PANEL = 8 }; /* columns that share one pass over the matrix */

typedef struct product {
  const tg_tensor *out;
  tg_dtype dtype;
  tg_offsets out_rows;
  int64_t depth;
  bool uses_real_panel;
  tg_scalar *matrix;         /* rows by depth */
  tg_scalar (*panel)[PANEL]; /* depth by columns */
  double (*real_panel)[PANEL];
  int64_t out_columns[PANEL];
  int columns;
} product;

static product new_product(const tg_call *call, tg_offsets out_rows, int64_t depth) {
  tg_scope *scope = call->scratch;
  return (product){.out = call->out,
                   .dtype = call->out->type->dtype,
                   .out_rows = out_rows,
                   .depth = depth,
                   .uses_real_panel = tg_is_float(call->out->type->dtype) && depth > TG_SHORT_SUM,
                   .matrix = tg_allocate(scope, out_rows.count, depth * sizeof(tg_scalar)),
                   .panel = tg_allocate(scope, depth, PANEL * sizeof(tg_scalar)),
                   .real_panel = tg_allocate(scope, depth, PANEL * sizeof(double))};
}

static void load_matrix(product *p, const tg_tensor *tensor, int64_t base, const int64_t *rows,
                        tg_offsets depth) {
  for (int64_t m = 0; m < p->out_rows.count; m++)
    for (int64_t k = 0; k < p->depth; k++)
      p->matrix[m * p->depth + k] = tg_element_as(p->dtype, tensor, base + rows[m] + depth.at[k]);
}

static void set_in_column(product *p, int64_t k, tg_scalar x) {
  if (p->uses_real_panel)
    p->real_panel[k][p->columns] = x.real;
  else
    p->panel[k][p->columns] = x;
}

/* Long sums of floats are where real models spend their time, so theirs is a loop that compilers
 * vectorise. */
static void multiply_real_row(const product *p, const tg_scalar *row, tg_scalar *results) {
  double sums[PANEL] = {};
  for (int64_t k = 0; k < p->depth; k++)
#pragma GCC unroll 8
    for (int n = 0; n < PANEL; n++) sums[n] += row[k].real * p->real_panel[k][n];
  for (int n = 0; n < PANEL; n++) results[n].real = sums[n];
}

static void multiply_row(const product *p, const tg_scalar *row, tg_scalar *sums) {
  for (int64_t k = 0; k < p->depth; k++)
    for (int n = 0; n < p->columns; n++)
      sums[n] = (p->depth > TG_SHORT_SUM ? tg_add_product : tg_add_rounded_product)(
          p->dtype, sums[n], row[k], p->panel[k][n]);
}

static void multiply_panel(product *p) {
  for (int64_t m = 0; p->columns && m < p->out_rows.count; m++) {
    tg_scalar sums[PANEL] = {};
    (p->uses_real_panel ? multiply_real_row : multiply_row)(p, &p->matrix[m * p->depth], sums);
    for (int n = 0; n < p->columns; n++)
      tg_set_element(p->out, p->out_rows.at[m] + p->out_columns[n], sums[n]);
  }
  p->columns = 0;
}

/* The column just set belongs at this offset in the result. */
static void finish_column(product *p, int64_t out_offset) {
  p->out_columns[p->columns++] = out_offset;
  if (p->columns == PANEL) multiply_panel(p);
}

/* One operand of a dot, by the three roles of its dimensions. */
typedef struct dot_side {
  tg_ints batch_dims, free_dims, depth_dims;
  tg_offsets batch, free, depth;
} dot_side;

static dot_side side_of(const tg_call *call, bool right) {
  tg_scope *scope = call->scratch;
  const tg_op *op = call->op;
  const tg_type *type = call->in[right].type;
  tg_ints batch =
      tg_get_ints(op, right ? TG_KEY_RHS_BATCHING_DIMENSIONS : TG_KEY_LHS_BATCHING_DIMENSIONS);
  tg_ints depth = tg_get_ints(op, right ? TG_KEY_RHS_CONTRACTING_DIMENSIONS
                                        : TG_KEY_LHS_CONTRACTING_DIMENSIONS);
  tg_ints groups = right ? tg_get_ints(op, TG_KEY_RHS_GROUP_DIMENSIONS) : (tg_ints){};
  tg_ints bound = tg_remaining_dims(
      scope, type->rank, tg_remaining_dims(scope, type->rank, batch, depth), (tg_ints){});
  tg_ints free = tg_remaining_dims(scope, type->rank, bound, groups);
  return (dot_side){batch,
                    free,
                    depth,
                    tg_offsets_along(scope, type, batch),
                    tg_offsets_along(scope, type, free),
                    tg_offsets_along(scope, type, depth)};
}

void tg_eval_dot_general(const tg_call *call) {
  dot_side lhs = side_of(call, false), rhs = side_of(call, true);
  int64_t rows = lhs.free.count, columns = rhs.free.count;
  int64_t *out_rows = TG_NEW_ARRAY(call->scratch, int64_t, rows);
  for (int64_t m = 0; m < rows; m++) out_rows[m] = m * columns;
  product p = new_product(call, (tg_offsets){out_rows, rows}, lhs.depth.count);
  for (int64_t b = 0; b < lhs.batch.count; b++) {
    load_matrix(&p, &call->in[0], lhs.batch.at[b], lhs.free.at, lhs.depth);
    for (int64_t n = 0; n < columns; n++) {
      int64_t column = rhs.batch.at[b] + rhs.free.at[n];
      for (int64_t k = 0; k < p.depth; k++)
        set_in_column(&p, k, tg_element_as(p.dtype, &call->in[1], column + rhs.depth.at[k]));
      finish_column(&p, b * rows * columns + n);
    }
    multiply_panel(&p);
  }
}

/* The group that holds `position`, by one row of the group sizes, or -1. */
static int64_t group_at(const tg_tensor *sizes, int64_t row, int64_t position) {
  int64_t groups = sizes->type->dims[sizes->type->rank - 1];
  int64_t first = sizes->type->rank == 1 ? 0 : row * groups;
  for (int64_t g = 0; g < groups; g++) {
    position -= tg_max(tg_load_index(sizes->type->dtype, sizes->data, first + g), 0);
    if (position < 0) return g;
  }
  return -1;
}

/* A ragged free dimension picks a group of rhs, and a ragged contraction a group of the result. */
void tg_eval_ragged_dot(const tg_call *call) {
  dot_side lhs = side_of(call, false), rhs = side_of(call, true);
  int64_t ragged = tg_get_ints(call->op, TG_KEY_LHS_RAGGED_DIMENSIONS).at[0];
  if (tg_ints_contain(lhs.batch_dims, ragged)) {
    tg_eval_dot_general(call);
    return;
  }
  bool contracts = tg_ints_contain(lhs.depth_dims, ragged);
  tg_ints family = contracts ? lhs.depth_dims : lhs.free_dims;
  int64_t length = call->in->type->dims[ragged], inner = 1;
  for (int i = tg_ints_find(family, ragged) + 1; i < family.count; i++)
    inner *= call->in->type->dims[family.at[i]];
  tg_offsets groups = tg_offsets_along(call->scratch, call->in[1].type,
                                       tg_get_ints(call->op, TG_KEY_RHS_GROUP_DIMENSIONS));
  tg_dtype dtype = call->out->type->dtype;
  int64_t count = tg_element_count(call->out->type), rows = lhs.batch.count * lhs.free.count;
  tg_scalar *sums = TG_NEW_ARRAY(call->scratch, tg_scalar, count);
  for (int64_t i = 0; i < rows * lhs.depth.count; i++) {
    int64_t row = i / lhs.depth.count, k = i % lhs.depth.count;
    int64_t b = row / lhs.free.count, m = row % lhs.free.count;
    int64_t along = (contracts ? b * lhs.depth.count + k : row) / inner;
    int64_t g = group_at(&call->in[2], along / length, along % length);
    if (g < 0) continue;
    tg_scalar x =
        tg_element_as(dtype, call->in, lhs.batch.at[b] + lhs.free.at[m] + lhs.depth.at[k]);
    tg_scalar *sum = &sums[(contracts ? g * rows + row : row) * rhs.free.count];
    int64_t base = groups.at[contracts ? 0 : g] + rhs.batch.at[b] + rhs.depth.at[k];
    for (int64_t n = 0; n < rhs.free.count; n++)
      sum[n] = tg_add_product(dtype, sum[n], x,
                              tg_element_as(dtype, &call->in[1], base + rhs.free.at[n]));
  }
  for (int64_t i = 0; i < count; i++) tg_set_element(call->out, i, sums[i]);
}

typedef struct convolution {
  tg_strided input;
  tg_ints input_dims; /* the spatial ones */
  tg_window_dim windows[TG_MAX_RANK];
  int64_t window_sizes[TG_MAX_RANK], out_sizes[TG_MAX_RANK];
  int64_t channels, channel_stride; /* of one group */
} convolution;

/* Where a tap of the window at `position` is in the input, or -1 for padding and holes. */
static int64_t tap_offset(const convolution *c, const int64_t *position, const int64_t *tap) {
  int64_t offset = 0;
  for (int d = 0; d < c->input_dims.count; d++) {
    const tg_window_dim *w = &c->windows[d];
    int64_t dim = c->input_dims.at[d], step = w->reversed ? w->size - 1 - tap[d] : tap[d];
    int64_t at = position[d] * w->stride + step * w->window_dilation - w->pad_low;
    if (at < 0 || at % w->base_dilation) return -1;
    if (at / w->base_dilation >= c->input.tensor->type->dims[dim]) return -1;
    offset += at / w->base_dilation * c->input.strides[dim];
  }
  return offset;
}

static void load_patch(product *p, const convolution *c, int64_t base, const int64_t *position) {
  int64_t tap[TG_MAX_RANK] = {};
  for (int64_t k = 0; k < p->depth;) {
    int64_t offset = tap_offset(c, position, tap);
    for (int64_t i = 0; i < c->channels; i++, k++) {
      int64_t at = base + offset + i * c->channel_stride;
      set_in_column(p, k,
                    offset < 0 ? (tg_scalar){} : tg_element_as(p->dtype, c->input.tensor, at));
    }
    tg_next_index((tg_ints){c->window_sizes, c->input_dims.count}, tap);
  }
}

static tg_offsets offsets_by_key(const tg_call *call, const tg_tensor *tensor, tg_key key) {
  return tg_offsets_along(call->scratch, tensor->type, TG_INTS(tg_get_int(call->op, key)));
}

/* The kernel's elements for one output feature: taps first, then channels. */
static tg_offsets kernel_depth(const tg_call *call) {
  tg_ints spatial = tg_get_ints(call->op, TG_KEY_KERNEL_SPATIAL_DIMENSIONS);
  int64_t dims[TG_MAX_RANK];
  for (int d = 0; d < spatial.count; d++) dims[d] = spatial.at[d];
  dims[spatial.count] = tg_get_int(call->op, TG_KEY_KERNEL_INPUT_FEATURE_DIMENSION);
  return tg_offsets_along(call->scratch, call->in[1].type, (tg_ints){dims, spatial.count + 1});
}

static convolution describe(const tg_call *call) {
  const tg_op *op = call->op;
  convolution c = {.input = tg_whole(call->in),
                   .input_dims = tg_get_ints(op, TG_KEY_INPUT_SPATIAL_DIMENSIONS)};
  c.channels = call->in[1].type->dims[tg_get_int(op, TG_KEY_KERNEL_INPUT_FEATURE_DIMENSION)];
  c.channel_stride = c.input.strides[tg_get_int(op, TG_KEY_INPUT_FEATURE_DIMENSION)];
  for (int d = 0; d < c.input_dims.count; d++) {
    c.windows[d] = tg_window_of(op, d);
    c.window_sizes[d] = c.windows[d].size;
    c.out_sizes[d] = call->out->type->dims[tg_get_ints(op, TG_KEY_OUTPUT_SPATIAL_DIMENSIONS).at[d]];
  }
  return c;
}

void tg_eval_convolution(const tg_call *call) {
  const tg_op *op = call->op;
  convolution c = describe(call);
  tg_offsets filters = offsets_by_key(call, &call->in[1], TG_KEY_KERNEL_OUTPUT_FEATURE_DIMENSION);
  tg_offsets features = offsets_by_key(call, call->out, TG_KEY_OUTPUT_FEATURE_DIMENSION);
  tg_offsets images = offsets_by_key(call, call->out, TG_KEY_OUTPUT_BATCH_DIMENSION);
  tg_offsets depth = kernel_depth(call);
  tg_offsets pixels = tg_offsets_along(call->scratch, call->out->type,
                                       tg_get_ints(op, TG_KEY_OUTPUT_SPATIAL_DIMENSIONS));
  int64_t batch_groups = tg_get_int(op, TG_KEY_BATCH_GROUP_COUNT);
  int64_t groups = tg_max(tg_max(batch_groups, tg_get_int(op, TG_KEY_FEATURE_GROUP_COUNT)), 1);
  int64_t image_stride = c.input.strides[tg_get_int(op, TG_KEY_INPUT_BATCH_DIMENSION)];
  int64_t group_stride =
      batch_groups > 1 ? images.count * image_stride : c.channels * c.channel_stride;
  int64_t rows = features.count / groups, position[TG_MAX_RANK] = {};
  product p = new_product(call, (tg_offsets){features.at, rows}, depth.count);
  for (int64_t g = 0; g < groups; g++) {
    load_matrix(&p, &call->in[1], 0, filters.at + g * rows, depth);
    for (int64_t image = 0; image < images.count; image++)
      for (int64_t i = 0; i < pixels.count; i++) {
        load_patch(&p, &c, g * group_stride + image * image_stride, position);
        finish_column(&p, features.at[g * rows] + images.at[image] + pixels.at[i]);
        tg_next_index((tg_ints){c.out_sizes, c.input_dims.count}, position);
      }
    multiply_panel(&p);
  }
}
