/* Liveness, followed through loops and branches value by value. */
#include "ir/passes.h"

typedef struct liveness {
  tg_scope *scope;
  bool *is_live;          /* by id */
  const tg_op **carriers; /* by id: the loop whose region has this argument */
  tg_values pending;
} liveness;

static void need(liveness *l, tg_value *value) {
  if (l->is_live[value->id]) return;
  l->is_live[value->id] = true;
  TG_PUSH(l->scope, l->pending, value);
}

/* What an op needs in order to run at all, whichever of its results are wanted. */
static void need_op(liveness *l, const tg_op *op) {
  if (op->code == TG_OP_WHILE) {
    need(l, op->regions.items[0]->results.items[0]);
    return;
  }
  for (int i = 0; i < op->operand_count; i++) need(l, op->operands[i]);
  if (tg_is_control_flow(op)) return;
  for (int i = 0; i < op->result_count; i++) l->is_live[op->results[i]->id] = true;
  TG_EACH(region, op->regions)
    TG_EACH(result, (*region)->results) need(l, *result);
}

static void follow(liveness *l, const tg_value *value) {
  const tg_op *op = value->op;
  if (!op) {
    if (l->carriers[value->id]) need(l, l->carriers[value->id]->results[value->index]);
    return;
  }
  need_op(l, op);
  if (op->code == TG_OP_WHILE) {
    need(l, op->operands[value->index]);
    need(l, op->regions.items[1]->results.items[value->index]);
  } else if (tg_is_control_flow(op)) {
    TG_EACH(branch, op->regions) need(l, (*branch)->results.items[value->index]);
  }
}

/* Notes the loops' arguments, and needs the ops that have effects. True if there are any. */
static bool survey(liveness *l, const tg_block *block) {
  bool has_effects = false;
  TG_EACH(at, block->ops) {
    const tg_op *op = *at;
    bool has_effect = tg_ops[op->code].traits & TG_HAS_EFFECT;
    TG_EACH(region, op->regions) {
      if (op->code == TG_OP_WHILE)
        TG_EACH(argument, (*region)->arguments) l->carriers[(*argument)->id] = op;
      has_effect |= survey(l, *region);
    }
    if (has_effect) need_op(l, op);
    has_effects |= has_effect;
  }
  return has_effects;
}

/* Keeps the items whose counterparts among the op's results are live, and returns how many. */
static int keep_live(const liveness *l, const tg_op *op, tg_value **items, bool renumbers) {
  int kept = 0;
  for (int i = 0; i < op->result_count; i++) {
    if (!l->is_live[op->results[i]->id]) continue;
    items[kept] = items[i];
    if (renumbers) items[kept]->index = kept;
    kept++;
  }
  return kept;
}

static void narrow_control_flow(const liveness *l, tg_op *op) {
  bool is_loop = op->code == TG_OP_WHILE;
  for (int i = 0; i < op->regions.count; i++) {
    tg_block *region = op->regions.items[i];
    if (is_loop) region->arguments.count = keep_live(l, op, region->arguments.items, true);
    if (!is_loop || i == 1) region->results.count = keep_live(l, op, region->results.items, false);
  }
  if (is_loop) op->operand_count = keep_live(l, op, op->operands, false);
  op->result_count = keep_live(l, op, op->results, true);
}

static void sweep(const liveness *l, tg_block *block) {
  int kept = 0;
  TG_EACH(at, block->ops) {
    tg_op *op = *at;
    bool is_live = false;
    for (int i = 0; i < op->result_count; i++) is_live |= l->is_live[op->results[i]->id];
    if (!is_live && !tg_has_effect(op)) continue;
    if (tg_is_control_flow(op)) narrow_control_flow(l, op);
    TG_EACH(region, op->regions) sweep(l, *region);
    block->ops.items[kept++] = op;
  }
  block->ops.count = kept;
}

void tg_prune(tg_scope *scope, tg_module *module) {
  liveness l = {.scope = scope,
                .is_live = TG_NEW_ARRAY(scope, bool, module->value_count),
                .carriers = TG_NEW_ARRAY(scope, const tg_op *, module->value_count)};
  TG_EACH(function, module->functions) {
    tg_block *body = (*function)->body;
    survey(&l, body);
    TG_EACH(result, body->results) need(&l, *result);
    while (l.pending.count) follow(&l, l.pending.items[--l.pending.count]);
    sweep(&l, body);
  }
}
