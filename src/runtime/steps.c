/* Running a list of steps, timed or not. */
#include "runtime/clock.h"
#include "runtime/frame.h"
#include "runtime/profile.h"

#define RUNNER(id, name) tg_run_##name,
static void (*const runners[])(const tg_step *, tg_frame *) = {TG_STEP_KINDS(RUNNER)};
#undef RUNNER

tg_profile *tg_new_profile(tg_scope *scope, const tg_plan *plan, int64_t event_capacity) {
  tg_profile *profile = TG_NEW(scope, tg_profile);
  profile->times = TG_NEW_ARRAY(scope, tg_step_time, plan->all_steps.count);
  profile->events = TG_NEW_ARRAY(scope, tg_trace_event, event_capacity);
  profile->event_capacity = event_capacity;
  profile->origin = tg_nanoseconds_now();
  return profile;
}

static __attribute__((noinline)) void run_timed(const tg_step *step, tg_frame *frame) {
  tg_profile *profile = frame->profile;
  bool is_traced = profile->event_count < profile->event_capacity;
  int64_t event = profile->event_count, timed_before = profile->timed, start = tg_nanoseconds_now();
  if (is_traced)
    profile->events[profile->event_count++] = (tg_trace_event){step, start - profile->origin, 0};
  runners[step->kind](step, frame);
  int64_t duration = tg_nanoseconds_now() - start;
  if (is_traced) profile->events[event].duration = duration;
  profile->times[step->id].calls++;
  profile->times[step->id].nanoseconds += duration - (profile->timed - timed_before);
  profile->timed = timed_before + duration;
}

void tg_run_steps(const tg_steps *steps, tg_frame *frame) {
  TG_EACH(step, *steps) (frame->profile ? run_timed : runners[(*step)->kind])(*step, frame);
}
