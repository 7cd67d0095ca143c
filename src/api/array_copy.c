/* Making a strided array row-major. */
#include "api/array.h"
#include "api/loan.h"
#include "kernels/copy.h"

#include <string.h>

/* At least two dimensions, with neighbours that strides allow merged. Strides are in bytes. */
typedef struct layout {
  int rank;
  int64_t dims[TG_MAX_RANK + 3], strides[TG_MAX_RANK + 3];
} layout;

static layout merge_dimensions(const tg_array *array) {
  layout merged = {.rank = 2, .dims = {1, 1}};
  for (int d = 0; d < array->shape.rank; d++) {
    int64_t size = array->shape.dims[d], stride = array->strides[d];
    int last = merged.rank - 1;
    if (size == 1) continue;
    if (merged.strides[last] == size * stride)
      size *= merged.dims[last];
    else
      last = merged.rank++;
    merged.dims[last] = size;
    merged.strides[last] = stride;
  }
  return merged;
}

static bool is_aligned(const void *data, const layout *from, int bytes) {
  uintptr_t bits = (uintptr_t)data;
  for (int d = 0; d < from->rank; d++) bits |= from->strides[d];
  return bits % bytes == 0;
}

void tg_copy_array(void *to, const tg_array *array) {
  size_t total = tg_shape_bytes(&array->shape);
  if (!total) return;
  if (!array->strides) {
    memcpy(to, array->data, total);
    return;
  }
  layout from = merge_dimensions(array);
  int bytes = tg_bytes_of(array->shape.dtype);
  if (!is_aligned(array->data, &from, bytes)) { /* so copy each element as a row of bytes */
    from.dims[from.rank] = bytes;
    from.strides[from.rank++] = bytes = 1;
  }
  int outer = from.rank - 2;
  int64_t rows = from.dims[outer], columns = from.dims[outer + 1], index[TG_MAX_RANK + 1] = {};
  tg_tile_strides to_strides = {columns, 1};
  tg_tile_strides from_strides = {from.strides[outer] / bytes, from.strides[outer + 1] / bytes};
  tg_copy_kernel *copy =
      TG_KERNELS(tg_copy_kernels)->choose(bytes, columns, to_strides, from_strides);
  do {
    const char *tile = array->data;
    for (int d = 0; d < outer; d++) tile += index[d] * from.strides[d];
    copy(rows, columns, to, to_strides, tile, from_strides);
    to = (char *)to + rows * columns * bytes;
  } while (tg_next_index((tg_ints){from.dims, outer}, index));
}

typedef struct copying {
  const tg_array *from;
  tg_array *to;
} copying;

static void copy_to_pool(tg_scope *scope, void *context) {
  const copying *c = context;
  void *data = tg_borrow(scope, tg_byte_count(tg_type_of(scope, &c->from->shape)));
  tg_copy_array(data, c->from);
  *c->to = (tg_array){.data = data, .shape = c->from->shape};
}

tg_status tg_array_copy(const tg_array *array, tg_array *copy) {
  return tg_guard_lightly(copy_to_pool, &(copying){array, copy});
}
