/* The rules for the ops that most programs are made of. See also lower/families.h. */
#pragma once

#include "lower/families.h"

tg_rule tg_lower_elementwise;
tg_rule tg_lower_constant, tg_lower_iota;
tg_rule tg_lower_reshape, tg_lower_transpose, tg_lower_broadcast, tg_lower_slice;
tg_rule tg_lower_concatenate, tg_lower_pad;
tg_rule tg_lower_reduce;
tg_rule tg_lower_dot;
tg_rule tg_lower_gather;

/* The TTNN op that means what an elementwise StableHLO op does on `dtype`. */
tg_opcode tg_elementwise_twin(tg_opcode code, tg_dtype dtype);

/* The new value of an old op's operand. */
static inline tg_value *tg_lowered_operand(const tg_rewriter *r, const tg_op *op, int index) {
  return tg_mapped(r, op->operands[index]);
}

/* Ends a rule for an op with one result. */
static inline bool tg_lower_to(tg_rewriter *r, const tg_op *op, tg_value *result) {
  tg_map_value(r, op->results[0], result);
  return true;
}
