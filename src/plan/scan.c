#include "plan/scan.h"

void tg_print_scan(tg_text *text, const tg_step *step) {
  const tg_scan *scan = step->detail;
  tg_print_view(text, &scan->to);
  tg_print(text, " = %s %s along %d of ", scan->tile.is_reversed ? "reverse" : "forward",
           scan->operation, scan->dim);
  tg_print_view(text, &scan->from);
}
