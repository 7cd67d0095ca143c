/* Cutting a module loose from those that it was made from, so that their memory can be freed. */
#pragma once

#include "ir/graph.h"

/* A copy in `scope` that shares nothing with `module`, except the large constants that it got from
 * `source`. `scratch` is for what is needed only meanwhile. */
tg_module *tg_detach(tg_scope *scope, tg_scope *scratch, const tg_module *module,
                     const tg_module *source);
