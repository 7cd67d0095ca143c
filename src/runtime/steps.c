/* Running a list of steps, timed or not. */
#include "runtime/clock.h"
#include "runtime/profile.h"
#include "runtime/team.h"

enum { LARGE_STEP_BYTES = 200000 }; /* about where a step may go to other threads */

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

[[gnu::noinline]] static void run_timed(const tg_step *step, tg_frame *frame) {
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

TG_INLINE void run_step(const tg_step *step, tg_frame *frame) {
  (frame->profile ? run_timed : runners[step->kind])(step, frame);
}

/* Neighbouring steps that only run kernels, so none raises or calls out of the library. */
typedef struct stretch {
  tg_step *const *first, *const *end;
  tg_frame *frame;
} stretch;

static void run_stretch(void *context) {
  const stretch *s = context;
  for (tg_step *const *step = s->first; step < s->end; step++) run_step(*step, s->frame);
}

/* Runs the stretch that starts at `first`, and returns its length. */
[[gnu::noinline]] static int64_t run_after_sharing(tg_step *const *first, tg_step *const *end,
                                                   tg_frame *frame) {
  stretch s = {first, first, frame};
  int large = 0;
  for (; s.end < end && !tg_is_control_step(*s.end) && (*s.end)->kind != TG_STEP_HOST; s.end++)
    large += (*s.end)->bytes + (*s.end)->flops / 4 >= LARGE_STEP_BYTES;
  if (large > 1)
    tg_keep_workers_ready(frame, run_stretch, &s);
  else
    run_stretch(&s);
  frame->team->has_shared = false;
  return s.end - first;
}

void tg_run_steps(const tg_steps *steps, tg_frame *frame) {
  for (int64_t i = 0; i < steps->count;) {
    run_step(steps->items[i++], frame);
    if (frame->team->has_shared)
      i += run_after_sharing(steps->items + i, steps->items + steps->count, frame);
  }
}
