/* JAX writes x.at[1:-1].set(y) as a scatter. As a dynamic_update_slice it fuses. */
#include "ir/attr_views.h"
#include "simplify/rules/rules.h"

/* The one binary op that the region applies to the old and the new element, or NULL. */
static const tg_op *combiner_of(const tg_block *region) {
  const tg_op *op = region->results.items[0]->op;
  bool is_plain = op && region->ops.count == 1 && op->operand_count == 2 &&
                  tg_ops[op->code].traits & TG_ELEMENTWISE && op->code != TG_OP_COMPARE &&
                  op->operands[0] == region->arguments.items[0] &&
                  op->operands[1] == region->arguments.items[1];
  return is_plain ? op : nullptr;
}

/* False unless there is one window, wholly inside the input. */
static bool find_window(const tg_op *op, int64_t *starts, int64_t *sizes) {
  const tg_type *input = tg_operand_type(op, 0), *updates = tg_operand_type(op, 2);
  const tg_tensor *index = tg_constant_of(op->operands[1]);
  tg_indexing x = tg_indexing_of(op);
  if (!index || x.operand_batching_dims.count || !x.index_map.count ||
      tg_element_count(index->type) != x.index_map.count)
    return false;
  for (int d = 0, window = 0; d < input->rank; d++) {
    int at = tg_ints_find(x.index_map, d);
    starts[d] =
        at < 0 ? 0 : tg_load_index(index->type->dtype, index->data, index->is_splat ? 0 : at);
    sizes[d] = tg_ints_contain(x.collapsed_dims, d) ? 1 : updates->dims[x.window_dims.at[window++]];
    if (starts[d] < 0 || starts[d] > input->dims[d] - sizes[d]) return false;
  }
  return true;
}

tg_value *tg_simplify_scatter(tg_builder *b, const tg_op *op) {
  if (op->code != TG_OP_SCATTER) return nullptr;
  tg_value *input = op->operands[0];
  const tg_block *region = op->regions.items[0];
  const tg_op *combiner = combiner_of(region);
  bool replaces = !region->ops.count && region->results.items[0] == region->arguments.items[1];
  int64_t starts[TG_MAX_RANK], sizes[TG_MAX_RANK];
  if (!(combiner || replaces) || !tg_types_equal(input->type, tg_result_type(op)) ||
      !find_window(op, starts, sizes))
    return nullptr;

  tg_ints window = {sizes, input->type->rank};
  tg_value *places[TG_MAX_RANK + 2];
  const tg_type *index = tg_scalar_type(b->scope, TG_I64);
  for (int d = 0; d < window.count; d++) places[2 + d] = tg_emit_bits(b, index, starts[d]);
  tg_value *update = tg_emit_reshape(b, op->operands[2], window);
  if (combiner) {
    places[1] = input;
    tg_value *old = tg_emit(b, TG_OP_DYNAMIC_SLICE, update->type,
                            (tg_values){.items = places + 1, .count = 1 + window.count});
    tg_set_ints(b, old->op, TG_KEY_SLICE_SIZES, window);
    update = tg_emit_binary(b, combiner->code, old, update);
  }
  places[0] = input;
  places[1] = update;
  return tg_emit(b, TG_OP_DYNAMIC_UPDATE_SLICE, input->type,
                 (tg_values){.items = places, .count = 2 + window.count});
}
