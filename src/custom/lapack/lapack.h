/* The custom calls that JAX's CPU lowering makes for factorisations, such as @lapack_dgetrf_ffi. */
#pragma once

#include "ir/graph.h"

#include <tegula/custom_call.h>

/* Whether it is one that Tegula knows. LAPACK itself is looked for when the call runs. */
bool tg_is_lapack_call(const tg_op *op);
void tg_run_lapack_call(tg_scope *scope, const tg_op *op, const tg_tensor *inputs,
                        const tg_tensor *outputs);
void tg_use_lapack_finder(tg_lapack_finder *find);
