/* The StableHLO spec as plain loops: the oracle, and the way that ops with no kernel run.
 *
 * It takes verified ops with static shapes and no calls, tuples, collectives or quantized types,
 * which tg_normalise removes. Temporaries are freed before it returns. */
#pragma once

#include "ir/graph.h"

/* `inputs` are the operands and then tg_captures(op), none of them splats. The caller provides the
 * data of `outputs`, apart from the inputs. A failed check raises TG_CHECK_FAILED. */
void tg_evaluate_op(tg_scope *scope, const tg_op *op, const tg_tensor *inputs,
                    const tg_tensor *outputs);

/* The same for a whole function. */
void tg_evaluate_function(tg_scope *scope, const tg_function *function, const tg_tensor *arguments,
                          const tg_tensor *results);

/* Pairs each value's type with its data. */
tg_tensor *tg_tensors_of(tg_scope *scope, tg_values values, void *const *data);

/* False for a custom call that nothing implements. */
bool tg_can_evaluate(const tg_op *op);
