/* Combining runs of updates into a tensor, one after another. */
#pragma once

#include "kernels/reduce.h"

/* In elements, from the start of each tensor. */
typedef struct tg_scatter_pair {
  int64_t to, from;
} tg_scatter_pair;

/* Each pair is the start of `run` contiguous elements. TG_SCATTER_LOOKAHEAD more pairs may be read,
 * as hints of what comes next. */
typedef void tg_scatter_kernel(tg_dtype dtype, void *to, const void *from,
                               const tg_scatter_pair *pairs, int64_t count, int64_t run);

enum { TG_SCATTER_LOOKAHEAD = 32 };

/* `combining` takes computable types, but no sums or products of i1; `replacing`, unsigned ones. */
struct tg_scatter_kernels {
  tg_scatter_kernel *(*combining)(tg_combiner, tg_dtype);
  tg_scatter_kernel *(*replacing)(tg_dtype);
  /* Makes pair i `first` + {indices[i] * step.to, i * step.from}, for contiguous indices of 4 or 8
   * bytes, and may write TG_SCATTER_LOOKAHEAD more.
   * False unless each index is from 0 to `limit`. */
  bool (*list_pairs)(const void *indices, int bytes, int64_t count, int64_t limit,
                     tg_scatter_pair first, tg_scatter_pair step, tg_scatter_pair *pairs);
};
TG_DECLARE_KERNELS(tg_scatter_kernels);
