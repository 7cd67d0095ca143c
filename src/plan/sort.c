#include "plan/sort.h"

void tg_print_sort(tg_text *text, const tg_step *step) {
  const tg_sort *sort = step->detail;
  tg_print(text, "first %lld by", (long long)sort->wanted);
  TG_EACH(key, sort->keys) {
    tg_print(text, key->format.flip & 1 ? " descending " : " ascending ");
    tg_print_view(text, &key->view);
  }
  TG_EACH(output, sort->outputs) {
    tg_print(text, "; ");
    tg_print_view(text, &output->to);
    tg_print(text, output->from.buffer ? " from " : " from positions");
    if (output->from.buffer) tg_print_view(text, &output->from);
  }
}
