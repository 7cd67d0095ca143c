/* The rules of tg_simplify.
 *
 * A rule sees a new op, not yet in a block, whose operands are simplified already. It emits what
 * replaces the op and returns the value, or returns NULL. What it emits is simplified in turn, so a
 * rule must make progress. */
#pragma once

#include "simplify/emit.h"

/* Views of views, and indexing that turns out to be a view. */
tg_value *tg_simplify_movement(tg_builder *b, const tg_op *op);

/* Scatters of one window at a known place. */
tg_value *tg_simplify_scatter(tg_builder *b, const tg_op *op);

/* Identities that hold for every input, and cheaper forms of powers and integer division. */
tg_value *tg_simplify_arithmetic(tg_builder *b, const tg_op *op);

/* Evaluates an op whose operands are all constants, if they are small. Spends `budget`. */
tg_value *tg_fold(tg_builder *b, const tg_op *op, int64_t *budget);

/* The element of a constant that has only one, or NULL. */
const void *tg_splat_of(const tg_value *value);
