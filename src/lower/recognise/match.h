/* Finding composite ops in a lowered graph. Matchers look at the old graph alone, and emit the
 * composite at its last piece; the other pieces are then dead. */
#pragma once

#include "ir/rewrite.h"
#include "ir/ttnn_builder.h"

tg_rule tg_recognise_activation, tg_recognise_softmax, tg_recognise_norm, tg_recognise_attention;
tg_rule tg_recognise_transposed_product;

static inline int tg_swap_last_two(int d, int rank) { return d < rank - 2 ? d : 2 * rank - 3 - d; }

/* A rule's context is tg_count_uses of the old module. */
static inline bool tg_is_used_once(const tg_rewriter *r, const tg_value *x) {
  return ((const int *)r->context)[x->id] == 1;
}

/* Whether all that lies between `inputs` and `root`, constants aside, is used for nothing else. */
bool tg_is_self_contained(const tg_rewriter *r, const tg_value *root, tg_values inputs);

/* Operand `index` of the op that makes `x`, if `x` is not NULL and the op has that opcode. */
tg_value *tg_operand_of(const tg_value *x, tg_opcode code, int index);

/* Whether `x` is a `full`, and if so its value. */
bool tg_match_number(const tg_value *x, double *number);
bool tg_is_number(const tg_value *x, double number);
/* Whether `x` could be `exact` after a few roundings to `dtype`. */
bool tg_is_about(double x, double exact, tg_dtype dtype);

/* The other operand of a commuting op with a `full`, or NULL. */
tg_value *tg_match_with_number(const tg_value *x, tg_opcode code, double *number);
/* If `x` is a negation, or a product or quotient with a `full`: its other operand, having
 * multiplied `scale` by the factor. Otherwise NULL. */
tg_value *tg_match_scaled(const tg_value *x, double *scale);

/* Looks through reshapes, and through casts between a narrow float `dtype` and f32. */
tg_value *tg_skip_reshapes(tg_value *x, tg_dtype dtype);

/* What `statistic` is a `code` reduction of, along dimension `dim` of `like`, shaped so as to
 * broadcast back over it. Or NULL. `reduced` is `statistic` with any wrapping taken off. */
tg_value *tg_match_reduction(const tg_value *statistic, tg_value *reduced, tg_opcode code,
                             const tg_type *like, int dim);

constexpr int TG_MAX_FACTORS = 3;

typedef struct tg_product {
  double coefficient;
  int count;
  tg_value *factors[TG_MAX_FACTORS];
} tg_product;

/* Flattens `x` and the products within it that nothing else uses. False if there are too many. */
bool tg_match_product(const tg_rewriter *r, tg_value *x, tg_product *product);

typedef struct tg_softmax_match {
  tg_value *input;
  tg_value *unpermuted; /* what the maxima were taken from, if not the input */
  int dim;
  bool zero_masked_rows;
} tg_softmax_match;

bool tg_match_softmax(const tg_rewriter *r, tg_value *x, tg_softmax_match *match);
