#include "plan/host.h"

void tg_print_host(tg_text *text, const tg_step *step) {
  const tg_host *host = step->detail;
  tg_print(text, "%s", tg_ops[host->op->code].name);
  for (int i = 0; i < host->tensors.count; i++) {
    tg_print(text, i == host->input_count ? " -> " : i ? ", " : " ");
    tg_print_view(text, &host->tensors.items[i].view);
  }
}
