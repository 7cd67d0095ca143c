/* Passes from StableHLO to StableHLO. TTNN ops pass through them untouched. */
#pragma once

#include "ir/graph.h"

/* A verified module whose only function is `entry`, in the form that everything later takes: calls
 * and composites inlined, shapes static, and no dynamic-shape ops, tuples or quantized types.
 * `argument_types` gives each argument's shape, and may be NULL if they are static already. */
tg_module *tg_normalise(tg_scope *scope, const tg_module *module, const tg_function *entry,
                        const tg_type *const *argument_types);

/* Decomposes the ops that have no kernel into ones that do, applies identities, removes dead and
 * repeated ops and, if asked, folds small constants. */
tg_module *tg_simplify(tg_scope *scope, const tg_module *module, bool fold_constants);
