/* What a step sees while it runs. */
#pragma once

#include "plan/step.h"

typedef struct tg_frame {
  uintptr_t *slots; /* base addresses; see tg_buffer */
  int threads;
  struct tg_team *team;
  /* Worker w has `scratch_stride` bytes from scratch + w * scratch_stride: the step's own, then
   * `nest_scratch_offset` bytes in, those of nests and epilogues. */
  char *scratch;
  int64_t scratch_stride, nest_scratch_offset;
  tg_scope *scope; /* for host ops and failures; only the calling thread may use it */
  struct tg_profile *profile;
} tg_frame;

static inline char *tg_address(const tg_frame *frame, const tg_buffer *buffer) {
  return (char *)(frame->slots[buffer->slot] + buffer->offset);
}
static inline char *tg_view_address(const tg_frame *frame, const tg_view *view) {
  return tg_address(frame, view->buffer) + view->offset * tg_bytes_of(view->dtype);
}
static inline char *tg_element_address(const tg_frame *frame, const tg_view *view, int64_t index) {
  return tg_address(frame, view->buffer) +
         tg_element_offset(view, index) * tg_bytes_of(view->dtype);
}
/* The step's scratch_bytes for one worker, aligned to TG_ALIGNMENT. */
static inline char *tg_scratch(const tg_frame *frame, int worker) {
  return frame->scratch + worker * frame->scratch_stride;
}

#define TG_DECLARE_RUNNER(id, name) void tg_run_##name(const tg_step *step, tg_frame *frame);
TG_STEP_KINDS(TG_DECLARE_RUNNER)
#undef TG_DECLARE_RUNNER

void tg_run_steps(const tg_steps *steps, tg_frame *frame);

/* Runs the step's epilogue on a finished block of its product, which is seen as a matrix with the
 * product's last dimension as its columns. Call it once for each element, after its last write. */
void tg_run_epilogue(const tg_step *step, const tg_frame *frame, int worker, int64_t row,
                     int64_t rows, int64_t column, int64_t columns);
