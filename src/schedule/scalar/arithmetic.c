#include "schedule/scalar/translator.h"

#include <math.h>

enum { CALL_COST = 12, CALL_COST_IN_STEPS = 24 };

static double reciprocal_root(double x) { return 1 / sqrt(x); }
static double logistic(double x) { return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)); }
static double silu(double x) { return x * logistic(x); }
static double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

static double (*const unary_functions[TG_OP_COUNT])(double) = {[TG_OP_TTNN_SIGN] = sign,
                                                               [TG_OP_TTNN_CEIL] = ceil,
                                                               [TG_OP_TTNN_FLOOR] = floor,
                                                               [TG_OP_TTNN_ROUND] = rint,
                                                               [TG_OP_TTNN_RSQRT] = reciprocal_root,
                                                               [TG_OP_TTNN_CBRT] = cbrt,
                                                               [TG_OP_TTNN_EXP] = exp,
                                                               [TG_OP_TTNN_EXPM1] = expm1,
                                                               [TG_OP_TTNN_LOG] = log,
                                                               [TG_OP_TTNN_LOG1P] = log1p,
                                                               [TG_OP_TTNN_SIN] = sin,
                                                               [TG_OP_TTNN_COS] = cos,
                                                               [TG_OP_TTNN_TAN] = tan,
                                                               [TG_OP_TTNN_TANH] = tanh,
                                                               [TG_OP_TTNN_ERF] = erf,
                                                               [TG_OP_TTNN_ERFC] = erfc,
                                                               [TG_OP_TTNN_SIGMOID] = logistic,
                                                               [TG_OP_TTNN_SILU] = silu,
                                                               [TG_OP_ROUND_NEAREST_AFZ] = round};

/* The op for a type, given the first of its run. */
static tg_scalar_opcode for_type(tg_scalar_opcode first, tg_dtype dtype) {
  return first + (dtype == TG_I32 || dtype == TG_F32 ? 1 : dtype == TG_U32 ? 2 : 0);
}

#define COMPUTE(code, a, b) tg_compute(t, TG_SCALAR_##code, a, b, 0)
#define TYPED(code, a, b) tg_compute(t, for_type(TG_SCALAR_##code, dtype), a, b, 0)
#define CONSTANT(bits) tg_constant_cell(t, bits)

static tg_cell call(tg_translator *t, tg_scalar_opcode code, uintptr_t function, tg_cell x,
                    tg_cell y) {
  t->cost += CALL_COST;
  return tg_compute(t, code, x, y, CONSTANT(function));
}

static tg_cell float_op(tg_translator *t, tg_opcode code, tg_dtype dtype, tg_cell x, tg_cell y) {
  const uint64_t sign_bit = 1ULL << (tg_dtypes[dtype].bits - 1);
  const tg_scalar_opcode call_2 = for_type(TG_SCALAR_CALL_2_F64, dtype);
  switch (code) {
  case TG_OP_TTNN_ABS: return COMPUTE(AND, x, CONSTANT(sign_bit - 1));
  case TG_OP_TTNN_NEG: return COMPUTE(XOR, x, CONSTANT(sign_bit));
  case TG_OP_TTNN_ISFINITE:
    x = float_op(t, TG_OP_TTNN_ABS, dtype, x, 0);
    return COMPUTE(BELOW, x, CONSTANT(tg_encode_float(dtype, INFINITY)));
  case TG_OP_TTNN_SQRT: return TYPED(SQRT_F64, x, 0);
  case TG_OP_TTNN_ADD: return TYPED(ADD_F64, x, y);
  case TG_OP_TTNN_SUBTRACT: return TYPED(SUBTRACT_F64, x, y);
  case TG_OP_TTNN_MULTIPLY: return TYPED(MULTIPLY_F64, x, y);
  case TG_OP_TTNN_DIVIDE: return TYPED(DIVIDE_F64, x, y);
  case TG_OP_TTNN_MAXIMUM: return TYPED(MAXIMUM_F64, x, y);
  case TG_OP_TTNN_MINIMUM: return TYPED(MINIMUM_F64, x, y);
  case TG_OP_TTNN_EQ: return TYPED(EQ_F64, x, y);
  case TG_OP_TTNN_NE: return TYPED(NE_F64, x, y);
  case TG_OP_TTNN_LT: return TYPED(LT_F64, x, y);
  case TG_OP_TTNN_LE: return TYPED(LE_F64, x, y);
  case TG_OP_TTNN_FMOD: return call(t, call_2, (uintptr_t)fmod, x, y);
  case TG_OP_TTNN_POW_TENSOR: return call(t, call_2, (uintptr_t)pow, x, y);
  case TG_OP_TTNN_ATAN2: return call(t, call_2, (uintptr_t)atan2, x, y);
  default:
    if (!unary_functions[code]) tg_give_up(t);
    return call(t, for_type(TG_SCALAR_CALL_F64, dtype), (uintptr_t)unary_functions[code], x, 0);
  }
}

/* Extends the low bits of a cell as that type's are. */
static tg_cell wrap(tg_translator *t, tg_dtype dtype, tg_cell x) {
  return tg_bytes_of(dtype) == 4 ? TYPED(ADD_I64, x, 0) : x;
}

/* A right shift sees its operand as signed or not, whatever its type. */
static tg_cell shift_right(tg_translator *t, bool is_signed, tg_dtype dtype, tg_cell x, tg_cell y) {
  tg_scalar_opcode code = is_signed ? TG_SCALAR_SHIFT_RIGHT_SIGNED : TG_SCALAR_SHIFT_RIGHT;
  if (tg_bytes_of(dtype) == 8 || tg_is_signed(dtype) == is_signed)
    return tg_compute(t, code, x, y, 0);
  return wrap(t, dtype, tg_compute(t, code, wrap(t, is_signed ? TG_I32 : TG_U32, x), y, 0));
}

static tg_cell integer_op(tg_translator *t, tg_opcode code, tg_dtype dtype, tg_cell x, tg_cell y) {
  const bool is_signed = tg_is_signed(dtype);
  switch (code) {
  case TG_OP_TTNN_EQ: return COMPUTE(EQ, x, y);
  case TG_OP_TTNN_NE: return COMPUTE(NE, x, y);
  case TG_OP_TTNN_LT: return is_signed ? COMPUTE(LT, x, y) : COMPUTE(BELOW, x, y);
  case TG_OP_TTNN_LE: return is_signed ? COMPUTE(LE, x, y) : COMPUTE(NOT_ABOVE, x, y);
  case TG_OP_TTNN_MAXIMUM:
    return tg_compute(t, TG_SCALAR_SELECT, integer_op(t, TG_OP_TTNN_LT, dtype, x, y), y, x);
  case TG_OP_TTNN_MINIMUM:
    return tg_compute(t, TG_SCALAR_SELECT, integer_op(t, TG_OP_TTNN_LT, dtype, x, y), x, y);
  case TG_OP_TTNN_LOGICAL_AND:
  case TG_OP_TTNN_BITWISE_AND: return COMPUTE(AND, x, y);
  case TG_OP_TTNN_LOGICAL_OR:
  case TG_OP_TTNN_BITWISE_OR: return COMPUTE(OR, x, y);
  case TG_OP_TTNN_LOGICAL_XOR:
  case TG_OP_TTNN_BITWISE_XOR: return COMPUTE(XOR, x, y);
  case TG_OP_TTNN_LOGICAL_NOT: return COMPUTE(EQ, x, 0);
  default: break;
  }
  if (dtype == TG_I1) tg_give_up(t);
  switch (code) {
  case TG_OP_TTNN_ADD: return TYPED(ADD_I64, x, y);
  case TG_OP_TTNN_SUBTRACT: return TYPED(SUBTRACT_I64, x, y);
  case TG_OP_TTNN_MULTIPLY: return TYPED(MULTIPLY_I64, x, y);
  case TG_OP_TTNN_NEG: return TYPED(SUBTRACT_I64, 0, x);
  case TG_OP_TTNN_BITWISE_NOT: return TYPED(SUBTRACT_I64, CONSTANT(UINT64_MAX), x);
  case TG_OP_TTNN_ABS:
    return is_signed ? integer_op(t, TG_OP_TTNN_MAXIMUM, dtype, x, TYPED(SUBTRACT_I64, 0, x)) : x;
  case TG_OP_TTNN_SIGN:
    y = COMPUTE(NE, x, 0);
    return is_signed ? COMPUTE(OR, y, COMPUTE(SHIFT_RIGHT_SIGNED, x, CONSTANT(63))) : y;
  case TG_OP_TTNN_DIVIDE:
    return wrap(t, dtype,
                is_signed ? COMPUTE(DIVIDE_SIGNED, x, y) : COMPUTE(DIVIDE_UNSIGNED, x, y));
  case TG_OP_TTNN_FMOD:
    return is_signed ? COMPUTE(REMAINDER_SIGNED, x, y) : COMPUTE(REMAINDER_UNSIGNED, x, y);
  case TG_OP_TTNN_LOGICAL_LEFT_SHIFT: return TYPED(SHIFT_LEFT_I64, x, y);
  case TG_OP_TTNN_LOGICAL_RIGHT_SHIFT: return shift_right(t, false, dtype, x, y);
  case TG_OP_TTNN_BITWISE_RIGHT_SHIFT: return shift_right(t, true, dtype, x, y);
  default: tg_give_up(t);
  }
}

static tg_cell apply(tg_translator *t, tg_opcode code, tg_dtype dtype, tg_cell x, tg_cell y) {
  if (code == TG_OP_TTNN_GT) return apply(t, TG_OP_TTNN_LT, dtype, y, x);
  if (code == TG_OP_TTNN_GE) return apply(t, TG_OP_TTNN_LE, dtype, y, x);
  if (code == TG_OP_TTNN_RELU) return apply(t, TG_OP_TTNN_MAXIMUM, dtype, x, 0);
  return tg_is_float(dtype) ? float_op(t, code, dtype, x, y) : integer_op(t, code, dtype, x, y);
}

static tg_cell convert(tg_translator *t, tg_dtype from, tg_dtype dtype, tg_cell x) {
  if (from == dtype) return x;
  if (dtype == TG_I1) return apply(t, TG_OP_TTNN_NE, from, x, 0);
  if (!tg_is_float(from) && !tg_is_float(dtype)) return from == TG_I1 ? x : wrap(t, dtype, x);
  if (from == TG_U64 || dtype == TG_U64) tg_give_up(t);
  if (!tg_is_float(from)) return TYPED(TO_F64, x, 0);
  if (from == TG_F32) x = COMPUTE(WIDEN, x, 0);
  if (tg_is_float(dtype)) return dtype == TG_F32 ? COMPUTE(NARROW, x, 0) : x;
  x = COMPUTE(TO_INTEGER, x, 0);
  if (dtype == TG_I64) return x;
  x = apply(t, TG_OP_TTNN_MAXIMUM, TG_I64, x, CONSTANT(dtype == TG_I32 ? (uint64_t)INT32_MIN : 0));
  return apply(t, TG_OP_TTNN_MINIMUM, TG_I64, x,
               CONSTANT(dtype == TG_I32 ? INT32_MAX : UINT32_MAX));
}

/* Where element `index` of a result is in an operand that broadcasts to it. */
static int64_t broadcast_index(const tg_type *operand, const tg_type *result, int64_t index) {
  int64_t at = 0, stride = 1;
  for (int d = 1; d <= operand->rank; d++) {
    int64_t size = operand->dims[operand->rank - d], whole = result->dims[result->rank - d];
    at += index % whole % size * stride;
    index /= whole;
    stride *= size;
  }
  return at;
}

/* Which operand of an add or a subtract is a product that was put off, or -1. */
static int waiting_product(tg_translator *t, const tg_op *op) {
  for (int i = 0; i < 2 && (op->code == TG_OP_TTNN_ADD || op->code == TG_OP_TTNN_SUBTRACT); i++) {
    const tg_scalar_place *place = tg_place_of(t, op->operands[i]);
    if (!place->cells && !place->memory &&
        tg_element_count(tg_operand_type(op, i)) == tg_element_count(tg_result_type(op)))
      return i;
  }
  return -1;
}

static tg_cell element_of(tg_translator *t, const tg_op *op, int product, const tg_cell x[3]) {
  tg_dtype dtype = tg_operand_type(op, 0)->dtype, result = tg_result_type(op)->dtype;
  if (product >= 0) {
    tg_scalar_opcode code = op->code == TG_OP_TTNN_ADD ? TG_SCALAR_MULTIPLY_ADD_F64
                            : product                  ? TG_SCALAR_SUBTRACT_PRODUCT_F64
                                                       : TG_SCALAR_MULTIPLY_SUBTRACT_F64;
    return tg_compute(t, for_type(code, dtype), x[0], x[1], x[2]);
  }
  switch (op->code) {
  case TG_OP_TTNN_WHERE:
    return tg_compute(t, TG_SCALAR_SELECT, convert(t, dtype, TG_I1, x[0]), x[1], x[2]);
  case TG_OP_TTNN_TYPECAST: return convert(t, dtype, result, x[0]);
  case TG_OP_TTNN_BITCAST:
    return dtype == TG_I32 || result == TG_I32 ? wrap(t, result == TG_I32 ? TG_I32 : TG_U32, x[0])
                                               : x[0];
  case TG_OP_TTNN_CLAMP_TENSOR:
    return apply(t, TG_OP_TTNN_MINIMUM, dtype, apply(t, TG_OP_TTNN_MAXIMUM, dtype, x[0], x[1]),
                 x[2]);
  default: return apply(t, op->code, dtype, x[0], x[1]);
  }
}

void tg_translate_elementwise(tg_translator *t, const tg_op *op) {
  int product = waiting_product(t, op);
  tg_values operands = tg_operands(op);
  tg_value *fused[3];
  if (product >= 0) {
    tg_value *const *factors = op->operands[product]->op->operands;
    fused[0] = factors[0];
    fused[1] = factors[1];
    fused[2] = op->operands[1 - product];
    operands = (tg_values){.items = fused, .count = 3};
  }
  const tg_cell *inputs[3];
  for (int k = 0; k < operands.count; k++) inputs[k] = tg_cells_of(t, operands.items[k]);
  tg_cell *cells = tg_put_in_cells(t, op->results[0]);
  for (int64_t i = 0; i < tg_element_count(tg_result_type(op)); i++) {
    tg_cell x[3] = {};
    for (int k = 0; k < operands.count; k++)
      x[k] = inputs[k][broadcast_index(operands.items[k]->type, tg_result_type(op), i)];
    cells[i] = element_of(t, op, product, x);
  }
  if (unary_functions[op->code]) t->cost_in_steps += CALL_COST_IN_STEPS;
}

void tg_translate_reduction(tg_translator *t, const tg_op *op) {
  const tg_type *type = tg_operand_type(op, 0);
  tg_opcode code = op->code == TG_OP_TTNN_SUM    ? TG_OP_TTNN_ADD
                   : op->code == TG_OP_TTNN_PROD ? TG_OP_TTNN_MULTIPLY
                   : op->code == TG_OP_TTNN_MAX  ? TG_OP_TTNN_MAXIMUM
                                                 : TG_OP_TTNN_MINIMUM;
  int64_t kept[TG_MAX_RANK];
  for (int d = 0; d < type->rank; d++)
    kept[d] = tg_ints_contain(tg_get_ints(op, TG_KEY_DIM_ARG), d) ? 1 : type->dims[d];
  const tg_type reduced = {.rank = type->rank, .dims = kept};
  const tg_cell *from = tg_cells_of(t, op->operands[0]);
  tg_cell *cells = tg_put_in_cells(t, op->results[0]);
  bool has_begun[TG_MOST_CELLS_A_VALUE] = {};
  for (int64_t i = 0; i < tg_element_count(type); i++) {
    int64_t at = broadcast_index(&reduced, type, i);
    /* A sum starts from +0, so that it is never -0. */
    bool combines = has_begun[at] || (code == TG_OP_TTNN_ADD && tg_is_float(type->dtype));
    cells[at] = combines ? apply(t, code, type->dtype, cells[at], from[i]) : from[i];
    has_begun[at] = true;
  }
}

void tg_translate_matmul(tg_translator *t, const tg_op *op) {
  const tg_type *type = tg_result_type(op), *left = tg_operand_type(op, 0);
  int64_t rows = type->dims[type->rank - 2], columns = type->dims[type->rank - 1];
  if (!tg_is_float(type->dtype) || left->dtype != type->dtype ||
      tg_element_count(type) != rows * columns)
    tg_give_up(t);
  const tg_cell *a = tg_cells_of(t, op->operands[0]), *b = tg_cells_of(t, op->operands[1]);
  bool turns_a = tg_get_int(op, TG_KEY_TRANSPOSE_LHS), turns_b = tg_get_int(op, TG_KEY_TRANSPOSE_B);
  int64_t depth = tg_element_count(left) / rows;
  tg_cell *cells = tg_put_in_cells(t, op->results[0]);
  for (int64_t k = 0; k < depth; k++)
    for (int64_t i = 0; i < rows * columns; i++) {
      int64_t row = i / columns, column = i % columns;
      cells[i] = tg_compute(t, for_type(TG_SCALAR_MULTIPLY_ADD_F64, type->dtype),
                            a[turns_a ? k * rows + row : row * depth + k],
                            b[turns_b ? column * depth + k : k * columns + column], cells[i]);
    }
}
