/* Forward substitution, and the Cholesky factors that are made of it. Strides count elements. */
#pragma once

#include "kernels/isa.h"

typedef struct tg_triangular_system {
  int64_t size;
  const void *matrix; /* lower triangular, given these strides, which may be negative */
  int64_t row_stride, column_stride;
  bool has_unit_diagonal;
  void *sides; /* `size` contiguous rows, which the solution replaces */
  int64_t sides_stride, columns;
} tg_triangular_system;

struct tg_triangular_kernel {
  int strip_columns; /* the most columns that `solve` takes */
  void (*solve)(const tg_triangular_system *system);
  /* Replaces a dense matrix with the upper factor of its upper triangle, or with NaNs if it has
   * none. */
  void (*factor)(void *matrix, int64_t size);
};

struct tg_triangular_kernels {
  const struct tg_triangular_kernel *f32, *f64;
};
TG_DECLARE_KERNELS(tg_triangular_kernels);
