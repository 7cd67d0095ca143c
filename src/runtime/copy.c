#include "plan/copy.h"
#include "runtime/parallel.h"

#include <string.h>

typedef struct copy_run {
  const tg_copy *copy;
  char *to;
  const char *from;
} copy_run;

static void copy_tiles(void *context, int64_t begin, int64_t end, int) {
  const copy_run *run = context;
  const tg_copy *copy = run->copy;
  const int last = copy->depth - 1;
  int64_t index[TG_MAX_RANK + 2] = {}, to = 0, from = 0;
  for (int64_t d = last, rest = begin; rest; d--) {
    const tg_copy_loop *loop = &copy->loops[d];
    index[d] = rest % loop->count;
    rest /= loop->count;
    to += index[d] * loop->to_step;
    from += index[d] * loop->from_step;
  }
  for (int64_t tile = begin; tile < end; tile++) {
    copy->kernel(
        tg_min(copy->tile_rows, copy->rows - index[last - !copy->runs_down] * copy->tile_rows),
        tg_min(copy->tile_columns,
               copy->columns - index[last - copy->runs_down] * copy->tile_columns),
        run->to + to, copy->to_strides, run->from + from, copy->from_strides);
    for (int d = last; d >= 0; d--) {
      const tg_copy_loop *loop = &copy->loops[d];
      to += loop->to_step;
      from += loop->from_step;
      if (++index[d] < loop->count) break;
      to -= loop->count * loop->to_step;
      from -= loop->count * loop->from_step;
      index[d] = 0;
    }
  }
}

void tg_run_copy(const tg_step *step, tg_frame *frame) {
  const tg_copy *copy = step->detail;
  copy_run run = {copy, tg_view_address(frame, &copy->to), tg_view_address(frame, &copy->from)};
  if (step->is_whole_copy && run.to == run.from) return;
  if (copy->plain_bytes)
    memcpy(run.to, run.from, copy->plain_bytes);
  else if (copy->tiles == 1)
    copy->kernel(copy->rows, copy->columns, run.to, copy->to_strides, run.from, copy->from_strides);
  else
    tg_parallel_for(frame, copy->tiles, copy->nanoseconds, copy_tiles, &run);
}
