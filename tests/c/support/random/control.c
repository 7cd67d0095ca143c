/* Random loops and branches. Their regions use the values around them freely. */
#include "support/random/generator.h"

enum { DEEPEST = 2, MOST_CARRIED = 4 };

/* A value of the type of `x` that is made from it, in one of the ways that loops have. */
static tg_value *successor(generator *g, tg_value *x) {
  if (one_in(g, 4)) return value_of(g, x->type);
  tg_value *updated = one_in(g, 3) ? make_dynamic_update_slice(g, x) : nullptr;
  if (!updated && one_in(g, 8)) updated = one_in(g, 2) ? make_reverse(g, x) : make_scatter(g, x);
  if (updated) return updated;
  return one_in(g, 8) ? x : make_binary(g, x);
}

/* Fills `block` with ops, and returns a successor of each of `values`. */
static void fill_region(generator *g, tg_block *block, tg_values values) {
  generator outer = *g;
  g->builder.block = block;
  g->depth++;
  TG_EACH(value, values) TG_PUSH(g->builder.scope, g->pool, *value);
  add_random_ops(g, between(g, 0, 4));
  TG_EACH(value, values) {
    tg_value *next = successor(g, *value);
    TG_PUSH(g->builder.scope, block->results, next);
    TG_PUSH(g->builder.scope, g->pool, next);
  }
  g->builder.block = outer.builder.block;
  g->depth = outer.depth;
  g->pool.count = outer.pool.count;
}

static tg_values carried_with(generator *g, tg_value *x) {
  tg_values values = {};
  TG_PUSH(g->builder.scope, values, x);
  for (int64_t more = between(g, 0, MOST_CARRIED - 2); more; more--) {
    tg_value *other = one_in(g, 2) ? any_value(g) : value_of(g, x->type);
    TG_PUSH(g->builder.scope, values, other);
  }
  return values;
}

static tg_op *add_op_like(generator *g, tg_opcode code, tg_values operands, tg_values results) {
  const tg_type *types[MOST_CARRIED];
  for (int i = 0; i < results.count; i++) types[i] = results.items[i]->type;
  return tg_add_op(&g->builder, code, operands, results.count, types);
}

static tg_value *first_result(generator *g, const tg_op *op) {
  for (int i = op->result_count - 1; i > 0; i--) TG_PUSH(g->builder.scope, g->pool, op->results[i]);
  return op->results[0];
}

/* The last carried value counts the turns. */
tg_value *make_loop(generator *g, tg_value *x) {
  if (g->depth == DEEPEST) return nullptr;
  tg_builder *b = &g->builder;
  const tg_type *count_type = type_of(g, TG_I32, (tg_ints){});
  tg_values carried = carried_with(g, x);
  int last = carried.count;
  TG_PUSH(b->scope, carried, tg_emit_bits(b, count_type, 0));
  tg_value *limit = tg_emit_bits(b, count_type, ANY_OF(g, 0, 1, 2, 3, 3, 4));
  if (one_in(g, 3))
    limit = tg_emit_binary(b, TG_OP_MINIMUM, limit, indices_of(g, TG_I32, (tg_ints){}, 5));
  tg_op *loop = add_op_like(g, TG_OP_WHILE, carried, carried);
  tg_builder test = *b, body = *b;
  test.block = tg_add_region(b, loop);
  body.block = tg_add_region(b, loop);
  TG_EACH(value, carried) {
    tg_add_argument(b, test.block, (*value)->type);
    tg_add_argument(b, body.block, (*value)->type);
  }
  TG_PUSH(b->scope, test.block->results,
          tg_emit_compare(&test, TG_LT, test.block->arguments.items[last], limit));
  tg_value *outer_counter = g->counter;
  g->counter = body.block->arguments.items[last];
  fill_region(g, body.block, (tg_values){body.block->arguments.items, last, 0});
  TG_PUSH(b->scope, body.block->results,
          tg_emit_binary(&body, TG_OP_ADD, g->counter, tg_emit_bits(&body, count_type, 1)));
  g->counter = outer_counter;
  return first_result(g, loop);
}

tg_value *make_branch(generator *g, tg_value *x) {
  if (g->depth == DEEPEST) return nullptr;
  bool is_if = one_in(g, 2);
  int64_t count = is_if ? 2 : between(g, 1, 3);
  tg_values values = carried_with(g, x);
  tg_value *choice = indices_of(g, TG_I32, (tg_ints){}, count - 1);
  if (is_if) choice = tg_emit_convert(&g->builder, choice, TG_I1);
  tg_op *branch = add_op_like(g, is_if ? TG_OP_IF : TG_OP_CASE, TG_VALUES(choice), values);
  while (count--) fill_region(g, tg_add_region(&g->builder, branch), values);
  return first_result(g, branch);
}
