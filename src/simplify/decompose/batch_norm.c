/* The batch norms. Work on single features is done before it is broadcast. */
#include "simplify/decompose/decompose.h"
#include "simplify/formula.h"

typedef struct batch_norm {
  tg_builder *b;
  tg_value *x;
  int64_t feature;
  double epsilon;
} batch_norm;

static tg_value *spread(const batch_norm *n, tg_value *per_feature) {
  return tg_emit_broadcast(n->b, per_feature, tg_dims(n->x->type), TG_INTS(n->feature));
}

static tg_value *sum_per_feature(const batch_norm *n, tg_value *x) {
  tg_builder *b = n->b;
  const tg_type *scalar = tg_scalar_type(b->scope, x->type->dtype);
  const tg_type *type = tg_tensor_type(b->scope, scalar->dtype, TG_INTS(x->type->dims[n->feature]));
  tg_value *sum = tg_emit(b, TG_OP_REDUCE, type, TG_VALUES(x, tg_emit_zeros(b, scalar)));
  int64_t others[TG_MAX_RANK];
  for (int d = 0; d < x->type->rank - 1; d++) others[d] = d + (d >= n->feature);
  tg_set_ints(b, sum->op, TG_KEY_DIMENSIONS, (tg_ints){others, x->type->rank - 1});
  tg_add_sum_region(b, sum->op);
  return sum;
}

static tg_value *averaged(const batch_norm *n, tg_value *sum) {
  int64_t count = tg_element_count(n->x->type) / tg_max(n->x->type->dims[n->feature], 1);
  return divide(n->b, sum, number(n->b, sum, (double)count));
}

static tg_value *deviation(const batch_norm *n, tg_value *variance) {
  return tg_emit_unary(n->b, TG_OP_SQRT, plus(n->b, variance, n->epsilon));
}

static tg_value *centred(const batch_norm *n, tg_value *mean) {
  return subtract(n->b, n->x, spread(n, mean));
}

static tg_value *normalised(const batch_norm *n, tg_value *scale, tg_value *offset, tg_value *mean,
                            tg_value *variance) {
  tg_builder *b = n->b;
  tg_value *factor = spread(n, divide(b, scale, deviation(n, variance)));
  return add(b, multiply(b, centred(n, mean), factor), spread(n, offset));
}

/* The operands are x, scale and offset. */
static void train(const batch_norm *n, tg_value **operands, tg_value **results) {
  results[1] = averaged(n, sum_per_feature(n, n->x));
  tg_value *difference = centred(n, results[1]);
  results[2] = averaged(n, sum_per_feature(n, multiply(n->b, difference, difference)));
  results[0] = normalised(n, operands[1], operands[2], results[1], results[2]);
}

/* The operands are x, scale, mean, variance and the output's gradient. */
static void differentiate(const batch_norm *n, tg_value **operands, tg_value **results) {
  tg_builder *b = n->b;
  tg_value *gradient = operands[4], *spread_by = deviation(n, operands[3]);
  tg_value *unit = divide(b, centred(n, operands[2]), spread(n, spread_by));
  results[1] = sum_per_feature(n, multiply(b, gradient, unit));
  results[2] = sum_per_feature(n, gradient);
  tg_value *rest = subtract(b, gradient, spread(n, averaged(n, results[2])));
  rest = subtract(b, rest, multiply(b, unit, spread(n, averaged(n, results[1]))));
  results[0] = multiply(b, rest, spread(n, divide(b, operands[1], spread_by)));
}

bool tg_decompose_batch_norm(tg_builder *b, const tg_op *op, tg_value **results) {
  if (op->code != TG_OP_BATCH_NORM_INFERENCE && op->code != TG_OP_BATCH_NORM_TRAINING &&
      op->code != TG_OP_BATCH_NORM_GRAD)
    return false;
  tg_value *operands[5] = {};
  for (int i = 0; i < op->operand_count; i++) operands[i] = widened(b, op->operands[i]);
  batch_norm n = {b, operands[0], tg_get_int(op, TG_KEY_FEATURE_INDEX),
                  tg_get_real(op, TG_KEY_EPSILON)};
  if (op->code == TG_OP_BATCH_NORM_INFERENCE)
    results[0] = normalised(&n, operands[1], operands[2], operands[3], operands[4]);
  if (op->code == TG_OP_BATCH_NORM_TRAINING) train(&n, operands, results);
  if (op->code == TG_OP_BATCH_NORM_GRAD) differentiate(&n, operands, results);
  for (int i = 0; i < op->result_count; i++)
    results[i] = tg_emit_convert(b, results[i], tg_result_type(op)->dtype);
  return true;
}
