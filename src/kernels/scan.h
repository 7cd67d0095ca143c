/* Running sums, products and extremes. Narrow types accumulate as f32 or i32, and a "carry" is the
 * bits of one element of that wider type. */
#pragma once

#include "kernels/reduce.h"

enum { TG_SCAN_MOST_COLUMNS = 1024 };
/* Columns of up to this many narrow floats round at each step, as the spec's loop does and its
 * conformance files expect. Longer ones would drift. */
enum { TG_SHORT_SCAN = 16 };

typedef struct tg_scan_tile {
  tg_dtype dtype;
  bool is_reversed;
  int64_t rows, columns, row_stride; /* in elements, for both tensors */
  uint64_t identity, carry;
  const char *from;
  char *to; /* may be `from` */
} tg_scan_tile;

struct tg_scan_kernel {
  /* Scans each row on its own. Returns the last row's total, and writes nothing if `to` is NULL. */
  uint64_t (*along_rows)(const tg_scan_tile *tile);
  /* Scans each of at most TG_SCAN_MOST_COLUMNS columns. */
  void (*down_columns)(const tg_scan_tile *tile);
};

/* These take computable types, but no sums or products of i1. */
struct tg_scan_kernels {
  struct tg_scan_kernel (*combining)(tg_combiner, tg_dtype);
  struct tg_scan_kernel (*logaddexp)(tg_dtype);
};
TG_DECLARE_KERNELS(tg_scan_kernels);

static inline tg_dtype tg_scan_carry_dtype(tg_dtype dtype) {
  return tg_bytes_of(dtype) >= 4 ? dtype : tg_is_float(dtype) ? TG_F32 : TG_I32;
}
