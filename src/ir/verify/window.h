/* What the StableHLO and TTNN rules for sliding windows share. */
#pragma once

#include "ir/attr_views.h"
#include "ir/verify/checker.h"

/* The span of `size` elements that are `dilation` apart. */
int64_t tg_dilated_size(const tg_checker *c, int64_t size, int64_t dilation);

/* How many times a window fits along `size` elements. Its steps have passed tg_require_steps. */
int64_t tg_count_windows(const tg_checker *c, int64_t size, tg_window_dim window);

/* Bounds the number of elements in a window. */
tg_ints tg_require_window_sizes(const tg_checker *c, tg_key key, int count);
