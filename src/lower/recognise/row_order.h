/* The order in which a view of a softmax has its rows. */
#pragma once

#include "ir/ttnn_builder.h"

/* The softmax's dimensions from the slowest to the fastest, without its last or those of size 1. */
typedef struct tg_row_order {
  const tg_type *softmax;
  int count;
  int64_t dims[TG_MAX_RANK];
} tg_row_order;

tg_row_order tg_own_row_order(const tg_type *softmax);

static inline int64_t tg_row_order_size(const tg_row_order *order, int at) {
  return order->softmax->dims[order->dims[at]];
}

/* Takes the order across a permute, from its operand to its result or back. False if that moves
 * the last dimension, or cuts one of the softmax's. */
bool tg_permute_rows(tg_row_order *order, const tg_op *permute, bool backwards);

/* How many rows the leading dimensions that the two orders share count through. */
int64_t tg_common_rows(const tg_row_order *a, const tg_row_order *b);

/* Rearranges `x`, which broadcasts to `*shape`, and updates that. NULL if `*shape` cuts one of the
 * softmax's dimensions. */
tg_value *tg_reorder_rows(tg_builder *b, tg_value *x, const tg_type **shape,
                          const tg_row_order *from, const tg_row_order *to);
