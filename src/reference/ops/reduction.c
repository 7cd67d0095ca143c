/* Reductions over dimensions and over windows. As in XLA, padding takes no part in a window. */
#include "ir/attr_views.h"
#include "reference/fold.h"
#include "reference/view.h"

void tg_eval_reduce(const tg_call *call) {
  tg_ints dims = tg_get_ints(call->op, TG_KEY_DIMENSIONS);
  const tg_type *type = call->in->type;
  tg_ints kept = tg_remaining_dims(call->scratch, type->rank, dims, (tg_ints){});
  tg_offsets outer = tg_offsets_along(call->scratch, type, kept);
  tg_offsets inner = tg_offsets_across(call->scratch, type, kept);
  tg_fold fold = tg_new_fold(call, 0, inner.count);
  for (int64_t i = 0; i < outer.count; i++) {
    tg_fold_start(&fold, call->in + call->op->result_count, 0);
    for (int64_t k = 0; k < inner.count; k++)
      tg_fold_add(&fold, call->in, outer.at[i] + inner.at[k]);
    tg_fold_store(&fold, call->out, i);
  }
}

/* The operand's elements in one window after another. */
typedef struct window_walk {
  tg_strided operand;
  tg_ints positions;
  tg_window_dim dims[TG_MAX_RANK];
  int64_t position[TG_MAX_RANK];
  int64_t *covered[TG_MAX_RANK], counts[TG_MAX_RANK]; /* offsets, dimension by dimension */
  int64_t tap[TG_MAX_RANK];
  bool has_more;
} window_walk;

static window_walk start_walk(const tg_call *call, const tg_type *positions) {
  window_walk walk = {.operand = tg_whole(call->in), .positions = tg_dims(positions)};
  for (int d = 0; d < positions->rank; d++) {
    walk.dims[d] = tg_window_of(call->op, d);
    walk.covered[d] =
        TG_NEW_ARRAY(call->scratch, int64_t, tg_min(walk.dims[d].size, call->in->type->dims[d]));
  }
  return walk;
}

static void next_window(window_walk *walk) {
  for (int d = 0; d < walk->positions.count; d++) {
    const tg_window_dim *w = &walk->dims[d];
    int64_t start = walk->position[d] * w->stride - w->pad_low;
    int64_t end = start + (w->size - 1) * w->window_dilation;
    int64_t size = walk->operand.tensor->type->dims[d];
    walk->counts[d] = 0;
    for (int64_t i = tg_max(start, 0) / w->base_dilation; i < size; i++) {
      int64_t at = i * w->base_dilation;
      if (at > end) break;
      if (at >= start && (at - start) % w->window_dilation == 0)
        walk->covered[d][walk->counts[d]++] = i * walk->operand.strides[d];
    }
  }
  walk->has_more = !tg_ints_contain((tg_ints){walk->counts, walk->positions.count}, 0);
  tg_next_index(walk->positions, walk->position);
}

/* The offset of the window's next element, or -1. */
static int64_t next_tap(window_walk *walk) {
  if (!walk->has_more) return -1;
  int64_t offset = 0;
  for (int d = 0; d < walk->positions.count; d++) offset += walk->covered[d][walk->tap[d]];
  walk->has_more = tg_next_index((tg_ints){walk->counts, walk->positions.count}, walk->tap);
  return offset;
}

/* The dimension along which the windows are the prefixes, or the suffixes, or else -1. */
static int scanned_dimension(const window_walk *walk, bool suffixes) {
  int found = -1;
  for (int d = 0; d < walk->positions.count; d++) {
    const tg_window_dim *w = &walk->dims[d];
    int64_t near = suffixes ? w->pad_high : w->pad_low, far = suffixes ? w->pad_low : w->pad_high;
    if (w->stride != 1 || w->base_dilation != 1 || w->window_dilation != 1) return -1;
    if (far != 0 || near != w->size - 1) return -1;
    if (w->size == 1) continue;
    if (found >= 0 || w->size < walk->positions.at[d]) return -1;
    found = d;
  }
  return found;
}

static void scan(const tg_call *call, tg_fold *fold, int dimension, bool backward) {
  tg_lines lines = tg_lines_of(tg_dims(call->out->type), dimension);
  for (int64_t line = 0; line < lines.count; line++) {
    tg_fold_start(fold, call->in + call->op->result_count, 0);
    for (int64_t i = 0; i < lines.length; i++) {
      int64_t at = tg_line_element(lines, line, backward ? lines.length - 1 - i : i);
      tg_fold_add(fold, call->in, at);
      tg_fold_store(fold, call->out, at);
    }
  }
}

void tg_eval_reduce_window(const tg_call *call) {
  window_walk walk = start_walk(call, call->out->type);
  tg_fold fold =
      tg_new_fold(call, 0, tg_ints_product(tg_get_ints(call->op, TG_KEY_WINDOW_DIMENSIONS)));
  int forward = scanned_dimension(&walk, false);
  int backward = fold.plain ? scanned_dimension(&walk, true) : -1; /* it reorders the elements */
  if (forward >= 0 || backward >= 0) {
    scan(call, &fold, forward >= 0 ? forward : backward, forward < 0);
    return;
  }
  for (int64_t i = 0, count = tg_element_count(call->out->type); i < count; i++) {
    next_window(&walk);
    tg_fold_start(&fold, call->in + call->op->result_count, 0);
    for (int64_t at = next_tap(&walk); at >= 0; at = next_tap(&walk))
      tg_fold_add(&fold, call->in, at);
    tg_fold_store(&fold, call->out, i);
  }
}

void tg_eval_select_and_scatter(const tg_call *call) {
  const tg_tensor *operand = &call->in[0], *source = &call->in[1];
  window_walk walk = start_walk(call, source->type);
  tg_fold fold = tg_new_fold(call, 1, 1);
  tg_fold_start(&fold, &call->in[2], 0);
  for (int64_t i = 0, count = tg_element_count(operand->type); i < count; i++)
    tg_fold_store(&fold, call->out, i);
  for (int64_t i = 0, count = tg_element_count(source->type); i < count; i++) {
    next_window(&walk);
    int64_t chosen = next_tap(&walk);
    if (chosen < 0) continue;
    for (int64_t at = next_tap(&walk); at >= 0; at = next_tap(&walk)) {
      uint8_t keep = 0;
      tg_run_routine(call->regions[0],
                     (void *[]){tg_address(operand, chosen), tg_address(operand, at)},
                     (void *[]){&keep});
      if (!keep) chosen = at;
    }
    tg_fold_start(&fold, call->out, chosen);
    tg_fold_add(&fold, source, i);
    tg_fold_store(&fold, call->out, chosen);
  }
}
