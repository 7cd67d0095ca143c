/* One op of a report, saved as a program of its own. */
#pragma once

#include "report/isolate.h"

/* Makes `folder`. `inputs` and `expected` are NULL if the op was not run. */
void tg_save_reproducer(tg_scope *scope, const char *folder, const tg_isolated *op,
                        void *const *inputs, void *const *expected);
