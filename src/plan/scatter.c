#include "plan/scatter.h"

void tg_print_scatter(tg_text *text, const tg_step *step) {
  const tg_scatter *scatter = step->detail;
  tg_print(text, "%s in ", scatter->operation);
  tg_print_view(text, &scatter->target);
  tg_print(text, " at ");
  tg_print_view(text, &scatter->indices);
  tg_print(text, " with ");
  tg_print_view(text, &scatter->updates);
  tg_print(text, ", in runs of %lld", (long long)scatter->run);
}
