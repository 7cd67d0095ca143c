/* The register-tile product that matmul, attention and convolution share.
 *
 * The right operand comes as panels. A panel holds up to `panel_columns` columns, padded with zeros
 * to whole vectors, as one row for each `group` elements of depth. The left operand is read where
 * it lies. Sums are f32 (f64 for f64, i32 for i8), and each is taken in order of depth, so it does
 * not depend on how rows and columns are divided among calls. */
#pragma once

#include "kernels/finish.h"
#include "kernels/isa.h"

/* `count` runs of memory, each of `bytes`, that start `stride` apart. */
typedef struct tg_runs {
  const char *start;
  int64_t bytes, count, stride;
} tg_runs;

static inline tg_runs tg_one_run(const char *start, int64_t bytes) {
  return (tg_runs){start, bytes, 1, bytes};
}

/* out[rows, columns] = initial + left[rows, segments * depth] * panel. Strides count bytes. */
typedef struct tg_gemm {
  int64_t rows;    /* any number */
  int64_t columns; /* at most panel_columns */
  int64_t depth;   /* of one segment; at least 1 */

  /* Row r of the left operand starts at left + r * left_stride, in a single segment. Or, given
   * `pointers`, its segment s starts at pointers[s * pointer_stride + r] + left_offset. */
  const char *left;
  int64_t left_stride;
  const char *const *pointers;
  int64_t segments, pointer_stride, left_offset;
  /* From one element of a row to the next. Zero means adjacent, as they must be if group > 1. */
  int64_t left_step;

  /* Each segment's panel in turn, as `pack` wrote it. */
  const char *panel;
  /* Zero for packed panels. Else the stride of a matrix read in place, in whole vectors, which
   * needs `reads_in_place`. */
  int64_t panel_stride;

  /* Sums to start from, or NULL for zeros. They may be `out` itself; a stride of 0 adds a bias. */
  const char *initial;
  int64_t initial_stride;
  char *out;
  int64_t out_stride;
  bool narrows;        /* `out` has the operands' bf16 or f16, and not sums */
  tg_finish_at finish; /* for `multiply`, when `out` is f32 or bf16, as the operands are */

  tg_runs ahead; /* optional: what a later call will read, to fetch into the cache meanwhile */
} tg_gemm;

/* out[i, j] = row i of `left` times row j of `right`, both read in place along adjacent elements.
 * Each lane sums its own share of the depth. Strides count bytes. */
typedef struct tg_dots {
  int64_t rows, columns, depth;
  const char *left, *right;
  char *out;
  int64_t left_stride, right_stride, out_stride;
  bool narrows;
  const char *initial; /* as in tg_gemm */
  int64_t initial_stride;
  int64_t ahead; /* from `right` to a block like it that is worth fetching meanwhile */
} tg_dots;

/* What each row of a bundle has of the depth. */
enum { TG_RUN_BYTES = 16 };
enum { TG_SWEEP_ROWS = 48 };

typedef struct tg_gemm_kernel {
  int element_bytes, sum_bytes;
  int group;         /* elements of depth that share a lane: 1 or 2 */
  int lanes;         /* columns in a vector */
  int lane_bytes;    /* in a panel */
  int panel_columns; /* a multiple of lanes */
  int tile_rows;     /* calls with whole panels are fastest on multiples of this */
  int dot_rows;      /* those of one tile of dot products */
  int bundle_rows;   /* those that share a vector; 0 if the type has no such kernels */
  bool reads_in_place;

  void (*multiply)(const tg_gemm *gemm);
  void (*multiply_dots)(const tg_dots *dots);
  /* The same for a depth of whole runs, with `left` as `bundle` wrote it: its rows, rounded up to
   * bundle_rows, by its depth. Of the block ahead, only the first columns are fetched. */
  void (*multiply_bundles)(const tg_dots *dots);
  void (*bundle)(char *to, const char *left, int64_t rows, int64_t depth, int64_t left_stride);
  /* For up to TG_SWEEP_ROWS rows, and any number of columns of a row-major matrix in `panel`. It
   * takes a left_step, and no segments or initial sums. `scratch` holds the sums, as whole vectors.
   */
  void (*sweep)(const tg_gemm *gemm, char *scratch);
  /* Writes tg_panel_bytes: one segment's panel, or several side by side if there are more columns.
   * Strides count elements, and may be any. */
  void (*pack)(char *panel, const char *from, int64_t depth, int64_t columns, int64_t depth_stride,
               int64_t column_stride);
} tg_gemm_kernel;

/* For operands of f32, f64, bf16, f16 or i8; else NULL. */
const tg_gemm_kernel *tg_gemm_kernel_for(tg_dtype dtype);

/* Also right for several panels side by side, of which only the last is narrow. */
static inline int64_t tg_panel_bytes(const tg_gemm_kernel *kernel, int64_t depth, int64_t columns) {
  int64_t rows = kernel->group == 1 ? depth : (depth + 1) / 2;
  return rows * ((columns + kernel->lanes - 1) & -(int64_t)kernel->lanes) * kernel->lane_bytes;
}
