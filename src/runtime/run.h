/* Running a plan. */
#pragma once

#include "plan/plan.h"

/* A plan whose frozen work is done. Immutable: many threads may run it at once. */
typedef struct tg_prepared tg_prepared;

/* Does the work that depends only on constants and frozen arguments, and keeps its results in
 * `scope`. `arguments` has the data of the frozen ones, which must outlive the result. */
tg_prepared *tg_prepare(tg_scope *scope, const tg_plan *plan, void *const *arguments, int threads);

/* Arguments and results are dense, and aligned to their elements. A result may be at the same
 * address as the argument that is donated to it; nothing else overlaps. Failures are raised into
 * `scope`, which a run without host ops does not allocate from. */
void tg_run_plan(tg_scope *scope, const tg_prepared *prepared, void *const *arguments,
                 void *const *results, int threads);

/* The CPUs that this process may use. */
int tg_default_threads(void);
