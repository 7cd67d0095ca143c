/* A recurrent network multiplies each step's input by the same weights. One large product before
 * the loop takes much less time than a small one in every iteration. */
#pragma once

#include "ir/graph.h"

/* Takes a simplified module, and may return it. It leaves dead ops. */
const tg_module *tg_batch_loop_products(tg_scope *scope, const tg_module *module);
