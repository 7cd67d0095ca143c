/* One forward pass over the graph, for what the backward pass needs to know of producers. */
#include "schedule/state.h"

enum { COSTLY_OP = 8, MOST_COST = 1 << 20 };

tg_role tg_role_of(const tg_op *op) {
  switch (op->code) {
  case TG_OP_TTNN_RESHAPE:
  case TG_OP_TTNN_PERMUTE:
  case TG_OP_TTNN_REPEAT:
  case TG_OP_TTNN_SLICE_STATIC: return TG_VIEW;
  case TG_OP_REVERSE: return tg_is_movable(tg_result_type(op)->dtype) ? TG_VIEW : TG_PLANNED;
  /* Narrow types differ in lanes even where their bits agree, so they meet in memory. */
  case TG_OP_TTNN_BITCAST:
    return tg_bytes_of(tg_result_type(op)->dtype) < 4 ? TG_VIEW : TG_POINTWISE;
  case TG_OP_TTNN_SUM:
  case TG_OP_TTNN_PROD:
  case TG_OP_TTNN_MAX:
  case TG_OP_TTNN_MIN: return TG_REDUCTION;
  case TG_OP_TTNN_EMBEDDING: return TG_LOOKUP;
  case TG_OP_TTNN_CONSTANT:
  case TG_OP_TTNN_FULL:
  case TG_OP_TTNN_ARANGE: return TG_SOURCE;
  case TG_OP_POPCNT:
  case TG_OP_COUNT_LEADING_ZEROS:
  case TG_OP_ROUND_NEAREST_AFZ:
    return tg_is_computable(tg_result_type(op)->dtype) ? TG_POINTWISE : TG_PLANNED;
  default:
    return tg_is_ttnn(op->code) && (tg_ops[op->code].traits & TG_ELEMENTWISE) ? TG_POINTWISE
                                                                              : TG_PLANNED;
  }
}

int64_t tg_op_cost(tg_opcode code) {
  bool is_transcendental = code >= TG_OP_TTNN_SQRT && code <= TG_OP_TTNN_SIGMOID;
  bool is_costly = is_transcendental || code == TG_OP_TTNN_SILU || code == TG_OP_TTNN_GELU ||
                   code == TG_OP_TTNN_DIVIDE || code == TG_OP_TTNN_FMOD ||
                   code == TG_OP_TTNN_POW_TENSOR || code == TG_OP_TTNN_ATAN2;
  return is_costly ? COSTLY_OP : 1;
}

static void note_sources(const tg_scheduler *s, const tg_op *op, tg_facts *facts) {
  tg_role role = tg_role_of(op);
  int64_t count = tg_element_count(tg_result_type(op));
  if (role == TG_PLANNED || role == TG_LOOKUP || op->code == TG_OP_TTNN_CONSTANT) return;
  int64_t sources = 0, cost = role == TG_POINTWISE ? tg_op_cost(op->code) : 0;
  for (int i = 0; i < op->operand_count; i++) {
    const tg_facts *operand = tg_facts_of(s, op->operands[i]);
    int64_t operand_count = tg_element_count(tg_operand_type(op, i));
    sources = tg_max(sources, operand->source_count);
    /* One that is no larger than its own sources is stored, and costs nothing here. */
    if (operand->source_count < operand_count) cost += operand->cost;
    if (operand_count == count)
      facts->reduced_count = tg_max(facts->reduced_count, operand->reduced_count);
  }
  if (role == TG_REDUCTION && count) {
    facts->reduced_count = tg_element_count(tg_operand_type(op, 0)) / count;
    cost = (cost + 1) * facts->reduced_count;
  }
  facts->source_count = tg_min(sources, count);
  facts->cost = tg_min(cost, MOST_COST);
}

static bool is_control(const tg_op *op) {
  return op->code == TG_OP_WHILE || op->code == TG_OP_IF || op->code == TG_OP_CASE;
}

static void gather_block(tg_scheduler *s, const tg_block *block);

static void gather_op(tg_scheduler *s, const tg_block *block, const tg_op *op) {
  tg_facts facts = {.block = block, .has_weights = op->code == TG_OP_TTNN_CONSTANT};
  facts.is_frozen = !is_control(op) && !tg_has_effect(op) &&
                    !(op->regions.count && tg_captures(s->work, op).count);
  for (int i = 0; i < op->operand_count; i++) {
    facts.is_frozen &= tg_facts_of(s, op->operands[i])->is_frozen;
    facts.has_weights |= tg_facts_of(s, op->operands[i])->has_weights;
  }
  facts.has_weights &= facts.is_frozen;
  for (int i = 0; i < op->result_count; i++) {
    tg_facts *result = &tg_state_of(s, op->results[i])->facts;
    facts.uses = result->uses;
    facts.source_count = tg_element_count(op->results[i]->type);
    facts.viewed = op->results[i];
    if (tg_role_of(op) == TG_VIEW) {
      facts.viewed = tg_facts_of(s, op->operands[0])->viewed;
      facts.view_depth = tg_facts_of(s, op->operands[0])->view_depth + 1;
    }
    *result = facts;
    note_sources(s, op, result);
  }
  if (op->code == TG_OP_TTNN_SLICE_STATIC && tg_made_by(op->operands[0], TG_OP_TTNN_SORT))
    TG_PUSH(s->work, tg_state_of(s, op->operands[0])->facts.slices, op);
  if (op->code == TG_OP_DYNAMIC_UPDATE_SLICE || op->code == TG_OP_SCATTER)
    tg_state_of(s, tg_facts_of(s, op->operands[0])->viewed)->facts.is_updated = true;
  if (is_control(op))
    TG_EACH(region, op->regions) gather_block(s, *region);
}

static void gather_block(tg_scheduler *s, const tg_block *block) {
  TG_EACH(argument, block->arguments) {
    tg_facts *facts = &tg_state_of(s, *argument)->facts;
    facts->block = block;
    facts->viewed = *argument;
    facts->source_count = tg_element_count((*argument)->type);
  }
  TG_EACH(op, block->ops) gather_op(s, block, *op);
}

void tg_gather_facts(tg_scheduler *s, const tg_module *module) {
  const int *uses = tg_count_uses(s->work, module);
  for (int id = 0; id < module->value_count; id++) {
    s->values[id].facts.uses = uses[id];
    s->values[id].needed_at = INT64_MAX;
  }
  const tg_function *function = module->functions.items[0];
  for (int i = 0; i < function->body->arguments.count; i++) {
    tg_facts *facts = &tg_state_of(s, function->body->arguments.items[i])->facts;
    facts->is_frozen = facts->has_weights = function->parameters[i].is_frozen;
  }
  gather_block(s, function->body);
}

bool tg_is_snapshot(const tg_scheduler *s, const tg_value *value) {
  const tg_op *op = value->op;
  if (tg_facts_of(s, value)->view_depth % TG_LONGEST_VIEW_PATH == TG_LONGEST_VIEW_PATH - 1)
    return true;
  if (!op || (op->code != TG_OP_TTNN_SLICE_STATIC && op->code != TG_OP_DYNAMIC_SLICE &&
              op->code != TG_OP_TTNN_EMBEDDING))
    return false;
  const tg_value *whole = tg_facts_of(s, op->operands[op->code == TG_OP_TTNN_EMBEDDING])->viewed;
  return tg_facts_of(s, whole)->is_updated &&
         4 * tg_element_count(value->type) <= tg_element_count(whole->type);
}
