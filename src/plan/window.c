#include "plan/window.h"

void tg_print_window(tg_text *text, const tg_step *step) {
  const tg_window *window = step->detail;
  tg_print(text, "b%d = b%d + %lld", window->window->id, window->window->parent->id,
           (long long)window->offset);
  TG_EACH(term, window->terms) {
    tg_print(text, " + %lld * clamp(", (long long)term->stride);
    tg_print_view(text, &term->index);
    tg_print(text, ", 0, %lld)", (long long)term->limit);
  }
}
