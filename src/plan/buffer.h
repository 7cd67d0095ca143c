/* Where a plan's tensors live. */
#pragma once

#include "base/dtype.h"
#include "base/ints.h"

/* This many bytes after any buffer in the arena may be read, though they mean nothing. Placement
 * may turn a temporary into another kind, so ask tg_has_slack when the step runs. */
constexpr int TG_ARENA_SLACK = 1024;

typedef enum tg_buffer_kind {
  TG_BUFFER_TEMPORARY, /* in the run's arena */
  TG_BUFFER_ARGUMENT,  /* the caller's; never written unless donated */
  TG_BUFFER_RESULT,
  TG_BUFFER_CONSTANT,
  TG_BUFFER_WINDOW, /* part of `parent`, at an offset that a window step finds at run time */
  TG_BUFFER_KEPT,   /* made by placement: written by frozen steps, and read by every run */
} tg_buffer_kind;

typedef struct tg_buffer {
  tg_buffer_kind kind;
  int id;       /* dense in the plan; buffers that placement merges share one */
  int position; /* among the arguments or the results */
  int64_t bytes;
  const void *data; /* of a constant */
  struct tg_buffer *parent;
  /* Its contents are the same in every run: a constant, a frozen argument or their product. */
  bool is_frozen;

  /* Set by placement: the address is the run's base number `slot`, plus `offset`. */
  int slot;
  uintptr_t offset;
  bool has_slack;
} tg_buffer;

static inline bool tg_has_slack(const tg_buffer *buffer) { return buffer->has_slack; }

/* A tensor inside a buffer. `offset` and `strides` count elements. The strides of a view that is
 * only read may be zero or negative. */
typedef struct tg_view {
  tg_buffer *buffer;
  tg_dtype dtype;
  int rank;
  int64_t offset, dims[TG_MAX_RANK], strides[TG_MAX_RANK];
} tg_view;

static inline tg_ints tg_view_dims(const tg_view *view) {
  return (tg_ints){view->dims, view->rank};
}
static inline int64_t tg_view_count(const tg_view *view) {
  return tg_ints_product(tg_view_dims(view));
}

/* Of the element that is `index` places into the view, in row-major order. */
static inline int64_t tg_element_offset(const tg_view *view, int64_t index) {
  int64_t offset = view->offset;
  for (int d = view->rank - 1; d >= 0 && index; index /= view->dims[d--])
    offset += index % view->dims[d] * view->strides[d];
  return offset;
}

/* A dense tensor as three dimensions: those before a chosen one, that one, and those after. */
typedef struct tg_lines {
  int64_t outer, length, inner;
} tg_lines;

static inline tg_lines tg_lines_along(tg_ints dims, int dim) {
  return (tg_lines){tg_ints_product((tg_ints){dims.at, dim}), dims.at[dim],
                    tg_ints_product((tg_ints){dims.at + dim + 1, dims.count - dim - 1})};
}

/* Row-major, from the start of the buffer. */
tg_view tg_dense_view(tg_buffer *buffer, tg_dtype dtype, tg_ints dims);
/* Row-major with no gaps, at any offset. */
bool tg_is_dense(const tg_view *view);
/* Whether it starts where its buffer does, and has as many bytes. */
bool tg_is_whole_buffer(const tg_view *view);
/* Dimension d of the result is dimension permutation[d] of `view`. */
tg_view tg_permute_view(const tg_view *view, tg_ints permutation);
/* With the last two dimensions swapped. */
tg_view tg_transpose_view(tg_view view);
/* False if strides cannot express the same elements in the shape `dims`. */
bool tg_reshape_view(const tg_view *view, tg_ints dims, tg_view *reshaped);
