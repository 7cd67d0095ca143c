/* Combining a few shifted copies of a tile: depthwise and thin convolutions, and pools. */
#pragma once

#include "base/dtype.h"
#include "kernels/finish.h"
#include "kernels/isa.h"

typedef enum tg_stencil_kind {
  TG_STENCIL_MAX,
  TG_STENCIL_AVERAGE,
  TG_STENCIL_COLUMN_WEIGHTS, /* a tap has a weight for each column */
  TG_STENCIL_ONE_WEIGHT,
  TG_STENCIL_DOT, /* has column weights, and gives each row one element: the sum of its columns */
} tg_stencil_kind;

/* Offsets in bytes. */
typedef struct tg_tap {
  int64_t from, weight;
} tg_tap;

/* Columns are contiguous, and strides count bytes. Narrow floats are summed in f32. */
typedef struct tg_stencil {
  int64_t rows, columns, tap_count;
  const tg_tap *taps;
  bool comes_in_threes; /* each three taps are from_stride apart, so rows can share their loads */
  int64_t padded_count; /* more taps, which see zeros: they matter if a weight is not finite */
  const char *from, *weights;
  char *to;
  int64_t from_stride, to_stride;
  int64_t ahead;       /* if not zero, what lies this far past `from` is fetched for a later call */
  double divisor;      /* of an average */
  tg_finish_at finish; /* with column weights */
} tg_stencil;

typedef void tg_stencil_kernel(const tg_stencil *stencil);

struct tg_stencil_kernels {
  /* For f32, f64, bf16 and f16. */
  tg_stencil_kernel *(*choose)(tg_stencil_kind kind, tg_dtype dtype);
};
TG_DECLARE_KERNELS(tg_stencil_kernels);
