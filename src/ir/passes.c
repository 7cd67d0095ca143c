#include "ir/passes.h"

tg_values tg_inputs_of(tg_scope *scope, const tg_op *op) {
  tg_values inputs = tg_operands(op);
  if (!op->regions.count) return inputs;
  inputs = (tg_values){};
  tg_values captures = tg_captures(scope, op);
  for (int i = 0; i < op->operand_count; i++) TG_PUSH(scope, inputs, op->operands[i]);
  TG_EACH(capture, captures) TG_PUSH(scope, inputs, *capture);
  return inputs;
}

tg_op *tg_emit_like(tg_builder *b, const tg_op *model, tg_values operands, int result_count,
                    const tg_type *const *result_types) {
  const tg_type **like =
      result_types ? nullptr : TG_NEW_ARRAY(b->scope, const tg_type *, result_count);
  for (int i = 0; like && i < result_count; i++) like[i] = model->results[i]->type;
  tg_op *op = tg_add_op(b, model->code, operands, result_count, like ? like : result_types);
  op->attrs.items = tg_duplicate(b->scope, model->attrs.items, model->attrs.count, sizeof(tg_attr));
  op->attrs.count = op->attrs.capacity = model->attrs.count;
  return op;
}
