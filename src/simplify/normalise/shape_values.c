/* Evaluating the small computations that give a program its shapes. */
#include "simplify/evaluate.h"
#include "simplify/normalise/normaliser.h"

constexpr int MAX_ELEMENTS = 1024;

static void **data_slot(tg_normaliser *n, const tg_value *value) {
  return tg_map_slot(n->rewriter.builder.scope, &n->evaluated, &value->id, sizeof value->id);
}

static bool is_computable_now(const tg_op *op) {
  if (!op || tg_is_ttnn(op->code) || tg_has_effect(op)) return false;
  if (op->regions.count && op->code != TG_OP_REDUCE) return false;
  for (int i = 0; i < op->result_count; i++)
    if (tg_element_count(op->results[i]->type) > MAX_ELEMENTS) return false;
  return true;
}

static void evaluate(tg_normaliser *n, const tg_op *op, tg_values needed) {
  tg_scope *scope = n->rewriter.builder.scope;
  tg_tensor *inputs = TG_NEW_ARRAY(scope, tg_tensor, needed.count);
  for (int i = 0; i < needed.count; i++)
    inputs[i] = (tg_tensor){needed.items[i]->type, *data_slot(n, needed.items[i]), false};
  tg_tensor *outputs = tg_evaluate_into_scope(scope, op, inputs, needed.count);
  for (int i = 0; i < op->result_count; i++) *data_slot(n, op->results[i]) = outputs[i].data;
}

/* Keeps a stack of its own, as a chain of ops may be longer than the thread's. */
const void *tg_evaluate_now(tg_normaliser *n, tg_value *value) {
  tg_scope *scope = n->rewriter.builder.scope;
  tg_values pending = {};
  TG_PUSH(scope, pending, value);
  while (pending.count) {
    const tg_value *next = pending.items[pending.count - 1];
    if (*data_slot(n, next)) {
      pending.count--;
      continue;
    }
    if (!is_computable_now(next->op)) return nullptr;
    tg_values needed = tg_inputs_of(scope, next->op);
    int waiting = pending.count;
    TG_EACH(input, needed)
      if (!*data_slot(n, *input)) TG_PUSH(scope, pending, *input);
    if (pending.count == waiting) evaluate(n, next->op, needed);
  }
  return *data_slot(n, value);
}

tg_ints tg_evaluate_sizes(tg_normaliser *n, const tg_op *op, int operand) {
  tg_scope *scope = n->rewriter.builder.scope;
  tg_value *value = tg_mapped(&n->rewriter, op->operands[operand]);
  bool holds_sizes = value->type->kind == TG_TYPE_TENSOR && tg_is_integer(value->type->dtype);
  const void *data = holds_sizes ? tg_evaluate_now(n, value) : nullptr;
  if (!data)
    tg_raise(
        scope, TG_UNSUPPORTED, op->location,
        "%s: operand %d gives sizes, so it must follow from constants and the arguments' shapes",
        tg_ops[op->code].name, operand);
  int count = (int)tg_element_count(value->type);
  int64_t *sizes = TG_NEW_ARRAY(scope, int64_t, count);
  for (int i = 0; i < count; i++) sizes[i] = tg_load_index(value->type->dtype, data, i);
  return (tg_ints){sizes, count};
}
