#include "ir/attr_views.h"

tg_indexing tg_indexing_of(const tg_op *op) {
  bool scatter = op->code == TG_OP_SCATTER;
  return (tg_indexing){
      tg_get_ints(op, scatter ? TG_KEY_UPDATE_WINDOW_DIMS : TG_KEY_OFFSET_DIMS),
      tg_get_ints(op, scatter ? TG_KEY_INSERTED_WINDOW_DIMS : TG_KEY_COLLAPSED_SLICE_DIMS),
      tg_get_ints(op, scatter ? TG_KEY_INPUT_BATCHING_DIMS : TG_KEY_OPERAND_BATCHING_DIMS),
      tg_get_ints(op, scatter ? TG_KEY_SCATTER_INDICES_BATCHING_DIMS
                              : TG_KEY_START_INDICES_BATCHING_DIMS),
      tg_get_ints(op, scatter ? TG_KEY_SCATTER_DIMS_TO_OPERAND_DIMS : TG_KEY_START_INDEX_MAP),
      tg_get_int(op, TG_KEY_INDEX_VECTOR_DIM),
  };
}

static int64_t item_or(const tg_op *op, tg_key key, int index, int64_t fallback) {
  tg_ints list = tg_get_ints(op, key);
  return list.count ? list.at[index] : fallback;
}

tg_window_dim tg_window_of(const tg_op *op, int d) {
  bool conv = op->code == TG_OP_CONVOLUTION || op->code == TG_OP_DYNAMIC_CONV;
  int64_t size =
      item_or(op, conv ? TG_KEY_KERNEL_SPATIAL_DIMENSIONS : TG_KEY_WINDOW_DIMENSIONS, d, 1);
  return (tg_window_dim){
      .size = conv ? tg_operand_type(op, 1)->dims[size] : size,
      .stride = item_or(op, TG_KEY_WINDOW_STRIDES, d, 1),
      .pad_low = item_or(op, TG_KEY_PADDING, 2 * d, 0),
      .pad_high = item_or(op, TG_KEY_PADDING, 2 * d + 1, 0),
      .base_dilation = item_or(op, conv ? TG_KEY_LHS_DILATION : TG_KEY_BASE_DILATIONS, d, 1),
      .window_dilation = item_or(op, conv ? TG_KEY_RHS_DILATION : TG_KEY_WINDOW_DILATIONS, d, 1),
      .reversed = item_or(op, TG_KEY_WINDOW_REVERSAL, d, 0),
  };
}
