#include "plan/branch.h"

void tg_print_branch(tg_text *text, const tg_step *step) {
  const tg_branch *branch = step->detail;
  tg_print(text, "on ");
  tg_print_view(text, &branch->index);
}
