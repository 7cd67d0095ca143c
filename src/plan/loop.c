#include "plan/loop.h"

void tg_print_loop(tg_text *text, const tg_step *step) {
  const tg_loop *loop = step->detail;
  tg_print(text, "while ");
  if (loop->is_counted) tg_print(text, "b%d < ", loop->counters.items[0].value.buffer->id);
  tg_print_view(text, &loop->limit);
  TG_EACH(counter, loop->counters)
    tg_print(text, ", b%d += %lld", counter->value.buffer->id, (long long)counter->step);
  TG_EACH(carried, loop->carried)
    tg_print(text, ", swap b%d and b%d over b%d", carried->current->id, carried->next->id,
             carried->home->id);
}
