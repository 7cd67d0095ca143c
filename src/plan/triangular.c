#include "plan/triangular.h"

void tg_print_triangular(tg_text *text, const tg_step *step) {
  const tg_triangular *triangular = step->detail;
  tg_print(text, triangular->matrices.buffer ? "solve " : "factor ");
  tg_print_view(text, &triangular->target);
  if (!triangular->matrices.buffer) return;
  tg_print(text, " with ");
  tg_print_view(text, &triangular->matrices);
}
