/* A scatter step combines updates into a tensor in place, at offsets that indices give. */
#pragma once

#include "kernels/scatter.h"
#include "plan/step.h"

/* One level of the loop over updates, with its stride in each tensor, in elements. */
typedef struct tg_scatter_axis {
  int64_t size, target, update, index;
} tg_scatter_axis;

typedef TG_LIST(tg_scatter_axis) tg_scatter_axes;

/* One entry of an index vector, which is `index` elements into it. It moves the target by `stride`
 * for each unit, and drops the update unless it is from 0 to `limit`. */
typedef struct tg_scatter_term {
  int64_t index, limit, stride;
} tg_scatter_term;

typedef struct tg_scatter {
  tg_view target, updates, indices;
  const char *operation;
  tg_dtype dtype; /* what target and update strides count: a complex number is two */
  tg_scatter_kernel *kernel;
  /* Outermost first. Different steps of `apart` never touch one element, those of `ordered` may,
   * and the innermost `run` elements are contiguous. */
  tg_scatter_axes apart, ordered;
  int64_t run;
  bool runs_are_aligned; /* two runs are the same elements or have none in common */
  TG_LIST(tg_scatter_term) terms;
  /* Many additions to a small target are cut into `parts` in a row. All but the first go to a row
   * of `sums`, which begins with these eight bytes repeated, and is then added to the target. */
  int64_t parts;
  tg_view sums;
  uint64_t zeros;
} tg_scatter;
