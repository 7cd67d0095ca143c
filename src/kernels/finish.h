/* The commonest epilogue, which kernels apply to their sums while those are still in registers:
 *
 *   clamp(affine(sums) + affine(addend), low, high)
 *
 * It covers a bias, a folded batch norm, a residual and ReLU, for results of f32 and bf16. */
#pragma once

#include "base/common.h"

/* x * scale[column] + shift[column]. Either may be NULL. */
typedef struct tg_affine {
  const char *scale, *shift;
  bool is_narrow; /* they are bf16, and not f32 */
} tg_affine;

typedef struct tg_finish {
  tg_affine own, other;
  const char *addend;    /* of the result's type; may be NULL */
  int64_t addend_stride; /* in bytes */
  bool has_low, has_high;
  float low, high; /* neither is NaN, and `high` is not zero */
} tg_finish;

/* A finish, or NULL for none, and where in the whole result a kernel's block starts. */
typedef struct tg_finish_at {
  const tg_finish *finish;
  int64_t row, column;
} tg_finish_at;
