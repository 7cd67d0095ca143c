#include "lower/lower.h"

#include "lower/rules.h"

constexpr int MAX_RULES = 2;

/* Tried in order. */
static tg_rule *const rules[TG_OP_COUNT][MAX_RULES] = {
    [TG_OP_BITCAST_CONVERT] = {tg_lower_elementwise},
    [TG_OP_CONSTANT] = {tg_lower_constant},
    [TG_OP_IOTA] = {tg_lower_iota},
    [TG_OP_RESHAPE] = {tg_lower_reshape},
    [TG_OP_TRANSPOSE] = {tg_lower_transpose},
    [TG_OP_BROADCAST_IN_DIM] = {tg_lower_broadcast},
    [TG_OP_SLICE] = {tg_lower_slice},
    [TG_OP_CONCATENATE] = {tg_lower_concatenate},
    [TG_OP_PAD] = {tg_lower_pad},
    [TG_OP_GATHER] = {tg_lower_gather},
    [TG_OP_DOT_GENERAL] = {tg_lower_dot},
    [TG_OP_CONVOLUTION] = {tg_lower_convolution},
    [TG_OP_REDUCE] = {tg_lower_reduce, tg_lower_argmax},
    [TG_OP_REDUCE_WINDOW] = {tg_lower_cumulative, tg_lower_pooling},
    [TG_OP_SELECT_AND_SCATTER] = {tg_lower_select_and_scatter},
    [TG_OP_SORT] = {tg_lower_sort},
    [TG_OP_CHLO_TOP_K] = {tg_lower_top_k},
};

static bool is_movable_tensor(const tg_type *type) {
  return type->kind == TG_TYPE_TENSOR && tg_is_movable(type->dtype);
}

/* No TTNN op but `constant` takes anything else, so no rule need check. */
static bool has_movable_types(const tg_op *op) {
  for (int i = 0; i < op->operand_count; i++)
    if (!is_movable_tensor(tg_operand_type(op, i))) return false;
  for (int i = 0; i < op->result_count; i++)
    if (!is_movable_tensor(op->results[i]->type)) return false;
  return true;
}

/* Comes first, so that no other rule meets an empty result. */
static bool lower_empty(tg_rewriter *r, const tg_op *op) {
  for (int i = 0; i < op->result_count; i++)
    if (tg_element_count(op->results[i]->type)) return false;
  if (tg_has_effect(op)) return false;
  for (int i = 0; i < op->result_count; i++)
    tg_map_value(r, op->results[i], tg_ttnn_full(&r->builder, op->results[i]->type, 0));
  return true;
}

static bool apply_rules(tg_rewriter *r, const tg_op *op) {
  if (!has_movable_types(op)) return op->code == TG_OP_CONSTANT && tg_lower_constant(r, op);
  if (lower_empty(r, op)) return true;
  if (tg_ops[op->code].traits & TG_ELEMENTWISE) return tg_lower_elementwise(r, op);
  for (int i = 0; i < MAX_RULES && rules[op->code][i]; i++)
    if (rules[op->code][i](r, op)) return true;
  return false;
}

static bool lower_op(tg_rewriter *r, const tg_op *op) {
  if (op->code == TG_OP_WHILE || op->code == TG_OP_IF || op->code == TG_OP_CASE) return false;
  /* Any other op's regions are for the reference evaluator, which knows no TTNN. */
  r->rule = nullptr;
  if (!apply_rules(r, op)) tg_copy_op(r, op);
  r->rule = lower_op;
  return true;
}

tg_module *tg_lower(tg_scope *scope, const tg_module *module) {
  return tg_rewrite_and_prune(scope, module, lower_op, nullptr);
}
