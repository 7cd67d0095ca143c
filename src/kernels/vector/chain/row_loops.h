/* The chains of a softmax and of a layer norm in f32, each as one loop over all its blocks. Stage
 * by stage, too little of their work fits the processor's window to hide its latency. */
#pragma once

#include "kernels/vector/chain/floating.h"

/* The chain's operands, from its first element on. */
typedef struct row_loop {
  tg_lane_op op;
  vf32 centre, factor;
  const float *from, *gain, *bias;
  float *to;
} row_loop;

/* Does `count` elements from `i` on, and returns what they add to the row's sum. */
TG_INLINE vf32 loop_step(const row_loop *l, int64_t i, int64_t count) {
  const vf32 x = load_f32(l->from + i) - l->centre;
  const vf32 y = l->op == TG_LANE_SUM_DEVIATIONS ? x * x
                 : l->op == TG_LANE_NORMALISE
                     ? fma_f32(x * l->factor, load_f32(l->gain + i), load_f32(l->bias + i))
                     : exp_f32(x);
  const bool is_whole = __builtin_constant_p(count) && count == LANES;
  if (l->op == TG_LANE_KEEP_AND_SUM_EXPS || l->op == TG_LANE_NORMALISE)
    is_whole ? store_f32(l->to + i, y) : store_part(l->to + i, (vu32)y, count * 4);
  return is_whole ? y : (vf32)((vu32)y & LIVE_LANES(count));
}

/* Cheap work goes four vectors at a time, so that its sums do not wait on each other. */
TG_INLINE vf32 loop_block(const row_loop *l, int64_t i) {
  const bool is_cheap = l->op == TG_LANE_SUM_DEVIATIONS || l->op == TG_LANE_NORMALISE;
  vf32 sum = {};
  for (const int64_t end = i + BLOCK_BYTES / 4; i < end; i += is_cheap ? 4 * LANES : LANES)
    sum += !is_cheap
               ? loop_step(l, i, LANES)
               : (loop_step(l, i, LANES) + loop_step(l, i + LANES, LANES)) +
                     (loop_step(l, i + 2L * LANES, LANES) + loop_step(l, i + 3L * LANES, LANES));
  return sum;
}

/* `stage` is the DIFFERENCE. Any before it are PREFETCH stages. */
TG_INLINE void run_row_loop(tg_lane_op op, const tg_stage *stage, const uintptr_t *addresses,
                            int64_t at, int64_t end) {
  const tg_stage *last = stage + (op == TG_LANE_SUM_DEVIATIONS ? 1
                                  : op == TG_LANE_SUM_EXPS     ? 2
                                                               : 3);
  const tg_stage *first = last + 1 - last[1].x.offset;
  float *target = (float *)address_of(last->x, addresses, at);
  row_loop l = {op, splat_f32(*(const float *)ADDRESS(y)), .from = (const float *)ADDRESS(x)};
  if (op == TG_LANE_KEEP_AND_SUM_EXPS) l.to = (float *)address_of(stage[2].x, addresses, at);
  if (op == TG_LANE_NORMALISE) {
    l.factor = splat_f32(*(const float *)address_of(stage[1].x, addresses, at));
    l.gain = (const float *)address_of(stage[2].x, addresses, at);
    l.bias = (const float *)address_of(stage[2].y, addresses, at);
    l.to = target;
  }
  vf32 sum = at && op != TG_LANE_NORMALISE ? load_f32(target) : (vf32){};
  int64_t i = 0;
  for (; at + i + BLOCK_BYTES / 4 <= end; i += BLOCK_BYTES / 4) {
    for (const tg_stage *fetch = first; fetch < stage; fetch++)
      prefetch_block(address_of(fetch->x, addresses, at + i), BLOCK_BYTES / 4 * fetch->x.scale);
    sum += loop_block(&l, i);
  }
  for (; at + i + LANES <= end; i += LANES) sum += loop_step(&l, i, LANES);
  if (at + i < end) sum += loop_step(&l, i, end - at - i);
  if (op != TG_LANE_NORMALISE) store_f32(target, sum);
}

#define ROW_LOOP(op)                                                                         \
  static void stage_##op##_0(const tg_stage *stage, const uintptr_t *addresses, int64_t at,  \
                             int64_t, int64_t end, vu32, vu32, vu32, vu32, vu32, vu32, vu32, \
                             vu32) {                                                         \
    run_row_loop(TG_LANE_##op, stage, addresses, at, end);                                   \
  }
#define ROW_LOOP_FORMS UNARY_FORMS
