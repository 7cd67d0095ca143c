/* One element at full width, and the elementwise ops on it. */
#pragma once

#include "ir/graph.h"

#include <complex.h>

/* The member in use follows the kind of the dtype. Signed integers are sign-extended. */
typedef union tg_scalar {
  double complex z;
  double real;
  int64_t integer;
  uint64_t bits;
} tg_scalar;

static inline tg_scalar tg_load_scalar(tg_dtype dtype, const void *data, int64_t index) {
  switch (dtype) {
  case TG_F32: return (tg_scalar){.real = ((const float *)data)[index]};
  case TG_C64: return (tg_scalar){.z = ((const float complex *)data)[index]};
  case TG_C128: return (tg_scalar){.z = ((const double complex *)data)[index]};
  default:
    if (tg_is_float(dtype)) return (tg_scalar){.real = tg_load_real(dtype, data, index)};
    return (tg_scalar){.integer = tg_load_integer(dtype, data, index)};
  }
}

/* Rounds a float and wraps an integer. */
static inline void tg_store_scalar(tg_dtype dtype, void *data, int64_t index, tg_scalar x) {
  switch (dtype) {
  case TG_F32: ((float *)data)[index] = (float)x.real; break;
  case TG_C64: ((float complex *)data)[index] = (float complex)x.z; break;
  case TG_C128: ((double complex *)data)[index] = x.z; break;
  case TG_I1: ((uint8_t *)data)[index] = x.bits != 0; break;
  default:
    tg_store_bits(dtype, data, index, tg_is_float(dtype) ? tg_encode_float(dtype, x.real) : x.bits);
  }
}

static inline tg_scalar tg_element(const tg_tensor *tensor, int64_t index) {
  return tg_load_scalar(tensor->type->dtype, tensor->data, index);
}
static inline void tg_set_element(const tg_tensor *tensor, int64_t index, tg_scalar x) {
  tg_store_scalar(tensor->type->dtype, tensor->data, index, x);
}

tg_scalar tg_rounded(tg_dtype dtype, tg_scalar x);

/* Sums of up to this many terms round at each step, as the spec's loops do: the conformance files
 * expect that to within 3 ULP. Longer ones would drift, so they accumulate in f64. */
enum { TG_SHORT_SUM = 16 };

/* Changes the kind as stablehlo.convert does, and leaves the rounding to the store. */
tg_scalar tg_convert_scalar(tg_dtype from, tg_dtype to, tg_scalar x);

static inline tg_scalar tg_element_as(tg_dtype dtype, const tg_tensor *tensor, int64_t index) {
  tg_scalar x = tg_element(tensor, index);
  return tensor->type->dtype == dtype ? x : tg_convert_scalar(tensor->type->dtype, dtype, x);
}

/* An elementwise op that has no attributes. Unary ops ignore `y`. */
uint64_t tg_integer_op(tg_opcode code, tg_dtype dtype, uint64_t x, uint64_t y);
double tg_real_op(tg_opcode code, tg_dtype dtype, double x, double y);
/* A real result is in the real part. */
double complex tg_complex_op(tg_opcode code, double complex x, double complex y);

static inline tg_scalar tg_scalar_op(tg_opcode code, tg_dtype dtype, tg_scalar x, tg_scalar y) {
  if (tg_is_float(dtype)) return (tg_scalar){.real = tg_real_op(code, dtype, x.real, y.real)};
  if (tg_is_complex(dtype)) return (tg_scalar){.z = tg_complex_op(code, x.z, y.z)};
  return (tg_scalar){.bits = tg_integer_op(code, dtype, x.bits, y.bits)};
}

/* By the schoolbook formula, as in XLA: C's own product also rescues infinities from NaNs. */
static inline double complex tg_complex_product(double complex x, double complex y) {
  return __builtin_complex(creal(x) * creal(y) - cimag(x) * cimag(y),
                           creal(x) * cimag(y) + cimag(x) * creal(y));
}

/* sum + x * y. Integers wrap, and Booleans count their true products. */
static inline tg_scalar tg_add_product(tg_dtype dtype, tg_scalar sum, tg_scalar x, tg_scalar y) {
  if (tg_is_float(dtype)) return (tg_scalar){.real = sum.real + x.real * y.real};
  if (tg_is_complex(dtype)) return (tg_scalar){.z = sum.z + tg_complex_product(x.z, y.z)};
  return (tg_scalar){.bits = sum.bits + x.bits * y.bits};
}

/* The same as a step of a short sum. Narrow floats take their steps in f32, as in XLA. */
static inline tg_scalar tg_add_rounded_product(tg_dtype dtype, tg_scalar sum, tg_scalar x,
                                               tg_scalar y) {
  if (tg_is_float(dtype) && dtype != TG_F64) dtype = TG_F32;
  tg_scalar product = tg_rounded(dtype, tg_scalar_op(TG_OP_MULTIPLY, dtype, x, y));
  return tg_rounded(dtype, tg_scalar_op(TG_OP_ADD, dtype, sum, product));
}

/* Complex numbers are ordered by their real parts first. */
bool tg_compare_scalars(tg_direction direction, tg_dtype dtype, tg_scalar x, tg_scalar y);

/* An integer that sorts as the element does, with floats in IEEE's total order. */
int64_t tg_order_key(tg_dtype dtype, const void *data, int64_t index);

/* These work on the bits of a float format. */
uint64_t tg_next_after_bits(tg_dtype dtype, uint64_t from, uint64_t toward);
uint64_t tg_reduce_precision_bits(tg_dtype dtype, uint64_t bits, int64_t exponent_bits,
                                  int64_t mantissa_bits);
