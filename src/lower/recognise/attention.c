/* softmax(masked(scale * query @ key)) @ value. Only reshapes lie between the two products, so the
 * rows of scores come in one order throughout, however each op splits them into dimensions. */
#include "lower/recognise/match.h"

#include <math.h>

#define MAX_ADDENDS 3
#define MAX_DEPTH 8

typedef struct scores {
  const tg_op *product;
  double scale;
  int addend_count;
  tg_value *addends[MAX_ADDENDS];
  double addend_scales[MAX_ADDENDS];
  const tg_type *addend_shapes[MAX_ADDENDS]; /* what each is broadcast to */
  tg_value *condition;
  const tg_type *condition_shape;
  bool fills_if_true;
  double fill;
} scores;

typedef struct attention {
  tg_rewriter *r;
  tg_builder *b;
  tg_dtype dtype;
  int64_t batch, heads, rows, columns;
} attention;

static int64_t from_end(const tg_type *type, int back) {
  return back <= type->rank ? type->dims[type->rank - back] : 1;
}

static bool match_scores(const attention *a, tg_value *x, int depth, scores *s);

/* Goes on to an operand of an elementwise op, if it has the op's own shape. */
static bool match_operand(const attention *a, const tg_value *x, int index, int depth, scores trial,
                          scores *s) {
  tg_value *operand = x->op->operands[index];
  if (!tg_types_equal(operand->type, x->type) || !match_scores(a, operand, depth + 1, &trial))
    return false;
  *s = trial;
  return true;
}

static bool match_sum(const attention *a, const tg_value *x, int depth, scores *s) {
  for (int side = 0; side < 2 && s->addend_count < MAX_ADDENDS; side++) {
    scores trial = *s;
    trial.addends[trial.addend_count] = x->op->operands[!side];
    trial.addend_scales[trial.addend_count] = s->scale;
    trial.addend_shapes[trial.addend_count++] = x->type;
    if (match_operand(a, x, side, depth, trial, s)) return true;
  }
  return false;
}

static bool match_selection(const attention *a, const tg_value *x, int depth, scores *s) {
  if (s->condition || s->addend_count) return false;
  scores trial = *s;
  trial.condition = x->op->operands[0];
  trial.condition_shape = x->type;
  trial.fills_if_true = tg_match_number(x->op->operands[1], &trial.fill);
  if (!trial.fills_if_true && !tg_match_number(x->op->operands[2], &trial.fill)) return false;
  trial.fill *= s->scale;
  return match_operand(a, x, 1 + trial.fills_if_true, depth, trial, s);
}

/* Walks from the softmax's input back to the first product. */
static bool match_scores(const attention *a, tg_value *x, int depth, scores *s) {
  x = tg_skip_reshapes(x, a->dtype);
  if (!x->op || depth == MAX_DEPTH || from_end(x->type, 1) != a->columns) return false;
  tg_value *scaled = tg_match_scaled(x, &s->scale);
  if (scaled) return match_scores(a, scaled, depth + 1, s);
  switch (x->op->code) {
  case TG_OP_TTNN_MATMUL: s->product = x->op; return true;
  case TG_OP_TTNN_ADD: return match_sum(a, x, depth, s);
  case TG_OP_TTNN_WHERE: return match_selection(a, x, depth, s);
  default: return false;
  }
}

/* The new value of `x` without a scale that lies beneath its views, which goes into `scale`. */
static tg_value *unscaled(const attention *a, tg_value *x, int depth, double *scale) {
  if (!x->op || depth == MAX_DEPTH || !tg_is_used_once(a->r, x)) return tg_mapped(a->r, x);
  tg_value *scaled = tg_match_scaled(x, scale);
  if (scaled) return unscaled(a, scaled, depth + 1, scale);
  tg_opcode code = x->op->code;
  if (code != TG_OP_TTNN_RESHAPE && code != TG_OP_TTNN_PERMUTE) return tg_mapped(a->r, x);
  tg_value *source = unscaled(a, x->op->operands[0], depth + 1, scale);
  if (code == TG_OP_TTNN_RESHAPE) return tg_ttnn_reshape(a->b, source, tg_dims(x->type));
  return tg_ttnn_permute(a->b, source, tg_get_ints(x->op, TG_KEY_PERMUTATION));
}

static tg_value *transposed(tg_builder *b, tg_value *x) {
  int64_t order[TG_MAX_RANK];
  int rank = x->type->rank;
  for (int d = 0; d < rank; d++) order[d] = d < rank - 2 ? d : 2 * rank - 3 - d;
  return tg_ttnn_permute(b, x, (tg_ints){order, rank});
}

static bool is_transposed(const tg_op *product, int side) {
  return tg_get_int(product, side ? TG_KEY_TRANSPOSE_B : TG_KEY_TRANSPOSE_LHS);
}

/* An operand of `product`, transposed if asked, with a matrix for each of the product's. */
static tg_value *matrices(const attention *a, const tg_op *product, tg_value *x, bool transpose) {
  if (transpose) x = transposed(a->b, x);
  int64_t dims[TG_MAX_RANK];
  int rank = x->type->rank;
  for (int d = 0; d < rank; d++)
    dims[d] = (d < rank - 2 ? tg_result_type(product) : x->type)->dims[d];
  return tg_ttnn_broadcast(a->b, x, (tg_ints){dims, rank});
}

static int64_t heads_of(const attention *a, const tg_value *x) {
  return tg_element_count(x->type) / (from_end(x->type, 1) * from_end(x->type, 2) * a->batch);
}

/* The matrices of a key or a value, with each run of repeated heads given once. */
static tg_value *distinct_heads(const attention *a, tg_value *x) {
  int64_t rows = from_end(x->type, 2), width = from_end(x->type, 1);
  tg_value *repeat = tg_skip_reshapes(x, TG_F32), *source = tg_ttnn_unrepeated(repeat);
  int64_t group = tg_element_count(repeat->type) / tg_element_count(source->type), inner = 1;
  int d = repeat->type->rank - 1;
  for (; d >= 0 && source->type->dims[d] == repeat->type->dims[d]; d--)
    inner *= source->type->dims[d];
  if (d < 0 || repeat->type->dims[d] != group || inner != rows * width || heads_of(a, x) % group)
    return x;
  return tg_ttnn_reshape(a->b, source, TG_INTS(a->batch, heads_of(a, x) / group, rows, width));
}

static tg_value *by_head(const attention *a, tg_value *x) {
  return tg_ttnn_reshape(
      a->b, x, TG_INTS(a->batch, heads_of(a, x), from_end(x->type, 2), from_end(x->type, 1)));
}

/* A mask that broadcasts to `shape`, as one that broadcasts to [batch, heads, rows, columns]. Each
 * of those four is a run of the dimensions of `shape`, and stays 1 if the mask is 1 throughout. */
static tg_value *as_mask(const attention *a, tg_value *mask, const tg_type *shape) {
  int64_t full[] = {a->batch, a->heads, a->rows, a->columns}, sizes[4], dims[TG_MAX_RANK];
  int d = shape->rank;
  for (int run = 3; run >= 0; run--) {
    int end = d;
    int64_t size = 1;
    bool varies = false;
    for (; d > 0 && (size < full[run] || !run); d--) {
      size *= shape->dims[d - 1];
      varies |= from_end(mask->type, shape->rank - d + 1) != 1;
    }
    if (size != full[run])
      return tg_ttnn_reshape(a->b, tg_ttnn_broadcast(a->b, mask, tg_dims(shape)),
                             (tg_ints){full, 4});
    for (int at = d; at < end; at++) dims[at] = varies ? shape->dims[at] : 1;
    sizes[run] = varies ? size : 1;
  }
  mask = tg_ttnn_broadcast(a->b, mask, (tg_ints){dims, shape->rank});
  return tg_ttnn_reshape(a->b, mask, (tg_ints){sizes, 4});
}

static tg_value *additive_mask(const attention *a, const scores *s) {
  tg_value *sum = NULL;
  for (int i = 0; i < s->addend_count; i++) {
    tg_value *x = as_mask(a, tg_mapped(a->r, s->addends[i]), s->addend_shapes[i]);
    bool computes = s->addend_count > 1 || s->addend_scales[i] != 1;
    if (computes && tg_bytes_of(x->type->dtype) == 2) x = tg_ttnn_typecast(a->b, x, TG_F32);
    if (s->addend_scales[i] != 1)
      x = tg_ttnn_binary(a->b, TG_OP_TTNN_MULTIPLY, x,
                         tg_ttnn_real(a->b, x->type->dtype, s->addend_scales[i]));
    sum = sum ? tg_ttnn_binary(a->b, TG_OP_TTNN_ADD, sum, x) : x;
  }
  return sum;
}

/* Whether `x` counts from 0 along the scores' dimension that is `back` from the end. */
static bool is_position(tg_value *x, int back, int64_t count) {
  const tg_op *arange = tg_made_by(tg_skip_reshapes(x, TG_I1), TG_OP_TTNN_ARANGE);
  return arange && tg_get_int(arange, TG_KEY_START) == 0 && tg_get_int(arange, TG_KEY_STEP) == 1 &&
         (x->type->dtype == TG_I32 || x->type->dtype == TG_I64) && count <= INT32_MAX &&
         tg_element_count(x->type) == count && from_end(x->type, back) == count;
}

/* Whether `keep`, or if `negated` its opposite, is row >= column. */
static bool is_causal(const attention *a, tg_value *keep, bool negated) {
  if (from_end(keep->type, 1) != a->columns || from_end(keep->type, 2) != a->rows) return false;
  for (int depth = 0; depth < MAX_DEPTH && keep->op; depth++) {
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

static bool has_causal_mask(const attention *a, const scores *s) {
  return s->condition && from_end(s->condition_shape, 2) == a->rows &&
         is_causal(a, s->condition, s->fills_if_true);
}

/* NULL if there is none. */
static tg_value *mask_of(const attention *a, const scores *s) {
  if (!s->condition || has_causal_mask(a, s)) return additive_mask(a, s);
  tg_value *keep = tg_mapped(a->r, s->condition);
  if (s->fills_if_true) keep = tg_ttnn_unary(a->b, TG_OP_TTNN_LOGICAL_NOT, keep);
  return as_mask(a, keep, s->condition_shape);
}

/* Several heads' rows may share a matrix, as they do when they share a key head. */
static bool has_whole_heads(const attention *a, int64_t matrix_rows) {
  return matrix_rows % a->rows == 0 && a->heads % (matrix_rows / a->rows) == 0;
}

/* Operand `side` of the second product is the probabilities. As the right one, they are transposed.
 */
static bool match_attention(attention *a, const tg_op *second, int side, scores *s, bool *is_safe) {
  tg_value *weights = second->operands[side];
  tg_softmax_match softmax;
  if (is_transposed(second, side) != side ||
      !tg_match_softmax(a->r, tg_skip_reshapes(weights, a->dtype), &softmax))
    return false;
  const tg_type *type = softmax.input->type;
  a->columns = from_end(type, 1);
  a->rows = from_end(type, 2);
  a->batch = type->rank > 3 ? type->dims[0] : 1;
  a->heads = tg_element_count(type) / (a->batch * a->rows * a->columns);
  *is_safe = softmax.zero_masked_rows;
  *s = (scores){.scale = 1, .fill = -INFINITY};
  if (softmax.dim != type->rank - 1 || !match_scores(a, softmax.input, 0, s)) return false;
  int64_t matrix_rows = from_end(tg_result_type(s->product), 2);
  int64_t width = from_end(tg_result_type(second), 1 + side);
  if (tg_operand_type(s->product, 0)->dtype != a->dtype || !has_whole_heads(a, matrix_rows) ||
      from_end(weights->type, 1) != a->columns || from_end(weights->type, 2) != matrix_rows ||
      tg_element_count(tg_result_type(second)) / width != a->batch * a->heads * a->rows ||
      (s->condition && s->addend_count && !has_causal_mask(a, s)))
    return false;
  tg_values inputs =
      TG_VALUES(s->product->operands[0], s->product->operands[1], second->operands[!side],
                s->condition, s->addends[0], s->addends[1], s->addends[2]);
  return tg_is_self_contained(a->r, second->results[0], inputs);
}

static tg_value *emit_attention(const attention *a, const tg_op *second, int side, scores *s) {
  const tg_op *first = s->product;
  tg_value *query = unscaled(a, first->operands[0], 0, &s->scale);
  tg_value *key = unscaled(a, first->operands[1], 0, &s->scale);
  tg_value *value = tg_mapped(a->r, second->operands[!side]);
  query = matrices(a, first, query, is_transposed(first, 0));
  key = matrices(a, first, key, !is_transposed(first, 1));
  value = matrices(a, second, value, is_transposed(second, !side) != side);
  tg_value *keys = distinct_heads(a, key), *values = distinct_heads(a, value);
  if (heads_of(a, keys) != heads_of(a, values)) keys = key, values = value;
  query =
      tg_ttnn_reshape(a->b, query, TG_INTS(a->batch, a->heads, a->rows, from_end(query->type, 1)));
  tg_values operands = TG_VALUES(query, by_head(a, keys), by_head(a, values), mask_of(a, s));
  operands.count -= !operands.items[3];
  const tg_type *type = tg_tensor_type(
      a->b->scope, a->dtype, TG_INTS(a->batch, a->heads, a->rows, from_end(value->type, 1)));
  tg_value *y = tg_emit(a->b, TG_OP_TTNN_SCALED_DOT_PRODUCT_ATTENTION, type, operands);
  tg_set_int(a->b, y->op, TG_KEY_IS_CAUSAL, has_causal_mask(a, s));
  tg_set_real(a->b, y->op, TG_KEY_SCALE, s->scale);
  tg_set_real(a->b, y->op, TG_KEY_MASK_FILL, s->fill);
  return y;
}

bool tg_recognise_attention(tg_rewriter *r, const tg_op *op) {
  const tg_type *type = tg_result_type(op);
  attention a = {.r = r, .b = &r->builder, .dtype = type->dtype};
  if (tg_operand_type(op, 0)->dtype != a.dtype || !tg_element_count(tg_operand_type(op, 0)) ||
      !tg_element_count(type))
    return false;
  for (int side = 0; side < 2; side++) {
    scores s;
    bool is_safe;
    if (!match_attention(&a, op, side, &s, &is_safe)) continue;
    tg_value *y = emit_attention(&a, op, side, &s);
    tg_set_int(a.b, y->op, TG_KEY_ZERO_MASKED_ROWS, is_safe);
    int64_t dims[TG_MAX_RANK];
    for (int d = 0; d < type->rank; d++)
      dims[d] = type->dims[side && d >= type->rank - 2 ? 2 * type->rank - 3 - d : d];
    y = tg_ttnn_reshape(a.b, y, (tg_ints){dims, type->rank});
    tg_map_value(r, op->results[0], side ? transposed(a.b, y) : y);
    return true;
  }
  return false;
}
