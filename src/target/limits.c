/* What ttnn and tt-mlir are known not to do, or to do with less precision. */
#include "ir/card.h"
#include "target/placer.h"

static const char *op_limit(const tg_op *op) {
  const tg_type *input =
      op->operand_count ? tg_operand_type(op, op->operand_count - 1) : tg_result_type(op);
  bool is_integer = tg_is_integer(input->dtype), is_bf16 = tg_card_dtype(input->dtype) == TG_BF16;
  switch (op->code) {
  case TG_OP_TTNN_EMBEDDING:
    if (is_integer) return "the table is rounded to bf16, which holds integers only up to 256";
    return is_bf16 ? nullptr : "the table is rounded to bf16";
  case TG_OP_TTNN_CUMSUM:
    if (input->rank > 5) return "cumsum takes tensors of rank 5 at most";
    [[fallthrough]];
  case TG_OP_TTNN_WHERE:
  case TG_OP_TTNN_SUM:
  case TG_OP_TTNN_PROD:
  case TG_OP_TTNN_MAX:
  case TG_OP_TTNN_MIN:
  case TG_OP_TTNN_CUMPROD:
    return is_integer ? "integers go through f32, which is exact up to 2^24" : nullptr;
  case TG_OP_TTNN_SORT:
  case TG_OP_TTNN_TOPK: return is_bf16 ? nullptr : "the keys are rounded to bf16";
  case TG_OP_TTNN_MAX_POOL2D:
  case TG_OP_TTNN_AVG_POOL2D: return is_bf16 ? nullptr : "pools take bf16";
  case TG_OP_TTNN_SCALED_DOT_PRODUCT_ATTENTION:
    return tg_card_dtype(tg_result_type(op)->dtype) == TG_BF16 ? nullptr : "attention takes bf16";
  default:
    return tg_is_product(op->code) && !is_bf16 ? "the multiplier keeps 9 or 10 bits of a mantissa"
                                               : nullptr;
  }
}

const char *tg_card_limit(tg_scope *scope, const tg_op *op) {
  if (op->code == TG_OP_WHILE) return "TTNN has no loops, so the host runs it and what ends it";
  if (tg_is_control_flow(op)) return "TTNN has no control flow, so the host runs it";
  if (!tg_is_ttnn(op->code)) return "TTNN has no such op, so the host runs it";
  if (!tg_runs_on_card(op))
    return "ttnn does not take these tensors or options, so the host runs it";
  const char *limit = op_limit(op);
  for (int i = 0; !limit && i <= op->operand_count; i++) {
    tg_dtype dtype = (i < op->operand_count ? tg_operand_type(op, i) : tg_result_type(op))->dtype;
    if (dtype != TG_I1 && tg_card_dtype(dtype) != dtype)
      limit = tg_format(scope, "%s becomes %s", tg_dtypes[dtype].name,
                        tg_dtypes[tg_card_dtype(dtype)].name);
  }
  return limit;
}
