/* The results that a correct implementation may give, element by element.
 *
 * Float sums may be reassociated, and float chains contracted or kept wider, so no one tolerance
 * is both sound and tight. Instead every element carries an interval through the program. It holds
 * the rounded and the unrounded value of each op, and stays a point while the arithmetic is exact.
 * An element that hangs on a close call, such as a comparison of overlapping intervals, is open. */
#pragma once

#include "support/random/program.h"

#include <math.h>

/* Ordered with -0 below +0. Both ends are NaN for a sure NaN, and 0 for a sure integer. */
typedef struct interval {
  double low, high;
} interval;

#define OPEN ((interval){-INFINITY, INFINITY})
static inline bool is_open(interval x) { return x.low == -INFINITY && x.high == INFINITY; }
static inline bool is_point(interval x) {
  return isnan(x.low) || (x.low == x.high && signbit(x.low) == signbit(x.high));
}

typedef struct bounded {
  tg_tensor reference;
  interval *bounds;
} bounded;

/* For each value of the program, by id; those in regions are from their last run. */
bounded *bound_values(tg_scope *scope, const test_program *program);

/* Describes the first element of `data` that is out of bounds, or returns NULL. */
const char *find_violation(tg_scope *scope, const bounded *expected, const void *data);

/* Within the analysis. Each fills in the bounds of `out`, which has its reference values. */
void bound_elementwise(const tg_op *op, const bounded *in, const bounded *out);
void bound_accumulation(tg_scope *scope, const tg_op *op, const bounded *in, const bounded *out);

interval point_at(const tg_tensor *tensor, int64_t index);
/* Takes in what `x` may round to, in `dtype` and on the way there. */
interval with_rounding(interval x, tg_dtype dtype);
/* Evaluates `op` with other data of `dtype` for its results and for the operands whose `data` is
 * not NULL. Its region, if it has one, applies `combiner`. */
void *evaluate_as(tg_scope *scope, const tg_op *op, const bounded *in, tg_dtype dtype,
                  void *const *data, tg_opcode combiner);
/* Whether the operand says where elements are, and not what. */
bool is_index_operand(const tg_op *op, int operand);
