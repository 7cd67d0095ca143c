/* A window step points a window buffer into its parent: how dynamic slices are read and updated
 * in place. */
#pragma once

#include "plan/step.h"

/* Moves the window by clamp(index, 0, limit) * stride bytes. The index is an integer scalar. */
typedef struct tg_window_term {
  tg_view index;
  int64_t limit, stride;
} tg_window_term;

typedef struct tg_window {
  tg_buffer *window;
  int64_t offset; /* bytes from the start of the parent, before the terms */
  TG_LIST(tg_window_term) terms;
} tg_window;
