#include "simplify/decompose/decompose.h"
#include "simplify/formula.h"

#include <math.h>

static int width_of(const tg_value *x) { return tg_dtypes[x->type->dtype].bits; }

static tg_value *shifted_right(tg_builder *b, tg_value *x, int places) {
  return with_bits(b, TG_OP_SHIFT_RIGHT_LOGICAL, x, places);
}

static tg_value *masked(tg_builder *b, tg_value *x, uint64_t mask) {
  return with_bits(b, TG_OP_AND, x, mask);
}

/* In halves of 32 bits. With signed operands, the upper halves and their sums keep their signs. */
static tg_value *high_product_64(tg_builder *b, tg_value *x, tg_value *y) {
  tg_opcode upper =
      tg_is_signed(x->type->dtype) ? TG_OP_SHIFT_RIGHT_ARITHMETIC : TG_OP_SHIFT_RIGHT_LOGICAL;
  tg_value *x_low = masked(b, x, UINT32_MAX), *x_high = with_bits(b, upper, x, 32);
  tg_value *y_low = masked(b, y, UINT32_MAX), *y_high = with_bits(b, upper, y, 32);
  tg_value *first =
      add(b, multiply(b, x_high, y_low), shifted_right(b, multiply(b, x_low, y_low), 32));
  tg_value *second = add(b, multiply(b, x_low, y_high), masked(b, first, UINT32_MAX));
  tg_value *carries = add(b, with_bits(b, upper, first, 32), with_bits(b, upper, second, 32));
  return add(b, multiply(b, x_high, y_high), carries);
}

static tg_value *high_product(tg_builder *b, tg_value *x, tg_value *y) {
  if (width_of(x) == 64) return high_product_64(b, x, y);
  tg_dtype wide = width_of(x) == 32 ? TG_I64 : TG_I32;
  tg_value *product = multiply(b, tg_emit_convert(b, x, wide), tg_emit_convert(b, y, wide));
  return tg_emit_convert(b, shifted_right(b, product, width_of(x)), x->type->dtype);
}

static tg_value *as_integer(tg_builder *b, tg_value *x) {
  return tg_emit_bitcast(b, x, width_of(x) == 16 ? TG_U16 : width_of(x) == 32 ? TG_U32 : TG_U64);
}

static tg_value *is_nan(tg_builder *b, tg_value *x) { return tg_emit_compare(b, TG_NE, x, x); }

/* Neighbouring floats of one sign have neighbouring bits. */
static tg_value *next_after(tg_builder *b, tg_value *x, tg_value *goal) {
  tg_value *raw = as_integer(b, x);
  tg_value *shrinks =
      tg_emit_binary(b, TG_OP_XOR, tg_emit_compare(b, TG_LT, x, goal), is(b, x, TG_GT, 0));
  tg_value *stepped =
      add(b, raw, tg_emit_select(b, shrinks, bits(b, raw, UINT64_MAX), bits(b, raw, 1)));
  tg_value *sign = masked(b, as_integer(b, goal), 1ULL << (width_of(x) - 1));
  stepped = tg_emit_select(b, is(b, x, TG_EQ, 0), with_bits(b, TG_OP_OR, sign, 1), stepped);
  tg_value *y = tg_emit_select(b, tg_emit_compare(b, TG_EQ, x, goal), goal,
                               tg_emit_bitcast(b, stepped, x->type->dtype));
  return replace_where(b, tg_emit_binary(b, TG_OP_OR, is_nan(b, x), is_nan(b, goal)), NAN, y);
}

static tg_value *reduce_precision(tg_builder *b, tg_value *x, int64_t exponent_bits,
                                  int64_t mantissa_bits) {
  const tg_dtype_info *format = &tg_dtypes[x->type->dtype];
  tg_value *raw = as_integer(b, x);
  if (mantissa_bits < format->mantissa_bits) {
    int dropped = format->mantissa_bits - (int)mantissa_bits;
    tg_value *is_odd = masked(b, shifted_right(b, raw, dropped), 1);
    raw = add(b, raw, with_bits(b, TG_OP_ADD, is_odd, (1ULL << (dropped - 1)) - 1));
    raw = masked(b, raw, UINT64_MAX << dropped);
  }
  tg_value *y = tg_emit_bitcast(b, raw, x->type->dtype);
  if (exponent_bits < format->exponent_bits) {
    int bias = (1 << (exponent_bits - 1)) - 1;
    tg_value *magnitude = tg_emit_unary(b, TG_OP_ABS, y);
    y = tg_emit_select(b, is(b, magnitude, TG_LT, ldexp(1, 1 - bias)), times(b, y, 0), y);
    y = tg_emit_select(b, is(b, magnitude, TG_GE, ldexp(1, 1 + bias)), times(b, x, INFINITY), y);
  }
  /* With no mantissa there is no NaN. */
  return tg_emit_select(b, is_nan(b, x), mantissa_bits ? x : number(b, x, INFINITY), y);
}

tg_value *tg_decompose_bit_op(tg_builder *b, const tg_op *op) {
  if (!op->operand_count || !tg_is_computable(tg_operand_type(op, 0)->dtype)) return nullptr;
  tg_value *x = op->operands[0];
  switch (op->code) {
  case TG_OP_CHLO_MULHI: return high_product(b, x, op->operands[1]);
  case TG_OP_CHLO_NEXT_AFTER: return next_after(b, x, op->operands[1]);
  case TG_OP_REDUCE_PRECISION:
    return reduce_precision(b, x, tg_get_int(op, TG_KEY_EXPONENT_BITS),
                            tg_get_int(op, TG_KEY_MANTISSA_BITS));
  default: return nullptr;
  }
}
