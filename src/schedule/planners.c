/* Which planner each op that is not fused goes to. */
#include "schedule/state.h"

static tg_planner *const planners[TG_OP_COUNT] = {
    [TG_OP_TTNN_CONCAT] = tg_plan_concat,
    [TG_OP_TTNN_PAD] = tg_plan_pad,
    [TG_OP_PAD] = tg_plan_pad,
    [TG_OP_DYNAMIC_SLICE] = tg_plan_dynamic_slice,
    [TG_OP_DYNAMIC_UPDATE_SLICE] = tg_plan_dynamic_update,
    [TG_OP_TTNN_MATMUL] = tg_plan_matmul,
    [TG_OP_TTNN_SCALED_DOT_PRODUCT_ATTENTION] = tg_plan_attention,
    [TG_OP_TTNN_CONV2D] = tg_plan_convolution,
    [TG_OP_TTNN_CONV_TRANSPOSE2D] = tg_plan_convolution,
    [TG_OP_TTNN_MAX_POOL2D] = tg_plan_pooling,
    [TG_OP_TTNN_AVG_POOL2D] = tg_plan_pooling,
    [TG_OP_TTNN_CUMSUM] = tg_plan_scan,
    [TG_OP_TTNN_CUMPROD] = tg_plan_scan,
    [TG_OP_REDUCE_WINDOW] = tg_plan_scan,
    [TG_OP_TTNN_ARGMAX] = tg_plan_argmax,
    [TG_OP_TTNN_SORT] = tg_plan_sort,
    [TG_OP_TTNN_TOPK] = tg_plan_sort,
    [TG_OP_SORT] = tg_plan_sort,
    [TG_OP_SCATTER] = tg_plan_scatter,
    [TG_OP_FFT] = tg_plan_fft,
    [TG_OP_CHOLESKY] = tg_plan_triangular,
    [TG_OP_TRIANGULAR_SOLVE] = tg_plan_triangular,
    [TG_OP_REAL] = tg_plan_complex,
    [TG_OP_IMAG] = tg_plan_complex,
    [TG_OP_COMPLEX] = tg_plan_complex,
    [TG_OP_CARD_TILIZE] = tg_plan_card,
    [TG_OP_CARD_UNTILIZE] = tg_plan_card,
    [TG_OP_CARD_ROUND] = tg_plan_card,
    [TG_OP_CARD_MATMUL] = tg_plan_card,
    [TG_OP_WHILE] = tg_plan_while,
    [TG_OP_IF] = tg_plan_branch,
    [TG_OP_CASE] = tg_plan_branch,
};

void tg_plan_op(tg_scheduler *s, const tg_op *op) {
  if (planners[op->code] && planners[op->code](s, op)) return;
  if (tg_is_ttnn(op->code))
    tg_raise(s->scope, TG_UNSUPPORTED, op->location, "no kernel runs this %s",
             tg_ops[op->code].name);
  tg_plan_host(s, op);
}
