/* Short names for writing elementwise formulas. All operands have one shape. */
#pragma once

#include "simplify/emit.h"

static inline tg_value *number(tg_builder *b, const tg_value *like, double value) {
  return tg_emit_number(b, like->type, value);
}
static inline tg_value *bits(tg_builder *b, const tg_value *like, uint64_t value) {
  return tg_emit_bits(b, like->type, value);
}
static inline tg_value *add(tg_builder *b, tg_value *x, tg_value *y) {
  return tg_emit_binary(b, TG_OP_ADD, x, y);
}
static inline tg_value *subtract(tg_builder *b, tg_value *x, tg_value *y) {
  return tg_emit_binary(b, TG_OP_SUBTRACT, x, y);
}
static inline tg_value *multiply(tg_builder *b, tg_value *x, tg_value *y) {
  return tg_emit_binary(b, TG_OP_MULTIPLY, x, y);
}
static inline tg_value *divide(tg_builder *b, tg_value *x, tg_value *y) {
  return tg_emit_binary(b, TG_OP_DIVIDE, x, y);
}
static inline tg_value *plus(tg_builder *b, tg_value *x, double y) {
  return add(b, x, number(b, x, y));
}
static inline tg_value *times(tg_builder *b, tg_value *x, double y) {
  return multiply(b, x, number(b, x, y));
}
static inline tg_value *one_minus(tg_builder *b, tg_value *x) {
  return subtract(b, number(b, x, 1), x);
}
static inline tg_value *reciprocal(tg_builder *b, tg_value *x) {
  return divide(b, number(b, x, 1), x);
}
/* x compared with a number. */
static inline tg_value *is(tg_builder *b, tg_value *x, tg_direction direction, double y) {
  return tg_emit_compare(b, direction, x, number(b, x, y));
}
/* An integer op whose second operand is a constant. */
static inline tg_value *with_bits(tg_builder *b, tg_opcode code, tg_value *x, uint64_t y) {
  return tg_emit_binary(b, code, x, bits(b, x, y));
}
/* A number where the predicate holds, and `x` elsewhere. */
static inline tg_value *replace_where(tg_builder *b, tg_value *predicate, double value,
                                      tg_value *x) {
  return tg_emit_select(b, predicate, number(b, x, value), x);
}
/* Formulas of several steps run in f32 at least, and round once at the end. */
static inline tg_value *widened(tg_builder *b, tg_value *x) {
  return tg_emit_convert(b, x, x->type->dtype == TG_F64 ? TG_F64 : TG_F32);
}
