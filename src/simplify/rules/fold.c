/* Constant folding, bounded for each op and for the program so that compiling never stalls. */
#include "simplify/evaluate.h"
#include "simplify/rules/rules.h"

#include <string.h>

constexpr int MAX_ELEMENTS = 1024;
/* Past this, a broadcast is better left for the scheduler to see through. */
constexpr int MAX_BROADCAST_ELEMENTS = 16;

const void *tg_splat_of(const tg_value *value) {
  const tg_tensor *constant = tg_constant_of(value);
  return constant && (constant->is_splat || tg_element_count(value->type) == 1) ? constant->data
                                                                                : nullptr;
}

/* The ops whose work is bounded by the sizes of their operands and results. */
static bool is_foldable(const tg_op *op) {
  switch (op->code) {
  case TG_OP_BITCAST_CONVERT:
  case TG_OP_CONCATENATE:
  case TG_OP_DYNAMIC_SLICE:
  case TG_OP_DYNAMIC_UPDATE_SLICE:
  case TG_OP_GATHER:
  case TG_OP_PAD:
  case TG_OP_REVERSE:
  case TG_OP_SLICE:
  case TG_OP_TRANSPOSE: return true;
  case TG_OP_BROADCAST_IN_DIM:
    return tg_element_count(tg_result_type(op)) <=
           tg_max(MAX_BROADCAST_ELEMENTS, tg_element_count(tg_operand_type(op, 0)));
  case TG_OP_REDUCE: {
    const tg_block *body = op->regions.items[0];
    if (body->ops.count != 1) return false;
    const tg_op *combiner = body->ops.items[0];
    return tg_ops[combiner->code].traits & TG_COMMUTES && op->result_count == 1 &&
           body->results.items[0] == combiner->results[0] &&
           combiner->operands[0] == body->arguments.items[0] &&
           combiner->operands[1] == body->arguments.items[1];
  }
  default: return tg_ops[op->code].traits & TG_ELEMENTWISE;
  }
}

static bool is_uniform(tg_tensor tensor) {
  int64_t size = tg_bytes_of(tensor.type->dtype), bytes = tg_byte_count(tensor.type);
  return bytes && !memcmp(tensor.data, (const char *)tensor.data + size, bytes - size);
}

/* Splats of any size fold as scalars. */
static tg_value *fold_splats(tg_builder *b, const tg_op *op) {
  enum { MAX_OPERANDS = 3 };
  tg_value values[MAX_OPERANDS + 1], *pointers[MAX_OPERANDS + 1];
  tg_tensor inputs[MAX_OPERANDS];
  for (int i = 0; i < op->operand_count; i++)
    if (!tg_splat_of(op->operands[i])) return nullptr;
  for (int i = 0; i <= op->operand_count; i++) {
    const tg_value *real = i < op->operand_count ? op->operands[i] : op->results[0];
    values[i] = *real;
    values[i].type = tg_scalar_type(b->scope, real->type->dtype);
    pointers[i] = &values[i];
    if (i < op->operand_count)
      inputs[i] = (tg_tensor){values[i].type, tg_constant_of(real)->data, false};
  }
  tg_op scalar = *op;
  scalar.operands = pointers;
  scalar.results = pointers + op->operand_count;
  void *element = tg_evaluate_into_scope(b->scope, &scalar, inputs, op->operand_count)->data;
  return tg_emit_constant(b, (tg_tensor){tg_result_type(op), element, true});
}

tg_value *tg_fold(tg_builder *b, const tg_op *op, int64_t *budget) {
  if (!is_foldable(op)) return nullptr;
  tg_value *splat = tg_ops[op->code].traits & TG_ELEMENTWISE ? fold_splats(b, op) : nullptr;
  if (splat) return splat;
  int64_t elements = tg_element_count(tg_result_type(op));
  for (int i = 0; i < op->operand_count; i++) elements += tg_element_count(tg_operand_type(op, i));
  if (elements > tg_min(MAX_ELEMENTS, *budget)) return nullptr;
  *budget -= elements;
  tg_tensor *inputs = TG_NEW_ARRAY(b->scope, tg_tensor, op->operand_count);
  for (int i = 0; i < op->operand_count; i++) inputs[i] = *tg_constant_of(op->operands[i]);
  tg_tensor folded = *tg_evaluate_into_scope(b->scope, op, inputs, op->operand_count);
  folded.is_splat = is_uniform(folded);
  return tg_emit_constant(b, folded);
}
