#include "plan/card.h"
#include "schedule/scheduler.h"

bool tg_plan_card(tg_scheduler *s, const tg_op *op) {
  tg_card_step *card = TG_NEW(tg_plan_scope(s), tg_card_step);
  card->code = op->code;
  card->to = tg_dense_result(s, op->results[0]);
  card->from = tg_dense_operand(s, op->operands[0]);
  if (op->operand_count > 1) card->right = tg_dense_operand(s, op->operands[1]);
  card->format = (tg_tile_format){
      tg_bytes_of(op->code == TG_OP_CARD_TILIZE ? card->from.dtype : card->to.dtype),
      (int)tg_get_int(op, TG_KEY_MAGNITUDE_BITS), tg_get_int(op, TG_KEY_ON_DEVICE)};
  card->passes = tg_passes_of(tg_get_int(op, TG_KEY_COMPUTE_CONFIG));
  card->sums_in_f32 = tg_sums_in_f32(tg_get_int(op, TG_KEY_COMPUTE_CONFIG));

  tg_step *step = tg_add_step(s, TG_STEP_CARD, card);
  tg_step_reads(s, step, &card->from);
  tg_step_writes(s, step, &card->to);
  if (op->operand_count > 1) {
    tg_step_reads(s, step, &card->right);
    step->flops = 2.0 * (double)tg_view_count(&card->to) * (double)card->from.dims[2] * TG_TILE;
  }
  return true;
}
