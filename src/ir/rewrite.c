#include "ir/rewrite.h"

#include "ir/passes.h"

tg_values tg_mapped_values(tg_rewriter *r, tg_values old) {
  tg_values values = {TG_NEW_ARRAY(r->builder.scope, tg_value *, old.count), old.count, old.count};
  for (int i = 0; i < old.count; i++) values.items[i] = tg_mapped(r, old.items[i]);
  return values;
}

tg_op *tg_copy_op(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  tg_op *copy = tg_emit_like(b, op, tg_operands(op), op->result_count, nullptr);
  for (int i = 0; i < op->operand_count; i++) copy->operands[i] = tg_mapped(r, op->operands[i]);
  TG_EACH(region, op->regions) tg_rewrite_block(r, *region, tg_add_region(b, copy));
  for (int i = 0; i < op->result_count; i++) tg_map_value(r, op->results[i], copy->results[i]);
  return copy;
}

tg_values tg_rewrite_ops(tg_rewriter *r, const tg_block *block) {
  const tg_location *outer = r->builder.location;
  TG_EACH(op, block->ops) {
    r->builder.location = (*op)->location;
    if (!r->rule || !r->rule(r, *op)) tg_copy_op(r, *op);
  }
  r->builder.location = outer;
  return tg_mapped_values(r, block->results);
}

void tg_rewrite_block(tg_rewriter *r, const tg_block *block, tg_block *into) {
  tg_block *outer = r->builder.block;
  r->builder.block = into;
  TG_EACH(argument, block->arguments)
    tg_map_value(r, *argument, tg_add_argument(&r->builder, into, (*argument)->type));
  into->results = tg_rewrite_ops(r, block);
  r->builder.block = outer;
}

tg_module *tg_rewrite(tg_scope *scope, const tg_module *module, tg_rule *rule, void *context) {
  tg_rewriter r = {.builder = {.scope = scope, .module = TG_NEW(scope, tg_module)},
                   .mapped = TG_NEW_ARRAY(scope, tg_value *, module->value_count),
                   .rule = rule,
                   .context = context};
  TG_EACH(old, module->functions) {
    tg_function *function = tg_duplicate(scope, *old, 1, sizeof **old);
    function->body = TG_NEW(scope, tg_block);
    tg_rewrite_block(&r, (*old)->body, function->body);
    TG_PUSH(scope, r.builder.module->functions, function);
  }
  return r.builder.module;
}

tg_module *tg_rewrite_and_prune(tg_scope *scope, const tg_module *module, tg_rule *rule,
                                void *context) {
  tg_module *result = tg_rewrite(scope, module, rule, context);
  tg_prune(scope, result);
  return result;
}
