/* Reductions, sorts and maps: the ops whose regions work on single elements. */
#include "ir/verify/checker.h"

static const tg_block *require_signature(const tg_checker *c, int region, int arguments,
                                         int results) {
  const tg_block *block = c->op->regions.items[region];
  TG_REQUIRE(c, block->arguments.count == arguments && block->results.count == results,
             "region %d takes %d values and returns %d, but must take %d and return %d", region,
             block->arguments.count, block->results.count, arguments, results);
  return block;
}

static void require_scalar(const tg_checker *c, const char *role, tg_values values, int i,
                           tg_dtype element) {
  const tg_type *type = values.items[i]->type;
  TG_REQUIRE(c, type->kind == TG_TYPE_TENSOR && !type->rank && tg_element_of(type) == element,
             "the region's %s %d is %s, but must be tensor<%s>", role, i,
             tg_type_text(c->scope, type), tg_dtypes[element].name);
}

static bool is_promotable(tg_dtype from, tg_dtype to) {
  bool is_same_kind =
      tg_dtypes[from].kind == tg_dtypes[to].kind || (tg_is_integer(from) && tg_is_integer(to));
  return is_same_kind && tg_dtypes[from].bits <= tg_dtypes[to].bits;
}

const tg_block *tg_check_combiner(const tg_checker *c, int region, int count) {
  const tg_block *block = require_signature(c, region, 2 * count, count);
  for (int i = 0; i < count; i++) {
    tg_dtype input = tg_element_of(tg_input(c, i));
    tg_dtype chosen = tg_element_of(block->arguments.items[i]->type);
    tg_dtype element = is_promotable(input, chosen) ? chosen : input;
    require_scalar(c, "argument", block->arguments, i, element);
    require_scalar(c, "argument", block->arguments, count + i, element);
    require_scalar(c, "result", block->results, i, element);
  }
  return block;
}

void tg_check_comparator(const tg_checker *c, int region, int count) {
  const tg_block *block = require_signature(c, region, 2 * count, 1);
  for (int i = 0; i < 2 * count; i++)
    require_scalar(c, "argument", block->arguments, i, tg_element_of(tg_input(c, i / 2)));
  require_scalar(c, "result", block->results, 0, TG_I1);
}

tg_sizes tg_check_reduction(const tg_checker *c) {
  int count = (int)tg_max(c->op->result_count, 1);
  tg_require_results(c, count);
  tg_require_operands(c, 2 * count, 2 * count);
  for (int i = 0; i < count; i++) {
    tg_require_same_element(c, count + i, i);
    tg_require_rank(c, count + i, 0, 0);
  }
  tg_check_combiner(c, 0, count);
  return tg_common_shape(c, 0, count);
}

void tg_expect_reduced(const tg_checker *c, tg_sizes shape) {
  tg_values combined = c->op->regions.items[0]->results;
  for (int i = 0; i < combined.count; i++)
    tg_expect_result(c, i, tg_element_of(combined.items[i]->type), tg_sizes_as_ints(&shape));
}

static void check_reduce(const tg_checker *c) {
  tg_sizes inputs = tg_check_reduction(c), kept = {};
  unsigned reduced = 0;
  tg_require_dims(c, TG_KEY_DIMENSIONS, inputs.rank, &reduced);
  for (int d = 0; d < inputs.rank; d++)
    if (!(reduced >> d & 1)) tg_append_size(c, &kept, inputs.dims[d]);
  tg_expect_reduced(c, kept);
}

static void check_sort(const tg_checker *c) {
  int count = c->op->operand_count;
  tg_require_operands(c, 1, INT32_MAX);
  tg_require_results(c, count);
  tg_sizes shape = tg_common_shape(c, 0, count);
  tg_require_int(c, TG_KEY_DIMENSION, -shape.rank, shape.rank - 1);
  tg_check_comparator(c, 0, count);
  for (int i = 0; i < count; i++)
    tg_expect_result(c, i, tg_element_of(tg_input(c, i)), tg_sizes_as_ints(&shape));
}

static void check_map(const tg_checker *c) {
  int count = c->op->operand_count;
  tg_require_operands(c, 1, INT32_MAX);
  tg_sizes shape = tg_common_shape(c, 0, count);
  tg_ints dims = tg_require_list(c, TG_KEY_DIMENSIONS, shape.rank);
  for (int d = 0; d < dims.count; d++)
    TG_REQUIRE(c, dims.at[d] == d, "dimensions must name every dimension, in order");
  const tg_block *block = require_signature(c, 0, count, 1);
  for (int i = 0; i < count; i++)
    require_scalar(c, "argument", block->arguments, i, tg_element_of(tg_input(c, i)));
  require_scalar(c, "result", block->results, 0, tg_declared_element(c, 0));
  tg_expect_reduced(c, shape);
}

void tg_expect_top(const tg_checker *c, int64_t d, int64_t k) {
  tg_sizes shape = tg_sizes_of(tg_input(c, 0));
  tg_dtype index = tg_declared_element(c, 1);
  TG_REQUIRE(c, k >= 0 && tg_size_fits(k, shape.dims[d]),
             "k is %" PRId64 ", but there are %" PRId64 " elements", k, shape.dims[d]);
  TG_REQUIRE(c, tg_is_integer(index) && tg_is_computable(index), "the indices must be integers");
  shape.dims[d] = k;
  tg_expect_shape(c, tg_sizes_as_ints(&shape));
  tg_expect_result(c, 1, index, tg_sizes_as_ints(&shape));
}

static void check_top_k(const tg_checker *c) {
  tg_require_rank(c, 0, 1, TG_MAX_RANK);
  tg_require_element(c, 0, TG_ALL_ELEMENTS & ~TG_COMPLEXES);
  TG_REQUIRE(c, tg_declared_element(c, 1) == TG_I32, "the indices must be i32");
  tg_expect_top(c, tg_input(c, 0)->rank - 1, tg_get_int(c->op, TG_KEY_K));
}

bool tg_check_region_op(const tg_checker *c) {
  switch (c->op->code) {
  case TG_OP_REDUCE: check_reduce(c); break;
  case TG_OP_SORT: check_sort(c); break;
  case TG_OP_MAP: check_map(c); break;
  case TG_OP_CHLO_TOP_K: check_top_k(c); break;
  default: return false;
  }
  return true;
}
