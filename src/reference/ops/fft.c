/* Fourier transforms of any length in O(n log n): radix 2, and Bluestein's chirp for the rest.
 *
 * No packaged library fits. FFTW is under the GPL, Debian builds KISS FFT for f32 only (and it is
 * quadratic for primes), and SLEEF's takes only powers of two. */
#include "reference/call.h"
#include "reference/view.h"

#include <math.h>

typedef double complex number;

typedef struct transform {
  int64_t length, padded; /* the same for a power of two */
  bool inverse;
  number *line;  /* `padded` long; transformed in place */
  number *roots; /* exp(-2 pi i k / padded) */
  number *chirp, *chirp_spectrum;
} transform;

/* exp(-pi i numerator / denominator), exact at the quarter turns. */
static number half_turns(int64_t numerator, int64_t denominator) {
  int64_t quarters = 2 * numerator / denominator;
  double angle = M_PI_2 * (double)(2 * numerator % denominator) / (double)denominator;
  number root = __builtin_complex(cos(angle), -sin(angle));
  while (quarters--) root = __builtin_complex(cimag(root), -creal(root));
  return root;
}

static void radix_2(const transform *t, number *x) {
  int64_t n = t->padded;
  for (int64_t i = 1, reversed = 0; i < n; i++) {
    int64_t bit = n / 2;
    for (; reversed & bit; bit /= 2) reversed ^= bit;
    reversed ^= bit;
    number kept = x[i];
    if (i < reversed) x[i] = x[reversed], x[reversed] = kept;
  }
  for (int64_t half = 1; half < n; half *= 2)
    for (int64_t start = 0, step = n / (2 * half); start < n; start += 2 * half)
      for (int64_t k = 0; k < half; k++) {
        number odd = tg_complex_product(x[start + half + k], t->roots[k * step]);
        x[start + half + k] = x[start + k] - odd;
        x[start + k] += odd;
      }
}

static transform new_transform(tg_scope *scope, int64_t length, bool inverse) {
  transform t = {.length = length, .padded = 1, .inverse = inverse};
  bool is_power = !(length & (length - 1));
  while (t.padded < (is_power ? length : 2 * length)) t.padded *= 2;
  t.line = TG_NEW_ARRAY(scope, number, t.padded);
  t.roots = TG_NEW_ARRAY(scope, number, t.padded / 2);
  for (int64_t k = 0; k < t.padded / 2; k++) t.roots[k] = half_turns(2 * k, t.padded);
  if (is_power) return t;
  t.chirp = TG_NEW_ARRAY(scope, number, length);
  t.chirp_spectrum = TG_NEW_ARRAY(scope, number, t.padded);
  for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), k++) {
    t.chirp[k] = half_turns(square, length);
    t.chirp_spectrum[k] = t.chirp_spectrum[(t.padded - k) % t.padded] = conj(t.chirp[k]);
  }
  radix_2(&t, t.chirp_spectrum);
  return t;
}

/* The transform as a convolution with a chirp, which is done at the padded length. */
static void bluestein(const transform *t, number *x) {
  for (int64_t k = 0; k < t->padded; k++)
    x[k] = k < t->length ? tg_complex_product(x[k], t->chirp[k]) : 0;
  radix_2(t, x);
  for (int64_t k = 0; k < t->padded; k++)
    x[k] = conj(tg_complex_product(x[k], t->chirp_spectrum[k]));
  radix_2(t, x);
  for (int64_t k = 0; k < t->length; k++)
    x[k] = tg_complex_product(conj(x[k]), t->chirp[k]) / (double)t->padded;
}

static void transform_line(const transform *t) {
  number *x = t->line;
  for (int64_t k = 0; t->inverse && k < t->length; k++) x[k] = conj(x[k]);
  (t->chirp ? bluestein : radix_2)(t, x);
  for (int64_t k = 0; t->inverse && k < t->length; k++) x[k] = conj(x[k]) / (double)t->length;
}

/* A real signal's spectrum is symmetric, so either side may hold just its first half. */
static void transform_dimension(tg_scope *scope, const tg_tensor *from, const tg_tensor *to,
                                int dimension, bool inverse) {
  tg_lines source = tg_lines_of(tg_dims(from->type), dimension);
  tg_lines target = tg_lines_of(tg_dims(to->type), dimension);
  transform t = new_transform(scope, tg_max(source.length, target.length), inverse);
  for (int64_t line = 0; line < source.count; line++) {
    for (int64_t k = 0; k < t.length; k++)
      t.line[k] = k < source.length
                      ? tg_element_as(TG_C128, from, tg_line_element(source, line, k)).z
                      : conj(t.line[t.length - k]);
    transform_line(&t);
    if (!tg_is_complex(from->type->dtype)) { /* these are their own conjugates */
      t.line[0] = creal(t.line[0]);
      if (t.length % 2 == 0) t.line[t.length / 2] = creal(t.line[t.length / 2]);
    }
    for (int64_t k = 0; k < target.length; k++)
      tg_set_element(to, tg_line_element(target, line, k), (tg_scalar){.z = t.line[k]});
  }
}

void tg_eval_fft(const tg_call *call) {
  tg_scope *scope = call->scratch;
  int64_t kind = tg_get_int(call->op, TG_KEY_FFT_TYPE);
  bool inverse = kind == TG_IFFT || kind == TG_IRFFT;
  int count = tg_get_ints(call->op, TG_KEY_FFT_LENGTH).count, last = call->in->type->rank - 1;
  if (!tg_element_count(call->in->type)) {
    tg_eval_zeros(call);
    return;
  }
  tg_tensor spectrum = {.type =
                            tg_with_dtype(scope, (inverse ? call->in : call->out)->type, TG_C128)};
  if (count > 1) spectrum.data = tg_allocate_data(scope, tg_byte_count(spectrum.type));
  /* The last dimension, which may be the real one, goes first; in an inverse it goes last. */
  for (int i = 0; i < count; i++)
    transform_dimension(scope, i == 0 ? call->in : &spectrum,
                        i == count - 1 ? call->out : &spectrum,
                        last - (inverse ? count - 1 - i : i), inverse);
}
