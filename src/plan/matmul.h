/* The matmul step, and the pack step that lays frozen weights out for it. */
#pragma once

#include "kernels/gemm.h"
#include "plan/step.h"

/* How the right operand reaches the registers. */
typedef enum tg_matmul_method {
  TG_MATMUL_DOTS,      /* in place, along the depth */
  TG_MATMUL_BUNDLES,   /* the same, against a copy of the left operand in bundles of rows */
  TG_MATMUL_SWEEP,     /* in place, a few whole rows at a time */
  TG_MATMUL_IN_PLACE,  /* in place, as panels */
  TG_MATMUL_PACKING,   /* packed into scratch, a block at a time */
  TG_MATMUL_PREPACKED, /* from a pack step */
  TG_MATMUL_STREAMED,  /* the same, for a few rows: from end to end in small pieces */
} tg_matmul_method;

typedef struct tg_matmul {
  const tg_gemm_kernel *kernel;
  tg_matmul_method method;
  /* [batch..., rows, depth], [batch..., depth, columns] and a dense [batch..., rows, columns].
   * Prepacked, `right` is the pack step's `to`. A batch that repeats has a stride of 0. */
  tg_view left, right, out;
  int64_t batches, rows, columns, depth;
  bool narrows;
  /* A column that is computed as a row, from the operands swapped and transposed. */
  bool is_swapped;

  /* A task has at most block_rows by block_columns of the result. It goes through the depth
   * block_depth at a time, and through its rows a band at a time. */
  int64_t block_rows, block_columns, block_depth, band_rows;
  int64_t dot_columns; /* those that go through the depth together */
  /* In scratch, sums that wait for the next block of depth follow the panels or bundles. */
  int64_t sums_offset;
  /* On one thread; and the least that repays waking others. */
  double nanoseconds, sharing_nanoseconds;

  tg_view product; /* `out` in the op's own shape */
} tg_matmul;

static inline bool tg_uses_panels(const tg_matmul *m) { return m->method >= TG_MATMUL_IN_PLACE; }

typedef struct tg_pack {
  const tg_gemm_kernel *kernel;
  tg_view from; /* [batch..., depth, columns] */
  tg_view to;   /* [batch..., 1, elements]: each matrix as panels of the whole depth */
} tg_pack;

/* The offset, in elements, of matrix number `batch` of a view's last two dimensions. */
static inline int64_t tg_matrix_offset(const tg_view *view, int64_t batch) {
  int64_t offset = 0;
  for (int d = view->rank - 3; d >= 0 && batch; d--) {
    offset += (d ? batch % view->dims[d] : batch) * view->strides[d];
    batch = d ? batch / view->dims[d] : 0;
  }
  return offset;
}
static inline int64_t tg_row_stride(const tg_view *view) { return view->strides[view->rank - 2]; }
static inline int64_t tg_column_stride(const tg_view *view) {
  return view->strides[view->rank - 1];
}
