/* Argmax, sort and top-k. */
#include "ir/orderings.h"
#include "ir/regions.h"
#include "lower/rules.h"

/* An element that is larger where `x` is smaller. */
static tg_value *reverse_order(tg_builder *b, tg_value *x) {
  tg_dtype dtype = x->type->dtype;
  tg_opcode code = tg_is_float(dtype) ? TG_OP_TTNN_NEG : tg_elementwise_twin(TG_OP_NOT, dtype);
  return tg_ttnn_unary(b, code, x);
}

bool tg_lower_argmax(tg_rewriter *r, const tg_op *op) {
  tg_ints dims = tg_get_ints(op, TG_KEY_DIMENSIONS);
  const tg_type *type = tg_operand_type(op, 0);
  bool is_largest;
  if (op->result_count != 2 || dims.count != 1 || !tg_element_count(type) ||
      !tg_is_computable(type->dtype) || type->dtype != tg_result_type(op)->dtype ||
      !tg_is_iota_along(op->operands[1], dims.at[0]) || !tg_match_arg_extreme(op, &is_largest))
    return false;
  tg_opcode reduction = is_largest ? TG_OP_TTNN_MAX : TG_OP_TTNN_MIN;
  if (!tg_is_identity(is_largest ? TG_REGION_MAX : TG_REGION_MIN, tg_lowered_operand(r, op, 2)) ||
      !tg_is_identity(TG_REGION_ADD, tg_lowered_operand(r, op, 3)))
    return false;

  tg_builder *b = &r->builder;
  tg_value *x = tg_lowered_operand(r, op, 0), *ranked = is_largest ? x : reverse_order(b, x);
  tg_value *indices = tg_emit(b, TG_OP_TTNN_ARGMAX, op->results[1]->type, TG_VALUES(ranked));
  tg_set_int(b, indices->op, TG_KEY_DIM, dims.at[0]);
  tg_set_int(b, indices->op, TG_KEY_KEEP_DIM, false);
  tg_map_value(r, op->results[1], indices);
  return tg_lower_to(r, op, tg_ttnn_reduce(b, reduction, x, dims, false));
}

/* Adds an op that gives values and indices along `dim`, and maps the old op's results to them. */
static tg_op *add_sorting_op(tg_rewriter *r, const tg_op *op, tg_opcode code, int64_t dim) {
  tg_builder *b = &r->builder;
  const tg_type *values = tg_result_type(op);
  const tg_type *types[] = {values, op->result_count > 1 ? op->results[1]->type
                                                         : tg_with_dtype(b->scope, values, TG_I32)};
  tg_op *sort = tg_add_op(b, code, TG_VALUES(tg_lowered_operand(r, op, 0)), 2, types);
  tg_set_int(b, sort, TG_KEY_DIM, dim);
  for (int i = 0; i < op->result_count; i++) tg_map_value(r, op->results[i], sort->results[i]);
  return sort;
}

/* Sorts with other keys or payloads keep their name, and have kernels all the same. */
bool tg_lower_sort(tg_rewriter *r, const tg_op *op) {
  const tg_type *type = tg_operand_type(op, 0);
  int64_t dim = tg_get_int(op, TG_KEY_DIMENSION);
  if (dim < 0) dim += type->rank;
  tg_ordering keys[TG_MOST_SORT_KEYS];
  if (op->operand_count > 2 ||
      (op->operand_count == 2 && !tg_is_iota_along(op->operands[1], dim)) ||
      tg_match_comparator(op, keys) != 1 || keys[0].operand != 0 || keys[0].is_total)
    return false;
  tg_op *sort = add_sorting_op(r, op, TG_OP_TTNN_SORT, dim);
  tg_set_int(&r->builder, sort, TG_KEY_DESCENDING, keys[0].is_descending);
  tg_set_int(&r->builder, sort, TG_KEY_STABLE, true);
  return true;
}

bool tg_lower_top_k(tg_rewriter *r, const tg_op *op) {
  if (!tg_is_computable(tg_result_type(op)->dtype)) return false;
  tg_op *top = add_sorting_op(r, op, TG_OP_TTNN_TOPK, tg_result_type(op)->rank - 1);
  tg_set_int(&r->builder, top, TG_KEY_K, tg_get_int(op, TG_KEY_K));
  tg_set_int(&r->builder, top, TG_KEY_LARGEST, true);
  return true;
}
