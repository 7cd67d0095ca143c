/* How much a compiled function does, and how much of that has no kernel. */
#pragma once

#include "plan/plan.h"

#include <tegula/tegula.h>

/* `plan` is NULL for a function that runs on the reference evaluator. */
tg_statistics tg_count_work(const tg_function *function, const tg_plan *plan);
