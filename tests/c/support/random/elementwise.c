/* Random elementwise ops. */
#include "support/random/generator.h"

static tg_opcode any_approximation(generator *g) {
  return ANY_OF(g, TG_OP_EXPONENTIAL, TG_OP_EXPONENTIAL, TG_OP_EXPONENTIAL_MINUS_ONE, TG_OP_LOG,
                TG_OP_LOG_PLUS_ONE, TG_OP_LOGISTIC, TG_OP_TANH, TG_OP_SQRT, TG_OP_RSQRT, TG_OP_CBRT,
                TG_OP_SINE, TG_OP_COSINE, TG_OP_TAN, TG_OP_CHLO_ERF, TG_OP_CHLO_ERFC,
                TG_OP_CHLO_ATAN, TG_OP_CHLO_SQUARE);
}

tg_value *make_unary(generator *g, tg_value *x) {
  tg_builder *b = &g->builder;
  tg_dtype dtype = x->type->dtype;
  if (dtype == TG_I1) return tg_emit_unary(b, TG_OP_NOT, x);
  if (tg_is_unsigned(dtype) || (tg_is_signed(dtype) && one_in(g, 2)))
    return tg_emit_unary(
        b, ANY_OF(g, TG_OP_NOT, TG_OP_NEGATE, TG_OP_POPCNT, TG_OP_COUNT_LEADING_ZEROS), x);
  if (tg_is_signed(dtype) || one_in(g, 4))
    return tg_emit_unary(b, ANY_OF(g, TG_OP_ABS, TG_OP_NEGATE, TG_OP_SIGN), x);
  if (!g->whole_numbers && !one_in(g, 5)) return tg_emit_unary(b, any_approximation(g), x);
  if (one_in(g, 8))
    return tg_emit(b, TG_OP_IS_FINITE, type_of(g, TG_I1, tg_dims(x->type)), TG_VALUES(x));
  return tg_emit_unary(
      b, ANY_OF(g, TG_OP_FLOOR, TG_OP_CEIL, TG_OP_ROUND_NEAREST_AFZ, TG_OP_ROUND_NEAREST_EVEN), x);
}

static tg_opcode any_binary(generator *g, tg_dtype dtype) {
  if (dtype == TG_I1) return any_combiner(g, dtype);
  if (tg_is_integer(dtype) && one_in(g, 2))
    return ANY_OF(g, TG_OP_AND, TG_OP_OR, TG_OP_XOR, TG_OP_DIVIDE, TG_OP_REMAINDER,
                  TG_OP_SHIFT_LEFT, TG_OP_SHIFT_RIGHT_LOGICAL, TG_OP_SHIFT_RIGHT_ARITHMETIC);
  if (!g->whole_numbers && one_in(g, 4))
    return ANY_OF(g, TG_OP_DIVIDE, TG_OP_DIVIDE, TG_OP_DIVIDE, TG_OP_REMAINDER, TG_OP_POWER,
                  tg_is_float(dtype) ? TG_OP_ATAN2 : TG_OP_POWER);
  return ANY_OF(g, TG_OP_ADD, TG_OP_ADD, TG_OP_SUBTRACT, TG_OP_MULTIPLY, TG_OP_MULTIPLY,
                TG_OP_MAXIMUM, TG_OP_MINIMUM);
}

tg_value *make_binary(generator *g, tg_value *x) {
  tg_value *y = value_of(g, x->type);
  bool swap = one_in(g, 2);
  return tg_emit_binary(&g->builder, any_binary(g, x->type->dtype), swap ? y : x, swap ? x : y);
}

tg_value *make_compare(generator *g, tg_value *x) {
  tg_value *y = value_of(g, x->type);
  tg_value *result = tg_emit_compare(&g->builder, between(g, TG_EQ, TG_LT), x, y);
  if (tg_is_float(x->type->dtype) && one_in(g, 8))
    tg_set_int(&g->builder, result->op, TG_KEY_COMPARE_TYPE, TG_COMPARE_TOTALORDER);
  return result;
}

/* The shape of `x`, or now and then a scalar's. */
static tg_ints operand_dims(generator *g, const tg_value *x) {
  return one_in(g, 4) ? (tg_ints){} : tg_dims(x->type);
}

tg_value *make_select(generator *g, tg_value *x) {
  tg_value *predicate =
      one_in(g, 2) ? make_compare(g, x) : value_of(g, type_of(g, TG_I1, operand_dims(g, x)));
  tg_value *y = value_of(g, x->type);
  bool swap = one_in(g, 2);
  return tg_emit(&g->builder, TG_OP_SELECT, x->type,
                 TG_VALUES(predicate, swap ? y : x, swap ? x : y));
}

tg_value *make_clamp(generator *g, tg_value *x) {
  tg_value *low = shaped_like(g, x, operand_dims(g, x));
  tg_value *high = shaped_like(g, x, operand_dims(g, x));
  return tg_emit(&g->builder, TG_OP_CLAMP, x->type, TG_VALUES(low, x, high));
}

tg_value *make_convert(generator *g, tg_value *x) {
  tg_dtype from = x->type->dtype, to = any_dtype(g);
  if (to == from) return nullptr;
  bool same_bits = tg_dtypes[from].bits == tg_dtypes[to].bits && !(g->portable && tg_is_float(to));
  return (same_bits && one_in(g, 3) ? tg_emit_bitcast : tg_emit_convert)(&g->builder, x, to);
}
