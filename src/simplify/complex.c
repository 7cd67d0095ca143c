/* An op that is split gives complex(re, im), and the next takes those parts straight back, so
 * numbers are interleaved only for results and for the ops that stay whole. */
#include "simplify/complex.h"

#include "ir/regions.h"
#include "ir/rewrite.h"
#include "simplify/formula.h"

#include <math.h>

typedef struct parts {
  tg_value *re, *im;
} parts;

#define APPLY(code, x) tg_emit_unary(b, TG_OP_##code, x)

static bool is_complex(const tg_value *value) { return tg_is_complex(value->type->dtype); }

static const tg_type *part_type(tg_builder *b, const tg_type *type) {
  return tg_with_dtype(b->scope, type, tg_part_dtype(type->dtype));
}

static tg_value *part_of(tg_builder *b, tg_value *z, bool is_imaginary) {
  if (!is_complex(z)) return is_imaginary ? tg_emit_zeros(b, z->type) : z;
  if (tg_made_by(z, TG_OP_COMPLEX)) return z->op->operands[is_imaginary];
  return tg_emit(b, is_imaginary ? TG_OP_IMAG : TG_OP_REAL, part_type(b, z->type), TG_VALUES(z));
}

static parts operand_parts(tg_rewriter *r, const tg_op *op, int index) {
  tg_value *z = tg_mapped(r, op->operands[index]), *re = part_of(&r->builder, z, false);
  return (parts){re, part_of(&r->builder, z, true)};
}

/* Scaled by the larger part, so that nothing overflows on the way. */
static tg_value *magnitude(tg_builder *b, parts z) {
  tg_value *x = APPLY(ABS, z.re), *y = APPLY(ABS, z.im);
  tg_value *large = tg_emit_binary(b, TG_OP_MAXIMUM, x, y);
  tg_value *ratio = divide(b, tg_emit_binary(b, TG_OP_MINIMUM, x, y), large);
  tg_value *square = multiply(b, ratio, ratio);
  tg_value *length = multiply(b, large, APPLY(SQRT, plus(b, square, 1)));
  length = tg_emit_select(b, is(b, large, TG_EQ, 0), large, length);
  length = tg_emit_select(b, is(b, x, TG_EQ, INFINITY), x, length);
  return tg_emit_select(b, is(b, y, TG_EQ, INFINITY), y, length);
}

/* Smith's method, which divides through by the divisor's larger part. */
static parts quotient(tg_builder *b, parts x, parts y) {
  tg_value *c = APPLY(ABS, y.re), *d = APPLY(ABS, y.im), *is_flat = tg_emit_compare(b, TG_GE, c, d);
  tg_value *large = tg_emit_select(b, is_flat, y.re, y.im),
           *small = tg_emit_select(b, is_flat, y.im, y.re);
  tg_value *first = tg_emit_select(b, is_flat, x.re, x.im),
           *second = tg_emit_select(b, is_flat, x.im, x.re);
  /* Two zeros or two infinities have no quotient, but the product of their signs serves. */
  tg_value *sign = APPLY(SIGN, large), *signs = multiply(b, sign, APPLY(SIGN, small));
  tg_value *ratio = divide(b, small, large);
  ratio = tg_emit_select(b, tg_emit_compare(b, TG_EQ, c, d), signs, ratio);
  tg_value *scale = add(b, large, multiply(b, small, ratio));
  tg_value *re = divide(b, add(b, first, multiply(b, second, ratio)), scale);
  tg_value *im = divide(b, subtract(b, second, multiply(b, first, ratio)), scale);
  return (parts){re, tg_emit_select(b, is_flat, im, APPLY(NEGATE, im))};
}

/* Where exp(re) overflows, the product may not, and is made of two halves. */
static parts exponential(tg_builder *b, parts z) {
  tg_value *whole = APPLY(EXPONENTIAL, z.re), *overflows = is(b, whole, TG_EQ, INFINITY);
  tg_value *half = APPLY(EXPONENTIAL, times(b, z.re, 0.5));
  tg_value *first = tg_emit_select(b, overflows, half, whole);
  tg_value *second = tg_emit_select(b, overflows, half, number(b, z.re, 1));
  tg_value *re = multiply(b, multiply(b, first, APPLY(COSINE, z.im)), second);
  tg_value *im = multiply(b, multiply(b, first, APPLY(SINE, z.im)), second);
  return (parts){re, tg_emit_select(b, is(b, z.im, TG_EQ, 0), z.im, im)};
}

/* For a multiply, a dot or a convolution. */
static parts product(tg_builder *b, const tg_op *op, parts x, parts y) {
  const tg_type *type = part_type(b, tg_result_type(op));
  tg_value *terms[4];
  for (int i = 0; i < 4; i++)
    terms[i] = tg_emit_like(b, op, TG_VALUES(i & 1 ? x.im : x.re, i & 2 ? y.im : y.re), 1, &type)
                   ->results[0];
  tg_value *re = subtract(b, terms[0], terms[3]);
  return (parts){re, add(b, terms[1], terms[2])};
}

/* The op itself, on one part of each complex operand. */
static tg_value *on_part(tg_rewriter *r, const tg_op *op, bool is_imaginary) {
  tg_builder *b = &r->builder;
  tg_values operands = tg_mapped_values(r, tg_operands(op));
  TG_EACH(operand, operands)
    if (is_complex(*operand)) *operand = part_of(b, *operand, is_imaginary);
  const tg_type *type = part_type(b, tg_result_type(op));
  tg_op *copy = tg_emit_like(b, op, operands, 1, &type);
  if (op->regions.count) tg_add_sum_region(b, copy);
  return copy->results[0];
}

static bool treats_parts_alike(const tg_rewriter *r, const tg_op *op) {
  switch (op->code) {
  case TG_OP_ADD:
  case TG_OP_SUBTRACT:
  case TG_OP_NEGATE:
  case TG_OP_SELECT: return true;
  case TG_OP_REDUCE:
  case TG_OP_REDUCE_WINDOW:
    return is_complex(op->operands[0]) && tg_region_kind_of(op) == TG_REGION_ADD;
  case TG_OP_RESHAPE:
  case TG_OP_TRANSPOSE:
  case TG_OP_BROADCAST_IN_DIM:
  case TG_OP_REVERSE:
  case TG_OP_CONCATENATE:
  case TG_OP_PAD:
  case TG_OP_SLICE:
    return tg_made_by(tg_mapped(r, op->operands[0]), TG_OP_COMPLEX) ||
           !tg_is_movable(tg_result_type(op)->dtype);
  default: return false;
  }
}

static tg_value *constant_part(tg_builder *b, const tg_op *op, int index) {
  const tg_type *type = part_type(b, tg_result_type(op));
  return tg_emit_bits(b, type,
                      tg_load_bits(type->dtype, tg_get_tensor(op, TG_KEY_VALUE)->data, index));
}

/* Four real products add their terms in another order than the spec's loop, which the conformance
 * files hold tiny ones to. The reference takes a few microseconds for those. */
static bool is_tiny_dot(const tg_op *op) {
  enum { MOST_TERMS = 256 };
  double terms = (double)tg_element_count(tg_result_type(op));
  tg_ints summed = tg_get_ints(op, TG_KEY_LHS_CONTRACTING_DIMENSIONS);
  for (int i = 0; i < summed.count; i++)
    terms *= (double)tg_operand_type(op, 0)->dims[summed.at[i]];
  return terms <= MOST_TERMS;
}

/* For an op that gives a complex tensor. Nothing if it stays whole. */
static parts split_result(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  parts z = {};
  if (treats_parts_alike(r, op)) {
    z.re = on_part(r, op, false);
    return (parts){z.re, on_part(r, op, true)};
  }
  if (op->code == TG_OP_DOT_GENERAL && is_tiny_dot(op)) return z;
  switch (op->code) {
  case TG_OP_CONSTANT:
    if (!tg_get_tensor(op, TG_KEY_VALUE)->is_splat && tg_element_count(tg_result_type(op)) != 1)
      break;
    z.re = constant_part(b, op, 0);
    return (parts){z.re, constant_part(b, op, 1)};
  case TG_OP_CONVERT:
    z = operand_parts(r, op, 0);
    z.re = tg_emit_convert(b, z.re, tg_part_dtype(tg_result_type(op)->dtype));
    return (parts){z.re, tg_emit_convert(b, z.im, z.re->type->dtype)};
  case TG_OP_CHLO_CONJ: z = operand_parts(r, op, 0); return (parts){z.re, APPLY(NEGATE, z.im)};
  case TG_OP_EXPONENTIAL: return exponential(b, operand_parts(r, op, 0));
  case TG_OP_DIVIDE: z = operand_parts(r, op, 0); return quotient(b, z, operand_parts(r, op, 1));
  case TG_OP_MULTIPLY:
  case TG_OP_DOT_GENERAL:
  case TG_OP_CONVOLUTION:
    z = operand_parts(r, op, 0);
    return product(b, op, z, operand_parts(r, op, 1));
  default: break;
  }
  return z;
}

/* For an op that takes a complex tensor and gives another kind. NULL if it stays whole. */
static tg_value *split_operands(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  tg_value *z = tg_mapped(r, op->operands[0]);
  tg_dtype dtype = tg_result_type(op)->dtype;
  tg_direction direction = (tg_direction)tg_get_int(op, TG_KEY_COMPARISON_DIRECTION);
  if (op->code == TG_OP_REAL || op->code == TG_OP_IMAG)
    return part_of(b, z, op->code == TG_OP_IMAG);
  if (op->code == TG_OP_ABS) return magnitude(b, operand_parts(r, op, 0));
  if (op->code == TG_OP_CONVERT && dtype != TG_I1)
    return tg_emit_convert(b, part_of(b, z, false), dtype);
  if (op->code != TG_OP_COMPARE || (direction != TG_EQ && direction != TG_NE)) return nullptr;
  parts x = operand_parts(r, op, 0), y = operand_parts(r, op, 1);
  tg_value *re = tg_emit_compare(b, direction, x.re, y.re),
           *im = tg_emit_compare(b, direction, x.im, y.im);
  return tg_emit_binary(b, direction == TG_EQ ? TG_OP_AND : TG_OP_OR, re, im);
}

static tg_value *split(tg_rewriter *r, const tg_op *op) {
  if (op->result_count != 1) return nullptr;
  if (!is_complex(op->results[0]))
    return op->operand_count && is_complex(op->operands[0]) ? split_operands(r, op) : nullptr;
  parts z = split_result(r, op);
  return z.re ? tg_emit(&r->builder, TG_OP_COMPLEX, tg_result_type(op), TG_VALUES(z.re, z.im))
              : nullptr;
}

static bool split_op(tg_rewriter *r, const tg_op *op) {
  if (op->code == TG_OP_WHILE || op->code == TG_OP_IF || op->code == TG_OP_CASE) return false;
  r->rule = nullptr; /* other regions are matched as they are, or run by the reference */
  tg_value *result = split(r, op);
  if (result)
    tg_map_value(r, op->results[0], result);
  else
    tg_copy_op(r, op);
  r->rule = split_op;
  return true;
}

static bool uses_complex(const tg_block *block) {
  TG_EACH(argument, block->arguments)
    if (is_complex(*argument)) return true;
  TG_EACH(op, block->ops) {
    if ((*op)->result_count && is_complex((*op)->results[0])) return true;
    TG_EACH(region, (*op)->regions)
      if (uses_complex(*region)) return true;
  }
  return false;
}

const tg_module *tg_split_complex(tg_scope *scope, const tg_module *module) {
  return uses_complex(module->functions.items[0]->body)
             ? tg_rewrite(scope, module, split_op, nullptr)
             : module;
}
