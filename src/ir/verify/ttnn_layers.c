/* TTNN's products, convolutions, pools, norms and attention. */
#include "ir/verify/window.h"

/* A card multiplies floats of different types. Returns the element type of the result. */
static tg_dtype check_factors(const tg_checker *c) {
  tg_dtype left = tg_input(c, 0)->dtype, right = tg_input(c, 1)->dtype,
           result = tg_declared_element(c, 0);
  tg_require_element(c, 0, TG_NUMBERS);
  if (left != right && tg_is_float(left) && tg_is_float(right) && tg_is_float(result))
    return result;
  tg_require_same_element(c, 1, 0);
  bool widens = tg_is_float(result) == tg_is_float(left) && tg_bytes_of(result) > tg_bytes_of(left);
  return widens ? result : left;
}

static void check_matmul(const tg_checker *c) {
  const tg_type *a = tg_input(c, 0), *b = tg_input(c, 1);
  int rank = a->rank;
  tg_require_rank(c, 0, 2, TG_MAX_RANK);
  tg_require_rank(c, 1, rank, rank);

  tg_sizes shape = tg_sizes_of(a);
  for (int d = 0; d < rank - 2; d++) {
    if (a->dims[d] == 1)
      shape.dims[d] = b->dims[d];
    else if (b->dims[d] != 1)
      tg_require_same_size(c, 0, d, 1, d);
  }
  bool flip_a = tg_get_int(c->op, TG_KEY_TRANSPOSE_LHS),
       flip_b = tg_get_int(c->op, TG_KEY_TRANSPOSE_B);
  tg_require_same_size(c, 0, rank - 1 - flip_a, 1, rank - 2 + flip_b);
  shape.dims[rank - 2] = a->dims[rank - 2 + flip_a];
  shape.dims[rank - 1] = b->dims[rank - 1 - flip_b];
  tg_expect_result(c, 0, check_factors(c), tg_sizes_as_ints(&shape));
}

/* The window along the height (0) or the width (1). Padding is top, bottom, left, right. */
static tg_window_dim window_along(const tg_checker *c, int d, int64_t size) {
  tg_ints padding = tg_require_steps(c, TG_KEY_PADDING, 4, 0);
  return (tg_window_dim){.size = size,
                         .stride = tg_require_steps(c, TG_KEY_STRIDE, 2, 1).at[d],
                         .pad_low = padding.at[2 * (size_t)d],
                         .pad_high = padding.at[2 * (size_t)d + 1],
                         .base_dilation = 1,
                         .window_dilation = tg_require_steps(c, TG_KEY_DILATION, 2, 1).at[d]};
}

/* A transposed convolution is an ordinary one over the spread input, padded to the full reach. */
static tg_window_dim transposed_window(const tg_checker *c, int d, tg_window_dim w) {
  int64_t reach = tg_dilated_size(c, w.size, w.window_dilation) - 1;
  w.pad_low = reach - w.pad_low;
  w.pad_high = reach - w.pad_high + tg_require_steps(c, TG_KEY_OUTPUT_PADDING, 2, 0).at[d];
  w.base_dilation = w.stride;
  w.stride = 1;
  return w;
}

static void check_conv2d(const tg_checker *c) {
  const tg_type *input = tg_input(c, 0), *weight = tg_input(c, 1);
  bool transposed = c->op->code == TG_OP_TTNN_CONV_TRANSPOSE2D;
  tg_require_rank(c, 0, 4, 4);
  tg_require_rank(c, 1, 4, 4);

  int64_t groups = tg_require_int(c, TG_KEY_GROUPS, 1, tg_max(weight->dims[0], 1));
  int64_t whole = weight->dims[0], grouped = weight->dims[1] * groups;
  TG_REQUIRE(c, whole % groups == 0 && input->dims[3] == (transposed ? whole : grouped),
             "a weight of %s in %" PRId64 " groups does not suit %" PRId64 " input channels",
             tg_type_text(c->scope, weight), groups, input->dims[3]);
  tg_sizes shape = tg_sizes_of(input);
  shape.dims[3] = transposed ? grouped : whole;
  for (int d = 0; d < 2; d++) {
    tg_window_dim window = window_along(c, d, weight->dims[2 + d]);
    if (transposed) window = transposed_window(c, d, window);
    shape.dims[1 + d] = tg_count_windows(c, input->dims[1 + d], window);
  }
  int64_t bits = tg_get_int(c->op, TG_KEY_CONV2D_CONFIG);
  TG_REQUIRE(c, bits == 0 || bits == 3 || bits == 7, "conv2d_config names no format of weights");
  tg_expect_result(c, 0, check_factors(c), tg_sizes_as_ints(&shape));
}

static void check_pool2d(const tg_checker *c) {
  tg_require_rank(c, 0, 4, 4);
  tg_require_int(c, TG_KEY_DIVISOR_OVERRIDE, 0, INT64_MAX);
  tg_ints sizes = tg_require_window_sizes(c, TG_KEY_KERNEL_SIZE, 2);
  tg_sizes shape = tg_sizes_of(tg_input(c, 0));
  for (int d = 0; d < 2; d++)
    shape.dims[1 + d] = tg_count_windows(c, shape.dims[1 + d], window_along(c, d, sizes.at[d]));
  tg_expect_shape(c, tg_sizes_as_ints(&shape));
}

static void check_norm(const tg_checker *c) {
  tg_require_operands(c, 1, 3);
  const tg_type *x = tg_input(c, 0);
  tg_require_element(c, 0, TG_FLOATS);
  tg_require_rank(c, 0, 1, TG_MAX_RANK);
  for (int i = 1; i < c->op->operand_count; i++) {
    tg_require_element(c, i, TG_FLOATS);
    tg_require_shape(c, i, TG_INTS(x->dims[x->rank - 1]));
  }
  tg_expect_shape(c, tg_dims(x));
}

static void check_attention(const tg_checker *c) {
  tg_require_operands(c, 3, 4);
  tg_require_element(c, 0, TG_FLOATS);
  for (int i = 0; i < c->op->operand_count; i++) tg_require_rank(c, i, 4, 4);
  const int64_t *query = tg_input(c, 0)->dims, *key = tg_input(c, 1)->dims;
  tg_require_same_element(c, 1, 0);
  tg_require_same_element(c, 2, 0);
  tg_require_shape(c, 1, TG_INTS(query[0], TG_DYNAMIC, TG_DYNAMIC, query[3]));
  tg_require_shape(c, 2, TG_INTS(key[0], key[1], key[2], TG_DYNAMIC));
  TG_REQUIRE(c, key[1] && key[2] && query[1] % key[1] == 0,
             "there must be keys, and their heads must divide the query's");
  if (c->op->operand_count == 4) {
    int64_t scores[] = {query[0], query[1], query[2], key[2]};
    for (int d = 0; d < 4; d++)
      if (tg_input(c, 3)->dims[d] == 1) scores[d] = 1;
    tg_require_element(c, 3, TG_BOOLEANS | TG_FLOATS);
    tg_require_shape(c, 3, (tg_ints){scores, 4});
  }
  tg_expect_shape(c, TG_INTS(query[0], query[1], query[2], tg_input(c, 2)->dims[3]));
}

bool tg_check_ttnn_layer(const tg_checker *c) {
  switch (c->op->code) {
  case TG_OP_TTNN_MATMUL: check_matmul(c); break;
  case TG_OP_TTNN_CONV2D:
  case TG_OP_TTNN_CONV_TRANSPOSE2D: check_conv2d(c); break;
  case TG_OP_TTNN_MAX_POOL2D:
  case TG_OP_TTNN_AVG_POOL2D: check_pool2d(c); break;
  case TG_OP_TTNN_LAYER_NORM:
  case TG_OP_TTNN_RMS_NORM: check_norm(c); break;
  case TG_OP_TTNN_SCALED_DOT_PRODUCT_ATTENTION: check_attention(c); break;
  case TG_OP_TTNN_SOFTMAX:
    tg_require_element(c, 0, TG_FLOATS);
    tg_require_int(c, TG_KEY_DIMENSION, 0, tg_input(c, 0)->rank - 1);
    tg_expect_shape(c, tg_dims(tg_input(c, 0)));
    break;
  default: return false;
  }
  return true;
}
