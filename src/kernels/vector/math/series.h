/* The parts that the inline functions are built from. */
#pragma once

#include "kernels/vector/math/order.h"
#include "kernels/vector/math/tables.h"

TG_INLINE vf32 evaluate_terms(const float *terms, int count, vf32 x) {
  vf32 sum = splat_f32(terms[count - 1]);
  UNROLL for (int i = count - 2; i >= 0; i--) sum = fma_f32(sum, x, splat_f32(terms[i]));
  return sum;
}
#define POLYNOMIAL(terms, x) evaluate_terms(terms, TG_COUNT_OF(terms), x)

/* Adding this rounds to an integer, and leaves it in the low bits as a float's exponent would be.
 */
constexpr float EXPONENT_ROUNDER = 0x1.8p23F + 127;

/* exp(x) = 2^k * (1 + excess), for CPUs with fused multiply-adds. */
typedef struct reduced_exp {
  vf32 excess;
  vf32 power; /* 2^(k + bias), if that is normal; next to those come zero and infinity */
} reduced_exp;

TG_INLINE reduced_exp reduce_for_exp(vf32 x, float bias) {
  vf32 shifted = fma_f32(x, splat_f32(1.44269504F), splat_f32(EXPONENT_ROUNDER + bias));
  vf32 k = shifted - (EXPONENT_ROUNDER + bias);
  /* ln 2 comes in two parts, the first short enough for an exact product. */
  vf32 rest = fma_f32(k, splat_f32(2.12194440e-4F), fma_f32(k, splat_f32(-0.693359375F), x));
  /* In pairs of terms, which do not wait for each other. */
  const vf32 square = rest * rest, high = fma_f32(square, splat_f32(expm1_terms[4]),
                                                  evaluate_terms(expm1_terms + 2, 2, rest));
  const vf32 curve = fma_f32(square, high, evaluate_terms(expm1_terms, 2, rest));
  return (reduced_exp){fma_f32(square, curve, rest), (vf32)((vu32)shifted << 23)};
}
