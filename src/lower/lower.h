/* StableHLO to TTNN. */
#pragma once

#include "ir/graph.h"

/* Takes a normalised module. An op with no TTNN form keeps its StableHLO name. The regions of
 * while, if and case are lowered; those of other ops stay as they are. */
tg_module *tg_lower(tg_scope *scope, const tg_module *module);

/* Replaces the pieces of softmax, the norms, GELU, SiLU and attention with their TTNN ops. */
tg_module *tg_recognise(tg_scope *scope, const tg_module *module);
