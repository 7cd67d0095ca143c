/* A program runs as replica 0 of partition 0, so a collective has only its own data. */
#include "simplify/emit.h"
#include "simplify/normalise/normaliser.h"

static bool has_other_participants(const tg_op *op) {
  tg_key key =
      op->code == TG_OP_COLLECTIVE_PERMUTE ? TG_KEY_SOURCE_TARGET_PAIRS : TG_KEY_REPLICA_GROUPS;
  if (!tg_ints_all(tg_get_ints(op, key), 0)) return true;
  for (int i = 0; i < op->operand_count; i++) {
    const tg_type *from = tg_operand_type(op, i), *to = op->results[i]->type;
    if (tg_is_static(from) && tg_is_static(to) && !tg_ints_equal(tg_dims(from), tg_dims(to)))
      return true;
  }
  return false;
}

void tg_replace_collective(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  if (has_other_participants(op))
    tg_raise(b->scope, TG_UNSUPPORTED, op->location,
             "%s spans several devices, and programs run on one", tg_ops[op->code].name);
  bool receives_nothing =
      op->code == TG_OP_COLLECTIVE_PERMUTE && !tg_get_ints(op, TG_KEY_SOURCE_TARGET_PAIRS).count;
  for (int i = 0; i < op->result_count; i++) {
    tg_value *own = tg_mapped(r, op->operands[i]);
    tg_map_value(r, op->results[i],
                 receives_nothing ? tg_emit_zeros(b, own->type)
                                  : tg_emit_convert(b, own, op->results[i]->type->dtype));
  }
}
