/* Finding which weight goes with which argument. */
#pragma once

#include "api/guard.h"

/* The weight for each argument, or NULL. */
const tg_weight **tg_match_weights(tg_scope *scope, const tg_port *arguments, int argument_count,
                                   const tg_weight *weights, int weight_count);
