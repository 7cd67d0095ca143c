/* A reduce_window that is a prefix sum or product. */
#include "ir/regions.h"
#include "lower/rules.h"

bool tg_lower_cumulative(tg_rewriter *r, const tg_op *op) {
  tg_region_kind kind = tg_region_kind_of(op);
  tg_dtype dtype = tg_result_type(op)->dtype;
  tg_prefix_window window;
  if (kind == TG_REGION_OTHER || kind == TG_REGION_SECOND || !tg_is_computable(dtype) ||
      !tg_is_computable(tg_operand_type(op, 0)->dtype) || !tg_match_prefix_window(op, &window))
    return false;
  if (kind != TG_REGION_ADD && kind != TG_REGION_MULTIPLY) {
    tg_copy_op(r, op); /* it has a scan step, and as a pool it would take quadratic time */
    return true;
  }

  tg_builder *b = &r->builder;
  bool is_sum = kind == TG_REGION_ADD;
  tg_value *x = tg_ttnn_typecast(b, tg_lowered_operand(r, op, 0), dtype);
  x = tg_emit(b, is_sum ? TG_OP_TTNN_CUMSUM : TG_OP_TTNN_CUMPROD, x->type, TG_VALUES(x));
  tg_set_int(b, x->op, TG_KEY_DIM, window.dim);
  if (window.is_reversed) tg_set_int(b, x->op, TG_KEY_REVERSE_ORDER, true);

  tg_value *init = tg_ttnn_typecast(b, tg_lowered_operand(r, op, 1), dtype);
  if (!tg_is_identity(kind, init))
    x = tg_ttnn_binary(b, is_sum ? TG_OP_TTNN_ADD : TG_OP_TTNN_MULTIPLY, x, init);
  return tg_lower_to(r, op, x);
}
