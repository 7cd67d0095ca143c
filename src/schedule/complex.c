/* real, imag and complex, as strided copies. */
#include "schedule/scheduler.h"

static tg_view part_view(tg_view view, int part) {
  view.dtype = tg_part_dtype(view.dtype);
  view.offset = 2 * view.offset + part;
  for (int d = 0; d < view.rank; d++) view.strides[d] *= 2;
  return view;
}

bool tg_plan_complex(tg_scheduler *s, const tg_op *op) {
  bool joins = op->code == TG_OP_COMPLEX;
  if (!joins && !tg_is_complex(tg_operand_type(op, 0)->dtype)) return false;
  tg_view result = tg_result_view(s, op->results[0]);
  for (int i = 0; i < op->operand_count; i++) {
    tg_view operand = tg_operand_view(s, op->operands[i]);
    tg_view to = joins ? part_view(result, i) : result;
    tg_view from = joins ? operand : part_view(operand, op->code == TG_OP_IMAG);
    tg_add_copy(s, &to, &from);
  }
  return true;
}
