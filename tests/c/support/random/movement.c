/* Random views, pads, concatenations, dynamic slices, gathers and scatters. */
#include "support/random/generator.h"

/* An op whose result has the dtype of its first operand. */
static tg_value *emit(generator *g, tg_opcode code, dim_list dims, tg_values operands) {
  const tg_type *type = type_of(g, operands.items[0]->type->dtype, INTS(dims));
  return tg_emit(&g->builder, code, type, operands);
}

static tg_value *with(generator *g, tg_value *result, tg_key key, dim_list list) {
  tg_set_ints(&g->builder, result->op, key, INTS(list));
  return result;
}

tg_value *make_broadcast(generator *g, tg_value *x) {
  dim_list dims = {}, placement = any_order(g, x->type->rank + (int)between(g, 0, 2));
  int64_t elements = tg_element_count(x->type);
  for (dims.count = 0; dims.count < placement.count; dims.count++) {
    int64_t size = dims.count < x->type->rank ? x->type->dims[dims.count] : 1;
    if (size == 1) {
      size = any_size(g, elements);
      elements *= size;
    }
    dims.at[placement.at[dims.count]] = size;
  }
  placement.count = x->type->rank;
  return tg_emit_broadcast(&g->builder, x, INTS(dims), INTS(placement));
}

/* Merges a run of dimensions, and splits it anew. */
tg_value *make_reshape(generator *g, tg_value *x) {
  int64_t first = between(g, 0, x->type->rank), end = between(g, first, x->type->rank), rest = 1;
  dim_list dims = {};
  for (int d = 0; d < x->type->rank; d++)
    if (d >= first && d < end)
      rest *= x->type->dims[d];
    else
      append(&dims, x->type->dims[d]);
  for (int64_t splits = between(g, 0, 2); splits; splits--) {
    int64_t factor = between(g, 1, 20);
    while (rest % factor) factor--;
    insert(&dims, first, factor);
    first += between(g, 0, 1);
    rest /= factor;
  }
  if (rest != 1 || one_in(g, 2)) insert(&dims, first, rest);
  return tg_emit_reshape(&g->builder, x, INTS(dims));
}

tg_value *make_transpose(generator *g, tg_value *x) {
  if (x->type->rank < 2) return nullptr;
  dim_list order = {}, dims = {};
  for (int d = 0; d < x->type->rank; d++) insert(&order, between(g, 0, d == 1 ? 0 : d), d);
  for (int d = 0; d < order.count; d++) append(&dims, x->type->dims[order.at[d]]);
  return with(g, emit(g, TG_OP_TRANSPOSE, dims, TG_VALUES(x)), TG_KEY_PERMUTATION, order);
}

tg_value *make_reverse(generator *g, tg_value *x) {
  if (!x->type->rank) return nullptr;
  dim_list dims = any_order(g, x->type->rank);
  dims.count = (int)between(g, 1, dims.count);
  return with(g, emit(g, TG_OP_REVERSE, dims_of(x), TG_VALUES(x)), TG_KEY_DIMENSIONS, dims);
}

/* A size for part of a dimension: all of it as often as not, and seldom nothing. */
static int64_t part_of(generator *g, int64_t size) {
  if (one_in(g, 2) || !size) return size;
  return one_in(g, 50) ? 0 : between(g, 1, size);
}

tg_value *make_slice(generator *g, tg_value *x) {
  dim_list starts = {}, limits = {}, strides = {};
  for (int d = 0; d < x->type->rank; d++) {
    int64_t size = part_of(g, x->type->dims[d]);
    append(&starts, between(g, 0, x->type->dims[d] - size));
    append(&limits, starts.at[d] + size);
    append(&strides, ANY_OF(g, 1, 1, 1, 1, 2, 3));
  }
  return tg_emit_slice(&g->builder, x, INTS(starts), INTS(limits), INTS(strides));
}

tg_value *make_pad(generator *g, tg_value *x) {
  dim_list low = {}, high = {}, interior = {}, dims = dims_of(x);
  for (int d = 0; d < dims.count; d++) {
    bool padded = one_in(g, 2);
    append(&low, padded ? ANY_OF(g, 0, 1, 1, 2, 3, 17, -1, -2) : 0);
    append(&high, padded ? ANY_OF(g, 0, 1, 1, 2, 3, 17, -1, -2) : 0);
    append(&interior, padded ? ANY_OF(g, 0, 0, 0, 1, 2) : 0);
    dims.at[d] += low.at[d] + high.at[d] + tg_max(dims.at[d] - 1, 0) * interior.at[d];
    if (dims.at[d] < 0) return nullptr;
  }
  tg_value *pad = emit(g, TG_OP_PAD, dims, TG_VALUES(x, shaped_like(g, x, (tg_ints){})));
  with(g, pad, TG_KEY_EDGE_PADDING_LOW, low);
  with(g, pad, TG_KEY_EDGE_PADDING_HIGH, high);
  return with(g, pad, TG_KEY_INTERIOR_PADDING, interior);
}

tg_value *make_concatenate(generator *g, tg_value *x) {
  if (!x->type->rank) return nullptr;
  int64_t dim = between(g, 0, x->type->rank - 1), count = ANY_OF(g, 1, 2, 2, 2, 3, 5);
  int64_t own = between(g, 0, count - 1), total = 0;
  dim_list dims = dims_of(x);
  tg_values parts = {};
  for (int i = 0; i < count; i++) {
    dims.at[dim] = i == own ? x->type->dims[dim] : part_of(g, x->type->dims[dim]);
    tg_value *part = i == own ? x : shaped_like(g, x, INTS(dims));
    TG_PUSH(g->builder.scope, parts, part);
    total += dims.at[dim];
  }
  dims.at[dim] = total;
  tg_value *result = emit(g, TG_OP_CONCATENATE, dims, parts);
  tg_set_int(&g->builder, result->op, TG_KEY_DIMENSION, dim);
  return result;
}

static tg_dtype any_index_dtype(generator *g) {
  return ANY_OF(g, TG_I32, TG_I32, TG_I32, TG_I32, TG_I64, TG_I64, TG_U32, TG_U64, TG_I8, TG_U8);
}

static dim_list any_part(generator *g, const tg_value *x) {
  dim_list sizes = dims_of(x);
  for (int d = 0; d < sizes.count; d++)
    sizes.at[d] = one_in(g, 5) ? tg_min(sizes.at[d], 1) : part_of(g, sizes.at[d]);
  return sizes;
}

static tg_values with_starts(generator *g, tg_values first, dim_list sizes) {
  tg_values operands = {};
  tg_dtype dtype = any_index_dtype(g);
  TG_EACH(operand, first) TG_PUSH(g->builder.scope, operands, *operand);
  for (int d = 0; d < sizes.count; d++) {
    tg_value *start =
        indices_of(g, dtype, (tg_ints){}, first.items[0]->type->dims[d] - sizes.at[d]);
    TG_PUSH(g->builder.scope, operands, start);
  }
  return operands;
}

tg_value *make_dynamic_slice(generator *g, tg_value *x) {
  if (!x->type->rank) return nullptr;
  dim_list sizes = any_part(g, x);
  tg_value *slice = emit(g, TG_OP_DYNAMIC_SLICE, sizes, with_starts(g, TG_VALUES(x), sizes));
  return with(g, slice, TG_KEY_SLICE_SIZES, sizes);
}

tg_value *make_dynamic_update_slice(generator *g, tg_value *x) {
  if (!x->type->rank) return nullptr;
  dim_list sizes = any_part(g, x);
  tg_value *update = shaped_like(g, x, INTS(sizes));
  return emit(g, TG_OP_DYNAMIC_UPDATE_SLICE, dims_of(x),
              with_starts(g, TG_VALUES(x, update), sizes));
}

/* What a gather and a scatter have in common. */
typedef struct indexing {
  dim_list sizes, collapsed, operand_batching, indices_batching, index_map;
  dim_list slices,
      window_dims; /* the shape of the result or the updates, and a slice's part in it */
  int64_t index_vector_dim;
  tg_value *indices;
} indexing;

/* Gives each of the operand's dimensions a role, and returns the sizes of a slice's own. */
static dim_list choose_roles(generator *g, const tg_value *x, indexing *n) {
  dim_list window = {};
  int64_t indexed = between(g, 0, x->type->rank - 1);
  for (int d = 0; d < x->type->rank; d++) {
    bool is_batch = d != indexed && one_in(g, 6), is_indexed = d == indexed || one_in(g, 4);
    bool is_collapsed = is_indexed ? !one_in(g, 4) : one_in(g, 10);
    append(&n->sizes, is_batch || is_collapsed ? 1 : part_of(g, x->type->dims[d]));
    if (is_indexed && !is_batch) insert(&n->index_map, between(g, 0, n->index_map.count), d);
    append(is_batch       ? &n->operand_batching
           : is_collapsed ? &n->collapsed
                          : &window,
           is_batch || is_collapsed ? d : n->sizes.at[d]);
  }
  return window;
}

static indexing any_indexing(generator *g, const tg_value *x) {
  indexing n = {};
  dim_list window = choose_roles(g, x, &n);
  int shared = n.operand_batching.count;
  int64_t elements = tg_ints_product(INTS(window)), most = 0;
  dim_list order = any_order(g, shared + (int)ANY_OF(g, 0, 1, 1, 1, 2)), batch = order;
  for (int i = 0; i < order.count; i++) {
    batch.at[order.at[i]] =
        i < shared ? x->type->dims[n.operand_batching.at[i]] : any_size(g, elements);
    elements *= batch.at[order.at[i]];
  }
  n.slices = batch;
  for (int64_t i = 0, at = 0; i < window.count; i++, at++) {
    at = one_in(g, 2) ? n.slices.count : between(g, at, n.slices.count);
    insert(&n.slices, at, window.at[i]);
    append(&n.window_dims, at);
  }
  n.index_vector_dim = one_in(g, 4) ? between(g, 0, batch.count) : batch.count;
  if (n.index_map.count > 1 || n.index_vector_dim < batch.count || one_in(g, 2))
    insert(&batch, n.index_vector_dim, n.index_map.count);
  for (int i = 0; i < shared; i++)
    append(&n.indices_batching, order.at[i] + (order.at[i] >= n.index_vector_dim));
  for (int i = 0; i < n.index_map.count; i++)
    most = tg_max(most, x->type->dims[n.index_map.at[i]] - n.sizes.at[n.index_map.at[i]]);
  n.indices = indices_of(g, any_index_dtype(g), INTS(batch), most);
  return n;
}

static bool can_index(const tg_value *x) { return x->type->rank && tg_element_count(x->type); }

tg_value *make_gather(generator *g, tg_value *x) {
  if (!can_index(x)) return nullptr;
  indexing n = any_indexing(g, x);
  tg_value *gather = emit(g, TG_OP_GATHER, n.slices, TG_VALUES(x, n.indices));
  tg_set_int(&g->builder, gather->op, TG_KEY_INDEX_VECTOR_DIM, n.index_vector_dim);
  with(g, gather, TG_KEY_OFFSET_DIMS, n.window_dims);
  with(g, gather, TG_KEY_COLLAPSED_SLICE_DIMS, n.collapsed);
  with(g, gather, TG_KEY_OPERAND_BATCHING_DIMS, n.operand_batching);
  with(g, gather, TG_KEY_START_INDICES_BATCHING_DIMS, n.indices_batching);
  with(g, gather, TG_KEY_START_INDEX_MAP, n.index_map);
  return with(g, gather, TG_KEY_SLICE_SIZES, n.sizes);
}

tg_value *make_scatter(generator *g, tg_value *x) {
  if (!can_index(x)) return nullptr;
  indexing n = any_indexing(g, x);
  tg_dtype dtype = x->type->dtype;
  tg_value *updates = shaped_like(g, x, INTS(n.slices));
  tg_value *scatter = emit(g, TG_OP_SCATTER, dims_of(x), TG_VALUES(x, n.indices, updates));
  add_combiner(&g->builder, scatter->op, one_in(g, 3) ? TG_OP_COUNT : any_combiner(g, dtype),
               dtype);
  tg_set_int(&g->builder, scatter->op, TG_KEY_INDEX_VECTOR_DIM, n.index_vector_dim);
  with(g, scatter, TG_KEY_UPDATE_WINDOW_DIMS, n.window_dims);
  with(g, scatter, TG_KEY_INSERTED_WINDOW_DIMS, n.collapsed);
  with(g, scatter, TG_KEY_INPUT_BATCHING_DIMS, n.operand_batching);
  with(g, scatter, TG_KEY_SCATTER_INDICES_BATCHING_DIMS, n.indices_batching);
  return with(g, scatter, TG_KEY_SCATTER_DIMS_TO_OPERAND_DIMS, n.index_map);
}
