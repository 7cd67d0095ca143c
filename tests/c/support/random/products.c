/* Random windows, dots and convolutions. */
#include "support/random/generator.h"

/* The attributes of a window, and the sizes that result. */
typedef struct window {
  dim_list sizes, strides, padding, base_dilations, dilations, positions;
} window;

static void add_window_dim(window *w, int64_t length, tg_ints choice) {
  const int64_t *c = choice.at;
  append(&w->sizes, c[0]);
  append(&w->strides, c[1]);
  append(&w->padding, c[2]);
  append(&w->padding, c[3]);
  append(&w->base_dilations, c[4]);
  append(&w->dilations, c[5]);
  int64_t room = (length ? (length - 1) * c[4] + 1 : 0) + c[2] + c[3] - ((c[0] - 1) * c[5] + 1);
  append(&w->positions, room < 0 ? 0 : room / c[1] + 1);
}

static void add_any_window_dim(generator *g, window *w, int64_t length) {
  int64_t choice[6];
  choice[0] = tg_min(ANY_OF(g, 1, 2, 3, 3, 5), length + 1);
  choice[1] = ANY_OF(g, 1, 1, 1, 2, 2, 3);
  choice[2] = between(g, 0, choice[0] / 2 + one_in(g, 10));
  choice[3] = one_in(g, 2) ? choice[2] : between(g, length > 2 && one_in(g, 4) ? -1 : 0, 2);
  choice[4] = 1 + one_in(g, 10);
  choice[5] = 1 + one_in(g, 6);
  add_window_dim(w, length, (tg_ints){choice, 6});
}

static void set_window(generator *g, tg_op *op, const window *w) {
  tg_builder *b = &g->builder;
  bool conv = op->code == TG_OP_CONVOLUTION;
  if (!conv) tg_set_ints(b, op, TG_KEY_WINDOW_DIMENSIONS, INTS(w->sizes));
  tg_set_ints(b, op, TG_KEY_WINDOW_STRIDES, INTS(w->strides));
  tg_set_ints(b, op, TG_KEY_PADDING, INTS(w->padding));
  tg_set_ints(b, op, conv ? TG_KEY_LHS_DILATION : TG_KEY_BASE_DILATIONS, INTS(w->base_dilations));
  tg_set_ints(b, op, conv ? TG_KEY_RHS_DILATION : TG_KEY_WINDOW_DILATIONS, INTS(w->dilations));
}

static tg_value *emit_window(generator *g, tg_value *x, const window *w) {
  tg_opcode code = any_combiner(g, x->type->dtype);
  tg_value *result = emit_fold(g, TG_OP_REDUCE_WINDOW, code, x, w->positions);
  set_window(g, result->op, w);
  return result;
}

tg_value *make_window(generator *g, tg_value *x) {
  if (!x->type->rank) return nullptr;
  window w = {};
  for (int d = 0, moving = 0; d < x->type->rank; d++)
    if (!one_in(g, 3) && moving++ < 2)
      add_any_window_dim(g, &w, x->type->dims[d]);
    else
      add_window_dim(&w, x->type->dims[d], TG_INTS(1, 1, 0, 0, 1, 1));
  return emit_window(g, x, &w);
}

tg_value *make_scan(generator *g, tg_value *x) {
  if (!x->type->rank) return nullptr;
  window w = {};
  int64_t dim = between(g, 0, x->type->rank - 1), backward = one_in(g, 4);
  for (int d = 0; d < x->type->rank; d++) {
    int64_t reach = d == dim ? tg_max(x->type->dims[d] - 1, 0) : 0;
    add_window_dim(&w, x->type->dims[d],
                   TG_INTS(reach + 1, 1, backward ? 0 : reach, backward ? reach : 0, 1, 1));
  }
  return emit_window(g, x, &w);
}

static tg_dtype product_dtype(generator *g, tg_dtype dtype) {
  if (tg_bytes_of(dtype) >= 4 || dtype == TG_I1 || one_in(g, 2)) return dtype;
  return tg_is_float(dtype) ? TG_F32 : tg_is_signed(dtype) ? TG_I32 : TG_U32;
}

static void append_sizes(dim_list *sizes, const tg_value *x, dim_list dims) {
  for (int i = 0; i < dims.count; i++) append(sizes, x->type->dims[dims.at[i]]);
}

typedef struct dot_operand {
  tg_value *value;
  dim_list batch, depth, free;
} dot_operand;

/* An operand to multiply `x` by. */
static dot_operand other_operand(generator *g, const dot_operand *x) {
  dim_list sizes = {}, kept = {};
  append_sizes(&sizes, x->value, x->batch);
  append_sizes(&kept, x->value, x->batch);
  append_sizes(&kept, x->value, x->free);
  append_sizes(&sizes, x->value, x->depth);
  int bound = sizes.count;
  int64_t elements = tg_max(tg_ints_product(INTS(kept)), tg_ints_product(INTS(sizes))) / 2;
  for (int64_t more = ANY_OF(g, 0, 1, 1, 1, 1, 2); more; more--) {
    append(&sizes, any_size(g, elements));
    elements = tg_max(elements, 1) * sizes.at[sizes.count - 1];
  }
  dot_operand y = {};
  dim_list order = any_order(g, sizes.count), dims = sizes;
  for (int i = 0; i < sizes.count; i++) {
    dims.at[order.at[i]] = sizes.at[i];
    if (i < bound) append(i < x->batch.count ? &y.batch : &y.depth, order.at[i]);
    if (!tg_ints_contain((tg_ints){order.at, bound}, i)) append(&y.free, i);
  }
  y.value = shaped_like(g, x->value, INTS(dims));
  return y;
}

tg_value *make_dot(generator *g, tg_value *x) {
  if (!x->type->rank) return nullptr;
  dot_operand own = {.value = x};
  int64_t contracted = one_in(g, 2) ? x->type->rank - 1 : between(g, 0, x->type->rank);
  for (int d = 0; d < x->type->rank; d++)
    append(d == contracted || one_in(g, 10) ? &own.depth
           : one_in(g, 4)                   ? &own.batch
                                            : &own.free,
           d);
  dot_operand other = other_operand(g, &own);
  const dot_operand *lhs = one_in(g, 3) ? &other : &own, *rhs = lhs == &own ? &other : &own;
  dim_list dims = {};
  append_sizes(&dims, lhs->value, lhs->batch);
  append_sizes(&dims, lhs->value, lhs->free);
  append_sizes(&dims, rhs->value, rhs->free);
  tg_builder *b = &g->builder;
  const tg_type *type = type_of(g, product_dtype(g, x->type->dtype), INTS(dims));
  tg_value *dot = tg_emit(b, TG_OP_DOT_GENERAL, type, TG_VALUES(lhs->value, rhs->value));
  tg_set_ints(b, dot->op, TG_KEY_LHS_BATCHING_DIMENSIONS, INTS(lhs->batch));
  tg_set_ints(b, dot->op, TG_KEY_RHS_BATCHING_DIMENSIONS, INTS(rhs->batch));
  tg_set_ints(b, dot->op, TG_KEY_LHS_CONTRACTING_DIMENSIONS, INTS(lhs->depth));
  tg_set_ints(b, dot->op, TG_KEY_RHS_CONTRACTING_DIMENSIONS, INTS(rhs->depth));
  return dot;
}

/* Where the two leading and then the spatial dimensions are: channels first, last or anywhere. */
static dim_list any_layout(generator *g, int rank) {
  if (one_in(g, 2)) return any_order(g, rank);
  dim_list layout = {{0, rank - 1}, 2};
  for (int d = 1; d < rank - 1; d++) append(&layout, d);
  return layout;
}

static dim_list laid_out(dim_list layout, int64_t first, int64_t second, dim_list spatial) {
  dim_list dims = layout;
  for (int d = 0; d < layout.count; d++)
    dims.at[layout.at[d]] = d == 0 ? first : d == 1 ? second : spatial.at[d - 2];
  return dims;
}

static void set_layout(generator *g, tg_op *op, dim_list layout, tg_ints keys) {
  tg_set_int(&g->builder, op, keys.at[0], layout.at[0]);
  tg_set_int(&g->builder, op, keys.at[1], layout.at[1]);
  tg_set_ints(&g->builder, op, keys.at[2], (tg_ints){layout.at + 2, layout.count - 2});
}

tg_value *make_convolution(generator *g, tg_value *x) {
  int rank = x->type->rank;
  if (rank < 3 || rank > 5 || x->type->dtype == TG_I1 || !tg_element_count(x->type)) return nullptr;
  dim_list in = any_layout(g, rank), filter = any_layout(g, rank);
  dim_list out = one_in(g, 4) ? any_layout(g, rank) : in;
  window w = {};
  for (int d = 2; d < rank; d++) add_any_window_dim(g, &w, x->type->dims[in.at[d]]);
  int64_t batch = x->type->dims[in.at[0]], channels = x->type->dims[in.at[1]];
  int64_t groups = ANY_OF(g, 1, 1, 1, channels, channels % 2 ? 1 : 2);
  int64_t batch_groups = groups == 1 && batch % 2 == 0 && one_in(g, 8) ? 2 : 1;
  int64_t each = groups * batch_groups;
  int64_t pixels = batch * tg_ints_product(INTS(w.positions));
  int64_t taps = channels / groups * tg_ints_product(INTS(w.sizes));
  int64_t features = each * tg_max(any_size(g, each * tg_max(pixels, taps) / 2), 1);
  dim_list kernel_dims = laid_out(filter, features, channels / groups, w.sizes);
  dim_list dims = laid_out(out, batch / batch_groups, features, w.positions);
  tg_value *kernel = shaped_like(g, x, INTS(kernel_dims));
  const tg_type *type = type_of(g, product_dtype(g, x->type->dtype), INTS(dims));
  tg_value *result = tg_emit(&g->builder, TG_OP_CONVOLUTION, type, TG_VALUES(x, kernel));
  set_window(g, result->op, &w);
  tg_set_int(&g->builder, result->op, TG_KEY_FEATURE_GROUP_COUNT, groups);
  tg_set_int(&g->builder, result->op, TG_KEY_BATCH_GROUP_COUNT, batch_groups);
  set_layout(g, result->op, in,
             TG_INTS(TG_KEY_INPUT_BATCH_DIMENSION, TG_KEY_INPUT_FEATURE_DIMENSION,
                     TG_KEY_INPUT_SPATIAL_DIMENSIONS));
  set_layout(g, result->op, filter,
             TG_INTS(TG_KEY_KERNEL_OUTPUT_FEATURE_DIMENSION, TG_KEY_KERNEL_INPUT_FEATURE_DIMENSION,
                     TG_KEY_KERNEL_SPATIAL_DIMENSIONS));
  set_layout(g, result->op, out,
             TG_INTS(TG_KEY_OUTPUT_BATCH_DIMENSION, TG_KEY_OUTPUT_FEATURE_DIMENSION,
                     TG_KEY_OUTPUT_SPATIAL_DIMENSIONS));
  return result;
}
