/* Layer and RMS norms over the last dimension, with their weights and biases. */
#include "lower/recognise/match.h"

typedef struct norm {
  tg_opcode code;
  tg_value *input, *weight, *bias;
  double epsilon;
} norm;

static int64_t row_length(const tg_type *type) { return type->dims[type->rank - 1]; }

/* What `statistic` is the mean of, along the rows of `like`. `wrapped` may be a part of it. */
static tg_value *match_mean(const tg_value *statistic, tg_value *wrapped, const tg_type *like) {
  double scale = 1;
  tg_value *sum = tg_match_scaled(tg_skip_reshapes(wrapped, like->dtype), &scale);
  if (!sum || !tg_is_about(scale * (double)row_length(like), 1, sum->type->dtype)) return nullptr;
  sum = tg_skip_reshapes(sum, like->dtype);
  return tg_match_reduction(statistic, sum, TG_OP_TTNN_SUM, like, like->rank - 1);
}

static bool is_same(tg_value *x, tg_value *y) {
  return x && tg_skip_reshapes(x, y->type->dtype) == tg_skip_reshapes(y, y->type->dtype);
}

static tg_value *match_square(tg_value *y, tg_dtype dtype) {
  y = tg_skip_reshapes(y, dtype);
  if (tg_is_number(tg_operand_of(y, TG_OP_TTNN_POW_TENSOR, 1), 2)) return y->op->operands[0];
  tg_value *x = tg_operand_of(y, TG_OP_TTNN_MULTIPLY, 0);
  return x && x == y->op->operands[1] ? x : nullptr;
}

/* The x of x - mean(x), or NULL. */
static tg_value *match_centred(tg_value *y) {
  tg_value *x = tg_operand_of(y, TG_OP_TTNN_SUBTRACT, 0);
  if (!x || !tg_types_equal(x->type, y->type)) return nullptr;
  tg_value *mean = y->op->operands[1];
  return is_same(match_mean(mean, mean, x->type), x) ? x : nullptr;
}

static bool is_mean_square(const tg_value *statistic, tg_value *y, tg_value *x) {
  return is_same(match_square(match_mean(statistic, y, x->type), x->type->dtype), x);
}

/* mean((x - mean(x))^2), or max(0, mean(x^2) - mean(x)^2). */
static bool is_variance(const tg_value *statistic, tg_value *y, tg_value *x) {
  const tg_type *type = x->type;
  tg_value *deviation = match_square(match_mean(statistic, y, type), type->dtype);
  if (deviation)
    return tg_ints_equal(tg_dims(deviation->type), tg_dims(type)) &&
           is_same(match_centred(deviation), x);
  y = tg_operand_of(tg_skip_reshapes(y, type->dtype), TG_OP_TTNN_RELU, 0);
  tg_value *mean = match_square(tg_operand_of(y, TG_OP_TTNN_SUBTRACT, 1), type->dtype);
  return mean && tg_types_equal(mean->type, y->op->operands[0]->type) &&
         is_same(match_mean(statistic, mean, type), x) &&
         is_mean_square(statistic, y->op->operands[0], x);
}

/* `rows` scaled by `statistic`, which is `root`(variance or mean square + epsilon). */
static bool match_core(tg_value *rows, tg_value *statistic, tg_opcode root, norm *n) {
  tg_dtype dtype = rows->type->dtype;
  tg_value *sum = tg_operand_of(tg_skip_reshapes(statistic, dtype), root, 0);
  tg_value *spread =
      tg_match_with_number(tg_skip_reshapes(sum, dtype), TG_OP_TTNN_ADD, &n->epsilon);
  if (!spread || !rows->type->rank) return false;
  n->code = TG_OP_TTNN_LAYER_NORM;
  n->input = match_centred(rows);
  if (n->input && is_variance(statistic, spread, n->input)) return true;
  n->code = TG_OP_TTNN_RMS_NORM;
  n->input = rows;
  return is_mean_square(statistic, spread, rows);
}

static bool match_unweighted(const tg_value *y, norm *n) {
  if (tg_made_by(y, TG_OP_TTNN_DIVIDE))
    return match_core(y->op->operands[0], y->op->operands[1], TG_OP_TTNN_SQRT, n);
  if (!tg_made_by(y, TG_OP_TTNN_MULTIPLY)) return false;
  return match_core(y->op->operands[0], y->op->operands[1], TG_OP_TTNN_RSQRT, n) ||
         match_core(y->op->operands[1], y->op->operands[0], TG_OP_TTNN_RSQRT, n);
}

static bool is_row(const tg_value *x, const tg_type *like) {
  return x->type->rank && row_length(x->type) == row_length(like) &&
         tg_element_count(x->type) == row_length(like);
}

/* The weight multiplies the normalised rows, or the statistic before that meets them. */
static bool match_weighted(const tg_value *y, norm *n) {
  if (match_unweighted(y, n)) return true;
  if (!tg_made_by(y, TG_OP_TTNN_MULTIPLY)) return false;
  for (int side = 0; side < 2; side++) {
    tg_value *x = y->op->operands[side], *other = y->op->operands[!side];
    n->weight = other;
    if (is_row(other, y->type) && match_unweighted(x, n)) return true;
    for (int inner = 0; inner < 2 && tg_made_by(other, TG_OP_TTNN_MULTIPLY); inner++) {
      n->weight = other->op->operands[inner];
      if (is_row(n->weight, y->type) &&
          match_core(x, other->op->operands[!inner], TG_OP_TTNN_RSQRT, n))
        return true;
    }
  }
  return false;
}

static bool match_norm(const tg_value *y, norm *n) {
  if (!tg_made_by(y, TG_OP_TTNN_ADD)) return match_weighted(y, n);
  for (int side = 0; side < 2; side++) {
    *n = (norm){.bias = y->op->operands[side]};
    if (is_row(n->bias, y->type) && match_weighted(y->op->operands[!side], n) && n->weight)
      return true;
  }
  return false;
}

bool tg_recognise_norm(tg_rewriter *r, const tg_op *op) {
  const tg_value *root = op->results[0];
  norm n = {};
  if (!root->type->rank || !match_norm(root, &n) || !tg_types_equal(n.input->type, root->type))
    return false;
  tg_values inputs = TG_VALUES(n.input, n.weight, n.bias);
  inputs.count = n.bias ? 3 : n.weight ? 2 : 1;
  if (!tg_is_self_contained(r, root, inputs)) return false;
  tg_builder *b = &r->builder;
  tg_values operands = tg_mapped_values(r, inputs);
  for (int i = 1; i < operands.count; i++)
    operands.items[i] = tg_ttnn_reshape(b, operands.items[i], TG_INTS(row_length(root->type)));
  tg_value *y = tg_emit(b, n.code, root->type, operands);
  tg_set_real(b, y->op, TG_KEY_EPSILON, n.epsilon);
  tg_map_value(r, root, y);
  return true;
}
