/* A scheduled program. */
#pragma once

#include "ir/graph.h"
#include "plan/step.h"

/* A run's base addresses: these, then the arguments, the results and the windows. */
enum { TG_SLOT_ZERO, TG_SLOT_ARENA, TG_SLOT_KEPT, TG_SLOT_FIRST_ARGUMENT };

/* The memory that running a list of steps borrows. */
typedef struct tg_needs {
  int64_t arena_bytes;
  int64_t step_scratch_bytes; /* for each worker */
} tg_needs;

/* A donated argument that is still read after its result has been written. A run that is given one
 * address for both first copies the argument to `offset` in the arena. */
typedef struct tg_rescue {
  int argument, result;
  int64_t offset;
} tg_rescue;

typedef struct tg_plan {
  const tg_function *function; /* for its signature */
  tg_steps steps;
  tg_buffers buffers; /* by id */
  tg_buffers arguments, results;
  int64_t nest_scratch_bytes; /* for each worker */

  /* Set by placement. */
  tg_steps frozen_steps; /* run once, before any run */
  tg_steps all_steps;    /* those of a run by id: each loop or branch, then the steps inside it */
  tg_needs needs, frozen_needs;
  int64_t kept_bytes;
  int slot_count;
  TG_LIST(tg_rescue) rescues;
} tg_plan;

void tg_print_plan(tg_text *text, const tg_plan *plan);
