/* A reduce that applies one plain operator to each input on its own. */
#include "lower/rules.h"

#include <math.h>

/* The op that combines input `i` of `count` with its accumulator alone, or NULL. */
static const tg_op *combiner_of(const tg_block *body, int i, int count) {
  const tg_op *op = body->results.items[i]->op;
  if (!op || op->operand_count != 2) return NULL;
  const tg_value *x = body->arguments.items[i], *y = body->arguments.items[count + i];
  tg_value *const *used = op->operands;
  return (used[0] == x && used[1] == y) || (used[0] == y && used[1] == x) ? op : NULL;
}

static tg_opcode twin_of(const tg_op *combiner) {
  return tg_elementwise_twin(combiner->code, tg_result_type(combiner)->dtype);
}

/* TG_OP_REDUCE if there is none. */
static tg_opcode reduction_of(const tg_op *combiner) {
  switch (twin_of(combiner)) {
  case TG_OP_TTNN_ADD: return TG_OP_TTNN_SUM;
  case TG_OP_TTNN_MULTIPLY: return TG_OP_TTNN_PROD;
  case TG_OP_TTNN_MAXIMUM:
  case TG_OP_TTNN_LOGICAL_OR: return TG_OP_TTNN_MAX;
  case TG_OP_TTNN_MINIMUM:
  case TG_OP_TTNN_LOGICAL_AND: return TG_OP_TTNN_MIN;
  default: return TG_OP_REDUCE;
  }
}

/* The bits of the highest or the lowest value of a computable type. */
static uint64_t extreme_bits(tg_dtype dtype, bool highest) {
  if (tg_is_float(dtype)) return tg_encode_float(dtype, highest ? INFINITY : -INFINITY);
  uint64_t ones = UINT64_MAX >> (64 - tg_dtypes[dtype].bits);
  if (tg_is_signed(dtype)) return ones / 2 + !highest;
  return highest ? ones : 0;
}

static bool is_identity(tg_opcode reduction, const tg_value *init) {
  const tg_tensor *fill = tg_ttnn_fill_of(init);
  if (!fill) return false;
  tg_dtype dtype = init->type->dtype;
  if (reduction == TG_OP_TTNN_SUM) return !tg_load_bits(dtype, fill->data, 0);
  if (reduction == TG_OP_TTNN_PROD) return tg_load_real(dtype, fill->data, 0) == 1;
  return tg_load_bits(dtype, fill->data, 0) == extreme_bits(dtype, reduction == TG_OP_TTNN_MIN);
}

static tg_value *reduce_input(tg_rewriter *r, const tg_op *op, int i, const tg_op *combiner) {
  tg_builder *b = &r->builder;
  const tg_type *type = op->results[i]->type;
  tg_ints dims = tg_get_ints(op, TG_KEY_DIMENSIONS);
  tg_value *x = tg_ttnn_typecast(b, tg_lowered_operand(r, op, i), type->dtype);
  tg_value *init =
      tg_ttnn_typecast(b, tg_lowered_operand(r, op, op->result_count + i), type->dtype);
  if (!tg_element_count(x->type)) return tg_ttnn_broadcast(b, init, tg_dims(type));
  tg_opcode reduction = reduction_of(combiner);
  x = tg_ttnn_reduce(b, reduction, x, dims, false);
  if (dims.count && is_identity(reduction, init)) return x;
  return tg_ttnn_binary(b, twin_of(combiner), x, init);
}

bool tg_lower_reduce(tg_rewriter *r, const tg_op *op) {
  const tg_block *body = op->regions.items[0];
  int count = op->result_count;
  if (tg_has_effect(op)) return false;
  for (int i = 0; i < count; i++) {
    const tg_op *combiner = combiner_of(body, i, count);
    if (!combiner || reduction_of(combiner) == TG_OP_REDUCE ||
        !tg_is_computable(tg_operand_type(op, i)->dtype) ||
        !tg_is_computable(op->results[i]->type->dtype))
      return false;
  }
  for (int i = 0; i < count; i++)
    tg_map_value(r, op->results[i], reduce_input(r, op, i, combiner_of(body, i, count)));
  return true;
}
