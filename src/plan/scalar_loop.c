#include "plan/scalar_loop.h"

void tg_print_scalar_loop(tg_text *text, const tg_step *step) {
  const tg_scalar_loop *loop = step->detail;
  tg_print(text, "of %d instructions on", loop->instruction_count);
  TG_EACH(tensor, loop->tensors) {
    tg_print(text, tensor == loop->tensors.items ? " " : ", ");
    tg_print_view(text, &tensor->view);
  }
}
