/* With a card's numbers a loop may never end: a 64-bit sampler loses its random bits, a tolerance
 * is out of f32's reach, or a bf16 total stops growing. So what ends a loop stays on the host. */
#include "ir/passes.h"
#include "ir/regions.h"
#include "target/target.h"

typedef struct finder {
  tg_scope *scope;
  /* By value id. Positions count the values in the order of the text. */
  int *positions;
  const tg_op **owners; /* for an argument of a loop's region, that loop */
  bool *is_traced, *ends_loop;
  int next_position;
  int first, end; /* the positions inside the loop in hand */
  tg_values pending;
} finder;

static void number_values(finder *f, const tg_block *block, const tg_op *owner) {
  TG_EACH(argument, block->arguments) {
    f->positions[(*argument)->id] = f->next_position++;
    f->owners[(*argument)->id] = owner;
  }
  TG_EACH(op, block->ops) {
    if (tg_is_control_flow(*op))
      TG_EACH(region, (*op)->regions) number_values(f, *region, *op);
    TG_EACH(result, tg_results_of(*op)) f->positions[(*result)->id] = f->next_position++;
  }
}

static bool is_inside(const finder *f, const tg_value *value) {
  return f->first <= f->positions[value->id] && f->positions[value->id] < f->end;
}

/* Before the loop, only what a card would narrow stays: its rounding just changes the start. */
static void need(finder *f, tg_value *value) {
  tg_dtype dtype = value->type->dtype;
  bool would_narrow = dtype != TG_I1 && tg_card_dtype(dtype) != dtype;
  if (f->is_traced[value->id] || !(is_inside(f, value) || would_narrow)) return;
  if (!is_inside(f, value) && (!value->op || tg_is_control_flow(value->op))) {
    f->ends_loop[value->id] = true;
    return;
  }
  f->is_traced[value->id] = true;
  TG_PUSH(f->scope, f->pending, value);
}

static void need_sources(finder *f, const tg_value *value) {
  const tg_op *op = value->op ? value->op : f->owners[value->id];
  if (op->code == TG_OP_WHILE) {
    need(f, op->operands[value->index]);
    need(f, op->regions.items[1]->results.items[value->index]);
    if (value->op) need(f, op->regions.items[0]->results.items[0]);
  } else if (tg_is_control_flow(op)) {
    need(f, op->operands[0]);
    TG_EACH(region, op->regions) need(f, (*region)->results.items[value->index]);
  } else {
    f->ends_loop[op->results[0]->id] = true;
    tg_values inputs = tg_inputs_of(f->scope, op);
    TG_EACH(input, inputs) need(f, *input);
  }
}

/* What each iteration adds to a value of the condition, if that is a fixed integer, or else 0. */
static int64_t step_of(const finder *f, const tg_op *loop, const tg_value *value) {
  if (f->owners[value->id] != loop || !tg_is_integer(value->type->dtype)) return 0;
  const tg_block *body = loop->regions.items[1];
  const tg_op *add = tg_made_by(body->results.items[value->index], TG_OP_TTNN_ADD);
  for (int i = 0; add && i < 2; i++) {
    const tg_tensor *step = tg_scalar_constant(add->operands[i]);
    if (step && add->operands[!i] == body->arguments.items[value->index])
      return tg_load_integer(step->type->dtype, step->data, 0);
  }
  return 0;
}

/* Whether `test` compares a counter with a fixed limit, and so cannot be `truth` for ever. */
static bool counts_to_limit(const finder *f, const tg_op *loop, const tg_op *test, bool truth) {
  bool is_less = test->code == TG_OP_TTNN_LT || test->code == TG_OP_TTNN_LE;
  if (!is_less && test->code != TG_OP_TTNN_GT && test->code != TG_OP_TTNN_GE) return false;
  for (int i = 0; i < 2; i++) {
    const tg_value *limit = test->operands[!i];
    int64_t step = step_of(f, loop, test->operands[i]);
    bool must_rise = (is_less == truth) == (i == 0);
    if ((must_rise ? step > 0 : step < 0) && (!is_inside(f, limit) || tg_scalar_constant(limit)))
      return true;
  }
  return false;
}

/* A counter's test that alone stops `value` from being `truth`, or NULL. With one, the rest of the
 * condition is free to run on the card, as a search for the last token of a text is. */
static tg_value *find_bound(finder *f, const tg_op *loop, tg_value *value, bool truth, int depth) {
  enum { MOST_DEPTH = 6 };
  const tg_op *op = value->op;
  if (!op || depth == MOST_DEPTH) return nullptr;
  tg_value *bound = counts_to_limit(f, loop, op, truth) ? value : nullptr;
  if (op->code == TG_OP_TTNN_LOGICAL_NOT)
    bound = find_bound(f, loop, op->operands[0], !truth, depth + 1);
  if (op->code == (truth ? TG_OP_TTNN_LOGICAL_AND : TG_OP_TTNN_LOGICAL_OR))
    for (int i = 0; i < 2 && !bound; i++)
      bound = find_bound(f, loop, op->operands[i], truth, depth + 1);
  if (bound) f->ends_loop[value->id] = true;
  return bound;
}

static void trace_loop(finder *f, const tg_op *loop) {
  const tg_block *condition = loop->regions.items[0];
  f->first = f->positions[condition->arguments.items[0]->id];
  f->end = f->positions[loop->results[0]->id];
  tg_value *goes_on = condition->results.items[0], *bound = find_bound(f, loop, goes_on, true, 0);
  need(f, bound ? bound : goes_on);
  while (f->pending.count) need_sources(f, f->pending.items[--f->pending.count]);
}

/* Outer loops come first, so a value that is traced already needs no second look. */
static void trace_loops(finder *f, const tg_block *block) {
  TG_EACH(op, block->ops) {
    if ((*op)->code == TG_OP_WHILE && (*op)->result_count) trace_loop(f, *op);
    if (tg_is_control_flow(*op))
      TG_EACH(region, (*op)->regions) trace_loops(f, *region);
  }
}

const bool *tg_find_loop_ends(tg_scope *scope, const tg_module *module) {
  int count = module->value_count;
  finder f = {.scope = scope,
              .positions = TG_NEW_ARRAY(scope, int, count),
              .owners = TG_NEW_ARRAY(scope, const tg_op *, count),
              .is_traced = TG_NEW_ARRAY(scope, bool, count),
              .ends_loop = TG_NEW_ARRAY(scope, bool, count)};
  number_values(&f, module->functions.items[0]->body, nullptr);
  trace_loops(&f, module->functions.items[0]->body);
  return f.ends_loop;
}
