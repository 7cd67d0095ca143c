/* ttnn.conv2d, conv_transpose2d and the pools: choosing a method, and the layouts that it reads. */
#include "schedule/convolution/blocks.h"
#include "schedule/fusion/fusion.h"
#include "schedule/matmul.h"

#include <math.h>

static tg_slide slide_of(const tg_op *op, int side, int64_t taps) {
  return (tg_slide){.inputs = tg_operand_type(op, 0)->dims[TG_Y + side],
                    .outputs = tg_result_type(op)->dims[TG_Y + side],
                    .taps = taps,
                    .stride = tg_get_ints(op, TG_KEY_STRIDE).at[side],
                    .dilation = tg_get_ints(op, TG_KEY_DILATION).at[side],
                    .pad = tg_get_ints(op, TG_KEY_PADDING).at[2 * side]};
}

/* A step that is never taken is made 1, so that it rules out no method. */
static void drop_unused_steps(tg_slide *slide) {
  if (slide->outputs == 1) slide->stride = 1;
  if (slide->taps <= 1) slide->dilation = 1;
}

static tg_convolution *start_detail(tg_scheduler *s, const tg_op *op, const int64_t taps[2],
                                    int64_t groups) {
  tg_convolution *c = TG_NEW(tg_plan_scope(s), tg_convolution);
  c->y = slide_of(op, 0, taps[0]);
  c->x = slide_of(op, 1, taps[1]);
  c->groups = groups;
  c->inputs = tg_operand_type(op, 0)->dims[TG_CHANNEL] / groups;
  c->outputs = tg_result_type(op)->dims[TG_CHANNEL] / groups;
  if (op->code != TG_OP_TTNN_CONV_TRANSPOSE2D) {
    drop_unused_steps(&c->y);
    drop_unused_steps(&c->x);
  }
  return c;
}

static tg_step *add_step(tg_scheduler *s, tg_convolution *c, int64_t scratch_bytes) {
  const bool has_weights = c->weights.buffer;
  tg_step *step = tg_add_step(s, has_weights ? TG_STEP_CONVOLUTION : TG_STEP_POOLING, c);
  tg_step_reads(s, step, &c->input);
  if (c->packed.buffer) tg_step_reads(s, step, &c->packed);
  if (has_weights && (!c->packed.buffer || c->method == TG_CONVOLVE_WINOGRAD))
    tg_step_reads(s, step, &c->weights);
  tg_step_writes(s, step, &c->out);
  step->scratch_bytes = scratch_bytes;
  step->flops = (1 + has_weights) * (double)tg_view_count(&c->out) *
                (double)(c->inputs * c->y.taps * c->x.taps);
  return step;
}

static tg_view reshaped(tg_view view, tg_ints dims) {
  tg_view result;
  tg_reshape_view(&view, dims, &result);
  return result;
}

/* A copy of `view` whose dimensions lie in memory in this order. */
static tg_view stored_in_order(tg_scheduler *s, const tg_view *view, tg_ints order) {
  const tg_view from = tg_permute_view(view, order);
  const tg_view to = tg_temporary(s, from.dtype, tg_view_dims(&from));
  tg_add_copy(s, &to, &from);
  int64_t inverse[TG_MAX_RANK];
  for (int d = 0; d < order.count; d++) inverse[order.at[d]] = d;
  return tg_permute_view(&to, (tg_ints){inverse, order.count});
}

static void make_filters_contiguous(tg_scheduler *s, tg_convolution *c) {
  const tg_ints order = TG_INTS(TG_FILTER_Y, TG_FILTER_X, TG_FILTER_INPUT, TG_FILTER);
  const tg_view permuted = tg_permute_view(&c->weights, order);
  if (!tg_is_dense(&permuted)) c->weights = stored_in_order(s, &c->weights, order);
  const int64_t filters = c->weights.dims[TG_FILTER];
  c->weights.strides[TG_FILTER] = 1;
  c->weights.strides[TG_FILTER_INPUT] = filters;
}

/* Makes each filter a group, and stores a pixel's channels in the order [input][filter]. */
static void spread_channels(tg_scheduler *s, tg_convolution *c) {
  const int64_t images = c->input.dims[TG_IMAGE], pixels = images * c->y.inputs * c->x.inputs;
  tg_view spread = reshaped(c->input, TG_INTS(pixels, c->groups, c->inputs, 1));
  spread.dims[3] = c->outputs;
  spread.strides[3] = 0;
  spread = stored_in_order(s, &spread, TG_INTS(0, 2, 1, 3));
  c->groups *= c->outputs;
  c->outputs = 1;
  c->input = tg_dense_view(spread.buffer, spread.dtype,
                           TG_INTS(images, c->y.inputs, c->x.inputs, c->inputs * c->groups));
}

static tg_step *add_depthwise(tg_scheduler *s, tg_convolution *c) {
  if (c->outputs > 1 || c->inputs > 1) spread_channels(s, c);
  if (c->weights.strides[TG_FILTER] != 1) make_filters_contiguous(s, c);
  c->stencil.kind = TG_STENCIL_COLUMN_WEIGHTS;
  return add_step(s, c, tg_block_depthwise(c) ? 0 : tg_block_stencil(c));
}

static tg_step *add_dots(tg_scheduler *s, tg_convolution *c) {
  if (c->weights.strides[TG_FILTER_INPUT] != 1)
    c->weights = stored_in_order(s, &c->weights,
                                 TG_INTS(TG_FILTER, TG_FILTER_Y, TG_FILTER_X, TG_FILTER_INPUT));
  c->stencil.kind = TG_STENCIL_DOT;
  return add_step(s, c, tg_block_stencil(c));
}

static tg_step *add_product(tg_scheduler *s, tg_convolution *c, bool is_frozen) {
  const int tile = tg_winograd_tile(c, is_frozen);
  const bool has_runs = c->weights.strides[TG_FILTER] == 1 || tg_stages_filters(c) ||
                        (!tile && c->weights.strides[TG_FILTER_INPUT] == 1);
  if (!has_runs || tg_merges_taps(c)) make_filters_contiguous(s, c);
  int64_t packed_bytes;
  const int64_t scratch_bytes = tile ? tg_block_winograd(c, tile, is_frozen, &packed_bytes)
                                     : tg_block_directly(c, is_frozen, &packed_bytes);
  if (packed_bytes) {
    const tg_dtype dtype = tile ? TG_F32 : c->out.dtype;
    c->packed = tg_temporary(s, dtype, TG_INTS(packed_bytes / tg_bytes_of(dtype)));
    tg_step *pack = tg_add_step(s, TG_STEP_FILTER, c);
    tg_step_reads(s, pack, &c->weights);
    tg_step_writes(s, pack, &c->packed);
    pack->scratch_bytes = scratch_bytes;
  }
  return add_step(s, c, scratch_bytes);
}

static bool maps_one_to_one(const tg_slide *slide) {
  return slide->taps <= 1 && slide->stride <= 1 && !slide->pad && slide->outputs == slide->inputs;
}

static bool is_pointwise(const tg_convolution *c) {
  return maps_one_to_one(&c->y) && maps_one_to_one(&c->x) && c->groups == 1;
}

/* Its input and its output are dense. With `is_result`, the output may be given an epilogue. */
static void add_channels_last(tg_scheduler *s, tg_convolution *c, bool is_frozen, bool is_result) {
  if (is_result && is_pointwise(c)) {
    const tg_view pixels =
        reshaped(c->input, TG_INTS(tg_view_count(&c->input) / c->inputs, c->inputs));
    const tg_view filters =
        reshaped(tg_permute_view(&c->weights, TG_INTS(1, 0, 2, 3)), TG_INTS(c->inputs, c->outputs));
    tg_add_matmul(s, &c->out, &pixels, &filters, is_frozen);
    return;
  }
  const bool is_depthwise = c->inputs == 1 ? c->groups > 1 && c->outputs < 16
                                           : c->groups >= 8 && c->inputs < 32 && c->outputs <= 4;
  tg_step *step = is_depthwise            ? add_depthwise(s, c)
                  : tg_has_few_filters(c) ? add_dots(s, c)
                                          : add_product(s, c, is_frozen);
  if (is_result) step->product = &c->out;
}

/* Only an argument's layout is settled. Whatever else makes an image can store it either way. */
static bool arrives_planar(const tg_value *image) {
  const tg_op *permute = tg_made_by(image, TG_OP_TTNN_PERMUTE);
  if (image->type->dims[TG_CHANNEL] == 1) return true;
  if (!permute || tg_get_ints(permute, TG_KEY_PERMUTATION).at[TG_X] != 3) return false;
  const tg_value *source = permute->operands[0];
  while (tg_made_by(source, TG_OP_TTNN_RESHAPE)) source = source->op->operands[0];
  return !source->op;
}

static bool has_dense_planes(const tg_view *view) {
  tg_view plane = *view;
  plane.dims[TG_IMAGE] = plane.dims[TG_CHANNEL] = 1;
  return tg_is_dense(&plane) && tg_view_count(&plane) > 1;
}

/* Sets `out`, and says whether the images are planar both before and after. */
static bool stays_planar(tg_scheduler *s, const tg_op *op, tg_convolution *c) {
  if (!arrives_planar(op->operands[0])) return false;
  c->out = tg_result_view(s, op->results[0]);
  return has_dense_planes(&c->out);
}

static bool add_planar_stencil(tg_scheduler *s, const tg_op *op, tg_convolution *c) {
  if (c->x.outputs < 12 && c->groups * c->inputs >= 8) return false;
  tg_convolution trial = *c;
  if (tg_block_planar_stencil(&trial) < 0) return false;
  c->input = tg_operand_view(s, op->operands[0]);
  if (op->operand_count > 1) c->weights = tg_operand_view(s, op->operands[1]);
  add_step(s, c, tg_block_planar_stencil(c));
  return true;
}

static bool add_planar_matmul(tg_scheduler *s, const tg_convolution *c) {
  const tg_view in = tg_permute_view(&c->input, TG_INTS(0, 3, 1, 2)),
                out = tg_permute_view(&c->out, TG_INTS(0, 3, 1, 2));
  if (!is_pointwise(c) || !tg_is_dense(&in) || !tg_is_dense(&out)) return false;
  const int64_t images = in.dims[TG_IMAGE], pixels = c->y.inputs * c->x.inputs;
  const tg_view filters = reshaped(c->weights, TG_INTS(1, c->outputs, c->inputs));
  const tg_view planes = reshaped(in, TG_INTS(images, c->inputs, pixels));
  const tg_view product = reshaped(out, TG_INTS(images, c->outputs, pixels));
  tg_add_matmul(s, &product, &filters, &planes, false);
  return true;
}

static bool add_planar(tg_scheduler *s, const tg_op *op, tg_convolution *c, bool is_frozen) {
  const int64_t taps = c->y.taps * c->x.taps;
  c->stencil.kind = TG_STENCIL_ONE_WEIGHT;
  if (c->outputs <= (c->inputs == 1 ? 8 : 3) && taps > 1) return add_planar_stencil(s, op, c);
  if (tg_bytes_of(c->out.dtype) < 4 || taps > 256 || tg_winograd_tile(c, is_frozen)) return false;
  c->input = tg_operand_view(s, op->operands[0]);
  c->weights = tg_operand_view(s, op->operands[1]);
  if (!tg_has_dense_filters(c)) c->weights = stored_in_order(s, &c->weights, TG_INTS(0, 1, 2, 3));
  if (!add_planar_matmul(s, c)) add_step(s, c, tg_block_planes(c));
  return true;
}

/* Strides of dimensions of size 1 are filled in, as the steps count pixels across them. */
static tg_view with_dense_strides(tg_view view) {
  tg_dense_strides(tg_view_dims(&view), view.strides);
  return view;
}

static void use_dense_images(tg_scheduler *s, const tg_op *op, tg_convolution *c) {
  c->input = with_dense_strides(tg_dense_operand(s, op->operands[0]));
  c->out = with_dense_strides(tg_dense_result(s, op->results[0]));
}

/* Outputs `phase`, `phase + stride` and so on of a transposed convolution are a plain convolution
 * by some of its taps, backwards. This narrows the slide and the views to them. */
static void take_phase(tg_slide *slide, int64_t phase, tg_view *weights, tg_view *out, int side) {
  int64_t common = slide->stride;
  for (int64_t rest = slide->dilation, next; rest; common = rest, rest = next) next = common % rest;
  const int64_t tap_step = slide->stride / common;
  int64_t last = slide->taps - 1;
  while ((phase + slide->pad - last * slide->dilation) % slide->stride) last--;
  weights->offset += last * weights->strides[TG_FILTER_Y + side];
  weights->strides[TG_FILTER_Y + side] *= -tap_step;
  out->offset += phase * out->strides[TG_Y + side];
  out->strides[TG_Y + side] *= slide->stride;
  *slide = (tg_slide){.inputs = slide->inputs,
                      .outputs = tg_ceil_div(slide->outputs - phase, slide->stride),
                      .taps = last / tap_step + 1,
                      .stride = 1,
                      .dilation = slide->dilation / common,
                      .pad = (last * slide->dilation - phase - slide->pad) / slide->stride};
  weights->dims[TG_FILTER_Y + side] = slide->taps;
  out->dims[TG_Y + side] = slide->outputs;
}

/* [group * input, output, y, x] as [group * output, input, y, x]. */
static tg_view swap_channels(tg_scheduler *s, const tg_convolution *c, tg_view weights) {
  if (c->groups == 1) return tg_permute_view(&weights, TG_INTS(1, 0, 2, 3));
  const tg_view split =
      reshaped(weights, TG_INTS(c->groups, c->inputs, c->outputs, c->y.taps, c->x.taps));
  const tg_view stored = stored_in_order(s, &split, TG_INTS(3, 4, 1, 0, 2));
  weights = tg_dense_view(stored.buffer, stored.dtype,
                          TG_INTS(c->y.taps, c->x.taps, c->inputs, c->groups * c->outputs));
  return tg_permute_view(&weights, TG_INTS(3, 2, 0, 1));
}

static void add_fill(tg_scheduler *s, const tg_view *to, double value) {
  tg_scope *scope = tg_plan_scope(s);
  tg_tensor fill = {.type = tg_scalar_type(scope, to->dtype), .data = TG_NEW(scope, uint64_t)};
  tg_store_bits(to->dtype, fill.data, 0, tg_encode_float(to->dtype, value));
  tg_write_fill(s, to, &fill);
}

/* Lowering makes neither of these, but TTNN text may hold other types or an empty operand. Returns
 * whether the op is done with, as a fill with `value`. */
static bool settle_odd_operands(tg_scheduler *s, const tg_op *op, double value) {
  const tg_dtype dtype = tg_result_type(op)->dtype;
  bool is_empty = false;
  for (int i = 0; i < op->operand_count; i++) {
    const tg_type *type = tg_operand_type(op, i);
    if (type->dtype != dtype || !tg_is_float(dtype) || !tg_is_computable(dtype))
      tg_raise(tg_plan_scope(s), TG_UNSUPPORTED, op->location, "%s cannot make %s from %s",
               tg_ops[op->code].name, tg_dtypes[dtype].name, tg_dtypes[type->dtype].name);
    is_empty |= !tg_element_count(type);
  }
  if (!is_empty) return false;
  const tg_view result = tg_result_view(s, op->results[0]);
  add_fill(s, &result, value);
  return true;
}

/* Tap t is in the phase of outputs t * dilation - pad, and the phases repeat after `count` taps. */
static int64_t phase_of(const tg_slide *slide, int64_t tap) {
  return ((tap * slide->dilation - slide->pad) % slide->stride + slide->stride) % slide->stride;
}
static int64_t phase_count(const tg_slide *slide) {
  int64_t count = 1;
  while (count < slide->taps && phase_of(slide, count) != phase_of(slide, 0)) count++;
  return count;
}

static void add_transposed(tg_scheduler *s, const tg_op *op, tg_convolution *whole,
                           bool is_frozen) {
  whole->input = with_dense_strides(tg_dense_operand(s, op->operands[0]));
  whole->weights = swap_channels(s, whole, tg_operand_view(s, op->operands[1]));
  const tg_view result = tg_result_view(s, op->results[0]);
  const int64_t down = phase_count(&whole->y), across = phase_count(&whole->x);
  if (down < whole->y.stride || across < whole->x.stride) add_fill(s, &result, 0);
  for (int64_t i = 0; i < down * across; i++) {
    const int64_t y = phase_of(&whole->y, i / across), x = phase_of(&whole->x, i % across);
    if (y >= whole->y.outputs || x >= whole->x.outputs) continue;
    tg_convolution *c = tg_duplicate(tg_plan_scope(s), whole, 1, sizeof *whole);
    tg_view part = result;
    take_phase(&c->y, y, &c->weights, &part, 0);
    take_phase(&c->x, x, &c->weights, &part, 1);
    c->out = with_dense_strides(tg_temporary(s, part.dtype, tg_view_dims(&part)));
    add_channels_last(s, c, is_frozen, false);
    tg_add_copy(s, &part, &c->out);
  }
}

bool tg_plan_convolution(tg_scheduler *s, const tg_op *op) {
  if (settle_odd_operands(s, op, 0)) return true;
  tg_convolution *c = start_detail(s, op, tg_operand_type(op, 1)->dims + TG_FILTER_Y,
                                   tg_get_int(op, TG_KEY_GROUPS));
  const bool is_frozen = tg_is_frozen(s, op->operands[1]);
  if (op->code == TG_OP_TTNN_CONV_TRANSPOSE2D) {
    add_transposed(s, op, c, is_frozen);
  } else if (!stays_planar(s, op, c) || !add_planar(s, op, c, is_frozen)) {
    use_dense_images(s, op, c);
    c->weights = tg_operand_view(s, op->operands[1]);
    add_channels_last(s, c, is_frozen, true);
  }
  return true;
}

bool tg_plan_pooling(tg_scheduler *s, const tg_op *op) {
  if (settle_odd_operands(s, op, op->code == TG_OP_TTNN_MAX_POOL2D ? -INFINITY : 0)) return true;
  const int64_t *taps = tg_get_ints(op, TG_KEY_KERNEL_SIZE).at,
                divisor = tg_get_int(op, TG_KEY_DIVISOR_OVERRIDE);
  tg_convolution *c = start_detail(s, op, taps, tg_result_type(op)->dims[TG_CHANNEL]);
  c->stencil.kind = op->code == TG_OP_TTNN_MAX_POOL2D ? TG_STENCIL_MAX : TG_STENCIL_AVERAGE;
  c->stencil.divisor = divisor ? (double)divisor : (double)taps[0] * (double)taps[1];
  if (stays_planar(s, op, c) && add_planar_stencil(s, op, c)) return true;
  use_dense_images(s, op, c);
  add_step(s, c, tg_block_stencil(c))->product = &c->out;
  return true;
}
