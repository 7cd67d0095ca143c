/* Random reductions, windows, sorts, dots and convolutions. */
#include "support/random/generator.h"

#include <math.h>

tg_opcode any_combiner(generator *g, tg_dtype dtype) {
  if (!tg_is_float(dtype) && one_in(g, dtype == TG_I1 ? 1 : 4))
    return ANY_OF(g, TG_OP_AND, TG_OP_OR, TG_OP_XOR);
  return ANY_OF(g, TG_OP_ADD, TG_OP_ADD, TG_OP_ADD, TG_OP_ADD, TG_OP_MAXIMUM, TG_OP_MAXIMUM,
                TG_OP_MINIMUM, TG_OP_MULTIPLY);
}

/* A builder for a new region of `op` that takes scalars. */
static tg_builder open_region(tg_builder *b, tg_op *op, tg_ints dtypes) {
  tg_builder inner = *b;
  inner.block = tg_add_region(b, op);
  for (int i = 0; i < dtypes.count; i++)
    tg_add_argument(b, inner.block, tg_scalar_type(b->scope, dtypes.at[i]));
  return inner;
}

static void yield(tg_builder *b, tg_value *result) { TG_PUSH(b->scope, b->block->results, result); }

void add_combiner(tg_builder *b, tg_op *op, tg_opcode code, tg_dtype dtype) {
  tg_builder inner = open_region(b, op, TG_INTS(dtype, dtype));
  tg_value **x = inner.block->arguments.items;
  yield(&inner, code == TG_OP_COUNT ? x[1] : tg_emit_binary(&inner, code, x[0], x[1]));
}

/* Any other initial value may be used any number of times. */
static tg_value *identity(generator *g, tg_opcode code, tg_dtype dtype) {
  uint64_t ones = UINT64_MAX >> (64 - tg_dtypes[dtype].bits), bits = code == TG_OP_MULTIPLY;
  uint64_t largest = tg_is_signed(dtype) ? ones >> 1 : ones;
  if (code == TG_OP_AND) bits = ones;
  if (code == TG_OP_MINIMUM) bits = largest;
  if (code == TG_OP_MAXIMUM) bits = ones ^ largest;
  if (tg_is_float(dtype))
    bits = tg_encode_float(dtype, code == TG_OP_MINIMUM   ? INFINITY
                                  : code == TG_OP_MAXIMUM ? -INFINITY
                                                          : (double)bits);
  return tg_emit_bits(&g->builder, type_of(g, dtype, (tg_ints){0}), bits);
}

static tg_value *emit_fold(generator *g, tg_opcode kind, tg_opcode code, tg_value *x,
                           dim_list dims) {
  tg_dtype dtype = x->type->dtype;
  bool is_idempotent = code == TG_OP_MAXIMUM || code == TG_OP_MINIMUM;
  tg_value *initial = is_idempotent && !g->portable && kind == TG_OP_REDUCE && one_in(g, 4)
                          ? shaped_like(g, x, (tg_ints){0})
                          : identity(g, code, dtype);
  tg_value *result =
      tg_emit(&g->builder, kind, type_of(g, dtype, INTS(dims)), TG_VALUES(x, initial));
  add_combiner(&g->builder, result->op, code, dtype);
  return result;
}

static tg_value *emit_reduce(generator *g, tg_opcode code, tg_value *x, dim_list *kept) {
  dim_list reduced = {0}, dims = {0};
  int64_t surely = one_in(g, 2) ? x->type->rank - 1 : between(g, 0, x->type->rank);
  for (int d = 0; d < x->type->rank; d++) {
    bool is_reduced = d == surely || one_in(g, 5);
    append(is_reduced ? &reduced : kept, d);
    if (!is_reduced) append(&dims, x->type->dims[d]);
  }
  tg_value *result = emit_fold(g, TG_OP_REDUCE, code, x, dims);
  tg_set_ints(&g->builder, result->op, TG_KEY_DIMENSIONS, INTS(reduced));
  return result;
}

tg_value *make_reduce(generator *g, tg_value *x) {
  return emit_reduce(g, any_combiner(g, x->type->dtype), x, &(dim_list){0});
}

/* A reduction that is broadcast back over its operand, as in softmax and the norms. */
tg_value *make_normalisation(generator *g, tg_value *x) {
  tg_dtype dtype = x->type->dtype;
  dim_list kept = {0};
  tg_value *source = one_in(g, 3) ? make_binary(g, x) : x;
  tg_value *total = emit_reduce(g, any_combiner(g, dtype), source, &kept);
  if (one_in(g, 2)) total = make_binary(g, total);
  if (one_in(g, 4)) TG_PUSH(g->builder.scope, g->pool, total);
  tg_opcode code = !g->whole_numbers && one_in(g, 2) ? TG_OP_DIVIDE : TG_OP_SUBTRACT;
  return tg_emit_binary(&g->builder, dtype == TG_I1 ? TG_OP_XOR : code, x,
                        tg_emit_broadcast(&g->builder, total, tg_dims(x->type), INTS(kept)));
}

static tg_value *positions(generator *g, const tg_value *x, int64_t dim) {
  const tg_type *type = type_of(g, TG_I32, tg_dims(x->type));
  tg_value *iota = tg_emit(&g->builder, TG_OP_IOTA, type, (tg_values){0});
  tg_set_int(&g->builder, iota->op, TG_KEY_IOTA_DIMENSION, dim);
  return iota;
}

/* Pools all but one of an op's results, and returns that one. */
static tg_value *any_result(generator *g, const tg_op *op) {
  int64_t chosen = between(g, 0, op->result_count - 1);
  for (int i = 0; i < op->result_count; i++)
    if (i != chosen) TG_PUSH(g->builder.scope, g->pool, op->results[i]);
  return op->results[chosen];
}

/* As JAX writes it: NaN wins, and so does the first of equals. */
static void add_argmax_region(tg_builder *b, tg_op *op, tg_dtype dtype, tg_direction better) {
  tg_builder r = open_region(b, op, TG_INTS(dtype, TG_I32, dtype, TG_I32));
  tg_value **x = r.block->arguments.items;
  tg_value *beats = tg_emit_compare(&r, better, x[0], x[2]);
  tg_value *wins = tg_emit_binary(&r, TG_OP_OR, beats, tg_emit_compare(&r, TG_NE, x[0], x[0]));
  tg_value *equal = tg_emit_compare(&r, TG_EQ, x[0], x[2]);
  tg_value *first = tg_emit_binary(&r, TG_OP_AND, equal, tg_emit_compare(&r, TG_LT, x[1], x[3]));
  tg_value *chosen = tg_emit_binary(&r, TG_OP_OR, wins, first);
  yield(&r, tg_emit_select(&r, wins, x[0], x[2]));
  yield(&r, tg_emit_select(&r, chosen, x[1], x[3]));
}

tg_value *make_argmax(generator *g, tg_value *x) {
  if (!x->type->rank) return NULL;
  tg_dtype dtype = x->type->dtype;
  int64_t dim = between(g, 0, x->type->rank - 1);
  bool largest = one_in(g, 2);
  dim_list dims = {0};
  for (int d = 0; d < x->type->rank; d++)
    if (d != dim) append(&dims, x->type->dims[d]);
  tg_value *iota = positions(g, x, dim);
  tg_value *worst = identity(g, largest ? TG_OP_MAXIMUM : TG_OP_MINIMUM, dtype);
  tg_op *op = tg_add_op(
      &g->builder, TG_OP_REDUCE, TG_VALUES(x, iota, worst, identity(g, TG_OP_ADD, TG_I32)), 2,
      (const tg_type *[]){type_of(g, dtype, INTS(dims)), type_of(g, TG_I32, INTS(dims))});
  tg_set_ints(&g->builder, op, TG_KEY_DIMENSIONS, TG_INTS(dim));
  add_argmax_region(&g->builder, op, dtype, largest ? TG_GT : TG_LT);
  return op->results[1];
}

tg_value *make_sort(generator *g, tg_value *x) {
  if (!x->type->rank) return NULL;
  tg_builder *b = &g->builder;
  int64_t last = x->type->rank - 1, dim = one_in(g, 2) ? last : between(g, 0, last);
  tg_dtype dtype = x->type->dtype;
  if (dim == last && dtype != TG_I1 && one_in(g, 3)) {
    dim_list dims = dims_of(x);
    dims.at[last] = between(g, tg_min(dims.at[last], 1), dims.at[last]);
    tg_op *top = tg_add_op(
        b, TG_OP_CHLO_TOP_K, TG_VALUES(x), 2,
        (const tg_type *[]){type_of(g, dtype, INTS(dims)), type_of(g, TG_I32, INTS(dims))});
    tg_set_int(b, top, TG_KEY_K, dims.at[last]);
    return any_result(g, top);
  }
  tg_value *other = one_in(g, 2) ? positions(g, x, dim) : value_of(g, x->type);
  int count = (int)between(g, 1, 2);
  tg_op *sort = tg_add_op(b, TG_OP_SORT, (tg_values){(tg_value *[]){x, other}, count, 0}, count,
                          (const tg_type *[]){x->type, other->type});
  tg_set_int(b, sort, TG_KEY_DIMENSION, dim);
  tg_set_int(b, sort, TG_KEY_IS_STABLE, true);
  const int64_t dtypes[] = {dtype, dtype, other->type->dtype, other->type->dtype};
  tg_builder r = open_region(b, sort, (tg_ints){dtypes, 2 * count});
  tg_value **keys = r.block->arguments.items;
  tg_value *before = tg_emit_compare(&r, ANY_OF(g, TG_LT, TG_GT), keys[0], keys[1]);
  if (tg_is_float(dtype)) tg_set_int(b, before->op, TG_KEY_COMPARE_TYPE, TG_COMPARE_TOTALORDER);
  yield(&r, before);
  return any_result(g, sort);
}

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
  if (!x->type->rank) return NULL;
  window w = {0};
  for (int d = 0, moving = 0; d < x->type->rank; d++)
    if (!one_in(g, 3) && moving++ < 2)
      add_any_window_dim(g, &w, x->type->dims[d]);
    else
      add_window_dim(&w, x->type->dims[d], TG_INTS(1, 1, 0, 0, 1, 1));
  return emit_window(g, x, &w);
}

tg_value *make_scan(generator *g, tg_value *x) {
  if (!x->type->rank) return NULL;
  window w = {0};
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
  dim_list sizes = {0}, kept = {0};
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
  dot_operand y = {0};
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
  if (!x->type->rank) return NULL;
  dot_operand own = {.value = x};
  int64_t contracted = one_in(g, 2) ? x->type->rank - 1 : between(g, 0, x->type->rank);
  for (int d = 0; d < x->type->rank; d++)
    append(d == contracted || one_in(g, 10) ? &own.depth
           : one_in(g, 4)                   ? &own.batch
                                            : &own.free,
           d);
  dot_operand other = other_operand(g, &own);
  const dot_operand *lhs = one_in(g, 3) ? &other : &own, *rhs = lhs == &own ? &other : &own;
  dim_list dims = {0};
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
  if (rank < 3 || rank > 5 || x->type->dtype == TG_I1 || !tg_element_count(x->type)) return NULL;
  dim_list in = any_layout(g, rank), filter = any_layout(g, rank);
  dim_list out = one_in(g, 4) ? any_layout(g, rank) : in;
  window w = {0};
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
