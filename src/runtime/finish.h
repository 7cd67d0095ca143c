/* Letting kernels do the work of a step's epilogue. */
#pragma once

#include "plan/finish.h"
#include "runtime/frame.h"

static inline char *tg_address_if_any(const tg_frame *frame, const tg_view *view) {
  return view->buffer ? tg_view_address(frame, view) : nullptr;
}

/* Fills in `finish` and returns it, or NULL if the plan is. */
static inline const tg_finish *tg_bind_finish_plan(const tg_finish_plan *plan,
                                                   const tg_frame *frame, tg_finish *finish) {
  if (!plan) return nullptr;
  *finish = plan->constants;
  finish->own.scale = tg_address_if_any(frame, &plan->own.scale);
  finish->own.shift = tg_address_if_any(frame, &plan->own.shift);
  finish->other.scale = tg_address_if_any(frame, &plan->other.scale);
  finish->other.shift = tg_address_if_any(frame, &plan->other.shift);
  finish->addend = tg_address_if_any(frame, &plan->addend);
  return finish;
}

/* The same for a step, or NULL if its epilogue must run as a nest. A block of the product gets one
 * or the other. Only a product that its epilogue overwrites need not be stored. */
static inline const tg_finish *tg_bind_finish(const tg_step *step, const tg_frame *frame,
                                              tg_finish *finish) {
  const tg_finish_plan *plan = step->finish;
  if (!plan || tg_view_address(frame, &plan->result) != tg_view_address(frame, step->product))
    return nullptr;
  return tg_bind_finish_plan(plan, frame, finish);
}
