/* Checking a module against the constraints of the StableHLO spec, and of TTNN. */
#pragma once

#include "ir/graph.h"

/* Raises TG_BAD_PROGRAM at the first op that breaks a rule. Later layers rely on every rule. */
void tg_verify(tg_scope *scope, const tg_module *module);
