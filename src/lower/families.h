/* Rules that lower one family of ops each. One that returns false leaves the op as it is. */
#pragma once

#include "ir/rewrite.h"
#include "ir/ttnn_builder.h"

tg_rule tg_lower_convolution;
tg_rule tg_lower_select_and_scatter;
tg_rule tg_lower_pooling;    /* a reduce_window with a plain operator */
tg_rule tg_lower_cumulative; /* a reduce_window that is a prefix sum or product */
tg_rule tg_lower_argmax;     /* a reduce of values with their indices */
tg_rule tg_lower_sort;       /* sort, chlo.top_k, and the ApproxTopK custom call */
