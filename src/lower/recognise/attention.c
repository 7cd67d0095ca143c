#include "lower/recognise/attention.h"

#include <math.h>

static bool match_scores(const tg_attention_match *a, tg_value *x, int depth, tg_scores_match *s);

/* Goes on to an operand of an elementwise op, if it has the op's own shape. */
static bool match_operand(const tg_attention_match *a, const tg_value *x, int index, int depth,
                          tg_scores_match trial, tg_scores_match *s) {
  tg_value *operand = x->op->operands[index];
  if (!tg_types_equal(operand->type, x->type) || !match_scores(a, operand, depth + 1, &trial))
    return false;
  *s = trial;
  return true;
}

static tg_mask mask_at(const tg_value *x, int index, const tg_scores_match *s) {
  return (tg_mask){x->op->operands[index], x->type, s->order, s->scale};
}

static bool match_sum(const tg_attention_match *a, const tg_value *x, int depth,
                      tg_scores_match *s) {
  for (int side = 0; side < 2 && s->addend_count < TG_MAX_ADDENDS; side++) {
    tg_scores_match trial = *s;
    trial.addends[trial.addend_count++] = mask_at(x, !side, s);
    if (match_operand(a, x, side, depth, trial, s)) return true;
  }
  return false;
}

static bool match_selection(const tg_attention_match *a, const tg_value *x, int depth,
                            tg_scores_match *s) {
  if (s->condition.value || s->addend_count) return false;
  tg_scores_match trial = *s;
  trial.condition = mask_at(x, 0, s);
  trial.fills_if_true = tg_match_number(x->op->operands[1], &trial.fill);
  if (!trial.fills_if_true && !tg_match_number(x->op->operands[2], &trial.fill)) return false;
  trial.fill *= s->scale;
  return match_operand(a, x, 1 + trial.fills_if_true, depth, trial, s);
}

/* Walks from the softmax's input back to the first product. */
static bool match_scores(const tg_attention_match *a, tg_value *x, int depth, tg_scores_match *s) {
  x = tg_skip_reshapes(x, a->dtype);
  if (!x->op || depth == TG_ATTENTION_DEPTH || !x->type->rank ||
      tg_size_from_end(x->type, 1) != a->columns)
    return false;
  tg_value *scaled = tg_match_scaled(x, &s->scale);
  if (scaled) return match_scores(a, scaled, depth + 1, s);
  switch (x->op->code) {
  case TG_OP_TTNN_MATMUL: s->product = x->op; return true;
  case TG_OP_TTNN_ADD: return match_sum(a, x, depth, s);
  case TG_OP_TTNN_WHERE: return match_selection(a, x, depth, s);
  case TG_OP_TTNN_PERMUTE:
    return tg_permute_rows(&s->order, x->op, true) &&
           match_scores(a, x->op->operands[0], depth + 1, s);
  default: return false;
  }
}

/* Whether `x` counts from 0 along the scores' dimension that is `back` from the end. */
static bool is_position(tg_value *x, int back, int64_t count) {
  const tg_op *arange = tg_made_by(tg_skip_reshapes(x, TG_I1), TG_OP_TTNN_ARANGE);
  return arange && tg_get_int(arange, TG_KEY_START) == 0 && tg_get_int(arange, TG_KEY_STEP) == 1 &&
         (x->type->dtype == TG_I32 || x->type->dtype == TG_I64) && count <= INT32_MAX &&
         tg_element_count(x->type) == count && tg_size_from_end(x->type, back) == count;
}

/* Whether `keep`, or if `negated` its opposite, is row >= column. */
static bool is_lower_triangle(const tg_attention_match *a, tg_value *keep, bool negated) {
  for (int depth = 0; depth < TG_ATTENTION_DEPTH && keep->op; depth++) {
    const tg_op *op = keep->op;
    bool row_first = op->code == (negated ? TG_OP_TTNN_LT : TG_OP_TTNN_GE);
    if (row_first || op->code == (negated ? TG_OP_TTNN_GT : TG_OP_TTNN_LE))
      return is_position(op->operands[!row_first], 2, a->rows) &&
             is_position(op->operands[row_first], 1, a->columns);
    if (op->code == TG_OP_TTNN_LOGICAL_NOT)
      negated = !negated;
    else if (op->code != TG_OP_TTNN_RESHAPE &&
             !(op->code == TG_OP_TTNN_WHERE && tg_is_number(op->operands[1], 1) &&
               tg_is_number(op->operands[2], 0)))
      return false;
    keep = op->operands[0];
  }
  return false;
}

static bool is_causal(const tg_attention_match *a) {
  const tg_mask *mask = &a->scores.condition;
  int last = a->order.count - 1;
  return mask->value && last >= 0 && mask->order.dims[last] == a->order.dims[last] &&
         tg_size_from_end(mask->value->type, 1) == a->columns &&
         tg_size_from_end(mask->value->type, 2) == a->rows &&
         is_lower_triangle(a, mask->value, a->scores.fills_if_true);
}

/* Splits the rows into batches and heads. Heads that share a key may share a matrix too. */
static bool split_rows(tg_attention_match *a, int64_t matrices, int64_t matrix_rows) {
  int count = a->order.count;
  int64_t first = count ? tg_row_order_size(&a->order, 0) : 1;
  int64_t last = count ? tg_row_order_size(&a->order, count - 1) : 1;
  bool is_masked = a->scores.condition.value || a->scores.addend_count;
  a->rows = is_masked && matrix_rows % last == 0 ? last : matrix_rows;
  a->batch = count > 1 + (a->rows > 1) && matrices % first == 0 ? first : 1;
  a->heads = matrices / a->batch * (matrix_rows / a->rows);
  return tg_common_rows(&a->order, &a->scores.order) % matrices == 0;
}

static bool match_probabilities(tg_attention_match *a) {
  tg_value *x = tg_skip_reshapes(a->second->operands[a->side], a->dtype);
  const tg_op *permute = tg_made_by(x, TG_OP_TTNN_PERMUTE);
  tg_softmax_match softmax;
  if (!tg_match_softmax(a->r, permute ? tg_skip_reshapes(permute->operands[0], a->dtype) : x,
                        &softmax))
    return false;
  const tg_type *type = softmax.input->type;
  a->columns = tg_size_from_end(type, 1);
  a->zero_masked_rows = softmax.zero_masked_rows;
  a->order = tg_own_row_order(type);
  a->scores = (tg_scores_match){.order = a->order, .scale = 1, .fill = -INFINITY};
  return softmax.dim == type->rank - 1 &&
         (!permute || tg_permute_rows(&a->order, permute, false)) &&
         match_scores(a, softmax.input, 0, &a->scores);
}

static int64_t matrix_count(const tg_type *type) {
  return tg_ints_product((tg_ints){type->dims, type->rank - 2});
}

static bool match_attention(tg_attention_match *a) {
  if (tg_is_transposed(a->second, a->side) != a->side || !match_probabilities(a)) return false;
  const tg_scores_match *s = &a->scores;
  const tg_type *scores = tg_result_type(s->product),
                *weights = tg_operand_type(a->second, a->side);
  int64_t matrices = matrix_count(scores);
  if (tg_operand_type(s->product, 0)->dtype != a->dtype ||
      !tg_element_count(tg_operand_type(s->product, 0)) || matrix_count(weights) != matrices ||
      matrix_count(tg_result_type(a->second)) != matrices ||
      tg_size_from_end(weights, 1) != a->columns ||
      !split_rows(a, matrices, tg_size_from_end(scores, 2)))
    return false;
  a->is_causal = is_causal(a);
  if (s->condition.value && s->addend_count && !a->is_causal) return false;
  tg_values inputs =
      TG_VALUES(s->product->operands[0], s->product->operands[1], a->second->operands[!a->side],
                s->condition.value, s->addends[0].value, s->addends[1].value, s->addends[2].value);
  return tg_is_self_contained(a->r, a->second->results[0], inputs);
}

bool tg_recognise_attention(tg_rewriter *r, const tg_op *op) {
  const tg_type *type = tg_result_type(op), *left = tg_operand_type(op, 0);
  if (left->dtype != type->dtype || !tg_element_count(left) || !tg_element_count(type))
    return false;
  for (int side = 0; side < 2; side++) {
    tg_attention_match a = {
        .r = r, .b = &r->builder, .dtype = type->dtype, .second = op, .side = side};
    tg_value *result = match_attention(&a) ? tg_emit_attention(&a) : nullptr;
    if (!result) continue;
    tg_map_value(r, op->results[0], result);
    return true;
  }
  return false;
}
