/* softmax(masked(scale * query @ key)) @ value, as it was found. The TTNN op has its rows in the
 * order that the second product has them. */
#pragma once

#include "lower/recognise/match.h"
#include "lower/recognise/row_order.h"

constexpr int TG_MAX_ADDENDS = 3;
/* How far a search goes through views and elementwise ops. */
constexpr int TG_ATTENTION_DEPTH = 8;

typedef struct tg_mask {
  tg_value *value;
  const tg_type *shape; /* what it is broadcast to */
  tg_row_order order;   /* of that */
  double scale;         /* what multiplies it afterwards */
} tg_mask;

typedef struct tg_scores_match {
  const tg_op *product;
  tg_row_order order; /* of the product */
  double scale;
  int addend_count;
  tg_mask addends[TG_MAX_ADDENDS];
  tg_mask condition; /* applied last; its value may be NULL */
  bool fills_if_true;
  double fill;
} tg_scores_match;

typedef struct tg_attention_match {
  tg_rewriter *r;
  tg_builder *b;
  tg_dtype dtype;
  const tg_op *second;
  int side; /* which of its operands is the probabilities; on the right they are transposed */
  tg_scores_match scores;
  tg_row_order order;
  int64_t batch, heads, rows, columns;
  bool is_causal, zero_masked_rows;
} tg_attention_match;

/* Sizes before the first are 1. */
static inline int64_t tg_size_from_end(const tg_type *type, int back) {
  return back <= type->rank ? type->dims[type->rank - back] : 1;
}

static inline bool tg_is_transposed(const tg_op *matmul, int side) {
  return tg_get_int(matmul, side ? TG_KEY_TRANSPOSE_B : TG_KEY_TRANSPOSE_LHS);
}

/* What replaces the second product, or NULL if the rows cannot be put in one order. */
tg_value *tg_emit_attention(const tg_attention_match *a);
