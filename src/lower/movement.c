/* Ops that only rearrange elements. */
#include "lower/rules.h"

bool tg_lower_reshape(tg_rewriter *r, const tg_op *op) {
  tg_value *x = tg_lowered_operand(r, op, 0);
  return tg_lower_to(r, op, tg_ttnn_reshape(&r->builder, x, tg_dims(tg_result_type(op))));
}

/* Repeats come last, where an elementwise consumer can drop them. */
bool tg_lower_transpose(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  tg_value *x = tg_ttnn_unrepeated(tg_lowered_operand(r, op, 0));
  x = tg_ttnn_permute(b, x, tg_get_ints(op, TG_KEY_PERMUTATION));
  return tg_lower_to(r, op, tg_ttnn_broadcast(b, x, tg_dims(tg_result_type(op))));
}

bool tg_lower_broadcast(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  const tg_type *type = tg_result_type(op);
  tg_value *x = tg_ttnn_unrepeated(tg_lowered_operand(r, op, 0));
  x = tg_ttnn_place(b, x, tg_get_ints(op, TG_KEY_BROADCAST_DIMENSIONS), type->rank);
  return tg_lower_to(r, op, tg_ttnn_broadcast(b, x, tg_dims(type)));
}

bool tg_lower_slice(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  tg_value *x = tg_lowered_operand(r, op, 0);
  if (tg_types_equal(x->type, tg_result_type(op))) return tg_lower_to(r, op, x);
  tg_value *y = tg_emit(b, TG_OP_TTNN_SLICE_STATIC, tg_result_type(op), TG_VALUES(x));
  tg_set_ints(b, y->op, TG_KEY_BEGINS, tg_get_ints(op, TG_KEY_START_INDICES));
  tg_set_ints(b, y->op, TG_KEY_ENDS, tg_get_ints(op, TG_KEY_LIMIT_INDICES));
  tg_set_ints(b, y->op, TG_KEY_STEPS, tg_get_ints(op, TG_KEY_STRIDES));
  return tg_lower_to(r, op, y);
}

bool tg_lower_concatenate(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  tg_values parts = {};
  for (int i = 0; i < op->operand_count; i++)
    if (tg_element_count(tg_operand_type(op, i)))
      TG_PUSH(b->scope, parts, tg_lowered_operand(r, op, i));
  if (parts.count == 1) return tg_lower_to(r, op, parts.items[0]);
  tg_value *y = tg_emit(b, TG_OP_TTNN_CONCAT, tg_result_type(op), parts);
  tg_set_int(b, y->op, TG_KEY_DIM, tg_get_int(op, TG_KEY_DIMENSION));
  return tg_lower_to(r, op, y);
}

bool tg_lower_pad(tg_rewriter *r, const tg_op *op) {
  if (!tg_ints_all(tg_get_ints(op, TG_KEY_INTERIOR_PADDING), 0)) return false;
  tg_builder *b = &r->builder;
  const tg_type *type = tg_result_type(op);
  tg_value *x = tg_lowered_operand(r, op, 0), *filler = tg_lowered_operand(r, op, 1);
  tg_ints low = tg_get_ints(op, TG_KEY_EDGE_PADDING_LOW);
  tg_ints high = tg_get_ints(op, TG_KEY_EDGE_PADDING_HIGH);
  int64_t padding[2 * TG_MAX_RANK], *next = padding;
  for (int d = 0; d < type->rank; d++) {
    int64_t size = x->type->dims[d];
    int64_t begin = -tg_clamp(low.at[d], -size, 0), end = size + tg_clamp(high.at[d], -size, 0);
    if (begin >= end) return tg_lower_to(r, op, tg_ttnn_broadcast(b, filler, tg_dims(type)));
    x = tg_ttnn_slice(b, x, d, begin, end);
    *next++ = tg_max(low.at[d], 0);
    *next++ = tg_max(high.at[d], 0);
  }
  if (tg_types_equal(x->type, type)) return tg_lower_to(r, op, x);
  if (!tg_ttnn_fill_of(filler)) return false;
  tg_value *y = tg_emit(b, TG_OP_TTNN_PAD, type, TG_VALUES(x));
  tg_set_ints(b, y->op, TG_KEY_PADDING, (tg_ints){padding, 2 * type->rank});
  tg_set_tensor(b, y->op, TG_KEY_FILL_VALUE, *tg_ttnn_fill_of(filler));
  return tg_lower_to(r, op, y);
}
