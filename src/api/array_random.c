/* Making up an array's values. */
#include "api/array.h"
#include "api/loan.h"

#include <stdlib.h>

enum { RANDOM_INTEGER_LIMIT = 8 };

typedef struct random_fill {
  const tg_shape *shape;
  uint64_t seed;
  tg_array *array;
} random_fill;

static void fill_randomly(tg_scope *scope, void *context) {
  const random_fill *fill = context;
  const tg_type *type = tg_type_of(scope, fill->shape);
  void *data = tg_borrow(scope, tg_byte_count(type));
  tg_dtype part = tg_part_dtype(type->dtype);
  int64_t count = tg_byte_count(type) / tg_bytes_of(part);
  unsigned short state[3] = {0x330E ^ (fill->seed >> 32), fill->seed, fill->seed >> 16};
  for (int64_t i = 0; i < count; i++) {
    double unit = erand48(state);
    uint64_t bits = tg_is_float(part) ? tg_encode_float(part, 2 * unit - 1)
                                      : (uint64_t)(unit * RANDOM_INTEGER_LIMIT);
    tg_store_bits(part, data, i, bits);
  }
  *fill->array = (tg_array){.data = data, .shape = *fill->shape};
}

tg_status tg_array_random(const tg_shape *shape, uint64_t seed, tg_array *array) {
  return tg_guard(fill_randomly, &(random_fill){shape, seed, array});
}
