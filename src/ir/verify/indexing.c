/* Ops that read or write at indices known only when they run. */
#include "ir/attr_views.h"
#include "ir/verify/checker.h"

typedef struct indexing_keys {
  tg_key window, collapsed, operand_batching, indices_batching, index_map;
} indexing_keys;

static void require_sorted_dims(const tg_checker *c, tg_key key, int rank, unsigned *taken) {
  tg_ints list = tg_require_dims(c, key, rank, taken);
  for (int i = 1; i < list.count; i++)
    TG_REQUIRE(c, list.at[i - 1] < list.at[i], "%s must be in increasing order", tg_keys[key].name);
}

/* Checks the dimension numbers, and returns the shape of a gather's result or a scatter's updates
 * when the slices have `sizes`. */
static tg_sizes check_dimension_numbers(const tg_checker *c, indexing_keys keys, int indices_at,
                                        tg_ints sizes) {
  const tg_type *operand = tg_input(c, 0), *indices = tg_input(c, indices_at);
  tg_indexing x = tg_indexing_of(c->op);
  tg_require_element(c, indices_at, TG_INTEGERS);
  int64_t vector_dim = tg_require_int(c, TG_KEY_INDEX_VECTOR_DIM, 0, indices->rank);
  int64_t vector_size = vector_dim < indices->rank ? indices->dims[vector_dim] : 1;
  TG_REQUIRE(c, tg_sizes_agree(x.index_map.count, vector_size),
             "%s has %d entries, but an index has %" PRId64, tg_keys[keys.index_map].name,
             x.index_map.count, vector_size);

  unsigned dropped = 0;
  require_sorted_dims(c, keys.operand_batching, operand->rank, &dropped);
  tg_require_dims(c, keys.index_map, operand->rank, &(unsigned){dropped});
  require_sorted_dims(c, keys.collapsed, operand->rank, &dropped);
  tg_require_list(c, keys.window, operand->rank - __builtin_popcount(dropped));
  tg_require_list(c, keys.indices_batching, x.operand_batching_dims.count);
  tg_require_dims(c, keys.indices_batching, indices->rank, &(unsigned){1U << vector_dim});
  for (int i = 0; i < x.operand_batching_dims.count; i++)
    tg_require_same_size(c, 0, x.operand_batching_dims.at[i], indices_at,
                         x.indices_batching_dims.at[i]);

  int rank = x.window_dims.count + indices->rank - (vector_dim < indices->rank);
  TG_REQUIRE(c, rank <= TG_MAX_RANK, "the slices have more than %d dimensions", TG_MAX_RANK);
  unsigned in_window = 0;
  require_sorted_dims(c, keys.window, rank, &in_window);
  tg_sizes shape = {.rank = rank};
  for (int d = 0, from_operand = 0, from_indices = 0; d < rank; d++) {
    while (dropped >> from_operand & 1) from_operand++;
    if (from_indices == vector_dim) from_indices++;
    shape.dims[d] = in_window >> d & 1 ? sizes.at[from_operand++] : indices->dims[from_indices++];
  }
  return shape;
}

static tg_ints require_slice_sizes(const tg_checker *c) {
  const tg_type *operand = tg_input(c, 0);
  tg_ints sizes = tg_require_list(c, TG_KEY_SLICE_SIZES, operand->rank);
  for (int d = 0; d < sizes.count; d++)
    TG_REQUIRE(c, sizes.at[d] >= 0 && tg_size_fits(sizes.at[d], operand->dims[d]),
               "slice_sizes %s do not fit in %s", tg_ints_text(c->scope, sizes),
               tg_type_text(c->scope, operand));
  return sizes;
}

static void check_gather(const tg_checker *c) {
  indexing_keys keys = {TG_KEY_OFFSET_DIMS, TG_KEY_COLLAPSED_SLICE_DIMS,
                        TG_KEY_OPERAND_BATCHING_DIMS, TG_KEY_START_INDICES_BATCHING_DIMS,
                        TG_KEY_START_INDEX_MAP};
  tg_ints sizes = require_slice_sizes(c);
  tg_sizes shape = check_dimension_numbers(c, keys, 1, sizes);
  tg_indexing x = tg_indexing_of(c->op);
  bool may_be_empty = tg_ints_contain(tg_sizes_as_ints(&shape), 0) ||
                      tg_ints_contain(tg_sizes_as_ints(&shape), TG_DYNAMIC);
  for (int d = 0; d < sizes.count; d++) {
    if (!tg_ints_contain(x.collapsed_dims, d) && !tg_ints_contain(x.operand_batching_dims, d))
      continue;
    TG_REQUIRE(c, sizes.at[d] <= 1, "dimension %d is dropped, so its slice size must be 1", d);
    TG_REQUIRE(c, sizes.at[d] || may_be_empty, "the slices are empty, but the result is not");
  }
  tg_expect_shape(c, tg_sizes_as_ints(&shape));
}

static void check_scatter(const tg_checker *c) {
  indexing_keys keys = {TG_KEY_UPDATE_WINDOW_DIMS, TG_KEY_INSERTED_WINDOW_DIMS,
                        TG_KEY_INPUT_BATCHING_DIMS, TG_KEY_SCATTER_INDICES_BATCHING_DIMS,
                        TG_KEY_SCATTER_DIMS_TO_OPERAND_DIMS};
  int count = (int)tg_max(c->op->result_count, 1);
  tg_require_results(c, count);
  tg_require_operands(c, 2 * count + 1, 2 * count + 1);
  tg_sizes inputs = tg_common_shape(c, 0, count);
  tg_sizes updates = tg_common_shape(c, count + 1, 2 * count + 1);
  tg_sizes most = check_dimension_numbers(c, keys, count, tg_sizes_as_ints(&inputs));
  tg_require_rank(c, count + 1, most.rank, most.rank);
  tg_ints window_dims = tg_indexing_of(c->op).window_dims;
  for (int d = 0; d < most.rank; d++)
    TG_REQUIRE(c,
               tg_ints_contain(window_dims, d) ? tg_size_fits(updates.dims[d], most.dims[d])
                                               : tg_sizes_agree(updates.dims[d], most.dims[d]),
               "dimension %d of the updates has size %" PRId64 ", where there is room for %" PRId64,
               d, updates.dims[d], most.dims[d]);
  const tg_block *combiner = tg_check_combiner(c, 0, count);
  for (int i = 0; i < count; i++) {
    tg_require_same_element(c, count + 1 + i, i);
    tg_expect_result(c, i, tg_element_of(combiner->results.items[i]->type),
                     tg_sizes_as_ints(&inputs));
  }
}

/* From `first` on, there is a scalar start for each dimension. */
static void require_starts(const tg_checker *c, int first) {
  tg_require_operands(c, first, INT32_MAX);
  int end = first + tg_input(c, 0)->rank;
  tg_require_operands(c, end, end);
  for (int i = first; i < end; i++) {
    tg_require_element(c, i, TG_INTEGERS);
    tg_require_same_element(c, i, first);
    tg_require_rank(c, i, 0, 0);
  }
}

static void check_dynamic_update_slice(const tg_checker *c) {
  require_starts(c, 2);
  const tg_type *operand = tg_input(c, 0), *update = tg_input(c, 1);
  tg_require_same_element(c, 1, 0);
  tg_require_rank(c, 1, operand->rank, operand->rank);
  for (int d = 0; d < operand->rank; d++)
    TG_REQUIRE(c, tg_size_fits(update->dims[d], operand->dims[d]), "%s does not fit in %s",
               tg_type_text(c->scope, update), tg_type_text(c->scope, operand));
  tg_expect_shape(c, tg_dims(operand));
}

bool tg_check_indexing(const tg_checker *c) {
  switch (c->op->code) {
  case TG_OP_GATHER: check_gather(c); break;
  case TG_OP_SCATTER: check_scatter(c); break;
  case TG_OP_DYNAMIC_UPDATE_SLICE: check_dynamic_update_slice(c); break;
  case TG_OP_DYNAMIC_SLICE:
    require_starts(c, 1);
    tg_expect_shape(c, require_slice_sizes(c));
    break;
  default: return false;
  }
  return true;
}
