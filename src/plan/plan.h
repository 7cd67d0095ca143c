/* A scheduled program. */
#pragma once

#include "ir/graph.h"
#include "plan/step.h"

typedef struct tg_plan {
  const tg_function *function; /* for its signature */
  tg_steps steps;
  tg_buffers buffers; /* by id */
  tg_buffers arguments, results;
  int64_t nest_scratch_bytes; /* for each worker */
} tg_plan;

void tg_print_plan(tg_text *text, const tg_plan *plan);
