/* Running single ops while compiling. */
#pragma once

#include "ir/passes.h"

/* The op's results, in `scope`. Inputs may be splats, and are expanded in place. */
tg_tensor *tg_evaluate_into_scope(tg_scope *scope, const tg_op *op, tg_tensor *inputs, int count);
