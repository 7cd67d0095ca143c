/* A triangular step solves lower triangular systems, or finds upper Cholesky factors, in place. */
#pragma once

#include "kernels/triangular.h"
#include "plan/step.h"

/* The last two dimensions of these are a matrix's. */
typedef struct tg_triangular {
  tg_view target;   /* its rows are contiguous */
  tg_view matrices; /* with no buffer when the target is to be factored */
  bool has_unit_diagonal;
  const struct tg_triangular_kernel *kernel;
} tg_triangular;
