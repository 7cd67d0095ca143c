/* Each element is updated by one thread, in the updates' order. Threads take different steps of the
 * axes that keep apart or, if there are none, each keeps the updates to its own part of the target.
 */
#include "plan/scatter.h"
#include "runtime/parallel.h"

enum { BLOCK = 512, FEWEST_RUN_BYTES_TO_SHARE = 64 };

typedef struct scatter_job {
  const tg_scatter *scatter;
  char *target;
  const char *updates, *indices;
  int64_t part_size;
} scatter_job;

/* The offsets of a place on the first `count` axes, in row-major order, added to `at`. */
static tg_scatter_axis seek(tg_scatter_axis at, const tg_scatter_axes *axes, int count,
                            int64_t place) {
  for (int d = count - 1; d >= 0; place /= axes->items[d--].size) {
    const tg_scatter_axis *axis = &axes->items[d];
    int64_t i = place % axis->size;
    at.target += i * axis->target, at.update += i * axis->update, at.index += i * axis->index;
  }
  return at;
}

static int64_t places_on(const tg_scatter_axes *axes, int count) {
  int64_t places = 1;
  for (int d = 0; d < count; d++) places *= axes->items[d].size;
  return places;
}

typedef struct target_range {
  uint64_t first, size;
} target_range;

/* Lists the next `at.size` updates on the inner axis, but for those that are dropped or not owned.
 */
TG_INLINE int64_t list_pairs(const scatter_job *j, tg_dtype index_dtype, int term_count,
                             tg_scatter_axis at, target_range owned,
                             tg_scatter_pair *restrict pairs) {
  const tg_scatter *scatter = j->scatter;
  const tg_scatter_axis inner = scatter->ordered.items[scatter->ordered.count - 1];
  const tg_scatter_term *terms = scatter->terms.items;
  const void *indices = j->indices;
  int64_t count = 0;
  for (int64_t i = 0; i < at.size; i++) {
    uint64_t target = at.target;
    bool fits = true;
    for (int t = 0; t < term_count; t++) {
      int64_t offset = at.index + terms[t].index;
      uint64_t index = index_dtype == TG_I32   ? ((const int32_t *)indices)[offset]
                       : index_dtype == TG_I64 ? ((const int64_t *)indices)[offset]
                                               : tg_load_index(index_dtype, indices, offset);
      fits &= index <= (uint64_t)terms[t].limit;
      target += index * terms[t].stride;
    }
    pairs[count] = (tg_scatter_pair){(int64_t)target, at.update};
    count += fits & (target - owned.first < owned.size);
    at.target += inner.target, at.update += inner.update, at.index += inner.index;
  }
  return count;
}

static void apply_block(const scatter_job *j, tg_scatter_axis at, target_range owned) {
  const tg_scatter *scatter = j->scatter;
  tg_scatter_pair pairs[BLOCK + TG_SCATTER_LOOKAHEAD];
  tg_dtype dtype = scatter->indices.dtype;
  int terms = scatter->terms.count;
  int64_t count = terms == 1 && dtype == TG_I32   ? list_pairs(j, TG_I32, 1, at, owned, pairs)
                  : terms == 1 && dtype == TG_I64 ? list_pairs(j, TG_I64, 1, at, owned, pairs)
                                                  : list_pairs(j, dtype, terms, at, owned, pairs);
  for (int i = 0; i < TG_SCATTER_LOOKAHEAD; i++) pairs[count + i] = (tg_scatter_pair){0, 0};
  scatter->kernel(scatter->dtype, j->target, j->updates, pairs, count, scatter->run);
}

static void apply_in_order(const scatter_job *j, tg_scatter_axis start, target_range owned) {
  const tg_scatter_axes *axes = &j->scatter->ordered;
  int64_t length = axes->items[axes->count - 1].size, rows = places_on(axes, axes->count - 1);
  for (int64_t row = 0; row < rows; row++)
    for (int64_t first = 0; first < length; first += BLOCK) {
      tg_scatter_axis at = seek(start, axes, axes->count, row * length + first);
      at.size = tg_min(BLOCK, length - first);
      apply_block(j, at, owned);
    }
}

static void apply_apart(void *context, int64_t begin, int64_t end, TG_UNUSED int worker) {
  const scatter_job *j = context;
  const tg_scatter_axes *axes = &j->scatter->apart;
  for (int64_t place = begin; place < end; place++)
    apply_in_order(j, seek((tg_scatter_axis){0}, axes, axes->count, place),
                   (target_range){0, INT64_MAX});
}

static void apply_owned(void *context, int64_t begin, int64_t end, TG_UNUSED int worker) {
  const scatter_job *j = context;
  apply_in_order(j, (tg_scatter_axis){0},
                 (target_range){begin * j->part_size, (end - begin) * j->part_size});
}

void tg_run_scatter(const tg_step *step, tg_frame *frame) {
  const tg_scatter *scatter = step->detail;
  scatter_job j = {scatter, tg_view_address(frame, &scatter->target),
                   tg_view_address(frame, &scatter->updates),
                   tg_view_address(frame, &scatter->indices), 0};
  int64_t places = places_on(&scatter->apart, scatter->apart.count);
  int64_t runs = places * places_on(&scatter->ordered, scatter->ordered.count);
  int64_t run_bytes = scatter->run * tg_bytes_of(scatter->dtype);
  double nanoseconds = (double)runs * (1 + (double)run_bytes / 40);
  if (places > 1 || !scatter->runs_are_aligned || run_bytes < FEWEST_RUN_BYTES_TO_SHARE) {
    tg_parallel_for(frame, places, nanoseconds, apply_apart, &j);
    return;
  }
  int64_t target_bytes = tg_view_count(&scatter->target) * tg_bytes_of(scatter->target.dtype);
  j.part_size = tg_ceil_div(target_bytes / tg_bytes_of(scatter->dtype), frame->threads);
  tg_parallel_for(frame, frame->threads, nanoseconds, apply_owned, &j);
}
