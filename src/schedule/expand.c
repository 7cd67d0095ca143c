/* Composite TTNN ops, rewritten as the ops that loop nests are made of. */
#include "ir/rewrite.h"
#include "ir/ttnn_builder.h"
#include "schedule/schedule.h"

#include <math.h>

/* Statistics of narrow floats are taken in f32. */
static tg_value *widened(tg_builder *b, tg_value *x) {
  return tg_bytes_of(x->type->dtype) < 4 ? tg_ttnn_typecast(b, x, TG_F32) : x;
}

static tg_value *with_real(tg_builder *b, tg_opcode code, tg_value *x, double number) {
  return tg_ttnn_binary(b, code, x, tg_ttnn_real(b, x->type->dtype, number));
}

static tg_value *where(tg_builder *b, tg_value *condition, tg_value *x, double otherwise) {
  tg_value *filler = tg_ttnn_real(b, x->type->dtype, otherwise);
  return tg_ttnn_elementwise(b, TG_OP_TTNN_WHERE, x->type->dtype, TG_VALUES(condition, x, filler));
}

static tg_value *softmax(tg_builder *b, tg_value *x, int64_t dim, bool zero_masked_rows) {
  tg_dtype dtype = x->type->dtype;
  tg_value *peak = tg_ttnn_reduce(b, TG_OP_TTNN_MAX, x, TG_INTS(dim), true), *is_live = nullptr;
  if (zero_masked_rows) {
    is_live = tg_ttnn_elementwise(b, TG_OP_TTNN_NE, TG_I1,
                                  TG_VALUES(peak, tg_ttnn_real(b, dtype, -INFINITY)));
    peak = where(b, is_live, peak, 0);
  }
  x = tg_ttnn_unary(b, TG_OP_TTNN_EXP, tg_ttnn_binary(b, TG_OP_TTNN_SUBTRACT, x, peak));
  tg_value *total = tg_ttnn_reduce(b, TG_OP_TTNN_SUM, x, TG_INTS(dim), true);
  tg_value *scale = tg_ttnn_binary(b, TG_OP_TTNN_DIVIDE, tg_ttnn_real(b, dtype, 1), total);
  if (is_live) scale = where(b, is_live, scale, 0);
  return tg_ttnn_binary(b, TG_OP_TTNN_MULTIPLY, x, scale);
}

static tg_value *row_mean(tg_builder *b, tg_value *x) {
  int last = x->type->rank - 1;
  tg_value *sum = tg_ttnn_reduce(b, TG_OP_TTNN_SUM, x, TG_INTS(last), true);
  return with_real(b, TG_OP_TTNN_DIVIDE, sum, (double)x->type->dims[last]);
}

static tg_value *norm(tg_builder *b, const tg_op *op, tg_value **operands) {
  tg_value *x = widened(b, operands[0]);
  if (op->code == TG_OP_TTNN_LAYER_NORM)
    x = tg_ttnn_binary(b, TG_OP_TTNN_SUBTRACT, x, row_mean(b, x));
  tg_value *spread = row_mean(b, tg_ttnn_binary(b, TG_OP_TTNN_MULTIPLY, x, x));
  spread = with_real(b, TG_OP_TTNN_ADD, spread, tg_get_real(op, TG_KEY_EPSILON));
  x = tg_ttnn_binary(b, TG_OP_TTNN_MULTIPLY, x, tg_ttnn_unary(b, TG_OP_TTNN_RSQRT, spread));
  for (int i = 1; i < op->operand_count; i++)
    x = tg_ttnn_binary(b, i == 1 ? TG_OP_TTNN_MULTIPLY : TG_OP_TTNN_ADD, x,
                       tg_ttnn_typecast(b, operands[i], x->type->dtype));
  return x;
}

/* Repeats `x` along one dimension, as a broadcast along a new one on its outer or inner side. */
static tg_value *repeated(tg_builder *b, tg_value *x, int dim, int64_t times, bool interleaved) {
  if (times == 1) return x;
  tg_ints dims = tg_dims(x->type);
  int64_t inner =
      tg_ints_product((tg_ints){dims.at + dim + interleaved, dims.count - dim - interleaved});
  int64_t outer = tg_ints_product((tg_ints){dims.at, dim + interleaved}), result[TG_MAX_RANK];
  for (int d = 0; d < dims.count; d++) result[d] = dims.at[d] * (d == dim ? times : 1);
  x = tg_ttnn_broadcast(b, tg_ttnn_reshape(b, x, TG_INTS(outer, 1, inner)),
                        TG_INTS(outer, times, inner));
  return tg_ttnn_reshape(b, x, (tg_ints){result, dims.count});
}

static tg_value *repeat(tg_builder *b, const tg_op *op, tg_value *x) {
  tg_ints times = tg_get_ints(op, TG_KEY_REPEAT_DIMS);
  for (int d = 0; d < times.count; d++)
    if (x->type->dims[d] != 1) x = repeated(b, x, d, times.at[d], false);
  return tg_ttnn_broadcast(b, x, tg_dims(tg_result_type(op)));
}

/* x @ y, where each head of `y` serves a run of the heads of `x`. */
static tg_value *head_product(tg_builder *b, tg_value *x, tg_value *y, bool transpose) {
  const int64_t *dims = x->type->dims;
  y = repeated(b, widened(b, y), 1, dims[1] / y->type->dims[1], true);
  const tg_type *type = tg_tensor_type(
      b->scope, x->type->dtype, TG_INTS(dims[0], dims[1], dims[2], y->type->dims[3 - transpose]));
  if (!dims[3]) return tg_ttnn_full(b, type, 0);
  tg_value *product = tg_emit(b, TG_OP_TTNN_MATMUL, type, TG_VALUES(x, y));
  tg_set_int(b, product->op, TG_KEY_TRANSPOSE_B, transpose);
  return product;
}

static tg_value *causal_mask(tg_builder *b, int64_t rows, int64_t columns) {
  tg_value *row = tg_ttnn_reshape(b, tg_ttnn_arange(b, TG_I64, rows), TG_INTS(rows, 1));
  return tg_ttnn_elementwise(b, TG_OP_TTNN_GE, TG_I1,
                             TG_VALUES(row, tg_ttnn_arange(b, TG_I64, columns)));
}

static tg_value *attention(tg_builder *b, const tg_op *op, tg_value **operands) {
  if (!tg_element_count(operands[2]->type)) return tg_ttnn_full(b, tg_result_type(op), 0);
  tg_value *x = head_product(b, widened(b, operands[0]), operands[1], true);
  x = with_real(b, TG_OP_TTNN_MULTIPLY, x, tg_get_real(op, TG_KEY_SCALE));
  double fill = tg_get_real(op, TG_KEY_MASK_FILL);
  tg_value *mask = op->operand_count > 3 ? operands[3] : nullptr;
  if (mask && mask->type->dtype == TG_I1)
    x = where(b, mask, x, fill);
  else if (mask)
    x = tg_ttnn_binary(b, TG_OP_TTNN_ADD, x, tg_ttnn_typecast(b, mask, x->type->dtype));
  if (tg_get_int(op, TG_KEY_IS_CAUSAL))
    x = where(b, causal_mask(b, x->type->dims[2], x->type->dims[3]), x, fill);
  x = softmax(b, x, 3, tg_get_int(op, TG_KEY_ZERO_MASKED_ROWS));
  return head_product(b, x, operands[2], false);
}

static bool has_empty_operand(const tg_op *op) {
  TG_EACH(x, tg_operands(op))
    if (!tg_element_count((*x)->type)) return true;
  return false;
}

static bool has_attention_kernel(const tg_op *op) {
  tg_dtype dtype = tg_result_type(op)->dtype;
  tg_dtype mask = op->operand_count > 3 ? tg_operand_type(op, 3)->dtype : TG_I1;
  return (dtype == TG_F32 || dtype == TG_BF16) && !has_empty_operand(op) &&
         (mask == TG_I1 || mask == TG_F32 || mask == TG_BF16);
}

/* Only TTNN text can ask for any other. */
static void require_matmul_kernel(tg_scope *scope, const tg_op *op) {
  tg_dtype operands = tg_operand_type(op, 0)->dtype, result = tg_result_type(op)->dtype;
  if (!tg_ttnn_matmul_takes(operands, result))
    tg_raise(scope, TG_UNSUPPORTED, op->location, "ttnn.matmul cannot make %s from %s",
             tg_dtypes[result].name, tg_dtypes[operands].name);
}

static bool is_composite(const tg_op *op) {
  switch (op->code) {
  case TG_OP_TTNN_SOFTMAX:
  case TG_OP_TTNN_LAYER_NORM:
  case TG_OP_TTNN_RMS_NORM:
  case TG_OP_TTNN_RELU:
  case TG_OP_TTNN_CLAMP_TENSOR: return true;
  case TG_OP_TTNN_REPEAT: return tg_ttnn_unrepeated(op->results[0]) == op->results[0];
  case TG_OP_TTNN_MATMUL: return has_empty_operand(op);
  case TG_OP_TTNN_SCALED_DOT_PRODUCT_ATTENTION: return !has_attention_kernel(op);
  default: return false;
  }
}

static tg_value *expanded(tg_builder *b, const tg_op *op, tg_value **x) {
  const tg_type *type = tg_result_type(op);
  if (!tg_element_count(type) || op->code == TG_OP_TTNN_MATMUL) return tg_ttnn_full(b, type, 0);
  switch (op->code) {
  case TG_OP_TTNN_SOFTMAX:
    return softmax(b, widened(b, x[0]), tg_get_int(op, TG_KEY_DIMENSION),
                   tg_get_int(op, TG_KEY_ZERO_MASKED_ROWS));
  case TG_OP_TTNN_RELU:
    return tg_ttnn_binary(b, TG_OP_TTNN_MAXIMUM, x[0], tg_ttnn_integer(b, type->dtype, 0));
  case TG_OP_TTNN_CLAMP_TENSOR:
    return tg_ttnn_binary(b, TG_OP_TTNN_MINIMUM, tg_ttnn_binary(b, TG_OP_TTNN_MAXIMUM, x[0], x[1]),
                          x[2]);
  case TG_OP_TTNN_REPEAT: return repeat(b, op, x[0]);
  case TG_OP_TTNN_SCALED_DOT_PRODUCT_ATTENTION: return attention(b, op, x);
  default: return norm(b, op, x);
  }
}

static bool expand_op(tg_rewriter *r, const tg_op *op) {
  if (op->code == TG_OP_TTNN_MATMUL) require_matmul_kernel(r->builder.scope, op);
  if (!is_composite(op)) return false;
  tg_value *y = expanded(&r->builder, op, tg_mapped_values(r, tg_operands(op)).items);
  tg_map_value(r, op->results[0], tg_ttnn_typecast(&r->builder, y, tg_result_type(op)->dtype));
  return true;
}

tg_module *tg_expand(tg_scope *scope, const tg_module *module) {
  return tg_rewrite_and_prune(scope, module, expand_op, nullptr);
}
