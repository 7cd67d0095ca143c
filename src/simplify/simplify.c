#include "simplify/simplify.h"

#include "simplify/decompose/decompose.h"
#include "simplify/rules/rules.h"
#include "simplify/simplifier.h"

/* For a whole program: elements evaluated, and ops added by unrolling. */
constexpr int FOLD_BUDGET = 1 << 20;
constexpr int UNROLL_BUDGET = 1 << 16;
/* How many rules may build on one another. It keeps the walk linear and its stack shallow. */
constexpr int MAX_RULE_DEPTH = 16;
constexpr int MAX_RESULTS = 3; /* of an op that a rule replaces */

typedef tg_value *rule(tg_builder *b, const tg_op *op);

static rule *const identities[] = {tg_simplify_arithmetic, tg_simplify_movement,
                                   tg_simplify_scatter};
static rule *const decompositions[] = {tg_decompose_function, tg_decompose_bit_op,
                                       tg_decompose_map};

static bool takes_only_constants(const tg_op *op) {
  for (int i = 0; i < op->operand_count; i++)
    if (!tg_constant_of(op->operands[i])) return false;
  return true;
}

static bool apply_rules(tg_simplifier *s, tg_builder *b, const tg_op *op, tg_value **results) {
  if (tg_is_ttnn(op->code) || !op->operand_count) return false;
  if (tg_decompose_batch_norm(b, op, results)) return true;
  if (op->result_count != 1) return false;
  /* Without folding, an op on constants is there to be run. */
  bool is_constant = takes_only_constants(op), may_vanish = s->folds || !is_constant;
  tg_value *y = nullptr;
  for (size_t i = 0; !y && may_vanish && i < TG_COUNT_OF(identities); i++) y = identities[i](b, op);
  if (!y && is_constant && s->folds) y = tg_fold(b, op, &s->fold_budget);
  for (size_t i = 0; !y && i < TG_COUNT_OF(decompositions); i++) y = decompositions[i](b, op);
  results[0] = y;
  return y != nullptr;
}

static void simplify_new_op(tg_simplifier *s, tg_op *op, int depth) {
  for (int i = 0; i < op->operand_count; i++) op->operands[i] = tg_resolved(s, op->operands[i]);
  tg_block emitted = {};
  tg_builder b = s->rewriter.builder;
  b.block = &emitted;
  tg_value *results[MAX_RESULTS] = {};
  if (depth >= MAX_RULE_DEPTH || !apply_rules(s, &b, op, results)) {
    tg_place_op(s, op);
    return;
  }
  TG_EACH(next, emitted.ops) simplify_new_op(s, *next, depth + 1);
  for (int i = 0; i < op->result_count; i++) {
    tg_value *replacement = tg_resolved(s, results[i]);
    tg_facts_of(s, op->results[i])->replacement = replacement;
  }
}

static bool simplify_old_op(tg_rewriter *r, const tg_op *op) {
  tg_simplifier *s = (tg_simplifier *)r;
  if (tg_is_control_flow(op)) {
    tg_simplify_control_flow(s, op);
    return true;
  }
  /* Regions on single elements are copied as they are, for later passes to recognise. */
  r->rule = nullptr;
  r->builder.block->ops.count = 0;
  tg_op *copy = tg_copy_op(r, op);
  r->rule = simplify_old_op;
  simplify_new_op(s, copy, 0);
  for (int i = 0; i < op->result_count; i++)
    tg_map_value(r, op->results[i], tg_resolved(s, copy->results[i]));
  return true;
}

tg_module *tg_simplify(tg_scope *scope, const tg_module *module, bool fold_constants) {
  tg_module *result = TG_NEW(scope, tg_module);
  tg_block unplaced = {};
  tg_simplifier s = {.rewriter = {.builder = {.scope = scope, .module = result, .block = &unplaced},
                                  .mapped = TG_NEW_ARRAY(scope, tg_value *, module->value_count),
                                  .rule = simplify_old_op},
                     .key = {.scope = scope},
                     .sources = TG_NEW_ARRAY(scope, const tg_value *, module->value_count),
                     .folds = fold_constants,
                     .fold_budget = FOLD_BUDGET,
                     .unroll_budget = UNROLL_BUDGET};
  TG_EACH(old, module->functions) {
    tg_function *function = tg_duplicate(scope, *old, 1, sizeof **old);
    function->body = TG_NEW(scope, tg_block);
    TG_EACH(argument, (*old)->body->arguments)
      tg_map_value(&s.rewriter, *argument,
                   tg_add_argument(&s.rewriter.builder, function->body, (*argument)->type));
    tg_find_passed_values(&s, (*old)->body);
    tg_simplify_block(&s, (*old)->body, function->body, false);
    TG_PUSH(scope, result->functions, function);
  }
  tg_prune(scope, result);
  return result;
}
