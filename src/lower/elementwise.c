/* Elementwise ops. They take operands from before their broadcasts, and broadcast the result. */
#include "lower/rules.h"

typedef struct twin {
  tg_opcode general;
  tg_opcode logical; /* on i1, where that differs */
} twin;

static const twin twins[TG_OP_COUNT] = {
    [TG_OP_ABS] = {.general = TG_OP_TTNN_ABS},
    [TG_OP_CBRT] = {.general = TG_OP_TTNN_CBRT},
    [TG_OP_CEIL] = {.general = TG_OP_TTNN_CEIL},
    [TG_OP_CONVERT] = {.general = TG_OP_TTNN_TYPECAST},
    [TG_OP_BITCAST_CONVERT] = {.general = TG_OP_TTNN_BITCAST},
    [TG_OP_COSINE] = {.general = TG_OP_TTNN_COS},
    [TG_OP_EXPONENTIAL] = {.general = TG_OP_TTNN_EXP},
    [TG_OP_EXPONENTIAL_MINUS_ONE] = {.general = TG_OP_TTNN_EXPM1},
    [TG_OP_FLOOR] = {.general = TG_OP_TTNN_FLOOR},
    [TG_OP_IS_FINITE] = {.general = TG_OP_TTNN_ISFINITE},
    [TG_OP_LOG] = {.general = TG_OP_TTNN_LOG},
    [TG_OP_LOG_PLUS_ONE] = {.general = TG_OP_TTNN_LOG1P},
    [TG_OP_LOGISTIC] = {.general = TG_OP_TTNN_SIGMOID},
    [TG_OP_NEGATE] = {.general = TG_OP_TTNN_NEG},
    [TG_OP_ROUND_NEAREST_EVEN] = {.general = TG_OP_TTNN_ROUND},
    [TG_OP_RSQRT] = {.general = TG_OP_TTNN_RSQRT},
    [TG_OP_SIGN] = {.general = TG_OP_TTNN_SIGN},
    [TG_OP_SINE] = {.general = TG_OP_TTNN_SIN},
    [TG_OP_SQRT] = {.general = TG_OP_TTNN_SQRT},
    [TG_OP_TAN] = {.general = TG_OP_TTNN_TAN},
    [TG_OP_TANH] = {.general = TG_OP_TTNN_TANH},
    [TG_OP_CHLO_ERF] = {.general = TG_OP_TTNN_ERF},
    [TG_OP_CHLO_ERFC] = {.general = TG_OP_TTNN_ERFC},
    [TG_OP_ATAN2] = {.general = TG_OP_TTNN_ATAN2},
    [TG_OP_DIVIDE] = {.general = TG_OP_TTNN_DIVIDE},
    [TG_OP_POWER] = {.general = TG_OP_TTNN_POW_TENSOR},
    [TG_OP_REMAINDER] = {.general = TG_OP_TTNN_FMOD},
    [TG_OP_SHIFT_LEFT] = {.general = TG_OP_TTNN_LOGICAL_LEFT_SHIFT},
    [TG_OP_SHIFT_RIGHT_ARITHMETIC] = {.general = TG_OP_TTNN_BITWISE_RIGHT_SHIFT},
    [TG_OP_SHIFT_RIGHT_LOGICAL] = {.general = TG_OP_TTNN_LOGICAL_RIGHT_SHIFT},
    [TG_OP_SUBTRACT] = {.general = TG_OP_TTNN_SUBTRACT},
    [TG_OP_CLAMP] = {.general = TG_OP_TTNN_CLAMP_TENSOR},
    [TG_OP_SELECT] = {.general = TG_OP_TTNN_WHERE},
    [TG_OP_NOT] = {TG_OP_TTNN_BITWISE_NOT, TG_OP_TTNN_LOGICAL_NOT},
    [TG_OP_AND] = {TG_OP_TTNN_BITWISE_AND, TG_OP_TTNN_LOGICAL_AND},
    [TG_OP_OR] = {TG_OP_TTNN_BITWISE_OR, TG_OP_TTNN_LOGICAL_OR},
    [TG_OP_XOR] = {TG_OP_TTNN_BITWISE_XOR, TG_OP_TTNN_LOGICAL_XOR},
    [TG_OP_ADD] = {TG_OP_TTNN_ADD, TG_OP_TTNN_LOGICAL_OR},
    [TG_OP_MULTIPLY] = {TG_OP_TTNN_MULTIPLY, TG_OP_TTNN_LOGICAL_AND},
    [TG_OP_MAXIMUM] = {TG_OP_TTNN_MAXIMUM, TG_OP_TTNN_LOGICAL_OR},
    [TG_OP_MINIMUM] = {TG_OP_TTNN_MINIMUM, TG_OP_TTNN_LOGICAL_AND},
};

static const tg_opcode comparisons[] = {
    [TG_EQ] = TG_OP_TTNN_EQ, [TG_NE] = TG_OP_TTNN_NE, [TG_GE] = TG_OP_TTNN_GE,
    [TG_GT] = TG_OP_TTNN_GT, [TG_LE] = TG_OP_TTNN_LE, [TG_LT] = TG_OP_TTNN_LT,
};

tg_opcode tg_elementwise_twin(tg_opcode code, tg_dtype dtype) {
  return dtype == TG_I1 && twins[code].logical ? twins[code].logical : twins[code].general;
}

tg_opcode tg_comparison_twin(const tg_op *compare) {
  return comparisons[tg_get_int(compare, TG_KEY_COMPARISON_DIRECTION)];
}

static bool has_kernel(const tg_op *op) {
  if (op->code == TG_OP_SELECT) return true;
  tg_dtype from = tg_operand_type(op, 0)->dtype, to = tg_result_type(op)->dtype;
  if (op->code == TG_OP_BITCAST_CONVERT && tg_dtypes[from].bits != tg_dtypes[to].bits) return false;
  return tg_is_computable(from) && tg_is_computable(to);
}

static tg_value *before_broadcast(tg_builder *b, tg_value *x) {
  const tg_tensor *fill = tg_ttnn_fill_of(x);
  if (!fill || !x->type->rank) return tg_ttnn_unrepeated(x);
  return tg_ttnn_full(b, fill->type, tg_load_bits(fill->type->dtype, fill->data, 0));
}

/* Integers that are in the floats' total order: a negative number's magnitude bits are flipped. */
static tg_value *total_order_key(tg_builder *b, tg_value *x) {
  int bits = tg_dtypes[x->type->dtype].bits;
  tg_dtype dtype = bits == 16 ? TG_I16 : bits == 32 ? TG_I32 : TG_I64;
  x = tg_ttnn_elementwise(b, TG_OP_TTNN_BITCAST, dtype, TG_VALUES(x));
  tg_value *sign =
      tg_ttnn_binary(b, TG_OP_TTNN_BITWISE_RIGHT_SHIFT, x, tg_ttnn_integer(b, dtype, bits - 1));
  tg_value *flips =
      tg_ttnn_binary(b, TG_OP_TTNN_LOGICAL_RIGHT_SHIFT, sign, tg_ttnn_integer(b, dtype, 1));
  return tg_ttnn_binary(b, TG_OP_TTNN_BITWISE_XOR, x, flips);
}

static tg_value *compare(tg_builder *b, const tg_op *op, tg_value *x, tg_value *y) {
  if (tg_is_float(x->type->dtype) && tg_get_int(op, TG_KEY_COMPARE_TYPE) == TG_COMPARE_TOTALORDER) {
    x = total_order_key(b, x);
    y = total_order_key(b, y);
  }
  return tg_ttnn_elementwise(b, tg_comparison_twin(op), TG_I1, TG_VALUES(x, y));
}

static bool is_zero(const tg_value *x) {
  const tg_tensor *fill = tg_ttnn_fill_of(x);
  return fill && !tg_load_bits(x->type->dtype, fill->data, 0);
}

static tg_value *apply(tg_builder *b, const tg_op *op, tg_value **x) {
  if (op->code == TG_OP_COMPARE) return compare(b, op, x[0], x[1]);
  tg_dtype dtype = tg_result_type(op)->dtype;
  tg_opcode code = tg_elementwise_twin(op->code, dtype);
  bool is_cast = code == TG_OP_TTNN_TYPECAST || code == TG_OP_TTNN_BITCAST;
  if (is_cast && x[0]->type->dtype == dtype) return x[0];
  if (code == TG_OP_TTNN_MAXIMUM && (is_zero(x[0]) || is_zero(x[1])))
    return tg_ttnn_unary(b, TG_OP_TTNN_RELU, x[is_zero(x[0])]);
  if (code == TG_OP_TTNN_CLAMP_TENSOR)
    return tg_ttnn_elementwise(b, code, dtype, TG_VALUES(x[1], x[0], x[2]));
  return tg_ttnn_elementwise(b, code, dtype, (tg_values){.items = x, .count = op->operand_count});
}

bool tg_lower_elementwise(tg_rewriter *r, const tg_op *op) {
  if ((op->code != TG_OP_COMPARE && !twins[op->code].general) || !has_kernel(op)) return false;
  tg_builder *b = &r->builder;
  tg_values operands = tg_mapped_values(r, tg_operands(op));
  TG_EACH(x, operands) *x = before_broadcast(b, *x);
  tg_value *result = apply(b, op, operands.items);
  return tg_lower_to(r, op, tg_ttnn_broadcast(b, result, tg_dims(tg_result_type(op))));
}
