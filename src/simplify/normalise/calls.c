/* Inlining, and the survey that bounds it beforehand. */
#include "base/limits.h"
#include "simplify/normalise/normaliser.h"

#include <string.h>

/* What a block amounts to once its calls are inlined. */
typedef struct extent {
  int64_t ops, values; /* values counts operands and results, so that wide ops weigh more */
  int depth;
} extent;

constexpr long long MAX_VALUES = 8LL * TG_MAX_OPS;

typedef struct callee {
  const tg_function *function;
  enum { UNSEEN, OPEN, MEASURED } state;
  extent extent;
} callee;

static callee *find_callee(const tg_normaliser *n, const tg_op *op) {
  bool calls =
      op->code == TG_OP_CALL || op->code == TG_OP_COMPOSITE || op->code == TG_OP_CUSTOM_CALL;
  const char *name = calls ? tg_get_string(op, TG_KEY_CALLEE) : nullptr;
  return name ? tg_map_get(&n->callees, name, strlen(name)) : nullptr;
}

const tg_function *tg_callee_of(const tg_normaliser *n, const tg_op *op) {
  const callee *found = find_callee(n, op);
  return found ? found->function : nullptr;
}

static void check_depth(tg_normaliser *n, const tg_op *op, int depth) {
  if (depth > TG_MAX_NESTING)
    tg_raise(n->rewriter.builder.scope, TG_OVER_LIMIT, op->location,
             "calls and regions nest more than %d deep", TG_MAX_NESTING);
}

static extent measure_block(tg_normaliser *n, const tg_block *block, int depth);

static extent measure_callee(tg_normaliser *n, const tg_op *op, callee *target, int depth) {
  if (target->state == OPEN)
    tg_raise(n->rewriter.builder.scope, TG_UNSUPPORTED, op->location,
             "@%s calls itself, and recursion is not supported", target->function->name);
  if (target->state == UNSEEN) {
    target->state = OPEN;
    target->extent = measure_block(n, target->function->body, depth);
    target->state = MEASURED;
  }
  return target->extent;
}

static void add_inner(extent *outer, extent inner) {
  outer->ops += inner.ops;
  outer->values += inner.values;
  outer->depth = (int)tg_max(outer->depth, inner.depth + 1);
}

static extent measure_block(tg_normaliser *n, const tg_block *block, int depth) {
  extent total = {.values = block->arguments.count + block->results.count};
  TG_EACH(at, block->ops) {
    const tg_op *op = *at;
    callee *target = find_callee(n, op);
    if (target || op->regions.count) check_depth(n, op, depth + 1);
    if (target) add_inner(&total, measure_callee(n, op, target, depth + 1));
    TG_EACH(region, op->regions) add_inner(&total, measure_block(n, *region, depth + 1));
    check_depth(n, op, depth + total.depth);
    total.ops++;
    total.values += op->operand_count + op->result_count;
    if (total.ops > TG_MAX_OPS || total.values > MAX_VALUES)
      tg_raise(n->rewriter.builder.scope, TG_OVER_LIMIT, op->location,
               "with its calls inlined, the program is over the limit of %d ops", TG_MAX_OPS);
  }
  return total;
}

void tg_survey_calls(tg_normaliser *n, const tg_module *module, const tg_function *entry) {
  tg_scope *scope = n->rewriter.builder.scope;
  TG_EACH(function, module->functions) {
    callee *target = TG_NEW(scope, callee);
    *target = (callee){.function = *function, .state = *function == entry ? OPEN : UNSEEN};
    *tg_map_slot(scope, &n->callees, (*function)->name, strlen((*function)->name)) = target;
  }
  measure_block(n, entry->body, 0);
}

tg_values tg_inline_function(tg_normaliser *n, const tg_function *function, tg_values arguments) {
  for (int i = 0; i < arguments.count; i++)
    tg_map_value(&n->rewriter, function->body->arguments.items[i], arguments.items[i]);
  return tg_rewrite_ops(&n->rewriter, function->body);
}

void tg_inline_as_region(tg_normaliser *n, const tg_function *function, tg_op *op) {
  tg_rewriter *r = &n->rewriter;
  tg_rewrite_block(r, function->body, tg_add_region(&r->builder, op));
  tg_block *region = op->regions.items[op->regions.count - 1];
  region->results = tg_flatten_values(r->builder.scope, region->results);
}
