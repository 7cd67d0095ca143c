#include "reference/view.h"

#include <string.h>

tg_strided tg_whole(const tg_tensor *tensor) {
  tg_strided view = {.tensor = tensor};
  if (tg_element_count(tensor->type)) tg_dense_strides(tg_dims(tensor->type), view.strides);
  return view;
}

static int64_t offset_at(const tg_strided *view, const int64_t *index, int rank) {
  int64_t offset = view->offset;
  for (int d = 0; d < rank; d++) offset += index[d] * view->strides[d];
  return offset;
}

static void copy_row(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                     int bytes) {
  if (to_step == 1 && from_step == 1)
    memcpy(to, from, count * bytes);
  else if (bytes == 4) /* the commonest size, without a call for each element */
    for (int64_t i = 0; i < count; i++) memcpy(to + i * to_step * 4, from + i * from_step * 4, 4);
  else
    for (int64_t i = 0; i < count; i++)
      memcpy(to + i * to_step * bytes, from + i * from_step * bytes, bytes);
}

void tg_copy_strided(tg_ints dims, const tg_strided *to, const tg_strided *from) {
  if (!tg_ints_product(dims)) return;
  int last = dims.count ? dims.count - 1 : 0;
  int64_t index[TG_MAX_RANK] = {};
  do
    copy_row(tg_address(to->tensor, offset_at(to, index, last)), to->strides[last],
             tg_address(from->tensor, offset_at(from, index, last)), from->strides[last],
             dims.count ? dims.at[last] : 1, tg_bytes_of(to->tensor->type->dtype));
  while (tg_next_index((tg_ints){dims.at, last}, index));
}

void tg_copy_tensor(const tg_tensor *to, const tg_tensor *from) {
  int64_t bytes = tg_byte_count(to->type);
  if (bytes) memcpy(to->data, from->data, bytes);
}

void tg_fill_tensor(const tg_tensor *tensor, const void *element) {
  copy_row(tensor->data, 1, element, 0, tg_element_count(tensor->type),
           tg_bytes_of(tensor->type->dtype));
}

tg_ints tg_remaining_dims(tg_scope *scope, int rank, tg_ints a, tg_ints b) {
  int64_t *dims = TG_NEW_ARRAY(scope, int64_t, rank);
  int count = 0;
  for (int d = 0; d < rank; d++)
    if (!tg_ints_contain(a, d) && !tg_ints_contain(b, d)) dims[count++] = d;
  return (tg_ints){dims, count};
}

tg_offsets tg_offsets_along(tg_scope *scope, const tg_type *type, tg_ints dims) {
  tg_strided whole = tg_whole(&(tg_tensor){.type = type}), part = {};
  int64_t sizes[TG_MAX_RANK], index[TG_MAX_RANK] = {};
  for (int i = 0; i < dims.count; i++) {
    sizes[i] = type->dims[dims.at[i]];
    part.strides[i] = whole.strides[dims.at[i]];
  }
  tg_ints shape = {sizes, dims.count};
  int64_t count = tg_ints_product(shape), *offsets = TG_NEW_ARRAY(scope, int64_t, count);
  for (int64_t i = 0; i < count; i++, tg_next_index(shape, index))
    offsets[i] = offset_at(&part, index, dims.count);
  return (tg_offsets){offsets, count};
}

tg_offsets tg_offsets_across(tg_scope *scope, const tg_type *type, tg_ints dims) {
  return tg_offsets_along(scope, type, tg_remaining_dims(scope, type->rank, dims, (tg_ints){}));
}

tg_lines tg_lines_of(tg_ints dims, int64_t dimension) {
  int before = (int)dimension;
  int64_t stride = tg_ints_product((tg_ints){dims.at + before + 1, dims.count - before - 1});
  return (tg_lines){tg_ints_product((tg_ints){dims.at, before}) * stride, dims.at[before], stride};
}
