/* An argmax step finds where each line's first extreme element is. */
#pragma once

#include "kernels/keys.h"
#include "plan/step.h"

typedef struct tg_argmax {
  tg_view to, from; /* dense */
  tg_lines lines;
  tg_key_format format;
} tg_argmax;
