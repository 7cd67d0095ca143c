/* Buffers: their lifetime, and copies in and out. */
#include "pjrt/plugin.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* PJRT's number for each dtype, or 0. */
static const int type_numbers[TG_DTYPE_COUNT] = {
    [TG_I1] = 1,          [TG_I8] = 2,          [TG_I16] = 3,
    [TG_I32] = 4,         [TG_I64] = 5,         [TG_U8] = 6,
    [TG_U16] = 7,         [TG_U32] = 8,         [TG_U64] = 9,
    [TG_F16] = 10,        [TG_F32] = 11,        [TG_F64] = 12,
    [TG_BF16] = 13,       [TG_C64] = 14,        [TG_C128] = 15,
    [TG_F8E5M2] = 16,     [TG_F8E4M3FN] = 17,   [TG_F8E4M3B11FNUZ] = 18,
    [TG_F8E5M2FNUZ] = 19, [TG_F8E4M3FNUZ] = 20, [TG_I4] = 21,
    [TG_U4] = 22,         [TG_I2] = 24,         [TG_U2] = 25,
    [TG_F8E4M3] = 26,     [TG_F8E3M4] = 27,     [TG_F8E8M0FNU] = 28,
    [TG_F4E2M1FN] = 29};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void tg_pjrt_lock(void) { pthread_mutex_lock(&lock); }
void tg_pjrt_unlock(void) { pthread_mutex_unlock(&lock); }

pjrt_error *tg_pjrt_deleted_error(void) {
  return tg_pjrt_error(PJRT_INVALID_ARGUMENT, "Buffer has been deleted or donated.");
}

pjrt_buffer *tg_pjrt_new_buffer(const tg_shape *shape) {
  pjrt_buffer *buffer = malloc(sizeof *buffer);
  if (buffer) *buffer = (pjrt_buffer){.array.shape = *shape, .has_handle = true};
  return buffer;
}

void tg_pjrt_settle(pjrt_buffer *buffer) {
  if (buffer->users || !buffer->is_deleted) return;
  tg_array_free(&buffer->array);
  if (!buffer->has_handle) free(buffer);
}

static pjrt_error *hold(pjrt_buffer *buffer) {
  tg_pjrt_lock();
  bool is_deleted = buffer->is_deleted;
  buffer->users += !is_deleted;
  tg_pjrt_unlock();
  return is_deleted ? tg_pjrt_deleted_error() : nullptr;
}

static pjrt_error *let_go(pjrt_buffer *buffer) {
  tg_pjrt_lock();
  buffer->users--;
  tg_pjrt_settle(buffer);
  tg_pjrt_unlock();
  return nullptr;
}

static pjrt_error *mark_deleted(pjrt_buffer *buffer, bool keeps_handle) {
  if (!buffer) return nullptr;
  tg_pjrt_lock();
  buffer->is_deleted = true;
  buffer->has_handle = keeps_handle;
  tg_pjrt_settle(buffer);
  tg_pjrt_unlock();
  return nullptr;
}

PJRT_FUNCTION(buffer_hold, pjrt_query) { return hold(args->self); }
PJRT_FUNCTION(buffer_let_go, pjrt_query) { return let_go(args->self); }
PJRT_FUNCTION(buffer_delete, pjrt_query) { return mark_deleted(args->self, true); }
PJRT_FUNCTION(buffer_destroy, pjrt_query) { return mark_deleted(args->self, false); }

PJRT_FUNCTION(buffer_is_deleted, pjrt_query) {
  tg_pjrt_lock();
  args->flag = ((pjrt_buffer *)args->self)->is_deleted;
  tg_pjrt_unlock();
  return nullptr;
}

PJRT_FUNCTION(buffer_data, pjrt_query) {
  tg_pjrt_lock();
  args->object = ((pjrt_buffer *)args->self)->array.data;
  tg_pjrt_unlock();
  return args->object ? nullptr : tg_pjrt_deleted_error();
}

static const tg_shape *shape_of(const pjrt_query *query) {
  return &((pjrt_buffer *)query->self)->array.shape;
}

PJRT_FUNCTION(buffer_type, pjrt_query) {
  args->number = type_numbers[shape_of(args)->dtype];
  return nullptr;
}

PJRT_FUNCTION(buffer_dims, pjrt_query) {
  args->items = shape_of(args)->dims;
  args->count = shape_of(args)->rank;
  return nullptr;
}

PJRT_FUNCTION(buffer_bytes, pjrt_query) {
  args->size = tg_shape_bytes(shape_of(args));
  return nullptr;
}

static pjrt_error *new_copy(const tg_array *from, pjrt_buffer **copy) {
  *copy = tg_pjrt_new_buffer(&from->shape);
  if (!*copy) return &tg_pjrt_no_memory;
  tg_status status = tg_array_copy(from, &(*copy)->array);
  if (status != TG_OK) free(*copy);
  return tg_pjrt_error_of(status);
}

PJRT_FUNCTION(upload, pjrt_upload) {
  tg_array from = {(void *)args->data,
                   {.rank = (int)args->rank},
                   args->stride_count ? args->byte_strides : nullptr};
  while (from.shape.dtype < TG_DTYPE_COUNT && type_numbers[from.shape.dtype] != args->type)
    from.shape.dtype++;
  if (from.shape.dtype == TG_DTYPE_COUNT || !args->type)
    return tg_pjrt_error(PJRT_UNIMPLEMENTED, "Tegula does not have this dtype");
  if (args->rank > TG_MAX_RANK)
    return tg_pjrt_error(PJRT_RESOURCE_EXHAUSTED, "this array's rank is over Tegula's limit");
  for (size_t d = 0; d < args->rank; d++) from.shape.dims[d] = args->dims[d];
  args->done_event = &tg_pjrt_ready_event;
  return new_copy(&from, &args->buffer);
}

PJRT_FUNCTION(buffer_copy, pjrt_query) {
  pjrt_buffer *buffer = args->self;
  pjrt_error *error = hold(buffer);
  if (error) return error;
  error = new_copy(&buffer->array, &args->copy.buffer);
  let_go(buffer);
  return error;
}

static bool is_row_major(const pjrt_layout *layout) {
  if (!layout) return true;
  if (layout->variant != PJRT_TILED || layout->tile_count) return false;
  for (size_t d = 0; d < layout->rank; d++)
    if (layout->minor_to_major[d] != (int64_t)(layout->rank - 1 - d)) return false;
  return true;
}

PJRT_FUNCTION(download, pjrt_download) {
  size_t bytes = tg_shape_bytes(&args->buffer->array.shape);
  args->event = &tg_pjrt_ready_event;
  if (!args->destination) {
    args->bytes = bytes;
    return nullptr;
  }
  if (args->bytes < bytes || !is_row_major(args->layout))
    return tg_pjrt_error(PJRT_INVALID_ARGUMENT, "Tegula copies only to whole, row-major arrays");
  pjrt_error *error = hold(args->buffer);
  if (error) return error;
  memcpy(args->destination, args->buffer->array.data, bytes);
  return let_go(args->buffer);
}
