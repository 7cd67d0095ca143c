#include "api/array.h"

#include "api/loan.h"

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
    tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "an array has dtype number %d and rank %d",
             shape->dtype, shape->rank);
  tg_ints dims = {shape->dims, shape->rank};
  for (int d = 0; d < dims.count; d++)
    if (dims.at[d] < 0)
      tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "an array's shape %s has a negative size",
               tg_ints_text(scope, dims));
  return tg_tensor_type(scope, shape->dtype, dims);
}

void tg_array_free(tg_array *array) {
  if (array->data) tg_memory_free(array->data, tg_shape_bytes(&array->shape));
  array->data = nullptr;
}

bool tg_is_dense_array(const tg_array *array) {
  const tg_shape *shape = &array->shape;
  if ((uintptr_t)array->data % tg_bytes_of(tg_part_dtype(shape->dtype))) return false;
  int64_t stride = tg_bytes_of(shape->dtype);
  for (int d = shape->rank - 1; array->strides && d >= 0; stride *= shape->dims[d--])
    if (shape->dims[d] > 1 && array->strides[d] != stride) return false;
  return true;
}

void *tg_dense_data(tg_scope *scope, const tg_array *array) {
  if (tg_is_dense_array(array)) return array->data;
  void *copy = tg_borrow_for(scope, tg_shape_bytes(&array->shape));
  tg_copy_array(copy, array);
  return copy;
}

void *tg_input_data(tg_scope *scope, const tg_array *inputs, int index) {
  static alignas(TG_ALIGNMENT) char nothing[TG_ALIGNMENT];
  if (inputs[index].data) return tg_dense_data(scope, &inputs[index]);
  if (tg_shape_count(&inputs[index].shape))
    tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "input %d has no data", index);
  return nothing;
}
