#include "lower/lower.h"
#include "lower/recognise/match.h"

static bool recognise_op(tg_rewriter *r, const tg_op *op) {
  if (!tg_is_ttnn(op->code) || !tg_is_float(tg_result_type(op)->dtype)) return false;
  switch (op->code) {
  case TG_OP_TTNN_MULTIPLY:
  case TG_OP_TTNN_DIVIDE:
    return tg_recognise_activation(r, op) || tg_recognise_softmax(r, op) ||
           tg_recognise_norm(r, op);
  case TG_OP_TTNN_ADD: return tg_recognise_norm(r, op);
  case TG_OP_TTNN_WHERE: return tg_recognise_softmax(r, op);
  case TG_OP_TTNN_MATMUL: return tg_recognise_attention(r, op);
  case TG_OP_TTNN_PERMUTE: return tg_recognise_transposed_product(r, op);
  default: return false;
  }
}

tg_module *tg_recognise(tg_scope *scope, const tg_module *module) {
  int *uses = tg_count_uses(scope, module);
  return tg_rewrite_and_prune(scope, module, recognise_op, uses);
}
