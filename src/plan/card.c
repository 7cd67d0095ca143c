#include "plan/card.h"

void tg_print_card(tg_text *text, const tg_step *step) {
  const tg_card_step *card = step->detail;
  tg_print_view(text, &card->to);
  tg_print(text, " = %s ", tg_ops[card->code].name);
  tg_print_view(text, &card->from);
  if (!card->right.buffer) return;
  tg_print(text, ", ");
  tg_print_view(text, &card->right);
  tg_print(text, " in %d passes, summed in %s", card->passes, card->sums_in_f32 ? "f32" : "bf16");
}
