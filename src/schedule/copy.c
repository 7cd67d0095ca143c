/* Turns a copy into the fewest loops, and picks the two that the kernel runs. */
#include "plan/copy.h"
#include "schedule/scheduler.h"

#include <stdlib.h>

enum { TILE_BYTES = 32 << 10, PLAIN_BYTES = 64 << 10 };

typedef struct axis {
  int64_t size, to, from;
} axis;

/* In the destination's order, with the innermost last. */
typedef struct copy_space {
  axis axes[TG_MAX_RANK];
  int rank, bytes;
} copy_space;

static copy_space merged_space(const tg_view *to, const tg_view *from) {
  copy_space sorted = {.rank = 0}, merged = {.bytes = tg_bytes_of(to->dtype)};
  for (int d = 0; d < to->rank; d++) {
    if (to->dims[d] == 1) continue;
    int at = sorted.rank++;
    for (; at > 0 && llabs(sorted.axes[at - 1].to) < llabs(to->strides[d]); at--)
      sorted.axes[at] = sorted.axes[at - 1];
    sorted.axes[at] = (axis){to->dims[d], to->strides[d], from->strides[d]};
  }
  for (int d = 0; d < sorted.rank; d++) {
    axis inner = sorted.axes[d];
    const axis *outer = &merged.axes[tg_max(merged.rank - 1, 0)];
    if (merged.rank && outer->to == inner.to * inner.size && outer->from == inner.from * inner.size)
      inner.size *= merged.axes[--merged.rank].size;
    merged.axes[merged.rank++] = inner;
  }
  return merged;
}

/* Makes one element of an innermost run of 2, 4 or 8 bytes. */
static void widen_elements(copy_space *space) {
  if (space->rank < 2) return;
  const axis run = space->axes[space->rank - 1];
  const int64_t bytes = run.size * space->bytes;
  if (run.to != 1 || run.from != 1 || (bytes != 2 && bytes != 4 && bytes != 8)) return;
  for (int d = 0; d < space->rank - 1; d++)
    if (space->axes[d].to % run.size || space->axes[d].from % run.size) return;
  space->rank--;
  space->bytes = (int)bytes;
  for (int d = 0; d < space->rank; d++) {
    space->axes[d].to /= run.size;
    space->axes[d].from /= run.size;
  }
}

static axis take_axis(copy_space *space, int at) {
  if (at < 0) return (axis){1, 0, 0};
  axis taken = space->axes[at];
  for (space->rank--; at < space->rank; at++) space->axes[at] = space->axes[at + 1];
  return taken;
}

/* The axis along which the source is contiguous, if the columns are not. Otherwise the next one
 * out, unless that would make tiles so small that the calls cost more than the copying. */
static int choose_rows(const copy_space *space, axis columns) {
  int best = space->rank - 1;
  for (int d = 0; llabs(columns.from) > 1 && d < space->rank; d++)
    if (space->axes[d].from == 1) best = d;
  for (int d = space->rank - 1; d >= 0; d--)
    if (space->axes[best].size * columns.size < 64 && space->axes[d].size > space->axes[best].size)
      best = d;
  return best;
}

/* Past the caches, and sooner for a transpose whose rows would all compete for a few cache sets. */
static bool is_worth_streaming(const tg_copy *copy, bool transposes) {
  const bool collides = transposes && copy->to_strides.row * copy->element_bytes % 4096 == 0;
  const int64_t megabytes = collides ? 4 : transposes ? 8 : 24;
  return copy->to.buffer->bytes >= megabytes << 20 && copy->rows * copy->columns >= TILE_BYTES;
}

static void choose_kernel(tg_copy *copy) {
  const struct tg_copy_kernels *kernels = TG_KERNELS(tg_copy_kernels);
  const int bytes = copy->element_bytes;
  const bool transposes = copy->from_strides.row == 1 && llabs(copy->from_strides.column) > 1;
  int64_t elements = TILE_BYTES / bytes, widest = elements;
  if (is_worth_streaming(copy, transposes))
    copy->kernel =
        kernels->choose_streaming(bytes, copy->columns, copy->to_strides, copy->from_strides);
  /* A streaming transpose reads a few long rows, since where its stores land does not matter. */
  copy->runs_down = transposes && copy->kernel;
  if (transposes) widest = copy->runs_down ? 32 : 256;
  if (transposes && copy->rows < 16) widest = tg_max(widest, elements / copy->rows & -64);
  if (copy->runs_down) elements *= 2;
  copy->tile_columns = tg_min(copy->columns, widest);
  const int64_t tallest = tg_max(transposes ? 64 : 1, elements / copy->tile_columns);
  copy->tile_rows = tg_min(copy->rows, tallest < 16 ? tallest : tallest & -16);
  if (!copy->kernel)
    copy->kernel = kernels->choose(bytes, copy->tile_columns, copy->to_strides, copy->from_strides);
}

static tg_copy_loop loop_over(axis a, int64_t tile, int bytes) {
  return (tg_copy_loop){tg_ceil_div(a.size, tile), a.to * tile * bytes, a.from * tile * bytes};
}

static void plan_tiles(tg_scope *scope, tg_copy *copy, copy_space space) {
  const axis columns = take_axis(&space, space.rank - 1);
  const axis rows = take_axis(&space, choose_rows(&space, columns));
  copy->element_bytes = space.bytes;
  copy->rows = rows.size;
  copy->columns = columns.size;
  copy->to_strides = (tg_tile_strides){rows.to, columns.to};
  copy->from_strides = (tg_tile_strides){rows.from, columns.from};
  choose_kernel(copy);

  copy->depth = space.rank + 2;
  copy->tiles = 1;
  copy->loops = TG_NEW_ARRAY(scope, tg_copy_loop, copy->depth);
  for (int d = 0; d < space.rank; d++) copy->loops[d] = loop_over(space.axes[d], 1, space.bytes);
  copy->loops[space.rank + copy->runs_down] = loop_over(rows, copy->tile_rows, space.bytes);
  copy->loops[space.rank + !copy->runs_down] = loop_over(columns, copy->tile_columns, space.bytes);
  for (int d = 0; d < copy->depth; d++) copy->tiles *= copy->loops[d].count;
  const double bytes = (double)tg_view_count(&copy->to) * tg_bytes_of(copy->to.dtype);
  copy->nanoseconds =
      bytes / (columns.from == 1 && columns.to == 1 ? 60 : 30) + 5.0 * (double)copy->tiles;
}

void tg_add_copy(tg_scheduler *s, const tg_view *to, const tg_view *from) {
  if (!tg_view_count(to) || !tg_bytes_of(to->dtype)) return;
  tg_copy *copy = TG_NEW(tg_plan_scope(s), tg_copy);
  copy->to = *to;
  copy->from = *from;
  copy_space space = merged_space(to, from);
  const bool is_plain =
      space.rank == 0 || (space.rank == 1 && space.axes[0].to == 1 && space.axes[0].from == 1);
  if (is_plain && tg_view_count(to) * space.bytes <= PLAIN_BYTES) {
    copy->plain_bytes = tg_view_count(to) * space.bytes;
  } else {
    widen_elements(&space);
    plan_tiles(tg_plan_scope(s), copy, space);
  }
  tg_step *step = tg_add_step(s, TG_STEP_COPY, copy);
  step->is_whole_copy = is_plain && tg_is_whole_buffer(to) && tg_is_whole_buffer(from);
  tg_step_reads(s, step, from);
  tg_step_writes(s, step, to);
}
