#include "kernels/depthwise.h"

#include "kernels/vector/finish.h"

enum { TAPS = TG_DEPTHWISE_TAPS, LINES = TG_DEPTHWISE_LINES };

/* One vector of channels, on its way along the lines. */
typedef struct slide {
  tg_dtype dtype;
  int stride;
  const char *from[TG_DEPTHWISE_INPUT_LINES];
  int64_t steps[TG_DEPTHWISE_INPUT_LINES]; /* zero in a line of padding */
  int64_t pixel, width;
  vf32 weights[TAPS][TAPS];
  vf32 column[TG_DEPTHWISE_INPUT_LINES];
} slide;

#define EACH_LINE(l) UNROLL for (int l = 0; l < LINES; l++)
#define EACH_INPUT_LINE(l) UNROLL for (int l = 0; l < s->stride + TAPS; l++)

TG_INLINE vf32 load_channels(tg_dtype dtype, const char *from) {
  return (vf32)in_register(load_floats(dtype, from, LANES32));
}

TG_INLINE void begin_slide(slide *s, const tg_depthwise *d, int64_t at) {
  static const vf32 zeros;
  const int64_t pixel_bytes = d->from_stride;
  s->pixel = d->first;
  s->width = d->width;
  EACH_INPUT_LINE(l) {
    s->steps[l] = d->from[l] ? pixel_bytes : 0;
    s->from[l] =
        d->from[l] ? d->from[l] + tg_max(d->first, 0) * pixel_bytes + at : (const char *)&zeros;
  }
  UNROLL for (int y = 0; y < TAPS; y++) {
    UNROLL for (int x = 0; x < TAPS; x++) {
      s->weights[y][x] = load_channels(s->dtype, d->weights + y * d->weight_row_stride +
                                                     x * d->weight_column_stride + at);
    }
  }
}

/* Padding is multiplied like any other pixel, which matters if a weight is not finite. */
TG_INLINE void next_column(slide *s) {
  if (TG_LIKELY((uint64_t)s->pixel++ < (uint64_t)s->width)) {
    EACH_INPUT_LINE(l) {
      s->column[l] = load_channels(s->dtype, s->from[l]);
      s->from[l] += s->steps[l];
    }
  } else {
    EACH_INPUT_LINE(l) s->column[l] = (vf32){};
  }
}

/* Adds the column as tap `x` of each line's window. */
TG_INLINE void add_column(const slide *s, int x, const vf32 *sums, vf32 *result) {
  EACH_LINE(l) {
    const vf32 *column = s->column + l * s->stride;
    vf32 sum = x ? fma_f32(column[0], s->weights[0][x], sums[l]) : column[0] * s->weights[0][x];
    UNROLL for (int y = 1; y < TAPS; y++) sum = fma_f32(column[y], s->weights[y][x], sum);
    result[l] = sum;
  }
}

TG_INLINE void convolve_vector(slide *s, const tg_depthwise *d, int64_t channel) {
  const int64_t bytes = float_bytes(s->dtype), pixel_bytes = d->to_stride;
  const column_finish finish =
      finish_of_column(d->finish.finish, s->dtype, d->finish.column + channel);
  char *const first = d->to[0], *const second = d->to[1];
  begin_slide(s, d, channel * bytes);
  /* The sums of windows that have had one column, and two. */
  vf32 begun[LINES], halfway[LINES], done[LINES];
  next_column(s);
  add_column(s, 0, nullptr, begun);
  if (s->stride == 1) {
    next_column(s);
    add_column(s, 1, begun, halfway);
    add_column(s, 0, nullptr, begun);
  }
  for (int64_t at = channel * bytes, end = d->outputs * pixel_bytes; at < end; at += pixel_bytes) {
    next_column(s);
    if (s->stride == 2) {
      add_column(s, 1, begun, halfway);
      next_column(s);
    }
    add_column(s, 2, halfway, done);
    if (s->stride == 1) add_column(s, 1, begun, halfway);
    add_column(s, 0, nullptr, begun);
    store_floats(s->dtype, first + at, (vu32)finish_vector(&finish, done[0]), LANES32);
    if (second) store_floats(s->dtype, second + at, (vu32)finish_vector(&finish, done[1]), LANES32);
  }
}

/* The last vector of channels overlaps the one before. */
#define DEFINE_KERNEL(type, step)                               \
  static void type##_by_##step(const tg_depthwise *d) {         \
    for (int64_t c = 0; c < d->channels; c += LANES32) {        \
      slide s = {.dtype = TG_##type, .stride = (step)};         \
      convolve_vector(&s, d, tg_min(c, d->channels - LANES32)); \
    }                                                           \
  }
DEFINE_KERNEL(F32, 1)
DEFINE_KERNEL(F32, 2)
DEFINE_KERNEL(BF16, 1)
DEFINE_KERNEL(BF16, 2)

static tg_depthwise_kernel *choose(tg_dtype dtype, int64_t stride, int64_t channels) {
  static tg_depthwise_kernel *const kernels[][2] = {{F32_by_1, F32_by_2}, {BF16_by_1, BF16_by_2}};
  if (!has_finish(dtype) || stride > 2 || channels < LANES32) return nullptr;
  return kernels[dtype == TG_BF16][stride - 1];
}

const struct tg_depthwise_kernels TG_ISA_NAME(tg_depthwise_kernels) = {choose};
