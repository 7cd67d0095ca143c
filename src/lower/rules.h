/* Rules that lower one family of ops each. One that returns false leaves the op as it is. */
#pragma once

#include "ir/rewrite.h"
#include "ir/ttnn_builder.h"

tg_rule tg_lower_elementwise;
tg_rule tg_lower_constant, tg_lower_iota;
tg_rule tg_lower_reshape, tg_lower_transpose, tg_lower_broadcast, tg_lower_slice;
tg_rule tg_lower_concatenate, tg_lower_pad;
tg_rule tg_lower_reduce;
tg_rule tg_lower_dot;
tg_rule tg_lower_gather;
tg_rule tg_lower_convolution;
tg_rule tg_lower_select_and_scatter;
tg_rule tg_lower_pooling;    /* a reduce_window with a plain operator */
tg_rule tg_lower_cumulative; /* a reduce_window that is a prefix sum or product */
tg_rule tg_lower_argmax;     /* a reduce of values with their indices */
tg_rule tg_lower_sort, tg_lower_top_k;

/* The TTNN op that means what an elementwise StableHLO op does on `dtype`. */
tg_opcode tg_elementwise_twin(tg_opcode code, tg_dtype dtype);
/* The same for the direction of a compare op. */
tg_opcode tg_comparison_twin(const tg_op *compare);

/* The new value of an old op's operand. */
static inline tg_value *tg_lowered_operand(const tg_rewriter *r, const tg_op *op, int index) {
  return tg_mapped(r, op->operands[index]);
}

/* Ends a rule for an op with one result. */
static inline bool tg_lower_to(tg_rewriter *r, const tg_op *op, tg_value *result) {
  tg_map_value(r, op->results[0], result);
  return true;
}
