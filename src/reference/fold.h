/* Combining elements with the region of a reduction or a scatter. */
#pragma once

#include "reference/call.h"

/* Holds one running value for each of the region's results. A region that is one commutative op
 * is applied directly, and unless the fold is short it rounds only when it is stored. */
typedef struct tg_fold {
  tg_routine *routine;
  const tg_block *block;
  const tg_op *plain; /* that one op, or NULL */
  bool is_short;
  tg_scalar total;
  void **arguments, **results;
} tg_fold;

/* `length` is the most elements that it adds between a start and a store. */
tg_fold tg_new_fold(const tg_call *call, int region, int64_t length);

/* Each takes one tensor for each running value, and uses their elements at `index`. */
void tg_fold_start(tg_fold *fold, const tg_tensor *tensors, int64_t index);
void tg_fold_add(tg_fold *fold, const tg_tensor *tensors, int64_t index);
void tg_fold_store(const tg_fold *fold, const tg_tensor *tensors, int64_t index);
