#include "plan/buffer.h"

tg_view tg_dense_view(tg_buffer *buffer, tg_dtype dtype, tg_ints dims) {
  tg_view view = {.buffer = buffer, .dtype = dtype, .rank = dims.count};
  for (int d = 0; d < dims.count; d++) view.dims[d] = dims.at[d];
  tg_dense_strides(dims, view.strides);
  return view;
}

bool tg_is_dense(const tg_view *view) {
  int64_t stride = 1;
  for (int d = view->rank - 1; d >= 0; stride *= view->dims[d--])
    if (view->dims[d] != 1 && view->strides[d] != stride) return tg_view_count(view) == 0;
  return true;
}

bool tg_is_whole_buffer(const tg_view *view) {
  return !view->offset && tg_view_count(view) * tg_bytes_of(view->dtype) == view->buffer->bytes;
}

tg_view tg_permute_view(const tg_view *view, tg_ints permutation) {
  tg_view permuted = *view;
  for (int d = 0; d < view->rank; d++) {
    permuted.dims[d] = view->dims[permutation.at[d]];
    permuted.strides[d] = view->strides[permutation.at[d]];
  }
  return permuted;
}

tg_view tg_transpose_view(tg_view view) {
  int64_t order[TG_MAX_RANK];
  for (int d = 0; d < view.rank; d++) order[d] = d < view.rank - 2 ? d : 2 * view.rank - 3 - d;
  return tg_permute_view(&view, (tg_ints){order, view.rank});
}

bool tg_reshape_view(const tg_view *view, tg_ints dims, tg_view *reshaped) {
  tg_view result = tg_dense_view(view->buffer, view->dtype, dims);
  result.offset = view->offset;
  /* From the innermost outwards, each new dimension takes its size from a run of evenly spaced
   * elements, which grows by an old dimension when that continues the spacing. */
  int64_t run = 1, stride = 1;
  for (int d = dims.count - 1, old = view->rank; d >= 0 && tg_view_count(view); d--) {
    while (run % dims.at[d]) {
      if (view->dims[--old] == 1) continue;
      if (run == 1) stride = view->strides[old];
      if (view->strides[old] != stride * run) return false;
      run *= view->dims[old];
    }
    result.strides[d] = stride;
    stride *= dims.at[d];
    run /= dims.at[d];
  }
  *reshaped = result;
  return true;
}
