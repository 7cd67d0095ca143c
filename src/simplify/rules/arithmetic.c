#include "simplify/formula.h"
#include "simplify/rules/rules.h"

#include <math.h>

static bool is_bits(const tg_value *x, uint64_t pattern) {
  const void *element = tg_splat_of(x);
  return element && tg_load_bits(x->type->dtype, element, 0) == pattern;
}

/* Tells 0 from -0. */
static bool is_number(const tg_value *x, double value) {
  tg_dtype dtype = x->type->dtype;
  return is_bits(x, tg_is_float(dtype) ? tg_encode_float(dtype, value) : (uint64_t)(int64_t)value);
}

static bool is_all_ones(const tg_value *x) {
  return is_bits(x, UINT64_MAX >> (64 - tg_dtypes[x->type->dtype].bits));
}

/* `x op y`, when a constant `y` decides it. */
static tg_value *apply_identity(tg_opcode code, tg_value *x, tg_value *y) {
  bool is_float = tg_is_float(x->type->dtype);
  if (!tg_splat_of(y)) return nullptr;
  switch (code) {
  case TG_OP_ADD: return is_number(y, -0.0) ? x : nullptr;
  case TG_OP_SUBTRACT:
  case TG_OP_XOR:
  case TG_OP_SHIFT_LEFT:
  case TG_OP_SHIFT_RIGHT_ARITHMETIC:
  case TG_OP_SHIFT_RIGHT_LOGICAL: return is_bits(y, 0) ? x : nullptr;
  case TG_OP_MULTIPLY: return is_number(y, 1) ? x : !is_float && is_bits(y, 0) ? y : nullptr;
  case TG_OP_DIVIDE:
  case TG_OP_POWER: return is_number(y, 1) ? x : nullptr;
  case TG_OP_AND: return is_all_ones(y) ? x : is_bits(y, 0) ? y : nullptr;
  case TG_OP_OR: return is_bits(y, 0) ? x : is_all_ones(y) ? y : nullptr;
  case TG_OP_MAXIMUM: return is_float && is_number(y, -INFINITY) ? x : nullptr;
  case TG_OP_MINIMUM: return is_float && is_number(y, INFINITY) ? x : nullptr;
  default: return nullptr;
  }
}

static tg_value *whole_power(tg_builder *b, tg_value *x, int exponent) {
  if (exponent == 1) return x;
  if (exponent % 2) return multiply(b, whole_power(b, x, exponent - 1), x);
  tg_value *root = whole_power(b, x, exponent / 2);
  return multiply(b, root, root);
}

/* The steps run from the root outwards, so that none overflows before the result does. */
static tg_value *float_power(tg_builder *b, tg_value *x, double exponent) {
  int whole = (int)fabs(exponent);
  tg_value *y = nullptr;
  if (whole != fabs(exponent)) {
    /* Unlike a square root, pow treats -0 and -infinity as positive. */
    x = replace_where(b, is(b, x, TG_EQ, -INFINITY), INFINITY, plus(b, x, 0));
    y = tg_emit_unary(b, exponent > 0 ? TG_OP_SQRT : TG_OP_RSQRT, x);
  } else if (exponent > 0) {
    return whole_power(b, x, whole);
  } else {
    y = number(b, x, 1);
  }
  for (int i = 0; i < whole; i++) y = exponent > 0 ? multiply(b, y, x) : divide(b, y, x);
  return y;
}

/* Each step adds half a unit of error, so only small exponents are expanded. */
static tg_value *simplify_power(tg_builder *b, tg_value *x, const tg_value *y) {
  tg_dtype dtype = x->type->dtype;
  if (!tg_splat_of(y)) return nullptr;
  double exponent = tg_load_real(dtype, tg_splat_of(y), 0);
  if (exponent == 0) return number(b, x, 1);
  if (exponent == 2) return multiply(b, x, x);
  if (!tg_is_float(dtype))
    return exponent > 0 && exponent <= 16 ? whole_power(b, x, (int)exponent) : nullptr;
  if (!(exponent >= -3 && exponent <= 4) || 2 * exponent != rint(2 * exponent)) return nullptr;
  /* A narrow cube stays as it is, for GELU to be recognised. */
  if (exponent == 3 && tg_bytes_of(dtype) < 4) return nullptr;
  return tg_emit_convert(b, float_power(b, widened(b, x), exponent), dtype);
}

/* Division and remainder by a power of two. A negative dividend is biased, to round to zero. */
static tg_value *divide_by_shifting(tg_builder *b, tg_opcode code, tg_value *x, const tg_value *y) {
  tg_dtype dtype = x->type->dtype;
  if (!tg_is_integer(dtype) || !tg_splat_of(y)) return nullptr;
  int64_t divisor = tg_load_integer(dtype, tg_splat_of(y), 0);
  if (divisor < 2 || divisor & (divisor - 1)) return nullptr;
  int shift = __builtin_ctzll(divisor), width = tg_dtypes[dtype].bits;
  if (tg_is_unsigned(dtype))
    return code == TG_OP_DIVIDE ? with_bits(b, TG_OP_SHIFT_RIGHT_LOGICAL, x, shift)
                                : with_bits(b, TG_OP_AND, x, divisor - 1);
  if (tg_element_count(x->type) == 1) return nullptr; /* one division costs less than four ops */
  tg_value *sign = with_bits(b, TG_OP_SHIFT_RIGHT_ARITHMETIC, x, width - 1);
  tg_value *biased = add(b, x, with_bits(b, TG_OP_AND, sign, divisor - 1));
  return code == TG_OP_DIVIDE ? with_bits(b, TG_OP_SHIFT_RIGHT_ARITHMETIC, biased, shift)
                              : subtract(b, x, with_bits(b, TG_OP_AND, biased, -(uint64_t)divisor));
}

static bool holds_every_value(tg_dtype wide, tg_dtype narrow) {
  if (narrow == TG_I1) return true;
  return tg_is_float(wide) == tg_is_float(narrow) && tg_bytes_of(wide) > tg_bytes_of(narrow);
}

static tg_value *simplify_convert(const tg_op *op) {
  tg_value *x = op->operands[0];
  tg_dtype from = x->type->dtype, to = tg_result_type(op)->dtype;
  if (from == to) return x;
  const tg_op *earlier = tg_made_by(x, op->code);
  if (!earlier || !tg_types_equal(tg_operand_type(earlier, 0), tg_result_type(op))) return nullptr;
  bool is_exact = op->code == TG_OP_BITCAST_CONVERT ||
                  (tg_is_computable(from) && tg_is_computable(to) && holds_every_value(from, to));
  return is_exact ? earlier->operands[0] : nullptr;
}

static tg_value *simplify_select(const tg_op *op) {
  if (op->operands[1] == op->operands[2]) return op->operands[1];
  if (!tg_splat_of(op->operands[0])) return nullptr;
  return op->operands[is_bits(op->operands[0], 0) ? 2 : 1];
}

static tg_value *undo(const tg_value *x, tg_opcode code, int operand) {
  return tg_made_by(x, code) ? x->op->operands[operand] : nullptr;
}

static tg_value *simplify_binary(tg_builder *b, const tg_op *op) {
  tg_value *x = op->operands[0], *y = op->operands[1];
  if (!tg_is_computable(x->type->dtype)) return nullptr;
  tg_value *same = apply_identity(op->code, x, y);
  if (!same && tg_ops[op->code].traits & TG_COMMUTES) same = apply_identity(op->code, y, x);
  if (same) return same;
  if (op->code == TG_OP_POWER) return simplify_power(b, x, y);
  if (op->code == TG_OP_DIVIDE || op->code == TG_OP_REMAINDER)
    return divide_by_shifting(b, op->code, x, y);
  return nullptr;
}

tg_value *tg_simplify_arithmetic(tg_builder *b, const tg_op *op) {
  switch (op->code) {
  case TG_OP_BITCAST_CONVERT:
  case TG_OP_CONVERT: return simplify_convert(op);
  case TG_OP_SELECT: return simplify_select(op);
  case TG_OP_NOT: return undo(op->operands[0], TG_OP_NOT, 0);
  case TG_OP_REAL: return undo(op->operands[0], TG_OP_COMPLEX, 0);
  case TG_OP_IMAG: return undo(op->operands[0], TG_OP_COMPLEX, 1);
  default:
    return tg_ops[op->code].traits & TG_ELEMENTWISE && op->operand_count == 2
               ? simplify_binary(b, op)
               : nullptr;
  }
}
