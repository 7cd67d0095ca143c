#include "lower/window/windows.h"

#include <string.h>

static bool is_modest(int64_t x) { return x > -(1 << 20) && x < 1 << 20; }

bool tg_is_modest_window(tg_window_dim w) {
  return w.size > 0 && is_modest(w.size) && is_modest(w.stride) && is_modest(w.pad_low) &&
         is_modest(w.pad_high) && is_modest(w.base_dilation) && is_modest(w.window_dilation);
}

static int64_t expanded_size(tg_window_dim w, int64_t size) {
  return (size - 1) * w.base_dilation + 1 + w.pad_low + w.pad_high;
}

bool tg_can_expand_window(tg_window_dim window, int64_t size) {
  return expanded_size(window, size) <= 16 * size + 16;
}

int64_t tg_window_count(tg_window_dim w, int64_t size) {
  return (expanded_size(w, size) - (w.size - 1) * w.window_dilation - 1) / w.stride + 1;
}

static const tg_type *with_size(tg_builder *b, const tg_type *type, int dim, int64_t size) {
  int64_t dims[TG_MAX_RANK];
  memcpy(dims, type->dims, type->rank * sizeof *dims);
  dims[dim] = size;
  return tg_tensor_type(b->scope, type->dtype, (tg_ints){dims, type->rank});
}

/* Sets a list that holds `value` for `dim`, and `others` for the op's other dimensions. */
static void set_along(tg_builder *b, tg_op *op, tg_key key, int dim, int64_t value,
                      int64_t others) {
  int64_t list[TG_MAX_RANK];
  for (int d = 0; d < tg_result_type(op)->rank; d++) list[d] = d == dim ? value : others;
  tg_set_ints(b, op, key, (tg_ints){list, tg_result_type(op)->rank});
}

tg_value *tg_expand_for_window(tg_builder *b, tg_value *x, int dim, tg_window_dim *w,
                               tg_value *filler) {
  const tg_type *type = with_size(b, x->type, dim, expanded_size(*w, x->type->dims[dim]));
  if (w->base_dilation > 1 || w->pad_low < 0 || w->pad_high < 0) {
    x = tg_emit(b, TG_OP_PAD, type, TG_VALUES(x, filler));
    set_along(b, x->op, TG_KEY_EDGE_PADDING_LOW, dim, w->pad_low, 0);
    set_along(b, x->op, TG_KEY_EDGE_PADDING_HIGH, dim, w->pad_high, 0);
    set_along(b, x->op, TG_KEY_INTERIOR_PADDING, dim, w->base_dilation - 1, 0);
  } else if (w->pad_low || w->pad_high) {
    int64_t padding[TG_MAX_RANK][2] = {};
    padding[dim][0] = w->pad_low;
    padding[dim][1] = w->pad_high;
    x = tg_emit(b, TG_OP_TTNN_PAD, type, TG_VALUES(x));
    tg_set_ints(b, x->op, TG_KEY_PADDING, (tg_ints){(const int64_t *)padding, 2 * type->rank});
    tg_set_tensor(b, x->op, TG_KEY_FILL_VALUE, *tg_ttnn_fill_of(filler));
  }
  w->base_dilation = 1;
  w->pad_low = w->pad_high = 0;
  return x;
}

tg_value *tg_simplify_window(tg_builder *b, tg_value *x, int dim, tg_window_dim *w,
                             tg_value *filler) {
  const int64_t begin = tg_max(0, -w->pad_low), end = x->type->dims[dim] + tg_min(0, w->pad_high);
  if (w->base_dilation > 1 || begin >= end) return tg_expand_for_window(b, x, dim, w, filler);
  w->pad_low = tg_max(0, w->pad_low);
  w->pad_high = tg_max(0, w->pad_high);
  return tg_ttnn_slice(b, x, dim, begin, end);
}

tg_value *tg_slice_tap(tg_builder *b, tg_value *x, int dim, tg_window_dim w, int64_t tap) {
  const int64_t count = tg_window_count(w, x->type->dims[dim]), begin = tap * w.window_dilation;
  const int64_t end = begin + (count - 1) * w.stride + 1;
  if (w.stride == 1) return tg_ttnn_slice(b, x, dim, begin, end);
  tg_value *y =
      tg_emit(b, TG_OP_TTNN_SLICE_STATIC, with_size(b, x->type, dim, count), TG_VALUES(x));
  set_along(b, y->op, TG_KEY_BEGINS, dim, begin, 0);
  tg_set_ints(b, y->op, TG_KEY_ENDS, tg_dims(with_size(b, x->type, dim, end)));
  set_along(b, y->op, TG_KEY_STEPS, dim, w.stride, 1);
  return y;
}

tg_value *tg_emit_windowed(tg_builder *b, tg_opcode code, tg_values operands,
                           const tg_window_dim w[2], int64_t channels) {
  const tg_type *image = operands.items[0]->type;
  const tg_ints dims = TG_INTS(image->dims[0], tg_window_count(w[0], image->dims[1]),
                               tg_window_count(w[1], image->dims[2]), channels);
  tg_value *y = tg_emit(b, code, tg_tensor_type(b->scope, image->dtype, dims), operands);
  tg_set_ints(b, y->op, TG_KEY_STRIDE, TG_INTS(w[0].stride, w[1].stride));
  tg_set_ints(b, y->op, TG_KEY_PADDING,
              TG_INTS(w[0].pad_low, w[0].pad_high, w[1].pad_low, w[1].pad_high));
  tg_set_ints(b, y->op, TG_KEY_DILATION, TG_INTS(w[0].window_dilation, w[1].window_dilation));
  return y;
}
