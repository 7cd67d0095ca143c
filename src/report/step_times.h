/* Showing where a plan's time went. */
#pragma once

#include "runtime/profile.h"

/* A line for each step that ran, the slowest first, with its mean time in one run. */
void tg_print_step_times(tg_text *text, const tg_plan *plan, const tg_profile *profile, int runs);

/* In the Trace Event format, which Perfetto opens. */
void tg_print_trace(tg_text *text, const tg_profile *profile);
