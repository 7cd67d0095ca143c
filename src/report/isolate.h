/* One op of a model, as a program of its own. */
#pragma once

#include "ir/graph.h"

typedef struct tg_isolated {
  const tg_module *module; /* it returns all of the op's results */
  tg_values inputs;        /* the model's value for each argument; constants are built in */
} tg_isolated;

/* Inputs that are marked in `is_weight`, by id, become frozen arguments. `mapped` is working space
 * for one pointer per id. */
tg_isolated tg_isolate(tg_scope *scope, const tg_op *op, const bool *is_weight, tg_value **mapped);
