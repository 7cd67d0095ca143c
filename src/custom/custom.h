/* Custom calls that run outside code: registered handlers, and LAPACK. */
#pragma once

#include "ir/graph.h"

#include <tegula/custom_call.h>

bool tg_can_run_custom_call(const tg_op *op);

/* The tensors are the op's operands and results. None is a splat. */
void tg_run_custom_call(tg_scope *scope, const tg_op *op, const tg_tensor *inputs,
                        const tg_tensor *outputs);

void tg_add_custom_handler(tg_scope *scope, const char *target, tg_custom_handler *handler,
                           void *context);
