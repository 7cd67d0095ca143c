#include "plan/argmax.h"

void tg_print_argmax(tg_text *text, const tg_step *step) {
  const tg_argmax *argmax = step->detail;
  tg_print_view(text, &argmax->to);
  tg_print(text, " = %s of each %lld in ", argmax->format.flip & 1 ? "largest" : "smallest",
           (long long)argmax->lines.length);
  tg_print_view(text, &argmax->from);
}
