#include "plan/fft.h"
#include "runtime/parallel.h"

typedef struct fft_job {
  const tg_fft *fft;
  const tg_frame *frame;
  const char *from;
  char *to;
} fft_job;

static void transform_vectors(void *context, int64_t begin, int64_t end, int worker) {
  const fft_job *j = context;
  const tg_fft *fft = j->fft;
  const tg_transform *t = &fft->transform;
  int64_t lanes = fft->kernel->lanes, vectors = tg_ceil_div(fft->lines, lanes),
          bytes = fft->number_bytes;
  for (int64_t task = begin; task < end; task++) {
    int64_t group = task / vectors * fft->lines * t->length, vector = task % vectors,
            line = vector * lanes;
    fft->kernel->transform(t, j->from + (group + line * t->from.line) * bytes,
                           j->to + (group + line * t->to.line) * bytes,
                           tg_min(lanes, fft->lines - line),
                           fft->turns ? fft->turns + vector * t->length * bytes : nullptr,
                           tg_scratch(j->frame, worker));
  }
}

static void untangle_lines(void *context, int64_t begin, int64_t end, int) {
  const fft_job *j = context;
  const tg_fft *fft = j->fft;
  int64_t half = fft->transform.length, bytes = fft->number_bytes;
  bool is_inverse = fft->transform.is_inverse;
  for (int64_t line = begin; line < end; line++)
    fft->kernel->untangle(j->from + line * (half + is_inverse) * bytes,
                          j->to + line * (half + !is_inverse) * bytes, half, fft->weights,
                          is_inverse);
}

void tg_run_fft(const tg_step *step, tg_frame *frame) {
  const tg_fft *fft = step->detail;
  fft_job j = {fft, frame, tg_view_address(frame, &fft->from), tg_view_address(frame, &fft->to)};
  double nanoseconds = step->bytes / 80 + step->flops / 100;
  if (fft->weights)
    tg_parallel_for(frame, fft->lines, nanoseconds, untangle_lines, &j);
  else
    tg_parallel_for(frame, fft->groups * tg_ceil_div(fft->lines, fft->kernel->lanes), nanoseconds,
                    transform_vectors, &j);
}
