/* convolution, of any rank and layout, as ttnn.conv2d or ttnn.conv_transpose2d. */
#include "lower/window/windows.h"

#include <string.h>

/* The image is [batch, side..., channel], and the weights [output, input, side...]. */
typedef struct convolution {
  tg_value *image, *weights;
  int sides;
  tg_window_dim windows[TG_MAX_RANK];
  int64_t groups;
} convolution;

typedef struct shape {
  int64_t at[TG_MAX_RANK + 1];
  int count;
} shape;

static tg_ints ints_of(const shape *s) { return (tg_ints){s->at, s->count}; }
static shape shape_of(tg_ints ints) {
  shape s = {.count = ints.count};
  for (int d = 0; d < ints.count; d++) s.at[d] = ints.at[d];
  return s;
}
static void insert(shape *s, int at, int64_t value) {
  memmove(s->at + at + 1, s->at + at, (s->count++ - at) * sizeof *s->at);
  s->at[at] = value;
}
static int64_t take(shape *s, int at) {
  const int64_t value = s->at[at];
  memmove(s->at + at, s->at + at + 1, (--s->count - at) * sizeof *s->at);
  return value;
}

/* Which of a tensor's dimensions is which, once sides of size 1 make them two at least. */
typedef struct layout {
  shape dims, order;
} layout;

static layout layout_of(const tg_op *op, const tg_type *type, tg_key first, tg_key feature,
                        tg_key sides) {
  layout l = {shape_of(tg_dims(type)), shape_of(tg_get_ints(op, sides))};
  const bool is_kernel = sides == TG_KEY_KERNEL_SPATIAL_DIMENSIONS;
  const int side = 1 + is_kernel;
  insert(&l.order, is_kernel ? 0 : l.order.count, tg_get_int(op, feature));
  insert(&l.order, 0, tg_get_int(op, first));
  while (l.order.count < 4) {
    const int added = l.order.count == 3 ? (int)l.order.at[side] : 1;
    for (int d = 0; d < l.order.count; d++) l.order.at[d] += l.order.at[d] >= added;
    insert(&l.dims, added, 1);
    insert(&l.order, side, added);
  }
  return l;
}

static tg_value *arranged(tg_builder *b, tg_value *x, layout l, tg_dtype dtype) {
  x = tg_ttnn_reshape(b, tg_ttnn_typecast(b, x, dtype), ints_of(&l.dims));
  return tg_ttnn_permute(b, x, ints_of(&l.order));
}

static tg_value *reversed(tg_builder *b, tg_value *x, tg_ints dims) {
  if (!dims.count) return x;
  x = tg_emit(b, TG_OP_REVERSE, x->type, TG_VALUES(x));
  tg_set_ints(b, x->op, TG_KEY_DIMENSIONS, dims);
  return x;
}

/* Dimension `from` of x, seen as [outer, inner], gives its outer part to the front of `to`. */
static tg_value *move_outer_part(tg_builder *b, tg_value *x, int from, int64_t outer, int to) {
  if (outer == 1) return x;
  shape dims = shape_of(tg_dims(x->type)), split = dims, order = {.count = dims.count + 1};
  split.at[from] /= outer;
  insert(&split, from, outer);
  for (int d = 0; d < order.count; d++) order.at[d] = d;
  insert(&order, to, take(&order, from));
  dims.at[from] /= outer;
  dims.at[to] *= outer;
  x = tg_ttnn_permute(b, tg_ttnn_reshape(b, x, ints_of(&split)), ints_of(&order));
  return tg_ttnn_reshape(b, x, ints_of(&dims));
}

/* Makes the first side's taps into channels, and its outputs into images. */
static void fold_first_side(tg_builder *b, convolution *c, tg_value *zero) {
  tg_window_dim window = c->windows[0];
  tg_value *x = tg_expand_for_window(b, c->image, 1, &window, zero);
  shape dims = shape_of(tg_dims(x->type));
  take(&dims, 1);
  dims.at[0] *= tg_window_count(window, x->type->dims[1]);
  const int64_t inputs = take(&dims, dims.count - 1) / c->groups;
  const int64_t rows = tg_ints_product(ints_of(&dims)) * c->groups;
  tg_values taps = {};
  for (int64_t tap = 0; tap < window.size; tap++) {
    tg_value *seen = tg_ttnn_reshape(b, tg_slice_tap(b, x, 1, window, tap), TG_INTS(rows, inputs));
    TG_PUSH(b->scope, taps, seen);
  }
  x = taps.items[0];
  if (taps.count > 1) {
    x = tg_emit(b, TG_OP_TTNN_CONCAT,
                tg_tensor_type(b->scope, x->type->dtype, TG_INTS(rows, taps.count * inputs)), taps);
    tg_set_int(b, x->op, TG_KEY_DIM, 1);
  }
  insert(&dims, dims.count, c->groups * window.size * inputs);
  c->image = tg_ttnn_reshape(b, x, ints_of(&dims));

  c->weights = move_outer_part(b, c->weights, 2, window.size, 1);
  dims = shape_of(tg_dims(c->weights->type));
  take(&dims, 2);
  c->weights = tg_ttnn_reshape(b, c->weights, ints_of(&dims));
  memmove(c->windows, c->windows + 1, --c->sides * sizeof *c->windows);
}

static int64_t reach_of(tg_window_dim w) { return (w.size - 1) * w.window_dilation; }

/* ttnn.conv_transpose2d counts padding inwards from the window's whole reach. */
static bool is_transposed(const tg_window_dim w[2]) {
  for (int i = 0; i < 2; i++)
    if (w[i].stride > 1 || w[i].pad_low > reach_of(w[i]) ||
        w[i].pad_high >= reach_of(w[i]) + w[i].base_dilation)
      return false;
  return w[0].base_dilation > 1 || w[1].base_dilation > 1;
}

static tg_value *emit_transposed(tg_builder *b, const convolution *c) {
  const tg_window_dim *w = c->windows;
  tg_value *weights = move_outer_part(b, reversed(b, c->weights, TG_INTS(2, 3)), 0, c->groups, 1);
  weights = tg_ttnn_permute(b, weights, TG_INTS(1, 0, 2, 3));
  tg_value *y = tg_emit_windowed(b, TG_OP_TTNN_CONV_TRANSPOSE2D, TG_VALUES(c->image, weights), w,
                                 c->weights->type->dims[0]);
  const int64_t bottom = reach_of(w[0]) - w[0].pad_high, right = reach_of(w[1]) - w[1].pad_high;
  tg_set_ints(b, y->op, TG_KEY_STRIDE, TG_INTS(w[0].base_dilation, w[1].base_dilation));
  tg_set_ints(b, y->op, TG_KEY_PADDING,
              TG_INTS(reach_of(w[0]) - w[0].pad_low, tg_max(bottom, 0),
                      reach_of(w[1]) - w[1].pad_low, tg_max(right, 0)));
  tg_set_ints(b, y->op, TG_KEY_OUTPUT_PADDING, TG_INTS(tg_max(-bottom, 0), tg_max(-right, 0)));
  return y;
}

static tg_value *emit_convolution(tg_builder *b, convolution *c) {
  tg_value *zero = tg_ttnn_real(b, c->image->type->dtype, 0), *y;
  while (c->sides > 2) fold_first_side(b, c, zero);
  if (is_transposed(c->windows)) {
    y = emit_transposed(b, c);
  } else {
    for (int i = 0; i < 2; i++)
      c->image = tg_simplify_window(b, c->image, 1 + i, &c->windows[i], zero);
    y = tg_emit_windowed(b, TG_OP_TTNN_CONV2D, TG_VALUES(c->image, c->weights), c->windows,
                         c->weights->type->dims[0]);
  }
  tg_set_int(b, y->op, TG_KEY_GROUPS, c->groups);
  return y;
}

/* Sums of short integers are exact in f64. False if no float type will do. */
static bool find_arithmetic(const tg_op *op, tg_dtype *dtype) {
  const tg_dtype lhs = tg_operand_type(op, 0)->dtype, rhs = tg_operand_type(op, 1)->dtype;
  const tg_dtype result = tg_result_type(op)->dtype;
  if (!tg_is_computable(lhs) || !tg_is_computable(rhs) || !tg_is_computable(result)) return false;
  *dtype = TG_F64;
  if (!tg_is_float(result))
    return tg_is_integer(result) && tg_is_integer(lhs) && tg_is_integer(rhs) &&
           tg_dtypes[lhs].bits + tg_dtypes[rhs].bits <= 32 &&
           tg_element_count(tg_operand_type(op, 1)) <
               1LL << (53 - tg_dtypes[lhs].bits - tg_dtypes[rhs].bits);
  if (lhs != TG_F64 && rhs != TG_F64 && result != TG_F64)
    *dtype = lhs == rhs && lhs == result ? result : TG_F32;
  return true;
}

/* False for windows that would take far more memory to spell out than the op's own tensors. */
static bool find_windows(const tg_op *op, convolution *c) {
  const tg_ints sides = tg_get_ints(op, TG_KEY_INPUT_SPATIAL_DIMENSIONS);
  bool can_expand = true;
  c->sides = (int)tg_max(sides.count, 2);
  c->windows[0] = c->windows[1] = TG_UNIT_WINDOW;
  for (int d = 0; d < sides.count; d++) {
    const tg_window_dim w = c->windows[c->sides - sides.count + d] = tg_window_of(op, d);
    if (!tg_is_modest_window(w)) return false;
    const bool fits = tg_can_expand_window(w, tg_operand_type(op, 0)->dims[sides.at[d]]);
    if (d < sides.count - 2 && (!fits || w.size > TG_MAX_UNROLLED_TAPS)) return false;
    can_expand &= fits || w.base_dilation == 1;
  }
  return c->sides + 3 <= TG_MAX_RANK && (can_expand || is_transposed(c->windows + c->sides - 2));
}

/* Takes zeros that were padded onto the image's sides into the windows. */
static tg_value *absorb_padding(const tg_op *op, tg_value *image, convolution *c) {
  const tg_op *pad = tg_made_by(image, TG_OP_TTNN_PAD);
  const tg_ints sides = tg_get_ints(op, TG_KEY_INPUT_SPATIAL_DIMENSIONS);
  if (!pad || !tg_element_count(tg_operand_type(pad, 0)) ||
      tg_load_bits(image->type->dtype, tg_get_tensor(pad, TG_KEY_FILL_VALUE)->data, 0))
    return image;
  convolution padded = *c;
  const int64_t *widths = tg_get_ints(pad, TG_KEY_PADDING).at;
  for (int d = 0; d < image->type->rank; d++, widths += 2) {
    if (!widths[0] && !widths[1]) continue;
    if (!tg_ints_contain(sides, d)) return image;
    tg_window_dim *w = &padded.windows[c->sides - sides.count + tg_ints_find(sides, d)];
    w->pad_low += widths[0];
    w->pad_high += widths[1];
    if (w->base_dilation > 1 || !tg_is_modest_window(*w)) return image;
  }
  *c = padded;
  return pad->operands[0];
}

static tg_value *in_result_layout(tg_builder *b, const tg_op *op, tg_value *y) {
  const tg_type *type = tg_result_type(op);
  const layout l = layout_of(op, type, TG_KEY_OUTPUT_BATCH_DIMENSION,
                             TG_KEY_OUTPUT_FEATURE_DIMENSION, TG_KEY_OUTPUT_SPATIAL_DIMENSIONS);
  shape dims = l.order, inverse = l.order;
  for (int d = 0; d < l.order.count; d++) {
    dims.at[d] = l.dims.at[l.order.at[d]];
    inverse.at[l.order.at[d]] = d;
  }
  y = tg_ttnn_permute(b, tg_ttnn_reshape(b, y, ints_of(&dims)), ints_of(&inverse));
  if (tg_is_integer(type->dtype)) y = tg_ttnn_typecast(b, y, TG_I64);
  return tg_ttnn_typecast(b, tg_ttnn_reshape(b, y, tg_dims(type)), type->dtype);
}

bool tg_lower_convolution(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  convolution c;
  tg_dtype dtype;
  if (!find_arithmetic(op, &dtype)) return false;
  if (!tg_element_count(tg_operand_type(op, 0)) || !tg_element_count(tg_operand_type(op, 1)))
    return tg_lower_to(r, op, tg_ttnn_full(b, tg_result_type(op), 0));
  if (!find_windows(op, &c)) return false;

  tg_value *unpadded = absorb_padding(op, tg_lowered_operand(r, op, 0), &c);
  const layout image = layout_of(op, unpadded->type, TG_KEY_INPUT_BATCH_DIMENSION,
                                 TG_KEY_INPUT_FEATURE_DIMENSION, TG_KEY_INPUT_SPATIAL_DIMENSIONS);
  const layout weights =
      layout_of(op, tg_operand_type(op, 1), TG_KEY_KERNEL_OUTPUT_FEATURE_DIMENSION,
                TG_KEY_KERNEL_INPUT_FEATURE_DIMENSION, TG_KEY_KERNEL_SPATIAL_DIMENSIONS);
  shape flipped = {.count = 0};
  for (int d = 0; d < c.sides; d++)
    if (c.windows[d].reversed) flipped.at[flipped.count++] = 2 + d;
  c.image = arranged(b, unpadded, image, dtype);
  c.weights =
      reversed(b, arranged(b, tg_lowered_operand(r, op, 1), weights, dtype), ints_of(&flipped));

  /* Groups of images become groups of channels. */
  const int64_t batch_groups = tg_get_int(op, TG_KEY_BATCH_GROUP_COUNT);
  c.groups = tg_get_int(op, TG_KEY_FEATURE_GROUP_COUNT) * batch_groups;
  c.image = move_outer_part(b, c.image, 0, batch_groups, c.sides + 1);
  return tg_lower_to(r, op, in_result_layout(b, op, emit_convolution(b, &c)));
}
