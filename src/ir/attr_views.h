/* The attributes of ops that have many, as structs with the spec's defaults applied. */
#pragma once

#include "ir/graph.h"

/* A gather's or a scatter's dimension numbers, which differ only in name. */
typedef struct tg_indexing {
  tg_ints window_dims;           /* offset_dims, update_window_dims */
  tg_ints collapsed_dims;        /* collapsed_slice_dims, inserted_window_dims */
  tg_ints operand_batching_dims; /* operand_batching_dims, input_batching_dims */
  tg_ints indices_batching_dims; /* start_indices_batching_dims, scatter_indices_batching_dims */
  tg_ints index_map;             /* start_index_map, scatter_dims_to_operand_dims */
  int64_t index_vector_dim;
} tg_indexing;

tg_indexing tg_indexing_of(const tg_op *op);

/* How a window moves along one dimension. */
typedef struct tg_window_dim {
  int64_t size, stride, pad_low, pad_high, base_dilation, window_dilation;
  bool reversed;
} tg_window_dim;

/* For dimension `d` of a reduce_window or a select_and_scatter, or spatial dimension `d` of a
 * convolution. The op's lists must have been checked for length. */
tg_window_dim tg_window_of(const tg_op *op, int d);
