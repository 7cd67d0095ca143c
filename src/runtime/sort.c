#include "plan/sort.h"
#include "ir/orderings.h"
#include "kernels/sort.h"
#include "runtime/parallel.h"

typedef struct sort_job {
  const tg_sort *sort;
  const tg_frame *frame;
} sort_job;

static char *row_address(const tg_frame *frame, const tg_view *view, int64_t row) {
  return tg_element_address(frame, view, row * view->dims[view->rank - 1]);
}

static void sort_row(const sort_job *j, int64_t row, void *scratch) {
  const tg_sort *sort = j->sort;
  tg_sort_key keys[TG_MOST_SORT_KEYS], *next = keys;
  TG_EACH(key, sort->keys)
    *next++ = (tg_sort_key){key->format, row_address(j->frame, &key->view, row)};
  const int32_t *positions =
      tg_sort_row(keys, sort->keys.count, sort->length, sort->wanted, scratch);
  TG_EACH(output, sort->outputs) {
    const tg_view *view = &output->to;
    char *to = row_address(j->frame, view, row);
    int64_t stride = view->strides[view->rank - 1];
    if (output->from.buffer)
      tg_take_positions(tg_bytes_of(view->dtype), to, stride,
                        row_address(j->frame, &output->from, row), positions, sort->wanted);
    else
      tg_store_positions(tg_bytes_of(view->dtype), to, stride, positions, sort->wanted);
  }
}

static void sort_rows(void *context, int64_t begin, int64_t end, int worker) {
  const sort_job *j = context;
  for (int64_t row = begin; row < end; row++) sort_row(j, row, tg_scratch(j->frame, worker));
}

static void sort_in_areas(void *context, int64_t begin, int64_t end, int) {
  const sort_job *j = context;
  const tg_view *areas = &j->sort->areas;
  for (int64_t area = begin; area < end; area++)
    for (int64_t row = area; row < j->sort->rows; row += areas->dims[0])
      sort_row(j, row, row_address(j->frame, areas, area));
}

void tg_run_sort(const tg_step *step, tg_frame *frame) {
  const tg_sort *sort = step->detail;
  sort_job j = {sort, frame};
  double each_row =
      40 + 0.05 * (double)sort->length + 4.0 * (double)tg_min(sort->length, 16 * sort->wanted);
  double nanoseconds = each_row * (double)sort->rows;
  if (sort->areas.buffer)
    tg_parallel_for(frame, sort->areas.dims[0], nanoseconds, sort_in_areas, &j);
  else
    tg_parallel_for(frame, sort->rows, nanoseconds, sort_rows, &j);
}
