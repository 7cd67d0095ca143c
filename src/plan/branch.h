/* A branch step runs one of several lists of steps. */
#pragma once

#include "plan/step.h"

typedef struct tg_branch {
  tg_view index; /* an i1 or integer scalar; one that is out of range picks the last case */
  TG_LIST(tg_steps) cases;
} tg_branch;
