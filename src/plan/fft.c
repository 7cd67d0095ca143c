#include "plan/fft.h"

void tg_print_fft(tg_text *text, const tg_step *step) {
  const tg_fft *fft = step->detail;
  tg_print_view(text, &fft->to);
  tg_print(text, " = %s%s of %lld in ", fft->transform.is_inverse ? "inverse " : "",
           fft->weights ? "untangling" : "transform", (long long)fft->transform.length);
  tg_print_view(text, &fft->from);
}
