#include "ir/card.h"
#include "ir/verify.h"
#include "simplify/emit.h"
#include "simplify/normalise/normaliser.h"
#include "simplify/simplify.h"

static void note_quantized(tg_normaliser *n, tg_types types) {
  TG_EACH(type, types) n->has_quantized |= (*type)->quantization != nullptr;
}

static void note_dynamic(tg_normaliser *n, tg_values values) {
  TG_EACH(value, values) n->has_dynamic |= !tg_is_static((*value)->type);
}

/* Fills `into` with the old block, whose flattened arguments are given `types`. */
static void copy_block(tg_normaliser *n, const tg_block *block, tg_block *into, tg_types types) {
  tg_rewriter *r = &n->rewriter;
  tg_block *outer = r->builder.block;
  r->builder.block = into;
  note_quantized(n, types);
  TG_EACH(type, types) tg_add_argument(&r->builder, into, *type);
  tg_map_leaves(r, block->arguments, into->arguments.items);
  into->results = tg_flatten_values(r->builder.scope, tg_rewrite_ops(r, block));
  r->builder.block = outer;
}

tg_op *tg_copy_flat(tg_normaliser *n, const tg_op *op, int operand_count) {
  tg_rewriter *r = &n->rewriter;
  tg_builder *b = &r->builder;
  tg_values old = {.items = op->operands, .count = operand_count};
  tg_values operands = tg_flatten_values(b->scope, tg_mapped_values(r, old));
  tg_types types = tg_flatten_types(b->scope, tg_results_of(op));
  note_quantized(n, types);
  tg_op *copy = tg_emit_like(b, op, operands, types.count, types.items);
  tg_map_leaves(r, tg_results_of(op), copy->results);
  return copy;
}

static void require_static_results(tg_scope *scope, const tg_op *op) {
  for (int i = 0; i < op->result_count; i++)
    if (!tg_is_static(op->results[i]->type))
      tg_raise(scope, TG_UNSUPPORTED, op->location,
               "%s: result %d is %s, and its shape does not follow from the arguments' shapes",
               tg_ops[op->code].name, i, tg_type_text(scope, op->results[i]->type));
}

static tg_op *copy_op(tg_normaliser *n, const tg_op *op) {
  tg_builder *b = &n->rewriter.builder;
  tg_op *copy = tg_copy_flat(n, op, op->operand_count);
  TG_EACH(region, op->regions) {
    tg_values arguments = op->code == TG_OP_WHILE ? tg_operands(copy) : (*region)->arguments;
    copy_block(n, *region, tg_add_region(b, copy), tg_flatten_types(b->scope, arguments));
  }
  if (n->has_dynamic) {
    tg_refine_op(b->scope, copy);
    require_static_results(b->scope, copy);
  }
  return copy;
}

/* A sort's dimension counts from the end if it is negative. */
static void copy_sort(tg_normaliser *n, const tg_op *op) {
  int64_t dim = tg_get_int(op, TG_KEY_DIMENSION);
  tg_set_int(&n->rewriter.builder, copy_op(n, op), TG_KEY_DIMENSION,
             dim < 0 ? dim + tg_operand_type(op, 0)->rank : dim);
}

/* A product of mixed types is taken in the type of its result. */
static void convert_mixed_factors(tg_normaliser *n, const tg_op *op) {
  tg_builder *b = &n->rewriter.builder;
  tg_op *product = b->block->ops.items[b->block->ops.count - 1];
  const tg_type *left = tg_operand_type(op, 0), *right = tg_operand_type(op, 1);
  tg_dtype dtype = tg_result_type(op)->dtype;
  if (left->quantization || right->quantization) return;
  if (left->dtype == right->dtype && tg_is_complex(left->dtype) == tg_is_complex(dtype)) return;
  b->block->ops.count--;
  for (int i = 0; i < 2; i++)
    product->operands[i] = tg_emit_convert(b, product->operands[i], dtype);
  TG_PUSH(b->scope, b->block->ops, product);
}

static void inline_call(tg_normaliser *n, const tg_op *op) {
  tg_values arguments = tg_mapped_values(&n->rewriter, tg_operands(op));
  note_dynamic(n, tg_callee_of(n, op)->body->arguments);
  tg_map_values(&n->rewriter, tg_results_of(op),
                tg_inline_function(n, tg_callee_of(n, op), arguments));
}

static bool use_plain_types(tg_rewriter *r, const tg_op *op) {
  tg_value *plain = tg_emit_in_plain_types(&r->builder, op, tg_mapped_values(r, tg_operands(op)),
                                           tg_result_type(op)->dtype);
  if (plain) tg_map_value(r, op->results[0], plain);
  return plain != nullptr;
}

static bool normalise_op(tg_rewriter *r, const tg_op *op) {
  tg_normaliser *n = (tg_normaliser *)r;
  tg_builder *b = &r->builder;
  note_dynamic(n, tg_operands(op));
  note_dynamic(n, tg_results_of(op));
  switch (op->code) {
  case TG_OP_CALL: inline_call(n, op); break;
  case TG_OP_COMPOSITE:
    if (!tg_replace_with_chlo(n, op, tg_get_string(op, TG_KEY_NAME))) inline_call(n, op);
    break;
  case TG_OP_CUSTOM_CALL:
    if (!tg_replace_dynamic_op(n, op) && !tg_replace_custom_call(n, op)) copy_op(n, op);
    break;
  case TG_OP_SORT: copy_sort(n, op); break;
  case TG_OP_CONVOLUTION:
  case TG_OP_DOT_GENERAL:
  case TG_OP_DYNAMIC_CONV:
    if (!tg_replace_dynamic_op(n, op)) copy_op(n, op);
    convert_mixed_factors(n, op);
    break;
  case TG_OP_OPTIMIZATION_BARRIER:
    tg_map_values(r, tg_results_of(op), tg_mapped_values(r, tg_operands(op)));
    break;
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
  default:
    if (tg_is_ttnn(op->code) ? !use_plain_types(r, op) : !tg_replace_dynamic_op(n, op))
      copy_op(n, op);
  }
  return true;
}

/* Each tensor in a tuple becomes a parameter, named as the tuple is. */
static tg_parameter *flatten_parameters(tg_scope *scope, const tg_function *entry) {
  bool returns_tuples = false;
  TG_EACH(result, entry->body->results) returns_tuples |= (*result)->type->kind == TG_TYPE_TUPLE;
  TG_LIST(tg_parameter) flat = {};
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
static tg_types entry_types(tg_normaliser *n, const tg_function *entry,
                            const tg_type *const *given) {
  tg_scope *scope = n->rewriter.builder.scope;
  tg_types types = tg_flatten_types(scope, entry->body->arguments);
  note_dynamic(n, entry->body->arguments);
  for (int i = 0; i < types.count; i++) {
    if (tg_is_static(types.items[i])) continue;
    if (!given)
      tg_raise(scope, TG_BAD_ARGUMENT, entry->location,
               "argument %d is %s, so compiling needs its shape", i,
               tg_type_text(scope, types.items[i]));
    tg_type *type = tg_duplicate(scope, given[i], 1, sizeof *type);
    type->quantization = types.items[i]->quantization;
    if (!tg_is_static(type) || !tg_types_agree(type, types.items[i]))
      tg_raise(scope, TG_BAD_ARGUMENT, entry->location, "argument %d must be %s, but is %s", i,
               tg_type_text(scope, types.items[i]), tg_type_text(scope, type));
    types.items[i] = type;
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
  copy_block(&n, entry->body, function->body, entry_types(&n, entry, argument_types));

  if (n.has_dynamic) tg_prune(scope, result); /* most shape computations are now unused */
  if (!n.has_quantized) return result;
  /* The rules see expressed types, so stored ones that do not match show only now. */
  tg_verify(scope, result);
  result = tg_remove_quantization(scope, result);
  tg_verify(scope, result);
  return result;
}
