/* Trying one op: lowering it, running it, and running it on the reference evaluator. */
#pragma once

#include "report/survey.h"

/* Each of these that returns a string gives NULL, or else why it failed. */

const char *tg_try_lowering(tg_scope *scope, const tg_module *module, const tg_module **lowered);

/* Sets `runnable` to the lowered op with the target's numbers. */
const char *tg_try_placing(tg_scope *scope, const tg_survey *survey, const tg_module *lowered,
                           const tg_module **runnable);

/* `module` is ready for the scheduler. */
const char *tg_try_running(tg_scope *scope, const tg_survey *survey, const tg_module *module,
                           void *const *arguments, void *const *results);

const char *tg_try_reference(tg_scope *scope, const tg_module *module, void *const *arguments,
                             void *const *results);

/* As tg_try, but an interruption goes on up. */
const char *tg_attempt(tg_scope *scope, void (*body)(tg_scope *, void *), void *context);

/* At the worst of the results. */
tg_accuracy tg_measure_all(tg_values results, void *const *actual, void *const *expected);

/* Uninitialised data for each value. */
void **tg_new_data(tg_scope *scope, tg_values values);
