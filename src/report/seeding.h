/* Values for an op's operands, when the model's own are not to be had. */
#pragma once

#include "ir/graph.h"

/* Fills `tensor`, which `op` takes as `value`, with seeded values in the op's domain: indices in
 * range, positive numbers for a logarithm, and so on. */
void tg_seed_operand(const tg_op *op, const tg_value *value, const tg_tensor *tensor, int seed);
