/* Cutting a size into blocks. */
#pragma once

#include "base/common.h"

/* The size of the fewest even parts of at most about `most`, in whole units. */
static inline int64_t tg_even_part(int64_t size, int64_t most, int64_t unit) {
  return tg_round_up(tg_ceil_div(size, tg_ceil_div(size, tg_max(most, unit))), unit);
}
