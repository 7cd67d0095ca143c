/* Matmul steps, for the planners of other ops. */
#pragma once

#include "schedule/scheduler.h"

/* `left` is [batch..., rows, depth], with adjacent elements along the depth, and `right` is
 * [batch..., depth, columns]; batches of 1 broadcast. `product` is dense, in any shape with the
 * same count and last dimension. Nothing is empty. */
void tg_add_matmul(tg_scheduler *s, const tg_view *product, const tg_view *left,
                   const tg_view *right, bool is_right_frozen);
