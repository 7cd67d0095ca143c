/* Loops and branches: known choices are taken, short loops unrolled, and unchanged values used
 * directly. tg_prune then drops the carried values that this leaves unused. */
#include "simplify/rules/rules.h"
#include "simplify/simplifier.h"

#include <stdckdint.h>

constexpr int MAX_UNROLLED_TRIPS = 8;
constexpr int MAX_UNROLLED_OPS = 2048;

static const tg_value *source_of(const tg_simplifier *s, const tg_value *old) {
  return s->sources[old->id] ? s->sources[old->id] : old;
}

static bool is_unchanged(const tg_simplifier *s, const tg_op *loop, int i) {
  const tg_block *body = loop->regions.items[1];
  const tg_value *next = source_of(s, body->results.items[i]);
  return next == body->arguments.items[i] || next == source_of(s, loop->operands[i]);
}

void tg_find_passed_values(tg_simplifier *s, const tg_block *block) {
  TG_EACH(at, block->ops) {
    const tg_op *op = *at;
    if (!tg_is_control_flow(op)) continue;
    TG_EACH(region, op->regions) tg_find_passed_values(s, *region);
    for (int i = 0; op->code == TG_OP_WHILE && i < op->result_count; i++)
      if (is_unchanged(s, op, i)) s->sources[op->results[i]->id] = source_of(s, op->operands[i]);
  }
}

void tg_simplify_block(tg_simplifier *s, const tg_block *block, tg_block *into, bool is_loop) {
  tg_frame *frame = TG_NEW(s->rewriter.builder.scope, tg_frame);
  *frame = (tg_frame){into, s->frame, s->frame ? s->frame->depth + 1 : 0, is_loop, false};
  s->frame = frame;
  TG_EACH(argument, into->arguments)
    *tg_facts_of(s, *argument) = (tg_facts){.home = frame, .origin = frame};
  into->results = tg_rewrite_ops(&s->rewriter, block);
  TG_EACH(result, into->results) *result = tg_localised(s, *result);
  frame->is_closed = true;
  s->frame = frame->outer;
}

/* The value of an old scalar integer that the loop never changes, if it is known. */
static bool find_fixed(tg_simplifier *s, const tg_op *loop, const tg_block *region,
                       const tg_value *old, int64_t *value) {
  if (!old->op && old->index < region->arguments.count &&
      region->arguments.items[old->index] == old) {
    if (!is_unchanged(s, loop, old->index)) return false;
    old = loop->operands[old->index];
  }
  const void *element = tg_splat_of(old);
  if (!element && tg_mapped(&s->rewriter, old)) element = tg_splat_of(tg_mapped(&s->rewriter, old));
  if (element) *value = tg_load_index(old->type->dtype, element, 0);
  return element != nullptr;
}

const tg_op *tg_counter_test(const tg_op *loop) {
  const tg_block *condition = loop->regions.items[0];
  const tg_op *test = tg_made_by(condition->results.items[0], TG_OP_COMPARE);
  if (!test || tg_get_int(test, TG_KEY_COMPARISON_DIRECTION) != TG_LT) return nullptr;
  const tg_value *counter = test->operands[0];
  bool is_carried =
      counter->index < loop->operand_count && condition->arguments.items[counter->index] == counter;
  return is_carried && tg_is_integer(counter->type->dtype) ? test : nullptr;
}

/* For `for (i = start; i < limit; i++)` with known bounds; otherwise -1. */
static int64_t count_trips(tg_simplifier *s, const tg_op *loop) {
  const tg_block *condition = loop->regions.items[0], *body = loop->regions.items[1];
  const tg_op *test = tg_counter_test(loop);
  if (!test) return -1;
  const tg_value *counter = test->operands[0];
  int i = counter->index;
  const tg_op *next = tg_made_by(body->results.items[i], TG_OP_ADD);
  const void *start = tg_splat_of(tg_mapped(&s->rewriter, loop->operands[i]));
  int64_t limit = 0, step = 0, trips = 0;
  if (!next || !start || next->operands[0] != body->arguments.items[i] ||
      !find_fixed(s, loop, body, next->operands[1], &step) || step != 1 ||
      !find_fixed(s, loop, condition, test->operands[1], &limit) || limit == INT64_MAX ||
      ckd_sub(&trips, limit, tg_load_index(counter->type->dtype, start, 0)))
    return -1;
  return tg_max(trips, 0);
}

/* Unrolled, the iterations fuse, and small carried tables fold into them. */
static bool unroll(tg_simplifier *s, const tg_op *loop) {
  tg_rewriter *r = &s->rewriter;
  const tg_block *body = loop->regions.items[1];
  int64_t trips = count_trips(s, loop);
  if (trips < 0 || trips > MAX_UNROLLED_TRIPS || tg_has_effect(loop)) return false;
  int64_t ops = trips * (body->ops.count + body->results.count);
  TG_EACH(op, body->ops) {
    if (tg_is_control_flow((*op))) return false;
    TG_EACH(region, (*op)->regions) ops += trips * (*region)->ops.count;
  }
  if (ops > tg_min(MAX_UNROLLED_OPS, s->unroll_budget)) return false;
  s->unroll_budget -= ops;
  tg_values carried = tg_mapped_values(r, tg_operands(loop));
  for (int64_t trip = 0; trip < trips; trip++) {
    tg_map_values(r, body->arguments, carried);
    carried = tg_rewrite_ops(r, body);
  }
  tg_map_values(r, tg_results_of(loop), carried);
  return true;
}

static bool take_known_branch(tg_rewriter *r, const tg_op *op) {
  const void *choice = tg_splat_of(tg_mapped(r, op->operands[0]));
  if (!choice) return false;
  int64_t index = tg_load_integer(tg_operand_type(op, 0)->dtype, choice, 0);
  if (op->code == TG_OP_IF) index = !index;
  if (index < 0 || index >= op->regions.count) index = op->regions.count - 1;
  tg_map_values(r, tg_results_of(op), tg_rewrite_ops(r, op->regions.items[index]));
  return true;
}

void tg_simplify_control_flow(tg_simplifier *s, const tg_op *op) {
  tg_rewriter *r = &s->rewriter;
  bool is_loop = op->code == TG_OP_WHILE;
  if (s->folds && (is_loop ? unroll(s, op) : take_known_branch(r, op))) return;
  tg_block scratch = {};
  tg_builder b = r->builder;
  b.block = &scratch;

  tg_op *copy =
      tg_emit_like(&b, op, tg_mapped_values(r, tg_operands(op)), op->result_count, nullptr);
  TG_EACH(region, op->regions) {
    tg_block *into = tg_add_region(&b, copy);
    for (int i = 0; is_loop && i < op->operand_count; i++) {
      tg_value *argument = tg_add_argument(&b, into, op->results[i]->type);
      tg_map_value(r, (*region)->arguments.items[i],
                   is_unchanged(s, op, i) ? copy->operands[i] : argument);
    }
    tg_simplify_block(s, *region, into, is_loop);
  }
  tg_place_op(s, copy);
  for (int i = 0; i < op->result_count; i++)
    tg_map_value(r, op->results[i],
                 is_loop && is_unchanged(s, op, i) ? copy->operands[i] : copy->results[i]);
}
