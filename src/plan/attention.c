#include "plan/attention.h"

void tg_print_attention(tg_text *text, const tg_step *step) {
  const tg_attention *a = step->detail;
  const tg_view *operands[] = {&a->query, &a->key, &a->value, &a->mask};
  for (int i = 0; i < 4 && operands[i]->buffer; i++) {
    if (i) tg_print(text, ", ");
    tg_print_view(text, operands[i]);
  }
  tg_print(text, " -> ");
  tg_print_view(text, &a->out);
  tg_print(text, "%s, bands of %lld", a->is_causal ? ", causal" : "", (long long)a->band_rows);
}
