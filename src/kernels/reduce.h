/* Reductions of a tile whose rows are contiguous. */
#pragma once

#include "base/dtype.h"
#include "kernels/isa.h"

/* max and min are StableHLO's: NaN wins, and -0 is below +0. */
typedef enum tg_combiner {
  TG_COMBINE_ADD,
  TG_COMBINE_MULTIPLY,
  TG_COMBINE_MAX,
  TG_COMBINE_MIN
} tg_combiner;

/* Reduces `rows` x `columns` elements (each at least 1), whose rows start `row_stride` elements
 * apart, into a contiguous vector. With `accumulate`, what `result` holds is combined in too.
 * bf16 and f16 reduce into f32, and other types into their own. */
typedef void tg_reduce_kernel(int64_t rows, int64_t columns, const void *source, int64_t row_stride,
                              void *result, bool accumulate);

/* These take f32, f64, bf16, f16, 32- and 64-bit integers, and i1 for max and min. */
struct tg_reduce_kernels {
  tg_reduce_kernel *(*each_row)(tg_combiner, tg_dtype);    /* gives `rows` results */
  tg_reduce_kernel *(*each_column)(tg_combiner, tg_dtype); /* gives `columns` results */
};
TG_DECLARE_KERNELS(tg_reduce_kernels);
