/* Which function evaluates each op. */
#include "custom/custom.h"
#include "reference/call.h"
#include "reference/reference.h"

#include <string.h>

static tg_evaluator *const evaluators[TG_OP_COUNT] = {
    [TG_OP_SELECT] = tg_eval_select,
    [TG_OP_CLAMP] = tg_eval_clamp,
    [TG_OP_COMPARE] = tg_eval_compare,
    [TG_OP_CONVERT] = tg_eval_convert,
    [TG_OP_COMPLEX] = tg_eval_complex,
    [TG_OP_CHLO_NEXT_AFTER] = tg_eval_next_after,
    [TG_OP_REDUCE_PRECISION] = tg_eval_reduce_precision,
    [TG_OP_BITCAST_CONVERT] = tg_eval_bitcast_convert,
    [TG_OP_CONSTANT] = tg_eval_constant,
    [TG_OP_IOTA] = tg_eval_iota,
    [TG_OP_PARTITION_ID] = tg_eval_zeros,
    [TG_OP_REPLICA_ID] = tg_eval_zeros,
    [TG_OP_CREATE_TOKEN] = tg_eval_zeros,
    [TG_OP_AFTER_ALL] = tg_eval_zeros,
    [TG_OP_GET_DIMENSION_SIZE] = tg_eval_get_dimension_size,
    [TG_OP_RESHAPE] = tg_eval_identity,
    [TG_OP_OPTIMIZATION_BARRIER] = tg_eval_identity,
    [TG_OP_BROADCAST_IN_DIM] = tg_eval_broadcast_in_dim,
    [TG_OP_TRANSPOSE] = tg_eval_transpose,
    [TG_OP_REVERSE] = tg_eval_reverse,
    [TG_OP_SLICE] = tg_eval_slice,
    [TG_OP_DYNAMIC_SLICE] = tg_eval_dynamic_slice,
    [TG_OP_DYNAMIC_UPDATE_SLICE] = tg_eval_dynamic_update_slice,
    [TG_OP_CONCATENATE] = tg_eval_concatenate,
    [TG_OP_PAD] = tg_eval_pad,
    [TG_OP_GATHER] = tg_eval_gather,
    [TG_OP_SCATTER] = tg_eval_scatter,
    [TG_OP_REDUCE] = tg_eval_reduce,
    [TG_OP_REDUCE_WINDOW] = tg_eval_reduce_window,
    [TG_OP_SELECT_AND_SCATTER] = tg_eval_select_and_scatter,
    [TG_OP_DOT_GENERAL] = tg_eval_dot_general,
    [TG_OP_CHLO_RAGGED_DOT] = tg_eval_ragged_dot,
    [TG_OP_CONVOLUTION] = tg_eval_convolution,
    [TG_OP_SORT] = tg_eval_sort,
    [TG_OP_CHLO_TOP_K] = tg_eval_top_k,
    [TG_OP_IF] = tg_eval_branch,
    [TG_OP_CASE] = tg_eval_branch,
    [TG_OP_WHILE] = tg_eval_while,
    [TG_OP_MAP] = tg_eval_map,
    [TG_OP_CHOLESKY] = tg_eval_cholesky,
    [TG_OP_TRIANGULAR_SOLVE] = tg_eval_triangular_solve,
    [TG_OP_BATCH_NORM_INFERENCE] = tg_eval_batch_norm_inference,
    [TG_OP_BATCH_NORM_TRAINING] = tg_eval_batch_norm_training,
    [TG_OP_BATCH_NORM_GRAD] = tg_eval_batch_norm_grad,
    [TG_OP_FFT] = tg_eval_fft,
    [TG_OP_RNG] = tg_eval_rng,
    [TG_OP_RNG_BIT_GENERATOR] = tg_eval_rng_bit_generator,
    [TG_OP_CHECK_EXPECT_ALMOST_EQ] = tg_eval_expect,
    [TG_OP_CHECK_EXPECT_CLOSE] = tg_eval_expect,
    [TG_OP_CHECK_EXPECT_EQ] = tg_eval_expect,
};

static void run_custom_call(const tg_call *call) {
  tg_run_custom_call(call->scratch, call->op, call->in, call->out);
}

tg_evaluator *tg_evaluator_of(const tg_op *op) {
  const char *target =
      op->code == TG_OP_CUSTOM_CALL ? tg_get_string(op, TG_KEY_CALL_TARGET_NAME) : nullptr;
  if (target && !strcmp(target, "shape_assertion")) return tg_eval_shape_assertion;
  if (target) return tg_can_run_custom_call(op) ? run_custom_call : nullptr;
  if (evaluators[op->code]) return evaluators[op->code];
  bool elementwise = !tg_is_ttnn(op->code) && tg_ops[op->code].traits & TG_ELEMENTWISE;
  return elementwise ? tg_eval_elementwise : nullptr;
}

bool tg_can_evaluate(const tg_op *op) { return tg_evaluator_of(op) != nullptr; }
