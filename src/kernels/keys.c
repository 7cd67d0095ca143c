#include "kernels/keys.h"

#include <math.h>

tg_key_format tg_key_format_of(tg_dtype dtype, bool is_descending, tg_nan_order nans) {
  const uint64_t sign = 1ULL << 63;
  tg_key_format format = {tg_bytes_of(dtype), .flip = is_descending ? UINT64_MAX : 0};
  if (!tg_is_float(dtype)) {
    if (!tg_is_signed(dtype)) format.flip ^= sign;
    return format;
  }
  format.flip_if_negative = ~sign;
  if (nans == TG_NAN_BY_BITS) return format;
  format.infinity = tg_encode_float(dtype, INFINITY) << (64 - 8 * format.bytes);
  format.nan = is_descending || nans == TG_NAN_FIRST ? sign : ~sign;
  return format;
}
