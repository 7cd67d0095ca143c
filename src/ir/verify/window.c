/* Convolution, reduce_window and select_and_scatter. */
#include "ir/verify/window.h"

#include "base/limits.h"

#include <stdckdint.h>

int64_t tg_dilated_size(const tg_checker *c, int64_t size, int64_t dilation) {
  int64_t span = 0;
  TG_REQUIRE(c, !size || (!ckd_mul(&span, size - 1, dilation) && span < TG_MAX_TENSOR_BYTES),
             "a dilation of %" PRId64 " is too large", dilation);
  return size ? span + 1 : 0;
}

int64_t tg_count_windows(const tg_checker *c, int64_t size, tg_window_dim window) {
  if (size == TG_DYNAMIC || window.size == TG_DYNAMIC) return TG_DYNAMIC;
  int64_t padded =
      window.pad_low + tg_dilated_size(c, size, window.base_dilation) + window.pad_high;
  int64_t reach = tg_dilated_size(c, window.size, window.window_dilation);
  return padded <= 0 || reach > padded ? 0 : (padded - reach) / window.stride + 1;
}

tg_ints tg_require_window_sizes(const tg_checker *c, tg_key key, int count) {
  tg_ints sizes = tg_require_steps(c, key, count, 1);
  TG_REQUIRE(c, tg_ints_product(sizes) <= TG_MAX_TENSOR_BYTES, "the window is too large");
  return sizes;
}

static void allow_window_steps(const tg_checker *c, int count, tg_key base, tg_key window) {
  tg_allow_steps(c, TG_KEY_WINDOW_STRIDES, count, 1);
  tg_allow_steps(c, TG_KEY_PADDING, 2 * count, INT64_MIN);
  tg_allow_steps(c, base, count, 1);
  tg_allow_steps(c, window, count, 1);
  tg_allow_steps(c, TG_KEY_WINDOW_REVERSAL, count, 0);
}

/* One tensor's part of a convolution's dimension numbers. */
typedef struct conv_dims {
  int64_t batch, feature; /* for the kernel: its output and input features */
  tg_ints spatial;
} conv_dims;

static conv_dims require_conv_dims(const tg_checker *c, tg_key batch, tg_key feature,
                                   tg_key spatial) {
  int rank = tg_input(c, 0)->rank;
  conv_dims dims = {tg_require_int(c, batch, 0, rank - 1), tg_require_int(c, feature, 0, rank - 1),
                    tg_require_list(c, spatial, rank - 2)};
  TG_REQUIRE(c, dims.batch != dims.feature, "%s and %s must differ", tg_keys[batch].name,
             tg_keys[feature].name);
  tg_require_dims(c, spatial, rank, &(unsigned){1U << dims.batch | 1U << dims.feature});
  return dims;
}

static int64_t share(const tg_checker *c, const char *what, int64_t size, int64_t groups) {
  if (size == TG_DYNAMIC) return TG_DYNAMIC;
  TG_REQUIRE(c, size % groups == 0, "%" PRId64 " %s do not divide into %" PRId64 " groups", size,
             what, groups);
  return size / groups;
}

static void check_convolution(const tg_checker *c) {
  const tg_type *input = tg_input(c, 0), *kernel = tg_input(c, 1);
  tg_require_rank(c, 0, 2, TG_MAX_RANK);
  tg_require_rank(c, 1, input->rank, input->rank);
  conv_dims in = require_conv_dims(c, TG_KEY_INPUT_BATCH_DIMENSION, TG_KEY_INPUT_FEATURE_DIMENSION,
                                   TG_KEY_INPUT_SPATIAL_DIMENSIONS);
  conv_dims taps =
      require_conv_dims(c, TG_KEY_KERNEL_OUTPUT_FEATURE_DIMENSION,
                        TG_KEY_KERNEL_INPUT_FEATURE_DIMENSION, TG_KEY_KERNEL_SPATIAL_DIMENSIONS);
  conv_dims out =
      require_conv_dims(c, TG_KEY_OUTPUT_BATCH_DIMENSION, TG_KEY_OUTPUT_FEATURE_DIMENSION,
                        TG_KEY_OUTPUT_SPATIAL_DIMENSIONS);
  allow_window_steps(c, in.spatial.count, TG_KEY_LHS_DILATION, TG_KEY_RHS_DILATION);

  int64_t feature_groups = tg_require_int(c, TG_KEY_FEATURE_GROUP_COUNT, 1, INT32_MAX);
  int64_t batch_groups =
      tg_require_int(c, TG_KEY_BATCH_GROUP_COUNT, 1, feature_groups > 1 ? 1 : INT32_MAX);
  int64_t features = share(c, "input features", input->dims[in.feature], feature_groups);
  TG_REQUIRE(c, tg_sizes_agree(features, kernel->dims[taps.feature]),
             "the kernel takes %" PRId64 " features, but each group of the input has %" PRId64,
             kernel->dims[taps.feature], features);
  share(c, "output features", kernel->dims[taps.batch], feature_groups * batch_groups);

  tg_sizes shape = {.rank = input->rank};
  shape.dims[out.batch] = share(c, "batch elements", input->dims[in.batch], batch_groups);
  shape.dims[out.feature] = kernel->dims[taps.batch];
  for (int d = 0; d < in.spatial.count; d++)
    shape.dims[out.spatial.at[d]] =
        tg_count_windows(c, input->dims[in.spatial.at[d]], tg_window_of(c->op, d));
  tg_expect_result(c, 0, tg_declared_element(c, 0), tg_sizes_as_ints(&shape));
}

static tg_sizes shape_of_windows(const tg_checker *c, tg_sizes shape) {
  tg_require_window_sizes(c, TG_KEY_WINDOW_DIMENSIONS, shape.rank);
  allow_window_steps(c, shape.rank, TG_KEY_BASE_DILATIONS, TG_KEY_WINDOW_DILATIONS);
  for (int d = 0; d < shape.rank; d++)
    shape.dims[d] = tg_count_windows(c, shape.dims[d], tg_window_of(c->op, d));
  return shape;
}

static void check_select_and_scatter(const tg_checker *c) {
  tg_require_list(c, TG_KEY_BASE_DILATIONS, 0);
  tg_require_list(c, TG_KEY_WINDOW_DILATIONS, 0);
  tg_sizes windows = shape_of_windows(c, tg_sizes_of(tg_input(c, 0)));
  tg_require_shape(c, 1, tg_sizes_as_ints(&windows));
  tg_require_same_element(c, 1, 0);
  tg_require_same_element(c, 2, 0);
  tg_require_rank(c, 2, 0, 0);
  tg_check_comparator(c, 0, 1);
  const tg_block *combiner = tg_check_combiner(c, 1, 1);
  tg_expect_result(c, 0, tg_element_of(combiner->results.items[0]->type), tg_dims(tg_input(c, 0)));
}

bool tg_check_window(const tg_checker *c) {
  switch (c->op->code) {
  case TG_OP_CONVOLUTION: check_convolution(c); break;
  case TG_OP_SELECT_AND_SCATTER: check_select_and_scatter(c); break;
  case TG_OP_REDUCE_WINDOW: tg_expect_reduced(c, shape_of_windows(c, tg_check_reduction(c))); break;
  default: return false;
  }
  return true;
}
