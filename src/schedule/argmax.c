#include "plan/argmax.h"
#include "schedule/scheduler.h"

enum { LONGEST_TO_TRANSPOSE = 24 };

/* TTNN has no argmin, and spells it as the argmax of one of these. */
static bool reverses_order(const tg_value *value) {
  if (tg_is_float(value->type->dtype)) return tg_made_by(value, TG_OP_TTNN_NEG);
  return tg_made_by(value, TG_OP_TTNN_BITWISE_NOT);
}

bool tg_plan_argmax(tg_scheduler *s, const tg_op *op) {
  const tg_value *input = op->operands[0];
  bool is_largest = !reverses_order(input);
  tg_argmax *argmax = TG_NEW(tg_plan_scope(s), tg_argmax);
  argmax->lines = tg_lines_along(tg_dims(input->type), (int)tg_get_int(op, TG_KEY_DIM));
  if (argmax->lines.length > INT32_MAX - TG_KEY_SLACK)
    tg_raise(tg_plan_scope(s), TG_OVER_LIMIT, op->location,
             "cannot take an argmax of 2^31 elements along one dimension");
  argmax->to = tg_dense_result(s, op->results[0]);
  argmax->from = tg_dense_operand(s, is_largest ? input : input->op->operands[0]);
  argmax->format = tg_key_format_of(input->type->dtype, is_largest, TG_NAN_FIRST);
  tg_step *step = tg_add_step(s, TG_STEP_ARGMAX, argmax);
  tg_lines lines = argmax->lines;
  if (lines.inner == 1 && lines.length <= LONGEST_TO_TRANSPOSE && lines.outer >= TG_KEY_SLACK) {
    step->scratch_bytes = lines.length * TG_KEY_MOST_COLUMNS * argmax->format.bytes;
    argmax->transpose =
        TG_KERNELS(tg_copy_kernels)
            ->choose(argmax->format.bytes, TG_KEY_MOST_COLUMNS,
                     (tg_tile_strides){TG_KEY_MOST_COLUMNS, 1}, (tg_tile_strides){1, lines.length});
  }
  tg_step_reads(s, step, &argmax->from);
  tg_step_writes(s, step, &argmax->to);
  return true;
}
