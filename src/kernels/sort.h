/* Stable sorting of one row, as a permutation. Rows have at most INT32_MAX elements. */
#pragma once

#include "kernels/keys.h"

typedef struct tg_sort_key {
  tg_key_format format;
  const void *data; /* contiguous */
} tg_sort_key;

/* The scratch for finding the first `wanted` of `length` elements. */
int64_t tg_sort_scratch_bytes(int64_t length, int64_t wanted);

/* The positions of the first `wanted` elements, by the first key and then by the others. They are
 * kept in `scratch`. Unless all are wanted, there is one key. */
const int32_t *tg_sort_row(const tg_sort_key *keys, int key_count, int64_t length, int64_t wanted,
                           void *scratch);

/* to[i * stride] = from[positions[i]], for elements of 1, 2, 4, 8 or 16 bytes. */
void tg_take_positions(int bytes, void *to, int64_t stride, const void *from,
                       const int32_t *positions, int64_t count);
/* to[i * stride] = positions[i], for integers of 1, 2, 4 or 8 bytes. */
void tg_store_positions(int bytes, void *to, int64_t stride, const int32_t *positions,
                        int64_t count);
