/* Fourier transforms of lines of complex numbers. Each lane of a vector takes a line of its own. */
#pragma once

#include "kernels/isa.h"

enum { TG_FFT_LARGEST_RADIX = 31, TG_FFT_MOST_STAGES = 32 };

/* In complex elements. One of the two is 1. */
typedef struct tg_fft_strides {
  int64_t line, element;
} tg_fft_strides;

/* Tables hold the kernel's type, with each real part followed by its imaginary one. */
typedef struct tg_transform {
  int64_t length;
  int radices[TG_FFT_MOST_STAGES]; /* their product is the length */
  const void *roots;               /* exp(-2 pi i k / length) */
  const int32_t *order;            /* where the stages leave each frequency */
  tg_fft_strides from, to;
  bool is_inverse;
  double scale;
  /* For the first half of a long transform, frequency k of line n is then turned by an angle in
   * proportion to k n. For each k, this has a vector of real parts and one of imaginary parts, for
   * the first lines. */
  const void *lane_turns;
} tg_transform;

struct tg_fft_kernel {
  int lanes;
  /* Transforms at most `lanes` lines, in place or not, with two vectors of scratch for each
   * element and for `lanes` more.
   * `turns` is NULL, or has the turn of each frequency of the first line. */
  void (*transform)(const tg_transform *t, const void *from, void *to, int64_t lines,
                    const void *turns, void *scratch);
  /* A real line of 2 * `half` elements is transformed as a complex one of `half`. This turns that
   * spectrum into the real line's, which has one more element, or back. `weights` are
   * (1 - i exp(-pi i k / half)) / 2, conjugated for the inverse. */
  void (*untangle)(const void *from, void *to, int64_t half, const void *weights, bool is_inverse);
};

struct tg_fft_kernels {
  const struct tg_fft_kernel *f32, *f64;
};
TG_DECLARE_KERNELS(tg_fft_kernels);
