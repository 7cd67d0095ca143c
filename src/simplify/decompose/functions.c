/* The inverse and hyperbolic functions, arranged so that nothing cancels or overflows early. */
#include "simplify/decompose/decompose.h"
#include "simplify/formula.h"

#include <math.h>

/* From here on x * x + 1 is x * x in f64, and x * x still fits in f32. */
constexpr double LARGE = 0x1p60;

static tg_value *root(tg_builder *b, tg_value *x) { return tg_emit_unary(b, TG_OP_SQRT, x); }

static tg_value *with_sign_of(tg_builder *b, tg_value *x, tg_value *magnitude) {
  return multiply(b, tg_emit_unary(b, TG_OP_SIGN, x), magnitude);
}

static tg_value *other_leg(tg_builder *b, tg_value *x) {
  return root(b, multiply(b, one_minus(b, x), plus(b, x, 1)));
}

static tg_value *arc_sine(tg_builder *b, tg_value *x) {
  return tg_emit_binary(b, TG_OP_ATAN2, x, other_leg(b, x));
}

static tg_value *arc_cosine(tg_builder *b, tg_value *x) {
  return tg_emit_binary(b, TG_OP_ATAN2, other_leg(b, x), x);
}

static tg_value *arc_tangent(tg_builder *b, tg_value *x) {
  return tg_emit_binary(b, TG_OP_ATAN2, x, number(b, x, 1));
}

/* log(1 + excess), or log(2x) where x is large. */
static tg_value *log_of_sum(tg_builder *b, tg_value *x, tg_value *excess) {
  tg_value *is_large = is(b, x, TG_GT, LARGE);
  tg_value *y = tg_emit_unary(b, TG_OP_LOG_PLUS_ONE, tg_emit_select(b, is_large, x, excess));
  return tg_emit_select(b, is_large, plus(b, y, M_LN2), y);
}

static tg_value *area_sine(tg_builder *b, tg_value *x) {
  tg_value *a = tg_emit_unary(b, TG_OP_ABS, x), *square = multiply(b, a, a);
  tg_value *excess = add(b, a, divide(b, square, plus(b, root(b, plus(b, square, 1)), 1)));
  return with_sign_of(b, x, log_of_sum(b, a, excess));
}

static tg_value *area_cosine(tg_builder *b, tg_value *x) {
  tg_value *below = plus(b, x, -1);
  return log_of_sum(b, x, add(b, below, multiply(b, root(b, below), root(b, plus(b, x, 1)))));
}

static tg_value *area_tangent(tg_builder *b, tg_value *x) {
  tg_value *a = tg_emit_unary(b, TG_OP_ABS, x);
  tg_value *y = tg_emit_unary(b, TG_OP_LOG_PLUS_ONE, divide(b, add(b, a, a), one_minus(b, a)));
  y = replace_where(b, is(b, a, TG_GT, 1), NAN, y);
  return with_sign_of(b, x, times(b, y, 0.5));
}

/* exp(x) / 2, which stays finite for longer this way. CHLO defines sinh and cosh through it. */
static tg_value *half_exponential(tg_builder *b, tg_value *x) {
  return tg_emit_unary(b, TG_OP_EXPONENTIAL, plus(b, x, -M_LN2));
}

static tg_value *hyperbolic_sine(tg_builder *b, tg_value *x) {
  tg_value *e = tg_emit_unary(b, TG_OP_EXPONENTIAL_MINUS_ONE, x);
  tg_value *near_zero = times(b, add(b, e, divide(b, e, plus(b, e, 1))), 0.5);
  tg_value *falling = half_exponential(b, tg_emit_unary(b, TG_OP_NEGATE, x));
  tg_value *elsewhere = subtract(b, half_exponential(b, x), falling);
  return tg_emit_select(b, is(b, tg_emit_unary(b, TG_OP_ABS, x), TG_LT, 1), near_zero, elsewhere);
}

static tg_value *hyperbolic_cosine(tg_builder *b, tg_value *x) {
  tg_value *falling = half_exponential(b, tg_emit_unary(b, TG_OP_NEGATE, x));
  return add(b, half_exponential(b, x), falling);
}

typedef tg_value *formula(tg_builder *b, tg_value *x);

static formula *const formulas[TG_OP_COUNT] = {
    [TG_OP_CHLO_ASIN] = arc_sine,           [TG_OP_CHLO_ACOS] = arc_cosine,
    [TG_OP_CHLO_ATAN] = arc_tangent,        [TG_OP_CHLO_ASINH] = area_sine,
    [TG_OP_CHLO_ACOSH] = area_cosine,       [TG_OP_CHLO_ATANH] = area_tangent,
    [TG_OP_CHLO_SINH] = hyperbolic_sine,    [TG_OP_CHLO_COSH] = hyperbolic_cosine,
    [TG_OP_CHLO_ERF_INV] = tg_emit_erf_inv, [TG_OP_CHLO_LGAMMA] = tg_emit_lgamma,
    [TG_OP_CHLO_DIGAMMA] = tg_emit_digamma,
};

tg_value *tg_decompose_function(tg_builder *b, const tg_op *op) {
  if (op->operand_count != 1 || !tg_is_computable(tg_operand_type(op, 0)->dtype)) return nullptr;
  tg_value *x = op->operands[0];
  switch (op->code) {
  case TG_OP_CHLO_SQUARE: return multiply(b, x, x);
  case TG_OP_CHLO_IS_INF: return is(b, tg_emit_unary(b, TG_OP_ABS, x), TG_EQ, INFINITY);
  case TG_OP_CHLO_IS_POS_INF: return is(b, x, TG_EQ, INFINITY);
  case TG_OP_CHLO_IS_NEG_INF: return is(b, x, TG_EQ, -INFINITY);
  case TG_OP_CHLO_CONJ:
  case TG_OP_REAL: return x;
  case TG_OP_IMAG: return number(b, x, 0);
  default:
    if (!formulas[op->code]) return nullptr;
    return tg_emit_convert(b, formulas[op->code](b, widened(b, x)), x->type->dtype);
  }
}
