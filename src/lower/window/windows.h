/* What the rules for ops with sliding windows share. */
#pragma once

#include "ir/attr_views.h"
#include "lower/rules.h"

/* A window that is spelled out tap by tap has at most this many. */
constexpr int TG_MAX_UNROLLED_TAPS = 128;

#define TG_UNIT_WINDOW \
  ((tg_window_dim){.size = 1, .stride = 1, .base_dilation = 1, .window_dilation = 1})

/* Whether sums and products of its numbers are far from overflow. */
bool tg_is_modest_window(tg_window_dim window);
/* Whether padding and dilating a side of `size` would leave it at most a few times longer. */
bool tg_can_expand_window(tg_window_dim window, int64_t size);
int64_t tg_window_count(tg_window_dim window, int64_t size);

/* Dilates and pads dimension `dim` with the scalar `filler`, and takes those out of the window. */
tg_value *tg_expand_for_window(tg_builder *b, tg_value *x, int dim, tg_window_dim *window,
                               tg_value *filler);
/* Leaves a window that a TTNN op can take: no base dilation, and no negative padding. */
tg_value *tg_simplify_window(tg_builder *b, tg_value *x, int dim, tg_window_dim *window,
                             tg_value *filler);
/* What one tap sees in each window, from an `x` that is expanded already. */
tg_value *tg_slice_tap(tg_builder *b, tg_value *x, int dim, tg_window_dim window, int64_t tap);

/* Emits a TTNN op on NHWC images, with its stride, padding and dilation. */
tg_value *tg_emit_windowed(tg_builder *b, tg_opcode code, tg_values operands,
                           const tg_window_dim windows[2], int64_t channels);
