#include "api/array.h"

#include "runtime/memory_pool.h"

#include <string.h>

const char *tg_dtype_name(tg_dtype dtype) { return tg_dtypes[dtype].name; }

size_t tg_dtype_size(tg_dtype dtype) { return tg_bytes_of(dtype); }

int64_t tg_shape_count(const tg_shape *shape) {
  return tg_ints_product((tg_ints){shape->dims, shape->rank});
}

size_t tg_shape_bytes(const tg_shape *shape) {
  return tg_shape_count(shape) * tg_dtype_size(shape->dtype);
}

tg_shape tg_shape_of(const tg_type *type) {
  tg_shape shape = {.dtype = type->dtype, .rank = type->rank};
  for (int d = 0; d < type->rank; d++) shape.dims[d] = type->dims[d];
  return shape;
}

const tg_type *tg_type_of(tg_scope *scope, const tg_shape *shape) {
  if ((unsigned)shape->dtype >= TG_DTYPE_COUNT || (unsigned)shape->rank > TG_MAX_RANK)
    tg_raise(scope, TG_BAD_ARGUMENT, NULL, "an array has dtype number %d and rank %d", shape->dtype,
             shape->rank);
  tg_ints dims = {shape->dims, shape->rank};
  for (int d = 0; d < dims.count; d++)
    if (dims.at[d] < 0)
      tg_raise(scope, TG_BAD_ARGUMENT, NULL, "an array's shape %s has a negative size",
               tg_ints_text(scope, dims));
  return tg_tensor_type(scope, shape->dtype, dims);
}

void *tg_borrow(tg_scope *scope, size_t bytes) {
  void *block = tg_pool_borrow(bytes);
  if (!block) tg_raise(scope, TG_NO_MEMORY, NULL, "out of memory: %zu bytes were needed", bytes);
  return block;
}

typedef struct loan {
  void *block;
  size_t bytes;
} loan;

static void take_loan(tg_scope *scope, void *context) {
  loan *wanted = context;
  wanted->block = tg_borrow(scope, wanted->bytes);
}

static void repay_loan(void *context) {
  const loan *taken = context;
  tg_memory_free(taken->block, taken->bytes);
}

void *tg_memory_allocate(size_t bytes) {
  loan wanted = {.bytes = bytes};
  tg_guard_lightly(take_loan, &wanted);
  return wanted.block;
}

void tg_memory_free(void *block, size_t bytes) {
  if (block) tg_pool_return(block, bytes);
}

void tg_array_free(tg_array *array) {
  if (array->data) tg_memory_free(array->data, tg_shape_bytes(&array->shape));
  array->data = NULL;
}

bool tg_is_dense_array(const tg_array *array) {
  const tg_shape *shape = &array->shape;
  if ((uintptr_t)array->data % tg_bytes_of(tg_part_dtype(shape->dtype))) return false;
  int64_t stride = tg_bytes_of(shape->dtype);
  for (int d = shape->rank - 1; array->strides && d >= 0; stride *= shape->dims[d--])
    if (shape->dims[d] > 1 && array->strides[d] != stride) return false;
  return true;
}

static void gather_elements(char *to, const tg_array *array) {
  const tg_shape *shape = &array->shape;
  int64_t index[TG_MAX_RANK] = {0};
  int bytes = tg_bytes_of(shape->dtype);
  do {
    const char *from = array->data;
    for (int d = 0; d < shape->rank; d++) from += index[d] * array->strides[d];
    to = mempcpy(to, from, bytes);
  } while (tg_next_index((tg_ints){shape->dims, shape->rank}, index));
}

void *tg_dense_data(tg_scope *scope, const tg_array *array) {
  if (tg_is_dense_array(array)) return array->data;
  loan *copy = TG_NEW(scope, loan);
  copy->bytes = tg_shape_bytes(&array->shape);
  tg_defer(scope, repay_loan, copy);
  take_loan(scope, copy);
  if (!array->strides)
    memcpy(copy->block, array->data, copy->bytes);
  else if (copy->bytes)
    gather_elements(copy->block, array);
  return copy->block;
}
