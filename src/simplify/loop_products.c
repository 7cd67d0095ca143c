#include "simplify/loop_products.h"

#include "ir/regions.h"
#include "ir/rewrite.h"
#include "simplify/emit.h"
#include "simplify/simplifier.h"

enum { MOST_ROWS_A_STEP = 64, MOST_BYTES = 64 << 20 };

/* What has replaced a dot in a loop: a slice of `all`, at `index`. */
typedef struct batched {
  tg_value *all;
  const tg_value *index;
} batched;

static bool read_constant(const tg_value *value, double *number) {
  const tg_tensor *constant = tg_scalar_constant(value);
  if (constant) *number = tg_load_real(value->type->dtype, constant->data, 0);
  return constant;
}

/* For a condition "i < n" with known ends, and otherwise zero. Only speed hangs on it. */
static double likely_trips(const tg_op *loop) {
  const tg_op *test = tg_counter_test(loop);
  double start, limit;
  bool is_known = test && read_constant(loop->operands[test->operands[0]->index], &start) &&
                  read_constant(test->operands[1], &limit);
  return is_known ? limit - start : 0;
}

/* The op that takes the value, in any shape, as one whole entry of an outer tensor's first
 * dimension. While a loop waits to be copied, only outer values are mapped. */
static const tg_op *entry_of_sequence(const tg_rewriter *r, const tg_value *value) {
  if (tg_made_by(value, TG_OP_RESHAPE)) value = value->op->operands[0];
  const tg_op *slice = tg_made_by(value, TG_OP_DYNAMIC_SLICE);
  if (!slice || !value->type->rank || value->type->dims[0] != 1 ||
      !tg_mapped(r, slice->operands[0]))
    return nullptr;
  const tg_type *whole = tg_operand_type(slice, 0);
  return whole->dims[0] * tg_element_count(value->type) == tg_element_count(whole) ? slice
                                                                                   : nullptr;
}

static tg_ints prepended(int64_t first, tg_ints rest, int64_t *room) {
  room[0] = first;
  for (int d = 0; d < rest.count; d++) room[d + 1] = rest.at[d];
  return (tg_ints){room, rest.count + 1};
}

/* Operand `side` of the dot may be the one that changes; on the right, only if it is a vector. */
static batched batch_dot(tg_rewriter *r, const tg_op *dot, int side, double trips) {
  static const tg_key contracting[] = {TG_KEY_LHS_CONTRACTING_DIMENSIONS,
                                       TG_KEY_RHS_CONTRACTING_DIMENSIONS};
  const tg_op *slice = entry_of_sequence(r, dot->operands[side]);
  tg_value *weights = tg_mapped(r, dot->operands[1 - side]);
  const tg_type *input = tg_operand_type(dot, side), *output = tg_result_type(dot);
  tg_ints summed = tg_get_ints(dot, contracting[side]);
  if (!slice || !weights || !summed.count || (side && summed.count != input->rank) ||
      input->rank == TG_MAX_RANK || output->rank == TG_MAX_RANK)
    return (batched){};
  int64_t steps = tg_operand_type(slice, 0)->dims[0], depth = 1, dims[TG_MAX_RANK],
          shifted[TG_MAX_RANK];
  for (int i = 0; i < summed.count; i++)
    depth *= input->dims[summed.at[i]], shifted[i] = summed.at[i] + 1;
  if ((double)steps > trips || tg_element_count(input) > MOST_ROWS_A_STEP * depth ||
      tg_byte_count(output) > MOST_BYTES / steps)
    return (batched){};

  tg_builder *b = &r->builder;
  b->location = dot->location;
  tg_value *inputs =
      tg_emit_reshape(b, tg_mapped(r, slice->operands[0]), prepended(steps, tg_dims(input), dims));
  const tg_type *type =
      tg_tensor_type(b->scope, output->dtype, prepended(steps, tg_dims(output), dims));
  tg_op *all = tg_emit_like(b, dot, TG_VALUES(inputs, weights), 1, &type);
  tg_set_ints(b, all, contracting[0], (tg_ints){shifted, summed.count});
  tg_set_ints(b, all, contracting[1], tg_get_ints(dot, contracting[1 - side]));
  return (batched){all->results[0], slice->operands[1]};
}

static tg_value *take_entry(tg_rewriter *r, batched dot, const tg_type *type) {
  tg_builder *b = &r->builder;
  int64_t room[TG_MAX_RANK];
  tg_ints sizes = prepended(1, tg_dims(type), room);
  tg_value *operands[TG_MAX_RANK + 1] = {dot.all, tg_mapped(r, dot.index)};
  for (int d = 1; d < sizes.count; d++) operands[d + 1] = tg_emit_zeros(b, dot.index->type);
  tg_value *entry = tg_emit(b, TG_OP_DYNAMIC_SLICE, tg_tensor_type(b->scope, type->dtype, sizes),
                            (tg_values){.items = operands, .count = sizes.count + 1});
  tg_set_ints(b, entry->op, TG_KEY_SLICE_SIZES, sizes);
  return tg_emit_reshape(b, entry, tg_dims(type));
}

static bool batch_products(tg_rewriter *r, const tg_op *op) {
  batched *dots = r->context; /* by the id of their result */
  if (op->code == TG_OP_DOT_GENERAL && dots[op->results[0]->id].all) {
    tg_map_value(r, op->results[0], take_entry(r, dots[op->results[0]->id], tg_result_type(op)));
    return true;
  }
  if (op->code != TG_OP_WHILE) return false;
  double trips = likely_trips(op);
  TG_EACH(each, op->regions.items[1]->ops) {
    const tg_op *dot = *each;
    if (dot->code != TG_OP_DOT_GENERAL || tg_get_ints(dot, TG_KEY_LHS_BATCHING_DIMENSIONS).count)
      continue;
    batched *found = &dots[dot->results[0]->id];
    for (int side = 0; side < 2 && !found->all; side++) *found = batch_dot(r, dot, side, trips);
  }
  r->builder.location = op->location;
  return false;
}

static bool has_dot_in_loop(const tg_block *block, bool is_loop) {
  TG_EACH(op, block->ops) {
    if (is_loop && (*op)->code == TG_OP_DOT_GENERAL) return true;
    TG_EACH(region, (*op)->regions)
      if (has_dot_in_loop(*region, (*op)->code == TG_OP_WHILE)) return true;
  }
  return false;
}

const tg_module *tg_batch_loop_products(tg_scope *scope, const tg_module *module) {
  if (!has_dot_in_loop(module->functions.items[0]->body, false)) return module;
  return tg_rewrite(scope, module, batch_products,
                    TG_NEW_ARRAY(scope, batched, module->value_count));
}
