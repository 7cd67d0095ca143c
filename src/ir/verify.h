/* Checking a module against the constraints of the StableHLO spec, and of TTNN. */
#pragma once

#include "ir/graph.h"

/* Raises TG_BAD_PROGRAM at the first op that breaks a rule. Later layers rely on every rule. */
void tg_verify(tg_scope *scope, const tg_module *module);

/* Checks one op that is not a call, whose regions are already checked, and replaces the dynamic
 * sizes in its result types with those that follow from its operands. */
void tg_refine_op(tg_scope *scope, tg_op *op);

/* Whether the types are equal wherever neither has a dynamic size. */
bool tg_types_agree(const tg_type *a, const tg_type *b);
