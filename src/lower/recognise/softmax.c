/* Softmax, and the safe softmax that gives zeros for a row that is masked throughout. */
#include "lower/recognise/match.h"

#include <math.h>

/* vmap takes the maxima of the last dimension before a permute, and then permutes them too. If
 * that is how `max` comes from `x`, gives what both were permuted from. */
static tg_value *match_permuted_max(const tg_value *x, const tg_value *max) {
  tg_value *source = tg_operand_of(x, TG_OP_TTNN_PERMUTE, 0);
  const tg_value *reduced = tg_operand_of(max, TG_OP_TTNN_PERMUTE, 0);
  if (!source || tg_operand_of(reduced, TG_OP_TTNN_MAX, 0) != source) return nullptr;
  int last = x->type->rank - 1;
  tg_ints rows = {tg_get_ints(x->op, TG_KEY_PERMUTATION).at, last};
  bool is_alike = tg_ints_equal(tg_get_ints(max->op, TG_KEY_PERMUTATION), rows) &&
                  tg_ints_equal(tg_get_ints(reduced->op, TG_KEY_DIM_ARG), TG_INTS(last));
  return is_alike ? source : nullptr;
}

/* exp(x - max(x)) / sum(exp(x - max(x))) */
static bool match_plain(tg_value *y, tg_softmax_match *match) {
  tg_value *powers = tg_operand_of(y, TG_OP_TTNN_DIVIDE, 0);
  tg_value *shifted = tg_operand_of(powers, TG_OP_TTNN_EXP, 0);
  tg_value *x = tg_operand_of(shifted, TG_OP_TTNN_SUBTRACT, 0);
  if (!x || !tg_types_equal(x->type, y->type)) return false;
  tg_dtype dtype = x->type->dtype;
  tg_value *total = y->op->operands[1], *sum = tg_skip_reshapes(total, dtype);
  if (!tg_made_by(sum, TG_OP_TTNN_SUM)) return false;
  tg_ints dims = tg_get_ints(sum->op, TG_KEY_DIM_ARG);
  if (dims.count != 1) return false;
  int dim = (int)dims.at[0];
  tg_value *summed = tg_match_reduction(total, sum, TG_OP_TTNN_SUM, x->type, dim);

  tg_value *peak = shifted->op->operands[1], *max = tg_skip_reshapes(peak, dtype);
  double floor = 0;
  tg_value *floored = tg_match_with_number(max, TG_OP_TTNN_MAXIMUM, &floor);
  if (floored && floor == -INFINITY) max = tg_skip_reshapes(floored, dtype);
  *match = (tg_softmax_match){.input = x, .dim = dim};
  if (tg_skip_reshapes(summed, dtype) != powers) return false;
  if (dim == x->type->rank - 1 && tg_types_equal(peak->type, total->type))
    match->unpermuted = match_permuted_max(x, max);
  return match->unpermuted || tg_match_reduction(peak, max, TG_OP_TTNN_MAX, x->type, dim) == x;
}

/* Takes logical nots and reshapes off `x`, flipping `negated` for each not. */
static tg_value *skip_nots(tg_value *x, bool *negated) {
  x = tg_skip_reshapes(x, TG_I1);
  if (!x || !tg_made_by(x, TG_OP_TTNN_LOGICAL_NOT)) return x;
  *negated = !*negated;
  return tg_skip_reshapes(x->op->operands[0], TG_I1);
}

/* Whether `test` is all(x == -infinity) along the row, or if `negated` its opposite. */
static bool tests_for_masked_row(tg_value *test, bool negated, const tg_softmax_match *match) {
  tg_value *reduced = skip_nots(test, &negated);
  tg_opcode code = negated ? TG_OP_TTNN_MAX : TG_OP_TTNN_MIN;
  tg_value *each = tg_match_reduction(test, reduced, code, match->input->type, match->dim);
  each = skip_nots(each, &negated);
  if (!each || !tg_made_by(each, negated ? TG_OP_TTNN_NE : TG_OP_TTNN_EQ)) return false;
  tg_value *const *compared = each->op->operands;
  int side = compared[1] == match->input;
  return compared[side] == match->input && tg_is_number(compared[!side], -INFINITY);
}

static bool match_safe(const tg_value *y, tg_softmax_match *match) {
  tg_value *const *operands = y->op->operands;
  bool negated = tg_is_number(operands[2], 0);
  if (!tg_is_number(operands[1 + negated], 0) || !match_plain(operands[2 - negated], match))
    return false;
  match->zero_masked_rows = true;
  return tg_types_equal(y->type, match->input->type) &&
         tests_for_masked_row(operands[0], negated, match);
}

bool tg_match_softmax(const tg_rewriter *r, tg_value *x, tg_softmax_match *match) {
  return (tg_made_by(x, TG_OP_TTNN_WHERE) ? match_safe(x, match) : match_plain(x, match)) &&
         tg_is_self_contained(r, x, TG_VALUES(match->input, match->unpermuted));
}

bool tg_recognise_softmax(tg_rewriter *r, const tg_op *op) {
  tg_softmax_match match;
  if (!tg_match_softmax(r, op->results[0], &match)) return false;
  tg_builder *b = &r->builder;
  tg_value *y = tg_ttnn_unary(b, TG_OP_TTNN_SOFTMAX, tg_mapped(r, match.input));
  tg_set_int(b, y->op, TG_KEY_DIMENSION, match.dim);
  if (match.zero_masked_rows) tg_set_int(b, y->op, TG_KEY_ZERO_MASKED_ROWS, true);
  tg_map_value(r, op->results[0], y);
  return true;
}
