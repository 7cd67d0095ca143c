/* Small things that passes share. */
#pragma once

#include "ir/rewrite.h"

static inline tg_values tg_results_of(const tg_op *op) {
  return (tg_values){.items = op->results, .count = op->result_count};
}
static inline bool tg_is_control_flow(const tg_op *op) {
  return op->code == TG_OP_WHILE || op->code == TG_OP_IF || op->code == TG_OP_CASE;
}
static inline void tg_map_values(tg_rewriter *r, tg_values old, tg_values replacements) {
  for (int i = 0; i < old.count; i++) tg_map_value(r, old.items[i], replacements.items[i]);
}

/* All that an op reads: its operands, and then its captures. */
tg_values tg_inputs_of(tg_scope *scope, const tg_op *op);

/* An op with the code and attributes of `model`, and no regions yet. With no `result_types`, its
 * results are like the model's. */
tg_op *tg_emit_like(tg_builder *b, const tg_op *model, tg_values operands, int result_count,
                    const tg_type *const *result_types);

/* Removes the ops, carried values and branch results that nothing needs. It edits the module in
 * place, so it is for a pass to use on its own output. Ids do not change. */
void tg_prune(tg_scope *scope, tg_module *module);
