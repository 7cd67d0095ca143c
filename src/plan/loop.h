/* A loop step runs its body while its condition holds. */
#pragma once

#include "plan/step.h"

/* The body reads `current` and writes `next`. The value is in `home` before and after the loop.
 * Placement makes the three one buffer if it can. Otherwise `current` and `next` are windows that
 * take turns at `home` and `spare`. */
typedef struct tg_carried {
  tg_buffer *home, *spare, *current, *next;
} tg_carried;

/* An i32 or i64 scalar that the loop itself advances after each iteration. */
typedef struct tg_counter {
  tg_view value;
  int64_t step;
} tg_counter;

typedef struct tg_loop {
  tg_steps condition, body;
  TG_LIST(tg_carried) carried; /* after placement, only those that take turns */
  TG_LIST(tg_counter) counters;
  /* A counted loop has no condition steps, and runs while its first counter is below `limit`.
   * Any other runs while `limit`, an i1 that the condition writes, is true. */
  bool is_counted;
  tg_view limit;
} tg_loop;
