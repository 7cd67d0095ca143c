/* Timing a plan's steps. Each step holds its own flops, bytes, source op and location. */
#pragma once

#include "runtime/run.h"

typedef struct tg_step_time {
  int64_t calls;
  int64_t nanoseconds; /* for a loop or a branch, without the steps inside it */
} tg_step_time;

/* One call of a step. Those of a loop's steps lie within the loop's. */
typedef struct tg_trace_event {
  const tg_step *step;
  int64_t start, duration; /* nanoseconds, from when the profile was made */
} tg_trace_event;

typedef struct tg_profile {
  tg_step_time *times;    /* for each of the plan's all_steps, summed over runs */
  tg_trace_event *events; /* in order of starting; later ones are dropped when it is full */
  int64_t event_count, event_capacity;
  int64_t origin, timed; /* the clock at the start, and the sum of `times` */
} tg_profile;

tg_profile *tg_new_profile(tg_scope *scope, const tg_plan *plan, int64_t event_capacity);

/* As tg_run_plan, adding to `profile`. Timing costs some tens of nanoseconds a step. */
void tg_profile_plan(tg_scope *scope, const tg_prepared *prepared, void *const *arguments,
                     void *const *results, int threads, tg_profile *profile);
