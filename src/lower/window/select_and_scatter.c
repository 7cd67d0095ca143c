/* select_and_scatter, the gradient of a max pool: each window's choice is found tap by tap, as a
 * position in the flattened operand, and a scatter does the rest. */
#include "lower/window/windows.h"

/* The TTNN op for a region that only compares its arguments, in order. False if it does more. */
static bool find_comparison(const tg_block *region, tg_opcode *code) {
  const tg_op *compare = tg_made_by(region->results.items[0], TG_OP_COMPARE);
  if (!compare || region->ops.count != 1 || compare->operands[0] != region->arguments.items[0] ||
      compare->operands[1] != region->arguments.items[1] ||
      tg_get_int(compare, TG_KEY_COMPARE_TYPE) == TG_COMPARE_TOTALORDER)
    return false;
  *code = tg_comparison_twin(compare);
  return true;
}

static tg_value *test(tg_builder *b, tg_opcode code, tg_value *x, tg_value *y) {
  return tg_ttnn_elementwise(b, code, TG_I1, TG_VALUES(x, y));
}
static tg_value *where(tg_builder *b, tg_value *condition, tg_value *x, tg_value *y) {
  return tg_ttnn_elementwise(b, TG_OP_TTNN_WHERE, x->type->dtype, TG_VALUES(condition, x, y));
}

/* Padding is at position -1, which the scatter drops. */
static tg_value *choose_positions(tg_builder *b, tg_value *x, tg_window_dim *windows, tg_ints sizes,
                                  tg_opcode keeps) {
  tg_value *nowhere = tg_ttnn_integer(b, TG_I32, -1),
           *filler = tg_ttnn_full(b, tg_scalar_type(b->scope, x->type->dtype), 0);
  tg_value *positions =
      tg_ttnn_reshape(b, tg_ttnn_arange(b, TG_I32, tg_element_count(x->type)), tg_dims(x->type));
  const tg_value *unpadded = x;
  for (int d = 0; d < sizes.count; d++) {
    tg_window_dim same = windows[d];
    positions = tg_expand_for_window(b, positions, d, &same, nowhere);
    x = tg_expand_for_window(b, x, d, &windows[d], filler);
  }
  tg_value *best = nullptr, *chosen = nullptr;
  int64_t tap[TG_MAX_RANK] = {};
  do {
    tg_value *value = x, *position = positions;
    for (int d = 0; d < sizes.count; d++) {
      value = tg_slice_tap(b, value, d, windows[d], tap[d]);
      position = tg_slice_tap(b, position, d, windows[d], tap[d]);
    }
    if (best) {
      tg_value *stays = test(b, keeps, best, value);
      if (x != unpadded) {
        stays = test(b, TG_OP_TTNN_LOGICAL_AND, stays, test(b, TG_OP_TTNN_NE, chosen, nowhere));
        stays = test(b, TG_OP_TTNN_LOGICAL_OR, stays, test(b, TG_OP_TTNN_EQ, position, nowhere));
      }
      value = where(b, stays, best, value);
      position = where(b, stays, chosen, position);
    }
    best = value;
    chosen = position;
  } while (tg_next_index(sizes, tap));
  return chosen;
}

bool tg_lower_select_and_scatter(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  const tg_type *type = tg_result_type(op);
  const tg_ints sizes = tg_get_ints(op, TG_KEY_WINDOW_DIMENSIONS);
  const int64_t count = tg_element_count(type), updates = tg_element_count(tg_operand_type(op, 1));
  tg_opcode keeps;
  if (!tg_types_equal(tg_operand_type(op, 0), type) || !tg_is_computable(type->dtype) || !updates ||
      count > INT32_MAX || tg_ints_product(sizes) > TG_MAX_UNROLLED_TAPS ||
      !find_comparison(op->regions.items[0], &keeps))
    return false;
  tg_window_dim windows[TG_MAX_RANK];
  for (int d = 0; d < type->rank; d++) {
    windows[d] = tg_window_of(op, d);
    if (!tg_is_modest_window(windows[d]) || !tg_can_expand_window(windows[d], type->dims[d]))
      return false;
  }
  tg_value *chosen = choose_positions(b, tg_lowered_operand(r, op, 0), windows, sizes, keeps);
  tg_value *start = tg_ttnn_broadcast(b, tg_lowered_operand(r, op, 2), TG_INTS(count));
  tg_value *indices = tg_ttnn_reshape(b, chosen, TG_INTS(updates, 1));
  tg_value *source = tg_ttnn_reshape(b, tg_lowered_operand(r, op, 1), TG_INTS(updates));
  tg_value *y = tg_emit(b, TG_OP_SCATTER, start->type, TG_VALUES(start, indices, source));
  tg_set_ints(b, y->op, TG_KEY_INSERTED_WINDOW_DIMS, TG_INTS(0));
  tg_set_ints(b, y->op, TG_KEY_SCATTER_DIMS_TO_OPERAND_DIMS, TG_INTS(0));
  tg_set_int(b, y->op, TG_KEY_INDEX_VECTOR_DIM, 1);
  tg_rewrite_block(r, op->regions.items[1], tg_add_region(b, y->op));
  return tg_lower_to(r, op, tg_ttnn_reshape(b, y, tg_dims(type)));
}
