#include "plan/scalar_loop.h"
#include "base/interrupt.h"
#include "runtime/frame.h"

#include <string.h>

enum { REPEATS_PER_POLL = 1024 };

void tg_run_scalar_loop(const tg_step *step, tg_frame *frame) {
  const tg_scalar_loop *loop = step->detail;
  uint64_t *cells = memcpy(tg_scratch(frame, 0), loop->cells, loop->cell_count * sizeof *cells);
  cells[TG_CELL_OF_CELLS] = (uintptr_t)cells;
  TG_EACH(tensor, loop->tensors)
    cells[tensor->cell] = (uintptr_t)tg_view_address(frame, &tensor->view);
  for (int at = 0; (at = tg_run_scalar_code(loop->code, at, cells, REPEATS_PER_POLL)) >= 0;)
    tg_poll_interrupt(frame->scope);
}
