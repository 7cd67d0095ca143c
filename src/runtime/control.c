/* The steps that steer others: windows, loops and branches. */
#include "base/interrupt.h"
#include "plan/branch.h"
#include "plan/loop.h"
#include "plan/window.h"
#include "runtime/frame.h"

#include <string.h>

enum { LIGHT_STEP_WORK = 1 << 20, LIGHT_ITERATIONS_PER_POLL = 64 };

TG_INLINE int64_t load_scalar(const tg_frame *frame, const tg_view *view) {
  const char *data = tg_address(frame, view->buffer);
  if (view->dtype == TG_I32) return ((const int32_t *)data)[view->offset];
  if (view->dtype == TG_I64) return ((const int64_t *)data)[view->offset];
  return tg_load_index(view->dtype, data, view->offset);
}

void tg_run_window(const tg_step *step, tg_frame *frame) {
  const tg_window *window = step->detail;
  int64_t offset = window->offset;
  TG_EACH(term, window->terms)
    offset += tg_clamp(load_scalar(frame, &term->index), 0, term->limit) * term->stride;
  frame->slots[window->window->slot] =
      (uintptr_t)tg_address(frame, window->window->parent) + offset;
}

void tg_run_branch(const tg_step *step, tg_frame *frame) {
  const tg_branch *branch = step->detail;
  int64_t index = load_scalar(frame, &branch->index), last = branch->cases.count - 1;
  tg_run_steps(&branch->cases.items[index < 0 || index > last ? last : index], frame);
}

static bool should_continue(const tg_loop *loop, tg_frame *frame) {
  if (loop->is_counted)
    return load_scalar(frame, &loop->counters.items[0].value) < load_scalar(frame, &loop->limit);
  tg_run_steps(&loop->condition, frame);
  return *tg_address(frame, loop->limit.buffer);
}

static void advance(const tg_loop *loop, tg_frame *frame) {
  TG_EACH(counter, loop->counters) {
    void *value = tg_address(frame, counter->value.buffer);
    if (counter->value.dtype == TG_I32)
      *(uint32_t *)value += (uint32_t)counter->step;
    else
      *(uint64_t *)value += (uint64_t)counter->step;
  }
  TG_EACH(carried, loop->carried) {
    uintptr_t written = frame->slots[carried->next->slot];
    frame->slots[carried->next->slot] = frame->slots[carried->current->slot];
    frame->slots[carried->current->slot] = written;
  }
}

/* Whether an iteration is so short that polling for an interrupt in each would show. */
static bool is_light(const tg_loop *loop) {
  TG_EACH(step, loop->body)
    if ((*step)->bytes + (*step)->flops > LIGHT_STEP_WORK || tg_is_control_step(*step))
      return false;
  return true;
}

void tg_run_loop(const tg_step *step, tg_frame *frame) {
  const tg_loop *loop = step->detail;
  TG_EACH(carried, loop->carried) {
    frame->slots[carried->current->slot] = (uintptr_t)tg_address(frame, carried->home);
    frame->slots[carried->next->slot] = (uintptr_t)tg_address(frame, carried->spare);
  }
  unsigned poll_mask = is_light(loop) ? LIGHT_ITERATIONS_PER_POLL - 1 : 0;
  for (unsigned iteration = 1; should_continue(loop, frame); iteration++) {
    tg_run_steps(&loop->body, frame);
    advance(loop, frame);
    if (!(iteration & poll_mask)) tg_poll_interrupt(frame->scope);
  }
  TG_EACH(carried, loop->carried) {
    char *home = tg_address(frame, carried->home), *current = tg_address(frame, carried->current);
    if (home != current) memcpy(home, current, carried->home->bytes);
  }
}
