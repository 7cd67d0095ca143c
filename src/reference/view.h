/* Finding elements in row-major tensors. */
#pragma once

#include "ir/type.h"

static inline void *tg_address(const tg_tensor *tensor, int64_t index) {
  return (char *)tensor->data + index * tg_bytes_of(tensor->type->dtype);
}

/* Element i is at offset + sum(i[d] * strides[d]). */
typedef struct tg_strided {
  const tg_tensor *tensor;
  int64_t offset, strides[TG_MAX_RANK];
} tg_strided;

tg_strided tg_whole(const tg_tensor *tensor);
void tg_copy_strided(tg_ints dims, const tg_strided *to, const tg_strided *from);
void tg_copy_tensor(const tg_tensor *to, const tg_tensor *from);
/* Sets every element to the one at `element`. */
void tg_fill_tensor(const tg_tensor *tensor, const void *element);

/* The dimensions below `rank` that are in neither list. */
tg_ints tg_remaining_dims(tg_scope *scope, int rank, tg_ints a, tg_ints b);

/* The offset of each element that varies only `dims`, with the last of them fastest. */
typedef struct tg_offsets {
  const int64_t *at;
  int64_t count;
} tg_offsets;

tg_offsets tg_offsets_along(tg_scope *scope, const tg_type *type, tg_ints dims);
/* The same, for all the other dimensions. */
tg_offsets tg_offsets_across(tg_scope *scope, const tg_type *type, tg_ints dims);

/* A tensor seen as `count` lines along one dimension. */
typedef struct tg_lines {
  int64_t count, length, stride;
} tg_lines;

tg_lines tg_lines_of(tg_ints dims, int64_t dimension);
static inline int64_t tg_line_element(tg_lines lines, int64_t line, int64_t position) {
  return (line / lines.stride * lines.length + position) * lines.stride + line % lines.stride;
}
