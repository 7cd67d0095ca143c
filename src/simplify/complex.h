/* Kernels and TTNN know no complex numbers, so their common ops are rewritten as real ones. */
#pragma once

#include "ir/graph.h"

/* Takes a normalised module, and may return it. It leaves dead ops for tg_simplify. */
const tg_module *tg_split_complex(tg_scope *scope, const tg_module *module);
