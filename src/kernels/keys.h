/* Ordering elements by keys: signed integers of 32 or 64 bits, of which the least comes first. */
#pragma once

#include "base/dtype.h"
#include "kernels/isa.h"

/* How an element becomes its key, once it is shifted to the top of the key's bits. A 32-bit key
 * uses the high half of each of these. */
typedef struct tg_key_format {
  int bytes;
  uint64_t flip, flip_if_negative;
  /* If not zero: -0 is taken as +0, and every magnitude above this has the key `nan`. */
  uint64_t infinity, nan;
} tg_key_format;

typedef enum tg_nan_order {
  TG_NAN_BY_BITS, /* IEEE's total order */
  TG_NAN_GREATEST,
  TG_NAN_FIRST,
} tg_nan_order;

tg_key_format tg_key_format_of(tg_dtype dtype, bool is_descending, tg_nan_order nans);

/* Elements are contiguous, and there is at least one. */
struct tg_key_kernel {
  /* The keys, or of 64-bit keys the high half (word 0) or the low half (word 1). */
  void (*make)(const tg_key_format *, const void *from, int64_t count, int word, int32_t *to);
  /* From `begin` on, appends the positions of the elements that come strictly before the one at
   * `bar`, until `*found` reaches `enough`. Returns where it stopped. It may write a vector's worth
   * past `enough`. */
  int64_t (*filter)(const tg_key_format *, const void *from, int64_t begin, int64_t end,
                    int64_t bar, int32_t *positions, int64_t *found, int64_t enough);
  /* The position of the first least key in each row, or in each column. */
  void (*first_in_rows)(const tg_key_format *, const void *from, int64_t rows, int64_t columns,
                        int32_t *positions);
  void (*first_in_columns)(const tg_key_format *, const void *from, int64_t rows, int64_t columns,
                           int64_t row_stride, int32_t *positions);
};

enum { TG_KEY_SLACK = 16, TG_KEY_MOST_COLUMNS = 256 };

struct tg_key_kernels {
  struct tg_key_kernel for_bytes[4]; /* 1, 2, 4 and 8 */
  /* How many keys precede each, in a stable order. It takes quadratic time, and pays up to
   * `most_to_rank` keys. Both arrays have TG_KEY_SLACK spare entries. */
  void (*rank)(const int32_t *keys, int64_t count, int32_t *ranks);
  int most_to_rank;
};
TG_DECLARE_KERNELS(tg_key_kernels);

static inline const struct tg_key_kernel *tg_key_kernel_for(const tg_key_format *format) {
  return &TG_KERNELS(tg_key_kernels)->for_bytes[__builtin_ctz(format->bytes)];
}
