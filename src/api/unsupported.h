/* Refusing a program before it runs. */
#pragma once

#include "ir/graph.h"

/* Raises TG_UNSUPPORTED with every op of a normalised module that nothing implements. */
void tg_refuse_unsupported(tg_scope *scope, const tg_module *module);
