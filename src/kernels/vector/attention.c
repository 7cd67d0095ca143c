#include "kernels/attention.h"

#include "kernels/vector/math/functions.h"
#include "kernels/vector/shuffle.h"

#include <math.h>

TG_INLINE vf32 load_floats(const char *from, bool is_narrow, int64_t count) {
  return (vf32)(is_narrow ? load_elements(from, 2, count) << 16 : load_elements(from, 4, count));
}

TG_INLINE float greatest_lane(vf32 v) {
  UNROLL for (int stage = 0; stage < __builtin_ctz(LANES32); stage++) {
    vf32 other = (vf32)permute((vu32)v, lane_numbers() ^ (1 << stage));
    v = GREATER(ps, other, v);
  }
  return v[0];
}

TG_INLINE float sum_of_lanes(vf32 v) {
  UNROLL for (int stage = 0; stage < __builtin_ctz(LANES32); stage++) {
    v += (vf32)permute((vu32)v, lane_numbers() ^ (1 << stage));
  }
  return v[0];
}

enum { NO_MASK = TG_DTYPE_COUNT };

TG_INLINE vf32 masked(vf32 x, vf32 scale, vf32 fill, const char *mask, const int dtype, int64_t at,
                      int64_t count) {
  if (dtype == NO_MASK) return x * scale;
  if (dtype == TG_I1) return SELECT(load_elements(mask + at, 1, count) != 0, x * scale, fill);
  return x * scale + load_floats(mask + at * (dtype == TG_BF16 ? 2 : 4), dtype == TG_BF16, count);
}

TG_INLINE void mask_rows(const tg_scores *scores, float *peaks, const int dtype) {
  const vf32 scale = splat_f32(scores->scale), fill = splat_f32(scores->fill);
  const int64_t columns = scores->columns;
  for (int64_t r = 0; r < scores->rows; r++) {
    float *row = (float *)(scores->data + r * scores->stride);
    const char *mask = dtype == NO_MASK ? nullptr : scores->mask + r * scores->mask_stride;
    const int64_t visible = tg_min(columns, scores->visible + r);
    vf32 peak = splat_f32(-INFINITY);
    int64_t at = 0;
    for (; at + LANES32 <= visible; at += LANES32) {
      vf32 x = masked(load_f32(row + at), scale, fill, mask, dtype, at, LANES32);
      store_f32(row + at, x);
      peak = GREATER(ps, x, peak);
    }
    for (; at < columns; at += LANES32) {
      int32_t count = (int32_t)tg_min(LANES32, columns - at);
      vf32 x = masked(load_f32(row + at), scale, fill, mask, dtype, at, count);
      x = SELECT(lane_numbers() < (int32_t)tg_max(0, visible - at), x, fill);
      x = SELECT(lane_numbers() < count, x, splat_f32(-INFINITY));
      store_f32(row + at, x);
      peak = GREATER(ps, x, peak);
    }
    peaks[r] = greatest_lane(peak);
  }
}

static void mask(const tg_scores *scores, float *peaks) {
  if (!scores->mask)
    mask_rows(scores, peaks, NO_MASK);
  else if (scores->mask_dtype == TG_I1)
    mask_rows(scores, peaks, TG_I1);
  else if (scores->mask_dtype == TG_BF16)
    mask_rows(scores, peaks, TG_BF16);
  else
    mask_rows(scores, peaks, TG_F32);
}

TG_INLINE void weigh_rows(const tg_scores *scores, float *peaks, const bool narrows) {
  const int64_t columns = scores->columns;
  for (int64_t r = 0; r < scores->rows; r++) {
    char *row = scores->data + r * scores->stride;
    vf32 peak = splat_f32(scores->zero_masked_rows && peaks[r] == -INFINITY ? 0 : peaks[r]);
    vf32 sums = {};
    for (int64_t at = 0; at < columns; at += LANES32) {
      vf32 weights = exp_of_negative(load_f32((float *)row + at) - peak);
      sums += weights;
      /* Rounding may lose a NaN, but the row's sum keeps it. */
      if (narrows)
        store_u16(row + at * 2, ((vu32)weights + 0x8000) >> 16);
      else
        store_f32((float *)row + at, weights);
    }
    float sum = sum_of_lanes(sums);
    peaks[r] = sum == 0 ? 0 : 1 / sum;
  }
}

static void weigh(const tg_scores *scores, float *peaks) {
  if (scores->narrows)
    weigh_rows(scores, peaks, true);
  else
    weigh_rows(scores, peaks, false);
}

TG_INLINE void store_floats(char *row, int64_t at, vf32 x, bool is_narrow, int64_t count) {
  if (is_narrow)
    store_elements(row + at * 2, bf16_in_high_half(x) >> 16, 2, count);
  else
    store_elements(row + at * 4, (vu32)x, 4, count);
}

static void normalise(const tg_float_rows *out, const char *sums, int64_t sums_stride,
                      const float *factors) {
  const tg_float_rows to = *out;
  for (int64_t r = 0; r < to.rows; r++) {
    const float *from = (const float *)(sums + r * sums_stride), factor = factors[r];
    char *row = to.data + r * to.stride;
    int64_t at = 0;
    for (; at + LANES32 <= to.columns; at += LANES32)
      store_floats(row, at, load_f32(from + at) * factor, to.is_narrow, LANES32);
    if (at < to.columns)
      store_floats(row, at, load_f32(from + at) * factor, to.is_narrow, to.columns - at);
  }
}

static bool is_finite(const tg_float_rows *matrix) {
  const int64_t bytes = matrix->is_narrow ? 2 : 4, columns = matrix->columns;
  vu32 faults = {};
  for (int64_t r = 0; r < matrix->rows; r++) {
    const char *row = matrix->data + r * matrix->stride;
    for (int64_t at = 0; at < columns; at += LANES32) {
      vf32 x = at + LANES32 <= columns
                   ? load_floats(row + at * bytes, matrix->is_narrow, LANES32)
                   : load_floats(row + at * bytes, matrix->is_narrow, columns - at);
      faults |= (vu32)(x * 0);
    }
  }
  return sum_of_lanes((vf32)faults) == 0;
}

const struct tg_attention_kernels TG_ISA_NAME(tg_attention_kernels) = {mask, weigh, normalise,
                                                                       is_finite};
