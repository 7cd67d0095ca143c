/* Trying one op: lowering it, running it, and running it on the reference evaluator. */
#pragma once

#include "report/survey.h"

/* Each of these that returns a string gives NULL, or else why it failed. */

/* Sets `lowered` to the op in TTNN, for the survey's target. */
const char *tg_try_lowering(tg_scope *scope, const tg_survey *survey, const tg_module *module,
                            const tg_module **lowered);

/* `module` is lowered. */
const char *tg_try_running(tg_scope *scope, const tg_survey *survey, const tg_module *module,
                           void *const *arguments, void *const *results);

const char *tg_try_reference(tg_scope *scope, const tg_module *module, void *const *arguments,
                             void *const *results);

/* As tg_try, but an interruption goes on up. */
const char *tg_attempt(tg_scope *scope, void (*body)(tg_scope *, void *), void *context);

/* At the worst of the results. */
tg_accuracy tg_measure_all(tg_values results, void *const *actual, void *const *expected);

/* Whether any op in the block, or in its loops and branches, is neither TTNN nor control flow. */
bool tg_has_host_op(const tg_block *block);

static inline bool tg_is_control_flow(const tg_op *op) {
  return op->code == TG_OP_WHILE || op->code == TG_OP_IF || op->code == TG_OP_CASE;
}
