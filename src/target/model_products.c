/* Matmuls and convolutions, as products of tiles. */
#include "ir/card.h"
#include "ir/ttnn_builder.h"
#include "target/model.h"

static tg_value *tilized(tg_builder *b, tg_value *x) {
  x = tg_ttnn_typecast(b, x, TG_F32);
  return tg_emit(b, TG_OP_CARD_TILIZE, tg_tiles_type(b->scope, x->type, 0), TG_VALUES(x));
}

/* Each factor has `count` matrices, or one. */
static tg_value *multiply(tg_builder *b, const tg_op *op, tg_value *x, tg_value *y, int64_t count) {
  int64_t rows = x->type->dims[x->type->rank - 2], columns = y->type->dims[y->type->rank - 1];
  tg_value *left = tilized(b, x), *right = tilized(b, y);
  tg_value *sums =
      tg_emit(b, TG_OP_CARD_MATMUL, tg_tensor_type(b->scope, TG_F32, TG_INTS(count, rows, columns)),
              TG_VALUES(left, right));
  tg_set_int(b, sums->op, TG_KEY_COMPUTE_CONFIG, tg_get_int(op, TG_KEY_COMPUTE_CONFIG));
  return sums;
}

static tg_value *factor(tg_builder *b, tg_value *x, bool is_transposed, tg_ints batch) {
  int64_t order[TG_MAX_RANK], dims[TG_MAX_RANK];
  int rank = x->type->rank;
  for (int d = 0; d < rank; d++) {
    order[d] = is_transposed && d >= batch.count ? 2 * rank - 3 - d : d;
    dims[d] = d < batch.count ? batch.at[d] : x->type->dims[order[d]];
  }
  bool is_shared = tg_ints_all((tg_ints){x->type->dims, batch.count}, 1);
  x = tg_ttnn_permute(b, x, (tg_ints){order, rank});
  return is_shared ? x : tg_ttnn_broadcast(b, x, (tg_ints){dims, rank});
}

static tg_value *matmul(tg_builder *b, const tg_op *op, tg_value *x, tg_value *y) {
  tg_ints batch = {tg_result_type(op)->dims, x->type->rank - 2};
  x = factor(b, x, tg_get_int(op, TG_KEY_TRANSPOSE_LHS), batch);
  y = factor(b, y, tg_get_int(op, TG_KEY_TRANSPOSE_B), batch);
  return multiply(b, op, x, y, tg_ints_product(batch));
}

/* Pads, and for a transposed convolution also spreads, the height and the width. */
static tg_value *padded_input(tg_builder *b, const tg_op *op, tg_value *x, const int64_t *kernel) {
  const int64_t *padding = tg_get_ints(op, TG_KEY_PADDING).at;
  int64_t low[4] = {}, high[4] = {}, interior[4] = {}, dims[4];
  for (int64_t d = 0; d < 2; d++) {
    low[1 + d] = padding[2 * d];
    high[1 + d] = padding[2 * d + 1];
    if (op->code == TG_OP_TTNN_CONV2D) continue;
    int64_t reach = (kernel[d] - 1) * tg_get_ints(op, TG_KEY_DILATION).at[d];
    low[1 + d] = reach - low[1 + d];
    high[1 + d] = reach - high[1 + d] + tg_get_ints(op, TG_KEY_OUTPUT_PADDING).at[d];
    interior[1 + d] = tg_get_ints(op, TG_KEY_STRIDE).at[d] - 1;
  }
  for (int d = 0; d < 4; d++)
    dims[d] = low[d] + high[d] + (x->type->dims[d] - 1) * (interior[d] + 1) + 1;
  tg_value *zero = tg_ttnn_real(b, x->type->dtype, 0);
  x = tg_emit(b, TG_OP_PAD, tg_tensor_type(b->scope, x->type->dtype, (tg_ints){dims, 4}),
              TG_VALUES(x, zero));
  tg_set_ints(b, x->op, TG_KEY_EDGE_PADDING_LOW, (tg_ints){low, 4});
  tg_set_ints(b, x->op, TG_KEY_EDGE_PADDING_HIGH, (tg_ints){high, 4});
  tg_set_ints(b, x->op, TG_KEY_INTERIOR_PADDING, (tg_ints){interior, 4});
  return x;
}

/* For each output position and then each tap, the number of its pixel in the padded input. */
static tg_value *tap_pixels(tg_builder *b, const tg_op *op, const tg_type *padded,
                            const int64_t *kernel) {
  bool is_transposed = op->code != TG_OP_TTNN_CONV2D;
  const int64_t *out = tg_result_type(op)->dims, *dilation = tg_get_ints(op, TG_KEY_DILATION).at;
  const int64_t *stride =
      is_transposed ? (const int64_t[]){1, 1} : tg_get_ints(op, TG_KEY_STRIDE).at;
  int64_t width = padded->dims[2], sign = is_transposed ? -1 : 1;
  int64_t counts[] = {out[0], out[1], out[2], kernel[0], kernel[1]};
  int64_t steps[] = {padded->dims[1] * width, stride[0] * width, stride[1],
                     sign * dilation[0] * width, sign * dilation[1]};
  int64_t first = is_transposed ? -(kernel[0] - 1) * steps[3] - (kernel[1] - 1) * steps[4] : 0;
  tg_value *pixels = tg_ttnn_integer(b, TG_I64, first);
  for (int d = 0; d < 5; d++) {
    tg_value *offsets = tg_ttnn_binary(b, TG_OP_TTNN_MULTIPLY, tg_ttnn_arange(b, TG_I64, counts[d]),
                                       tg_ttnn_integer(b, TG_I64, steps[d]));
    pixels = tg_ttnn_binary(b, TG_OP_TTNN_ADD, pixels, tg_ttnn_place(b, offsets, TG_INTS(d), 5));
  }
  return pixels;
}

/* For each group, a row of every window times a matrix of [tap, input channel] by output channel.
 */
static tg_value *convolution(tg_builder *b, const tg_op *op, tg_value *x, tg_value *weight) {
  const int64_t *kernel = weight->type->dims + 2, *out = tg_result_type(op)->dims;
  int64_t groups = tg_get_int(op, TG_KEY_GROUPS), taps = kernel[0] * kernel[1];
  int64_t channels = x->type->dims[3], inputs = channels / groups, outputs = out[3] / groups;
  int64_t positions = out[0] * out[1] * out[2];

  x = padded_input(b, op, x, kernel);
  tg_value *pixels =
      tg_ttnn_reshape(b, tap_pixels(b, op, x->type, kernel), TG_INTS(positions, taps));
  x = tg_ttnn_reshape(b, x, TG_INTS(tg_element_count(x->type) / channels, channels));
  x = tg_emit(b, TG_OP_TTNN_EMBEDDING,
              tg_tensor_type(b->scope, x->type->dtype, TG_INTS(positions, taps, channels)),
              TG_VALUES(pixels, x));
  x = tg_ttnn_permute(b, tg_ttnn_reshape(b, x, TG_INTS(positions, taps, groups, inputs)),
                      TG_INTS(2, 0, 1, 3));
  x = tg_ttnn_reshape(b, x, TG_INTS(groups, positions, taps * inputs));

  if (op->code == TG_OP_TTNN_CONV2D)
    weight = tg_ttnn_permute(b, tg_ttnn_reshape(b, weight, TG_INTS(groups, outputs, inputs, taps)),
                             TG_INTS(0, 3, 2, 1));
  else
    weight = tg_ttnn_permute(b, tg_ttnn_reshape(b, weight, TG_INTS(groups, inputs, outputs, taps)),
                             TG_INTS(0, 3, 1, 2));
  weight = tg_ttnn_reshape(b, weight, TG_INTS(groups, taps * inputs, outputs));
  weight = tg_through_block_floats(b, weight, tg_get_int(op, TG_KEY_CONV2D_CONFIG));
  return tg_ttnn_permute(b, multiply(b, op, x, weight, groups), TG_INTS(1, 0, 2));
}

tg_value *tg_model_product(tg_builder *b, const tg_op *op, tg_value *x, tg_value *y) {
  tg_value *sums = op->code == TG_OP_TTNN_MATMUL ? matmul(b, op, x, y) : convolution(b, op, x, y);
  return tg_ttnn_reshape(b, sums, tg_dims(tg_result_type(op)));
}
