/* reduce_window with a plain operator. Windows are separable, so dimensions are reduced in turn: by
 * pools two at a time, or tap by tap where TTNN has no such pool. */
#include "ir/regions.h"
#include "lower/window/windows.h"

static bool changes_anything(tg_window_dim w) {
  return w.size > 1 || w.stride > 1 || w.base_dilation > 1 || w.pad_low || w.pad_high;
}

static bool has_pool(tg_region_kind kind, tg_dtype dtype) {
  return tg_is_float(dtype) && kind != TG_REGION_MULTIPLY;
}

static tg_opcode operator_of(tg_region_kind kind, tg_dtype dtype) {
  static const tg_opcode codes[] = {[TG_REGION_ADD] = TG_OP_ADD,
                                    [TG_REGION_MULTIPLY] = TG_OP_MULTIPLY,
                                    [TG_REGION_MAX] = TG_OP_MAXIMUM,
                                    [TG_REGION_MIN] = TG_OP_MINIMUM};
  return tg_elementwise_twin(codes[kind], dtype);
}

static tg_value *identity_of(tg_builder *b, tg_region_kind kind, tg_dtype dtype) {
  return tg_ttnn_full(b, tg_scalar_type(b->scope, dtype), tg_identity_bits(kind, dtype));
}

static tg_value *reduce_taps(tg_builder *b, tg_value *x, int dim, tg_window_dim window,
                             tg_region_kind kind) {
  const tg_dtype dtype = x->type->dtype;
  x = tg_expand_for_window(b, x, dim, &window, identity_of(b, kind, dtype));
  tg_value *total = tg_slice_tap(b, x, dim, window, 0);
  for (int64_t tap = 1; tap < window.size; tap++)
    total =
        tg_ttnn_binary(b, operator_of(kind, dtype), total, tg_slice_tap(b, x, dim, window, tap));
  return total;
}

/* Pools `count` neighbouring dimensions, 1 or 2. Channels are what follows them, or else the
 * dimension before, as in NCHW. */
static tg_value *pool(tg_builder *b, tg_value *x, int first, int count, const tg_window_dim *all,
                      tg_region_kind kind) {
  const int rank = x->type->rank, last = first + count - 1;
  tg_window_dim windows[] = {count == 2 ? all[first] : TG_UNIT_WINDOW, all[last]};
  tg_value *filler = identity_of(b, kind, x->type->dtype);
  for (int d = first; d <= last; d++)
    x = tg_simplify_window(b, x, d, &windows[d + 1 - last], filler);

  int64_t dims[TG_MAX_RANK];
  for (int d = 0; d < rank; d++) dims[d] = x->type->dims[d];
  const bool is_planar = last == rank - 1 && first > 0;
  const int64_t images = tg_ints_product((tg_ints){dims, first - is_planar}),
                height = count == 2 ? dims[first] : 1;
  const int64_t channels =
      is_planar ? dims[first - 1] : tg_ints_product((tg_ints){dims + last + 1, rank - last - 1});
  x = is_planar
          ? tg_ttnn_permute(b, tg_ttnn_reshape(b, x, TG_INTS(images, channels, height, dims[last])),
                            TG_INTS(0, 2, 3, 1))
          : tg_ttnn_reshape(b, x, TG_INTS(images, height, dims[last], channels));

  x = tg_emit_windowed(b, kind == TG_REGION_MAX ? TG_OP_TTNN_MAX_POOL2D : TG_OP_TTNN_AVG_POOL2D,
                       TG_VALUES(x), windows, channels);
  tg_set_ints(b, x->op, TG_KEY_KERNEL_SIZE, TG_INTS(windows[0].size, windows[1].size));
  if (kind == TG_REGION_ADD) tg_set_int(b, x->op, TG_KEY_DIVISOR_OVERRIDE, 1);
  dims[first] = x->type->dims[1];
  dims[last] = x->type->dims[2];
  if (is_planar) x = tg_ttnn_permute(b, x, TG_INTS(0, 3, 1, 2));
  return tg_ttnn_reshape(b, x, (tg_ints){dims, rank});
}

static tg_value *reduce_windows(tg_builder *b, tg_value *x, const tg_window_dim *windows,
                                tg_region_kind kind) {
  const tg_dtype dtype = x->type->dtype;
  if (kind == TG_REGION_MIN && has_pool(kind, dtype)) {
    x = reduce_windows(b, tg_ttnn_unary(b, TG_OP_TTNN_NEG, x), windows, TG_REGION_MAX);
    return tg_ttnn_unary(b, TG_OP_TTNN_NEG, x);
  }
  for (int d = x->type->rank - 1, passes = 0; d >= 0; d--) {
    if (!changes_anything(windows[d])) continue;
    const int count = has_pool(kind, dtype) && d > 0 && changes_anything(windows[d - 1]) ? 2 : 1;
    d -= count - 1;
    /* Narrow floats are rounded once, at the end. */
    bool is_last = true;
    for (int outer = 0; outer < d; outer++) is_last &= !changes_anything(windows[outer]);
    const bool rounds_again = kind == TG_REGION_MULTIPLY || (kind == TG_REGION_ADD && !is_last);
    if (!passes++ && rounds_again && tg_is_float(dtype) && tg_bytes_of(dtype) < 4)
      x = tg_ttnn_typecast(b, x, TG_F32);
    x = has_pool(kind, dtype) ? pool(b, x, d, count, windows, kind)
                              : reduce_taps(b, x, d, windows[d], kind);
  }
  return tg_ttnn_typecast(b, x, dtype);
}

bool tg_lower_pooling(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  if (op->result_count != 1) return false;
  const tg_type *input = tg_operand_type(op, 0), *type = tg_result_type(op);
  const tg_region_kind kind = tg_region_kind_of(op);
  if (kind < TG_REGION_ADD || kind > TG_REGION_MIN || !tg_is_computable(input->dtype) ||
      !tg_is_computable(type->dtype) || !tg_element_count(input))
    return false;
  tg_window_dim windows[TG_MAX_RANK];
  for (int d = 0; d < type->rank; d++) {
    const tg_window_dim w = windows[d] = tg_window_of(op, d);
    const bool is_unrolled = !has_pool(kind, type->dtype);
    if (!tg_is_modest_window(w) || (is_unrolled && w.size > TG_MAX_UNROLLED_TAPS)) return false;
    if (!tg_can_expand_window(w, input->dims[d])) return false;
  }
  tg_value *x = tg_ttnn_typecast(b, tg_lowered_operand(r, op, 0), type->dtype);
  tg_value *init = tg_ttnn_typecast(b, tg_lowered_operand(r, op, 1), type->dtype);
  tg_value *y = reduce_windows(b, x, windows, kind);
  if (y == x || !tg_is_identity(kind, init))
    y = tg_ttnn_binary(b, operator_of(kind, type->dtype), y, init);
  return tg_lower_to(r, op, y);
}
