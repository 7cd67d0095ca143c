/* Sigmoid, SiLU and GELU. Their spellings differ in how polynomials are bracketed, so those are
 * multiplied out and compared by coefficient. */
#include "lower/recognise/match.h"

#include <math.h>

constexpr int TERMS = 4;
constexpr int MAX_DEPTH = 6;

typedef struct polynomial {
  double c[TERMS];
} polynomial;

static bool multiply(polynomial a, polynomial b, polynomial *product) {
  *product = (polynomial){{0}};
  for (int i = 0; i < TERMS; i++)
    for (int j = 0; j < TERMS; j++) {
      if (a.c[i] == 0 || b.c[j] == 0) continue;
      if (i + j >= TERMS) return false;
      product->c[i + j] += a.c[i] * b.c[j];
    }
  return true;
}

/* `y` as a polynomial in `*x`, which if NULL becomes the first value that is no polynomial. */
static bool multiply_out(tg_value *y, tg_value **x, int depth, polynomial *p) {
  *p = (polynomial){{0}};
  if (tg_match_number(y, &p->c[0])) return true;
  tg_opcode code = y->op && y != *x && depth < MAX_DEPTH ? y->op->code : TG_OP_COUNT;
  polynomial a, b = {{1}};
  tg_value *scaled = code == TG_OP_COUNT ? nullptr : tg_match_scaled(y, &b.c[0]);
  if (scaled) return multiply_out(scaled, x, depth + 1, &a) && multiply(a, b, p);
  if (code == TG_OP_TTNN_POW_TENSOR && tg_is_number(y->op->operands[1], 3))
    return multiply_out(y->op->operands[0], x, depth + 1, &a) && multiply(a, a, &b) &&
           multiply(a, b, p);
  if (code != TG_OP_TTNN_ADD && code != TG_OP_TTNN_MULTIPLY) {
    if (!*x) *x = y;
    p->c[1] = 1;
    return y == *x;
  }
  if (!multiply_out(y->op->operands[0], x, depth + 1, &a) ||
      !multiply_out(y->op->operands[1], x, depth + 1, &b))
    return false;
  if (code == TG_OP_TTNN_MULTIPLY) return multiply(a, b, p);
  for (int i = 0; i < TERMS; i++) p->c[i] = a.c[i] + b.c[i];
  return true;
}

static bool is_about(polynomial p, double scale, polynomial exact, tg_dtype dtype) {
  for (int i = 0; i < TERMS; i++)
    if (!tg_is_about(p.c[i] * scale, exact.c[i], dtype)) return false;
  return true;
}

/* x * outer(function(inner(x))) */
typedef struct gelu_form {
  tg_opcode function;
  polynomial outer, inner;
} gelu_form;

#define SQRT_2_OVER_PI (M_2_SQRTPI * M_SQRT1_2)

static const gelu_form gelu_forms[] = {
    {TG_OP_TTNN_ERF, {{0.5, 0.5}}, {{0, M_SQRT1_2}}},
    {TG_OP_TTNN_ERFC, {{0, 0.5}}, {{0, -M_SQRT1_2}}},
    {TG_OP_TTNN_TANH, {{0.5, 0.5}}, {{0, SQRT_2_OVER_PI, 0, 0.044715 * SQRT_2_OVER_PI}}},
};

/* The form in which x * gate * scale is GELU, or NULL. */
static const gelu_form *match_gelu(tg_value *x, tg_value *gate, double scale) {
  tg_value *curve = nullptr;
  polynomial outer, inner;
  if (!multiply_out(gate, &curve, 0, &outer) || !curve) return nullptr;
  tg_dtype dtype = x->type->dtype;
  for (size_t i = 0; i < TG_COUNT_OF(gelu_forms); i++) {
    const gelu_form *form = &gelu_forms[i];
    if (tg_made_by(curve, form->function) && is_about(outer, scale, form->outer, dtype) &&
        multiply_out(curve->op->operands[0], &x, 0, &inner) &&
        is_about(inner, 1, form->inner, dtype))
      return form;
  }
  return nullptr;
}

/* The x of 1 + exp(-x), or NULL. */
static tg_value *match_sigmoid_divisor(const tg_value *divisor) {
  double one = 0;
  const tg_value *power = tg_match_with_number(divisor, TG_OP_TTNN_ADD, &one);
  return one == 1 ? tg_operand_of(tg_operand_of(power, TG_OP_TTNN_EXP, 0), TG_OP_TTNN_NEG, 0)
                  : nullptr;
}

static tg_value *match_sigmoid(const tg_value *y) {
  if (tg_is_number(tg_operand_of(y, TG_OP_TTNN_DIVIDE, 0), 1))
    return match_sigmoid_divisor(y->op->operands[1]);
  return tg_operand_of(y, TG_OP_TTNN_SIGMOID, 0);
}

static bool replace(tg_rewriter *r, const tg_value *root, tg_opcode code, tg_value *x) {
  if (!tg_types_equal(x->type, root->type) || !tg_is_self_contained(r, root, TG_VALUES(x)))
    return false;
  tg_map_value(r, root, tg_ttnn_unary(&r->builder, code, tg_mapped(r, x)));
  return true;
}

bool tg_recognise_activation(tg_rewriter *r, const tg_op *op) {
  tg_value *root = op->results[0], *x = match_sigmoid(root);
  if (x) return replace(r, root, TG_OP_TTNN_SIGMOID, x);
  if (op->code == TG_OP_TTNN_DIVIDE && match_sigmoid_divisor(op->operands[1]) == op->operands[0])
    return replace(r, root, TG_OP_TTNN_SILU, op->operands[0]);
  tg_product product;
  if (!tg_match_product(r, root, &product) || product.count != 2) return false;
  for (int side = 0; side < 2; side++) {
    x = product.factors[side];
    tg_value *gate = product.factors[!side];
    if (product.coefficient == 1 && match_sigmoid(gate) == x)
      return replace(r, root, TG_OP_TTNN_SILU, x);
    const gelu_form *form = match_gelu(x, gate, product.coefficient);
    if (form && replace(r, root, TG_OP_TTNN_GELU, x)) {
      tg_set_int(&r->builder, tg_mapped(r, root)->op, TG_KEY_FAST_AND_APPROXIMATE_MODE,
                 form->function == TG_OP_TTNN_TANH);
      return true;
    }
  }
  return false;
}
