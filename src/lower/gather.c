/* Any gather, as an embedding. The operand dimensions that every slice takes whole are the table's
 * columns, and the others its rows. Row numbers have the shape [batch..., partial windows...]. */
#include "ir/attr_views.h"
#include "lower/rules.h"

typedef struct lookup {
  tg_builder *b;
  tg_indexing indexing;
  tg_ints slice_sizes;
  tg_value *operand, *indices;
  int batch_rank;
  int rank;                     /* of the row numbers */
  int64_t shape[TG_MAX_RANK];   /* of the row numbers, and then of the columns */
  int place[TG_MAX_RANK];       /* by operand dimension: where its window is in `shape`, or -1 */
  int64_t strides[TG_MAX_RANK]; /* by operand dimension, in rows */
  int64_t rows;
  tg_dtype dtype; /* of index arithmetic */
} lookup;

static bool has_window(const lookup *l, int d) {
  return !tg_ints_contain(l->indexing.collapsed_dims, d) &&
         !tg_ints_contain(l->indexing.operand_batching_dims, d);
}

static int64_t last_start(const lookup *l, int64_t d) {
  return l->operand->type->dims[d] - l->slice_sizes.at[d];
}

static bool is_column(const lookup *l, int d) { return has_window(l, d) && !last_start(l, d); }

static void lay_out(lookup *l) {
  const tg_type *indices = l->indices->type, *operand = l->operand->type;
  int next = 0;
  for (int d = 0; d < indices->rank; d++)
    if (d != l->indexing.index_vector_dim) l->shape[next++] = indices->dims[d];
  l->batch_rank = next;
  for (int columns = 0; columns < 2; columns++) {
    l->rank = next;
    for (int d = 0; d < operand->rank; d++) {
      if (is_column(l, d) != columns) continue;
      l->place[d] = has_window(l, d) ? next : -1;
      if (has_window(l, d)) l->shape[next++] = l->slice_sizes.at[d];
    }
  }
  l->rows = 1;
  for (int d = operand->rank - 1; d >= 0; d--) {
    l->strides[d] = l->rows;
    if (!is_column(l, d)) l->rows *= operand->dims[d];
  }
  l->dtype = indices->dtype == TG_I32 && l->rows <= INT32_MAX ? TG_I32 : TG_I64;
}

static tg_value *table(const lookup *l) {
  int64_t order[TG_MAX_RANK];
  int rank = l->operand->type->rank, next = 0;
  for (int columns = 0; columns < 2; columns++)
    for (int d = 0; d < rank; d++)
      if (is_column(l, d) == columns) order[next++] = d;
  tg_value *x = tg_ttnn_permute(l->b, l->operand, (tg_ints){order, rank});
  return tg_ttnn_reshape(l->b, x, TG_INTS(l->rows, tg_element_count(x->type) / l->rows));
}

/* Component `i` of every start index. */
static tg_value *component(const lookup *l, int i) {
  tg_value *x = l->indices;
  int vector_dim = (int)l->indexing.index_vector_dim;
  if (vector_dim < x->type->rank) x = tg_ttnn_slice(l->b, x, vector_dim, i, i + 1);
  int64_t dims[TG_MAX_RANK];
  for (int d = 0; d < l->rank; d++) dims[d] = d < l->batch_rank ? l->shape[d] : 1;
  return tg_ttnn_reshape(l->b, x, (tg_ints){dims, l->rank});
}

static tg_value *clamped(const lookup *l, tg_value *start, int64_t last) {
  /* A ui64 would turn negative if it were converted first. */
  tg_dtype dtype = start->type->dtype == TG_U64 ? TG_U64 : l->dtype;
  start = tg_ttnn_typecast(l->b, start, dtype);
  tg_value *low = tg_ttnn_integer(l->b, dtype, 0), *high = tg_ttnn_integer(l->b, dtype, last);
  start = tg_ttnn_elementwise(l->b, TG_OP_TTNN_CLAMP_TENSOR, dtype, TG_VALUES(start, low, high));
  return tg_ttnn_typecast(l->b, start, l->dtype);
}

/* The dimension of the row numbers along which operand dimension `d` counts up, or -1. */
static int counting_dim(const lookup *l, int d) {
  int batching = tg_ints_find(l->indexing.operand_batching_dims, d);
  int at = is_column(l, d) ? -1 : l->place[d];
  if (batching >= 0) {
    at = (int)l->indexing.indices_batching_dims.at[batching];
    at -= at > l->indexing.index_vector_dim;
  }
  return at >= 0 && l->shape[at] > 1 ? at : -1;
}

static tg_value *add_term(const lookup *l, tg_value *sum, tg_value *term, int64_t stride) {
  if (stride != 1)
    term = tg_ttnn_binary(l->b, TG_OP_TTNN_MULTIPLY, term, tg_ttnn_integer(l->b, l->dtype, stride));
  return sum ? tg_ttnn_binary(l->b, TG_OP_TTNN_ADD, sum, term) : term;
}

static tg_value *row_numbers(const lookup *l) {
  tg_ints index_map = l->indexing.index_map;
  /* Where one component picks among all the rows, the embedding's own clamp is the gather's. */
  for (int i = 0; i < index_map.count; i++)
    if (last_start(l, index_map.at[i]) == l->rows - 1) return component(l, i);
  tg_value *sum = nullptr;
  for (int d = 0; d < l->operand->type->rank; d++) {
    int at = counting_dim(l, d);
    if (at < 0) continue;
    tg_value *counts = tg_ttnn_arange(l->b, l->dtype, l->shape[at]);
    sum = add_term(l, sum, tg_ttnn_place(l->b, counts, TG_INTS(at), l->rank), l->strides[d]);
  }
  for (int i = 0; i < index_map.count; i++) {
    int64_t d = index_map.at[i], last = last_start(l, d);
    if (last) sum = add_term(l, sum, clamped(l, component(l, i), last), l->strides[d]);
  }
  return sum ? sum : tg_ttnn_integer(l->b, l->dtype, 0);
}

/* From the order of `shape` to the result's. */
static tg_value *in_result_order(const lookup *l, tg_value *x, int rank) {
  int64_t order[TG_MAX_RANK];
  int batch = 0, window = 0;
  for (int d = 0; d < rank; d++)
    if (!tg_ints_contain(l->indexing.window_dims, d)) order[d] = batch++;
  for (int d = 0; d < l->operand->type->rank; d++)
    if (has_window(l, d)) order[l->indexing.window_dims.at[window++]] = l->place[d];
  x = tg_ttnn_reshape(l->b, x, (tg_ints){l->shape, rank});
  return tg_ttnn_permute(l->b, x, (tg_ints){order, rank});
}

bool tg_lower_gather(tg_rewriter *r, const tg_op *op) {
  lookup l = {.b = &r->builder,
              .indexing = tg_indexing_of(op),
              .slice_sizes = tg_get_ints(op, TG_KEY_SLICE_SIZES),
              .operand = tg_lowered_operand(r, op, 0),
              .indices = tg_lowered_operand(r, op, 1)};
  const tg_type *type = tg_result_type(op);
  if (!tg_is_computable(l.indices->type->dtype) || tg_ints_contain(l.slice_sizes, 0) ||
      type->rank == TG_MAX_RANK)
    return false;
  lay_out(&l);
  tg_value *numbers = tg_ttnn_broadcast(l.b, row_numbers(&l), (tg_ints){l.shape, l.rank});
  tg_value *rows = table(&l);
  int64_t dims[TG_MAX_RANK];
  for (int d = 0; d <= l.rank; d++) dims[d] = d < l.rank ? l.shape[d] : rows->type->dims[1];
  const tg_type *found = tg_tensor_type(l.b->scope, type->dtype, (tg_ints){dims, l.rank + 1});
  tg_value *x = tg_emit(l.b, TG_OP_TTNN_EMBEDDING, found, TG_VALUES(numbers, rows));
  return tg_lower_to(r, op, in_result_order(&l, x, type->rank));
}
