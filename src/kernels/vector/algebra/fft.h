/* The template of the Fourier kernels. Stages decimate in frequency, in place and depth first, so
 * the later ones run in the nearest cache. An inverse conjugates what it reads and writes. */
#pragma once

#include "kernels/fft.h"
#include "kernels/vector/algebra/real.h"

typedef struct number {
  vreal re, im;
} number;

TG_INLINE number plus(number a, number b) { return (number){a.re + b.re, a.im + b.im}; }
TG_INLINE number minus(number a, number b) { return (number){a.re - b.re, a.im - b.im}; }
TG_INLINE number times_minus_i(number a) { return (number){a.im, -a.re}; }
TG_INLINE number times(number a, number b) {
  return (number){fused(a.re, b.re, -(a.im * b.im)), fused(a.re, b.im, a.im * b.re)};
}
TG_INLINE number splat_entry(const void *table, int64_t index) {
  const real *entry = (const real *)table + 2 * index;
  return (number){splat(entry[0]), splat(entry[1])};
}

/* `count` interleaved numbers, of which a vector's worth at most. */
TG_INLINE number load_numbers(const real *from, int64_t count) {
  vreal a = load_up_to(from, 2 * count), b = load_up_to(from + LANES, 2 * count - LANES);
  return (number){pick(a, b, ELEMENT_NUMBERS * 2), pick(a, b, ELEMENT_NUMBERS * 2 + 1)};
}
TG_INLINE void store_numbers(real *to, number z, int64_t count) {
  const vi32 zip = (ELEMENT_NUMBERS >> 1) + (ELEMENT_NUMBERS & 1) * LANES;
  store_up_to(to, pick(z.re, z.im, zip), 2 * count);
  store_up_to(to + LANES, pick(z.re, z.im, zip + LANES / 2), 2 * count - LANES);
}

TG_INLINE void butterfly_4(number *z) {
  number a = plus(z[0], z[2]), b = minus(z[0], z[2]);
  number c = plus(z[1], z[3]), d = times_minus_i(minus(z[1], z[3]));
  z[0] = plus(a, c), z[1] = plus(b, d), z[2] = minus(a, c), z[3] = minus(b, d);
}

TG_INLINE void butterfly_8(number *z) {
  const real half_root = (real)0.70710678118654752440;
  number even[4], odd[4];
  UNROLL for (int j = 0; j < 4; j++) even[j] = plus(z[j], z[j + 4]), odd[j] = minus(z[j], z[j + 4]);
  odd[1] = (number){(odd[1].re + odd[1].im) * half_root, (odd[1].im - odd[1].re) * half_root};
  odd[2] = times_minus_i(odd[2]);
  odd[3] = (number){(odd[3].im - odd[3].re) * half_root, (odd[3].re + odd[3].im) * -half_root};
  butterfly_4(even);
  butterfly_4(odd);
  UNROLL for (int j = 0; j < 4; j++) z[2 * j] = even[j], z[2 * j + 1] = odd[j];
}

/* Opposite inputs share their cosines and sines, and so do opposite outputs. */
TG_INLINE void butterfly_odd(number *z, int radix, const real *roots, int64_t root_stride) {
  number sums[TG_FFT_LARGEST_RADIX / 2 + 1], gaps[TG_FFT_LARGEST_RADIX / 2 + 1], first = z[0];
  _Pragma("GCC unroll 2") for (int j = 1; j <= radix / 2; j++) {
    sums[j] = plus(z[j], z[radix - j]), gaps[j] = minus(z[j], z[radix - j]);
    z[0] = plus(z[0], sums[j]);
  }
  _Pragma("GCC unroll 2") for (int k = 1; k <= radix / 2; k++) {
    number even = first, odd = {{0}, {0}};
    int power = 0;
    _Pragma("GCC unroll 2") for (int j = 1; j <= radix / 2; j++) {
      power += power + k < radix ? k : k - radix;
      number root = splat_entry(roots, power * root_stride);
      even = (number){fused(sums[j].re, root.re, even.re), fused(sums[j].im, root.re, even.im)};
      odd = (number){fused(gaps[j].re, root.im, odd.re), fused(gaps[j].im, root.im, odd.im)};
    }
    z[k] = minus(even, times_minus_i(odd)), z[radix - k] = plus(even, times_minus_i(odd));
  }
}

/* Splits each run of `length` among the first `count` elements into `radix` shorter ones. */
TG_INLINE void split_runs(const tg_transform *t, number *x, int64_t count, int64_t length,
                          int radix) {
  const int64_t part = length / radix, root_stride = t->length / length;
  const real *roots = t->roots;
  for (number *end = x + count; x < end; x += length)
    for (int64_t p = 0; p < part; p++) {
      number z[TG_FFT_LARGEST_RADIX];
      z[0] = x[p];
      _Pragma("GCC unroll 8") for (int j = 1; j < radix; j++) z[j] = x[p + j * part];
      if (radix == 2)
        z[1] = minus(x[p], x[p + part]), z[0] = plus(x[p], x[p + part]);
      else if (radix == 4)
        butterfly_4(z);
      else if (radix == 8)
        butterfly_8(z);
      else
        butterfly_odd(z, radix, roots, root_stride * part);
      x[p] = z[0];
      _Pragma("GCC unroll 8") for (int k = 1; k < radix; k++) x[p + k * part] =
          p ? times(z[k], splat_entry(roots, p * k * root_stride)) : z[k];
    }
}

static void run_stage(const tg_transform *t, number *x, int64_t count, int64_t length, int radix) {
  switch (radix) {
  case 2: split_runs(t, x, count, length, 2); break;
  case 3: split_runs(t, x, count, length, 3); break;
  case 4: split_runs(t, x, count, length, 4); break;
  case 5: split_runs(t, x, count, length, 5); break;
  case 8: split_runs(t, x, count, length, 8); break;
  default: split_runs(t, x, count, length, tg_clamp(radix | 1, 7, TG_FFT_LARGEST_RADIX));
  }
}

static void run_stages(const tg_transform *t, number *x, int64_t count, const int *radix) {
  enum { CACHED_NUMBERS = (32 << 10) / sizeof(number) };
  if (count <= CACHED_NUMBERS) {
    for (int64_t length = count; length > 1; length /= *radix++)
      run_stage(t, x, count, length, *radix);
    return;
  }
  run_stage(t, x, count, count, *radix);
  for (int64_t part = count / *radix, at = 0; at < count; at += part)
    run_stages(t, x + at, part, radix + 1);
}

static void read_lines(const tg_transform *t, const real *from, int64_t lines, number *x) {
  const real sign = t->is_inverse ? -1 : 1;
  const int64_t length = t->length;
  const tg_fft_strides strides = t->from;
  if (strides.line == 1) {
    for (int64_t k = 0; k < length; k++) {
      number z = load_numbers(from + 2 * k * strides.element, lines);
      x[k] = (number){z.re, z.im * sign};
    }
    return;
  }
  for (int64_t k = 0; k < length; k += LANES / 2) {
    vu32 square[LANES];
    UNROLL for (int line = 0; line < LANES; line++) {
      square[line] = (vu32)load_up_to(from + 2 * (tg_min(line, lines - 1) * strides.line + k),
                                      2 * (length - k));
    }
    transpose_square(square, WIDTH);
    UNROLL for (int i = 0; i < LANES / 2; i++) {
      x[k + i] = (number){(vreal)square[2 * i], (vreal)square[2 * i + 1] * sign};
    }
  }
}

static void write_lines(const tg_transform *t, const number *x, const real *turns, real *to,
                        int64_t lines) {
  const real re_scale = (real)t->scale, im_scale = t->is_inverse ? -re_scale : re_scale;
  const int64_t length = t->length;
  const tg_fft_strides strides = t->to;
  const int32_t *order = t->order;
  if (strides.line == 1) {
    for (int64_t k = 0; k < length; k++) {
      number z = x[order[k]];
      if (turns) z = times(z, times(((const number *)t->lane_turns)[k], splat_entry(turns, k)));
      store_numbers(to + 2 * k * strides.element, (number){z.re * re_scale, z.im * im_scale},
                    lines);
    }
    return;
  }
  for (int64_t k = 0; k < length; k += LANES / 2) {
    vu32 square[LANES];
    UNROLL for (int i = 0; i < LANES / 2; i++) {
      number z = x[order[tg_min(k + i, length - 1)]];
      square[2 * i] = (vu32)(z.re * re_scale), square[2 * i + 1] = (vu32)(z.im * im_scale);
    }
    transpose_square(square, WIDTH);
    UNROLL for (int line = 0; line < LANES; line++) {
      if (line < lines)
        store_up_to(to + 2 * (line * strides.line + k), (vreal)square[line], 2 * (length - k));
    }
  }
}

static void transform(const tg_transform *t, const void *from, void *to, int64_t lines,
                      const void *turns, void *scratch) {
  read_lines(t, from, lines, scratch);
  run_stages(t, scratch, t->length, t->radices);
  write_lines(t, scratch, turns, to, lines);
}

static void untangle(const void *source, void *target, int64_t half, const void *weights,
                     bool is_inverse) {
  const real *from = source;
  real *to = target;
  for (int64_t k = 1; k < half; k += LANES) {
    const int64_t count = tg_min(LANES, half - k);
    number opposite = load_numbers(from + 2 * (half - k - count + 1), count);
    const vi32 backwards = ((int)count - 1 - ELEMENT_NUMBERS) & (LANES - 1);
    opposite = (number){pick(opposite.re, opposite.re, backwards),
                        -pick(opposite.im, opposite.im, backwards)};
    number gap = minus(load_numbers(from + 2 * k, count), opposite);
    store_numbers(to + 2 * k,
                  plus(opposite, times(load_numbers((const real *)weights + 2 * k, count), gap)),
                  count);
  }
  if (is_inverse) {
    to[0] = (from[0] + from[2 * half]) / 2, to[1] = (from[0] - from[2 * half]) / 2;
  } else {
    to[0] = from[0] + from[1], to[2 * half] = from[0] - from[1];
    to[1] = to[2 * half + 1] = 0;
  }
}

const struct tg_fft_kernel FOR_THIS_TYPE(tg_fft_kernel) = {LANES, transform, untangle};
