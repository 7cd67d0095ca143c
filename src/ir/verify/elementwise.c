/* Elementwise ops, and the checks that compare tensors. */
#include "ir/verify/checker.h"

static unsigned accepted_elements(tg_opcode code) {
  switch (code) {
  case TG_OP_ADD:
  case TG_OP_MULTIPLY:
  case TG_OP_MAXIMUM:
  case TG_OP_MINIMUM:
  case TG_OP_COMPARE:
  case TG_OP_CONVERT: return TG_ALL_ELEMENTS;
  case TG_OP_NEGATE:
  case TG_OP_SUBTRACT:
  case TG_OP_DIVIDE:
  case TG_OP_REMAINDER:
  case TG_OP_POWER:
  case TG_OP_CHLO_SQUARE: return TG_NUMBERS;
  case TG_OP_ABS:
  case TG_OP_SIGN: return TG_SIGNED_INTEGERS | TG_INEXACT;
  case TG_OP_AND:
  case TG_OP_OR:
  case TG_OP_XOR:
  case TG_OP_NOT: return TG_BOOLEANS | TG_INTEGERS;
  case TG_OP_COUNT_LEADING_ZEROS:
  case TG_OP_POPCNT:
  case TG_OP_SHIFT_LEFT:
  case TG_OP_SHIFT_RIGHT_ARITHMETIC:
  case TG_OP_SHIFT_RIGHT_LOGICAL:
  case TG_OP_CHLO_MULHI: return TG_INTEGERS;
  case TG_OP_ATAN2:
  case TG_OP_CBRT:
  case TG_OP_COSINE:
  case TG_OP_EXPONENTIAL:
  case TG_OP_EXPONENTIAL_MINUS_ONE:
  case TG_OP_IMAG:
  case TG_OP_LOG:
  case TG_OP_LOG_PLUS_ONE:
  case TG_OP_LOGISTIC:
  case TG_OP_REAL:
  case TG_OP_RSQRT:
  case TG_OP_SINE:
  case TG_OP_SQRT:
  case TG_OP_TAN:
  case TG_OP_TANH:
  case TG_OP_CHLO_ACOS:
  case TG_OP_CHLO_ACOSH:
  case TG_OP_CHLO_ASIN:
  case TG_OP_CHLO_ASINH:
  case TG_OP_CHLO_ATAN:
  case TG_OP_CHLO_ATANH:
  case TG_OP_CHLO_CONJ:
  case TG_OP_CHLO_COSH:
  case TG_OP_CHLO_SINH: return TG_INEXACT;
  default: return TG_FLOATS;
  }
}

static void check_compare(const tg_checker *c, tg_dtype element) {
  tg_require_int(c, TG_KEY_COMPARISON_DIRECTION, TG_EQ, TG_LT);
  int64_t order = tg_require_int(c, TG_KEY_COMPARE_TYPE, TG_COMPARE_NOTYPE, TG_COMPARE_UNSIGNED);
  bool is_inexact = tg_is_float(element) || tg_is_complex(element);
  tg_compare_type natural = is_inexact              ? TG_COMPARE_FLOAT
                            : tg_is_signed(element) ? TG_COMPARE_SIGNED
                                                    : TG_COMPARE_UNSIGNED;
  TG_REQUIRE(c,
             order == TG_COMPARE_NOTYPE || order == natural ||
                 (order == TG_COMPARE_TOTALORDER && tg_is_float(element)) ||
                 (order == TG_COMPARE_SIGNED && element == TG_I1) || tg_input(c, 0)->quantization,
             "compare_type does not suit elements of type %s", tg_dtypes[element].name);
}

/* Checks what is peculiar to an op whose operands have one type. */
static tg_dtype result_element(const tg_checker *c, tg_dtype element) {
  switch (c->op->code) {
  case TG_OP_COMPARE: check_compare(c, element); return TG_I1;
  case TG_OP_IS_FINITE:
  case TG_OP_CHLO_IS_INF:
  case TG_OP_CHLO_IS_NEG_INF:
  case TG_OP_CHLO_IS_POS_INF: return TG_I1;
  case TG_OP_ABS:
  case TG_OP_REAL:
  case TG_OP_IMAG: return tg_part_dtype(element);
  case TG_OP_CONVERT: return tg_declared_element(c, 0);
  case TG_OP_COMPLEX:
    TG_REQUIRE(c, element == TG_F32 || element == TG_F64, "the parts must be f32 or f64");
    return element == TG_F32 ? TG_C64 : TG_C128;
  case TG_OP_REDUCE_PRECISION:
    tg_require_int(c, TG_KEY_EXPONENT_BITS, 1, INT32_MAX);
    tg_require_int(c, TG_KEY_MANTISSA_BITS, 0, INT32_MAX);
    return element;
  case TG_OP_UNIFORM_QUANTIZE:
    TG_REQUIRE(c, tg_result_type(c->op)->quantization, "the result must be quantized");
    return element;
  case TG_OP_UNIFORM_DEQUANTIZE:
    TG_REQUIRE(c, tg_input(c, 0)->quantization, "the operand must be quantized");
    return element;
  default: return element;
  }
}

static void require_scalar_or_shape(const tg_checker *c, int operand, const tg_sizes *shape) {
  if (tg_input(c, operand)->rank) tg_require_shape(c, operand, tg_sizes_as_ints(shape));
}

static void check_select(const tg_checker *c) {
  tg_sizes shape = tg_common_shape(c, 1, 3);
  tg_require_element(c, 0, TG_BOOLEANS);
  require_scalar_or_shape(c, 0, &shape);
  tg_require_same_element(c, 2, 1);
  tg_expect_result(c, 0, tg_element_of(tg_input(c, 1)), tg_sizes_as_ints(&shape));
}

static void check_clamp(const tg_checker *c) {
  tg_sizes shape = tg_sizes_of(tg_input(c, 1));
  for (int bound = 0; bound <= 2; bound += 2) {
    tg_require_same_element(c, bound, 1);
    require_scalar_or_shape(c, bound, &shape);
  }
  tg_expect_shape(c, tg_sizes_as_ints(&shape));
}

static void check_expectation(const tg_checker *c) {
  tg_require_same_element(c, 1, 0);
  tg_common_shape(c, 0, 2);
}

bool tg_check_elementwise(const tg_checker *c) {
  const tg_op *op = c->op;
  switch (op->code) {
  case TG_OP_SELECT: check_select(c); return true;
  case TG_OP_CLAMP: check_clamp(c); return true;
  case TG_OP_CHECK_EXPECT_ALMOST_EQ:
  case TG_OP_CHECK_EXPECT_CLOSE:
  case TG_OP_CHECK_EXPECT_EQ: check_expectation(c); return true;
  default: break;
  }
  if (!(tg_ops[op->code].traits & TG_ELEMENTWISE)) return false;
  tg_require_element(c, 0, accepted_elements(op->code));
  for (int i = 1; i < op->operand_count; i++) tg_require_same_element(c, i, 0);
  tg_sizes shape = tg_common_shape(c, 0, op->operand_count);
  tg_expect_result(c, 0, result_element(c, tg_element_of(tg_input(c, 0))),
                   tg_sizes_as_ints(&shape));
  return true;
}
