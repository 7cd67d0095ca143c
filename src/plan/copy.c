#include "plan/copy.h"

void tg_print_copy(tg_text *text, const tg_step *step) {
  const tg_copy *copy = step->detail;
  tg_print_view(text, &copy->to);
  tg_print(text, " = ");
  tg_print_view(text, &copy->from);
}
