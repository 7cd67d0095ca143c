/* What the evaluator gives an op's function, and those functions. */
#pragma once

#include "reference/scalar/scalar.h"

/* A block that is ready to run any number of times. */
typedef struct tg_routine tg_routine;

/* No result may overlap an argument. Allocates nothing while its values are small. */
void tg_run_routine(tg_routine *routine, void *const *arguments, void *const *results);

typedef struct tg_call {
  const tg_op *op;
  tg_tensor *in, *out; /* the operands and the results; no splats */
  tg_routine **regions;
  tg_scope *scratch; /* released when the op is done */
} tg_call;

/* Called only if some result has elements, or the op has an effect. */
typedef void tg_evaluator(const tg_call *call);

/* NULL if the op cannot be evaluated. */
tg_evaluator *tg_evaluator_of(const tg_op *op);

/* ops/elementwise.c */
tg_evaluator tg_eval_elementwise, tg_eval_select, tg_eval_clamp, tg_eval_compare, tg_eval_convert,
    tg_eval_complex, tg_eval_next_after, tg_eval_reduce_precision, tg_eval_bitcast_convert;
/* ops/movement.c */
tg_evaluator tg_eval_constant, tg_eval_iota, tg_eval_zeros, tg_eval_get_dimension_size,
    tg_eval_identity, tg_eval_broadcast_in_dim, tg_eval_transpose, tg_eval_reverse, tg_eval_slice,
    tg_eval_dynamic_slice, tg_eval_dynamic_update_slice, tg_eval_concatenate, tg_eval_pad;
/* ops/indexing.c */
tg_evaluator tg_eval_gather, tg_eval_scatter;
/* ops/reduction.c */
tg_evaluator tg_eval_reduce, tg_eval_reduce_window, tg_eval_select_and_scatter;
/* ops/contraction.c */
tg_evaluator tg_eval_dot_general, tg_eval_ragged_dot, tg_eval_convolution;
/* ops/sort.c */
tg_evaluator tg_eval_sort, tg_eval_top_k;
/* ops/control.c */
tg_evaluator tg_eval_branch, tg_eval_while, tg_eval_map;
/* ops/linear_algebra.c */
tg_evaluator tg_eval_cholesky, tg_eval_triangular_solve;
/* ops/batch_norm.c */
tg_evaluator tg_eval_batch_norm_inference, tg_eval_batch_norm_training, tg_eval_batch_norm_grad;
/* ops/fft.c */
tg_evaluator tg_eval_fft;
/* ops/random.c */
tg_evaluator tg_eval_rng, tg_eval_rng_bit_generator;
/* ops/check.c */
tg_evaluator tg_eval_expect, tg_eval_shape_assertion;
