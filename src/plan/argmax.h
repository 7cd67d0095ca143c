/* An argmax step finds where each line's first extreme element is. */
#pragma once

#include "kernels/copy.h"
#include "kernels/keys.h"
#include "plan/step.h"

typedef struct tg_argmax {
  tg_view to, from; /* dense */
  tg_lines lines;
  tg_key_format format;
  tg_copy_kernel *transpose; /* makes columns of short rows, in scratch; else NULL */
} tg_argmax;
