#include "simplify/rules/rules.h"

static tg_value *broadcast_of_broadcast(tg_builder *b, const tg_op *op, const tg_op *inner,
                                        const int64_t *moved_to) {
  tg_ints first = tg_get_ints(inner, TG_KEY_BROADCAST_DIMENSIONS);
  int64_t placement[TG_MAX_RANK];
  for (int d = 0; d < first.count; d++) placement[d] = moved_to[first.at[d]];
  return tg_emit_broadcast(b, inner->operands[0], tg_dims(tg_result_type(op)),
                           (tg_ints){placement, first.count});
}

static tg_value *simplify_broadcast(tg_builder *b, const tg_op *op) {
  tg_value *x = op->operands[0];
  tg_ints placement = tg_get_ints(op, TG_KEY_BROADCAST_DIMENSIONS);
  if (tg_types_equal(x->type, tg_result_type(op)) &&
      tg_ints_equal(placement, tg_first_dims(placement.count)))
    return x;
  const tg_op *inner = tg_made_by(x, TG_OP_BROADCAST_IN_DIM);
  return inner ? broadcast_of_broadcast(b, op, inner, placement.at) : nullptr;
}

static tg_value *simplify_reshape(tg_builder *b, const tg_op *op) {
  tg_value *x = op->operands[0];
  const tg_type *type = tg_result_type(op);
  const tg_tensor *constant = tg_constant_of(x);
  if (tg_types_equal(x->type, type)) return x;
  if (constant) return tg_emit_constant(b, (tg_tensor){type, constant->data, constant->is_splat});
  if (tg_made_by(x, TG_OP_RESHAPE)) return tg_emit_reshape(b, x->op->operands[0], tg_dims(type));
  return nullptr;
}

static tg_value *simplify_transpose(tg_builder *b, const tg_op *op) {
  tg_value *x = op->operands[0];
  tg_ints order = tg_get_ints(op, TG_KEY_PERMUTATION);
  int64_t combined[TG_MAX_RANK];
  if (tg_ints_equal(order, tg_first_dims(order.count))) return x;
  if (!tg_made_by(x, TG_OP_TRANSPOSE)) return nullptr;
  tg_ints first = tg_get_ints(x->op, TG_KEY_PERMUTATION);
  for (int d = 0; d < order.count; d++) combined[d] = first.at[order.at[d]];
  tg_value *y = tg_emit(b, TG_OP_TRANSPOSE, tg_result_type(op), TG_VALUES(x->op->operands[0]));
  tg_set_ints(b, y->op, TG_KEY_PERMUTATION, (tg_ints){combined, order.count});
  return y;
}

typedef struct ranges {
  int rank;
  int64_t starts[TG_MAX_RANK], limits[TG_MAX_RANK], strides[TG_MAX_RANK];
} ranges;

static tg_value *emit_ranges(tg_builder *b, tg_value *x, const ranges *r) {
  return tg_emit_slice(b, x, (tg_ints){r->starts, r->rank}, (tg_ints){r->limits, r->rank},
                       (tg_ints){r->strides, r->rank});
}

/* Each limit is just past the last element taken, so the slice must not be empty. */
static ranges ranges_of(const tg_op *slice) {
  const tg_type *type = tg_result_type(slice);
  ranges r = {.rank = type->rank};
  for (int d = 0; d < r.rank; d++) {
    r.starts[d] = tg_get_ints(slice, TG_KEY_START_INDICES).at[d];
    r.strides[d] = type->dims[d] > 1 ? tg_get_ints(slice, TG_KEY_STRIDES).at[d] : 1;
    r.limits[d] = r.starts[d] + (type->dims[d] - 1) * r.strides[d] + 1;
  }
  return r;
}

static tg_value *slice_of_slice(tg_builder *b, ranges r, const tg_op *inner) {
  ranges first = ranges_of(inner);
  for (int d = 0; d < r.rank; d++) {
    r.starts[d] = first.starts[d] + r.starts[d] * first.strides[d];
    r.limits[d] = first.starts[d] + (r.limits[d] - 1) * first.strides[d] + 1;
    r.strides[d] *= first.strides[d];
  }
  return emit_ranges(b, inner->operands[0], &r);
}

/* Looks only at short lists, so that many slices of a long one do not take quadratic time. */
static tg_value *slice_of_one_piece(tg_builder *b, ranges r, const tg_op *concatenate) {
  enum { MAX_PIECES = 64 };
  int64_t d = tg_get_int(concatenate, TG_KEY_DIMENSION);
  for (int i = 0; i < tg_min(concatenate->operand_count, MAX_PIECES) && r.starts[d] >= 0; i++) {
    int64_t size = tg_operand_type(concatenate, i)->dims[d];
    if (r.limits[d] <= size) return emit_ranges(b, concatenate->operands[i], &r);
    r.starts[d] -= size;
    r.limits[d] -= size;
  }
  return nullptr;
}

static tg_value *simplify_slice(tg_builder *b, const tg_op *op) {
  tg_value *x = op->operands[0];
  if (tg_types_equal(x->type, tg_result_type(op))) return x;
  if (tg_made_by(x, TG_OP_SLICE)) return slice_of_slice(b, ranges_of(op), x->op);
  if (tg_made_by(x, TG_OP_CONCATENATE)) return slice_of_one_piece(b, ranges_of(op), x->op);
  return nullptr;
}

static tg_value *simplify_dynamic_slice(tg_builder *b, const tg_op *op) {
  const tg_type *whole = tg_operand_type(op, 0), *part = tg_result_type(op);
  ranges r = {.rank = whole->rank};
  for (int d = 0; d < r.rank; d++) {
    const tg_value *start = op->operands[1 + d];
    int64_t last = whole->dims[d] - part->dims[d];
    if (last && !tg_splat_of(start)) return nullptr;
    r.starts[d] =
        last ? tg_clamp(tg_load_index(start->type->dtype, tg_splat_of(start), 0), 0, last) : 0;
    r.limits[d] = r.starts[d] + part->dims[d];
    r.strides[d] = 1;
  }
  return emit_ranges(b, op->operands[0], &r);
}

static tg_value *simplify_concatenate(tg_builder *b, const tg_op *op) {
  tg_values pieces = {};
  for (int i = 0; i < op->operand_count; i++)
    if (tg_element_count(tg_operand_type(op, i))) TG_PUSH(b->scope, pieces, op->operands[i]);
  if (pieces.count == 1) return pieces.items[0];
  if (pieces.count == op->operand_count) return nullptr;
  return tg_emit_like(b, op, pieces, 1, &op->results[0]->type)->results[0];
}

static bool pads_nothing(const tg_op *op) {
  return tg_ints_all(tg_get_ints(op, TG_KEY_EDGE_PADDING_LOW), 0) &&
         tg_ints_all(tg_get_ints(op, TG_KEY_EDGE_PADDING_HIGH), 0) &&
         tg_types_equal(tg_operand_type(op, 0), tg_result_type(op));
}

static bool reverses_nothing(const tg_op *op) {
  tg_ints dims = tg_get_ints(op, TG_KEY_DIMENSIONS);
  for (int i = 0; i < dims.count; i++)
    if (tg_result_type(op)->dims[dims.at[i]] > 1) return false;
  return true;
}

static bool is_view(tg_opcode code) {
  return code == TG_OP_BROADCAST_IN_DIM || code == TG_OP_RESHAPE || code == TG_OP_TRANSPOSE ||
         code == TG_OP_SLICE || code == TG_OP_DYNAMIC_SLICE || code == TG_OP_REVERSE;
}

tg_value *tg_simplify_movement(tg_builder *b, const tg_op *op) {
  const tg_type *type = tg_result_type(op);
  if (!op->operand_count || !tg_element_count(type)) return nullptr;
  tg_value *x = op->operands[0];
  if (is_view(op->code) && tg_splat_of(x))
    return tg_emit_constant(b, (tg_tensor){type, tg_constant_of(x)->data, true});
  switch (op->code) {
  case TG_OP_BROADCAST_IN_DIM: return simplify_broadcast(b, op);
  case TG_OP_RESHAPE: return simplify_reshape(b, op);
  case TG_OP_TRANSPOSE: return simplify_transpose(b, op);
  case TG_OP_SLICE: return simplify_slice(b, op);
  case TG_OP_DYNAMIC_SLICE: return simplify_dynamic_slice(b, op);
  case TG_OP_CONCATENATE: return simplify_concatenate(b, op);
  case TG_OP_PAD: return pads_nothing(op) ? x : nullptr;
  case TG_OP_REVERSE: return reverses_nothing(op) ? x : nullptr;
  case TG_OP_DYNAMIC_UPDATE_SLICE:
    return tg_types_equal(tg_operand_type(op, 1), type) ? op->operands[1] : nullptr;
  default: return nullptr;
  }
}
