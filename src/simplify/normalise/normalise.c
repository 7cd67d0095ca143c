#include "ir/verify.h"
#include "simplify/emit.h"
#include "simplify/normalise/normaliser.h"
#include "simplify/simplify.h"

static void note_types(tg_normaliser *n, tg_types types) {
  TG_EACH(type, types) n->has_quantized |= (*type)->quantization != NULL;
}

/* Fills `into` with the old block, whose flattened arguments are given `types`. */
static void copy_block(tg_normaliser *n, const tg_block *block, tg_block *into, tg_types types) {
  tg_rewriter *r = &n->rewriter;
  tg_block *outer = r->builder.block;
  r->builder.block = into;
  note_types(n, types);
  TG_EACH(type, types) tg_add_argument(&r->builder, into, *type);
  tg_map_leaves(r, block->arguments, into->arguments.items);
  into->results = tg_flatten_values(r->builder.scope, tg_rewrite_ops(r, block));
  r->builder.block = outer;
}

static void copy_op(tg_normaliser *n, const tg_op *op) {
  tg_rewriter *r = &n->rewriter;
  tg_builder *b = &r->builder;
  tg_values operands = tg_flatten_values(b->scope, tg_mapped_values(r, tg_operands(op)));
  tg_types types = tg_flatten_types(b->scope, tg_results_of(op));
  note_types(n, types);
  tg_op *copy = tg_emit_like(b, op, operands, types.count, types.items);
  TG_EACH(region, op->regions) {
    tg_values arguments = op->code == TG_OP_WHILE ? operands : (*region)->arguments;
    copy_block(n, *region, tg_add_region(b, copy), tg_flatten_types(b->scope, arguments));
  }
  tg_map_leaves(r, tg_results_of(op), copy->results);
}

static void map_results(tg_rewriter *r, const tg_op *op, tg_values values) {
  for (int i = 0; i < op->result_count; i++) tg_map_value(r, op->results[i], values.items[i]);
}

static void inline_call(tg_normaliser *n, const tg_op *op) {
  tg_values arguments = tg_mapped_values(&n->rewriter, tg_operands(op));
  map_results(&n->rewriter, op, tg_inline_function(n, tg_callee_of(n, op), arguments));
}

static bool normalise_op(tg_rewriter *r, const tg_op *op) {
  tg_normaliser *n = (tg_normaliser *)r;
  tg_builder *b = &r->builder;
  switch (op->code) {
  case TG_OP_CALL: inline_call(n, op); break;
  case TG_OP_COMPOSITE:
    if (!tg_replace_with_chlo(n, op, tg_get_string(op, TG_KEY_NAME))) inline_call(n, op);
    break;
  case TG_OP_CUSTOM_CALL:
    if (!tg_replace_custom_call(n, op)) copy_op(n, op);
    break;
  case TG_OP_OPTIMIZATION_BARRIER: map_results(r, op, tg_mapped_values(r, tg_operands(op))); break;
  case TG_OP_TUPLE:
    tg_map_value(r, op->results[0],
                 tg_group_members(b->scope, tg_mapped_values(r, tg_operands(op))));
    break;
  case TG_OP_GET_TUPLE_ELEMENT:
    tg_map_value(r, op->results[0],
                 tg_mapped(r, op->operands[0])->op->operands[tg_get_int(op, TG_KEY_INDEX)]);
    break;
  case TG_OP_PARTITION_ID:
  case TG_OP_REPLICA_ID:
    tg_map_value(r, op->results[0], tg_emit_zeros(b, tg_result_type(op)));
    break;
  case TG_OP_ALL_GATHER:
  case TG_OP_ALL_REDUCE:
  case TG_OP_ALL_TO_ALL:
  case TG_OP_COLLECTIVE_BROADCAST:
  case TG_OP_COLLECTIVE_PERMUTE:
  case TG_OP_REDUCE_SCATTER: tg_replace_collective(r, op); break;
  default: copy_op(n, op);
  }
  return true;
}

/* Each tensor in a tuple becomes a parameter, named as the tuple is. */
static tg_parameter *flatten_parameters(tg_scope *scope, const tg_function *entry) {
  bool returns_tuples = false;
  TG_EACH(result, entry->body->results) returns_tuples |= (*result)->type->kind == TG_TYPE_TUPLE;
  TG_LIST(tg_parameter) flat = {0};
  for (int i = 0; i < entry->body->arguments.count; i++) {
    tg_value *argument = entry->body->arguments.items[i];
    tg_parameter parameter = entry->parameters[i];
    bool is_tuple = argument->type->kind == TG_TYPE_TUPLE;
    if (is_tuple || returns_tuples) parameter.aliased_result = -1;
    int leaves = is_tuple ? tg_flatten_types(scope, TG_VALUES(argument)).count : 1;
    for (int leaf = 0; leaf < leaves; leaf++) {
      if (is_tuple && parameter.name)
        parameter.name = tg_format(scope, "%s.%d", entry->parameters[i].name, leaf);
      TG_PUSH(scope, flat, parameter);
    }
  }
  return flat.items;
}

/* The entry's flattened argument types, with the caller's shapes in place of dynamic ones. */
static tg_types entry_types(tg_scope *scope, const tg_function *entry,
                            const tg_type *const *given) {
  tg_types types = tg_flatten_types(scope, entry->body->arguments);
  for (int i = 0; i < types.count; i++) {
    if (tg_is_static(types.items[i])) continue;
    if (!given)
      tg_raise(scope, TG_BAD_ARGUMENT, entry->location,
               "argument %d is %s, so compiling needs its shape", i,
               tg_type_text(scope, types.items[i]));
    types.items[i] = given[i];
  }
  return types;
}

tg_module *tg_normalise(tg_scope *scope, const tg_module *module, const tg_function *entry,
                        const tg_type *const *argument_types) {
  tg_module *result = TG_NEW(scope, tg_module);
  tg_normaliser n = {.rewriter = {.builder = {.scope = scope, .module = result},
                                  .mapped = TG_NEW_ARRAY(scope, tg_value *, module->value_count),
                                  .rule = normalise_op}};
  tg_survey_calls(&n, module, entry);
  tg_function *function = tg_duplicate(scope, entry, 1, sizeof *entry);
  function->body = TG_NEW(scope, tg_block);
  function->parameters = flatten_parameters(scope, entry);
  TG_PUSH(scope, result->functions, function);
  copy_block(&n, entry->body, function->body, entry_types(scope, entry, argument_types));
  tg_report_refused(&n);
  return n.has_quantized ? tg_remove_quantization(scope, result) : result;
}
