#include "report/isolate.h"

#include "ir/passes.h"
#include "reference/reference.h"
#include "simplify/emit.h"

/* A scalar constant that has been converted or reshaped a few times, or NULL. Exporters write
 * initial values so, and an op lowers well only if it can see them. */
static const tg_tensor *scalar_constant(tg_scope *scope, const tg_value *value, int depth) {
  const tg_op *op = value->op;
  if (!op || value->type->rank || depth == 4) return nullptr;
  if (op->code == TG_OP_CONSTANT) return tg_constant_of(value);
  if (op->code != TG_OP_CONVERT && op->code != TG_OP_RESHAPE && op->code != TG_OP_BROADCAST_IN_DIM)
    return nullptr;
  const tg_tensor *operand = scalar_constant(scope, op->operands[0], depth + 1);
  if (!operand) return nullptr;
  tg_tensor *result = TG_NEW(scope, tg_tensor);
  *result = (tg_tensor){value->type, tg_allocate_data(scope, tg_byte_count(value->type)), false};
  tg_evaluate_op(scope, op, operand, result);
  return result;
}

/* The positions that an argmax or an argsort takes are part of it too. */
static bool build_in(tg_rewriter *r, const tg_op *op, const tg_value *value) {
  bool takes_positions =
      (op->code == TG_OP_REDUCE || op->code == TG_OP_SORT) && op->result_count > 1;
  if (tg_made_by(value, TG_OP_CONSTANT) || (takes_positions && tg_made_by(value, TG_OP_IOTA))) {
    tg_copy_op(r, value->op);
    return true;
  }
  const tg_tensor *scalar = scalar_constant(r->builder.scope, value, 0);
  if (scalar) tg_map_value(r, value, tg_emit_constant(&r->builder, *scalar));
  return scalar;
}

tg_isolated tg_isolate(tg_scope *scope, const tg_op *op, const bool *is_weight, tg_value **mapped) {
  tg_values read = tg_inputs_of(scope, op), inputs = {};
  tg_function *function = TG_NEW(scope, tg_function);
  *function = (tg_function){"main", true, TG_NEW(scope, tg_block),
                            TG_NEW_ARRAY(scope, tg_parameter, read.count), op->location};
  tg_rewriter r = {.builder = {scope, TG_NEW(scope, tg_module), function->body, op->location},
                   .mapped = mapped};
  TG_PUSH(scope, r.builder.module->functions, function);
  TG_EACH(value, read) tg_map_value(&r, *value, nullptr);
  TG_EACH(item, read) {
    tg_value *value = *item;
    if (tg_mapped(&r, value) || build_in(&r, op, value)) continue;
    const char *name =
        tg_format(scope, is_weight[value->id] ? "weight%d" : "input%d", inputs.count);
    function->parameters[inputs.count] = (tg_parameter){name, -1, is_weight[value->id]};
    tg_map_value(&r, value, tg_add_argument(&r.builder, function->body, value->type));
    TG_PUSH(scope, inputs, value);
  }
  const tg_op *copy = tg_copy_op(&r, op);
  for (int i = 0; i < op->result_count; i++)
    TG_PUSH(scope, function->body->results, copy->results[i]);
  return (tg_isolated){r.builder.module, inputs};
}
