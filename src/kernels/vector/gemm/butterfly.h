/* Exchanging runs of lanes between two vectors, from which transposes and sums across lanes are
 * built. */
#pragma once

#include "kernels/vector/vector.h"

#define RUN_INDEX(i, run, odd) (((i) & (run) ? LANES32 + (i) - (run) : (i)) + (odd) * (run))
#define RUN_INDICES_4(i, ...)                                                                  \
  RUN_INDEX(i, __VA_ARGS__), RUN_INDEX((i) + 1, __VA_ARGS__), RUN_INDEX((i) + 2, __VA_ARGS__), \
      RUN_INDEX((i) + 3, __VA_ARGS__)
#define RUN_INDICES_8(i, ...) RUN_INDICES_4(i, __VA_ARGS__), RUN_INDICES_4((i) + 4, __VA_ARGS__)
#if VECTOR_BYTES == 64
#define RUN_INDICES(...) RUN_INDICES_8(0, __VA_ARGS__), RUN_INDICES_8(8, __VA_ARGS__)
#elif VECTOR_BYTES == 32
#define RUN_INDICES(...) RUN_INDICES_8(0, __VA_ARGS__)
#else
#define RUN_INDICES(...) RUN_INDICES_4(0, __VA_ARGS__)
#endif

#define EXCHANGE_CASE(run)                                               \
  case run:                                                              \
    *a = __builtin_shufflevector(x, y, RUN_INDICES((run) % LANES32, 0)); \
    *b = __builtin_shufflevector(x, y, RUN_INDICES((run) % LANES32, 1)); \
    break;

/* Seen as runs of `bytes`, `a` gets the even runs of both in turn, and `b` the odd ones. */
TG_INLINE void exchange_runs(vu32 *a, vu32 *b, const int bytes) {
  vu32 x = *a, y = *b;
  switch (bytes / 4) {
    EXCHANGE_CASE(1)
    EXCHANGE_CASE(2)
    EXCHANGE_CASE(4)
    EXCHANGE_CASE(8)
  default: break;
  }
}

/* A square of lanes of 4 or 8 bytes. */
TG_INLINE void transpose_square(vu32 *rows, const int lane_bytes) {
  const int lanes = VECTOR_BYTES / lane_bytes;
  UNROLL for (int stage = 0; stage < __builtin_ctz(lanes); stage++) {
    UNROLL for (int i = 0; i < lanes; i++) {
      if (!(i >> stage & 1)) exchange_runs(&rows[i], &rows[i + (1 << stage)], lane_bytes << stage);
    }
  }
}
