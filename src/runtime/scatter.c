/* Threads take different steps of the axes that keep apart, or parts with sums of their own, or
 * else each keeps the updates to its own range of the target. So every element's updates come in
 * one order, whatever the number of threads. */
#include "plan/scatter.h"
#include "runtime/parallel.h"

#include <string.h>

enum { BLOCK = 1024, FEWEST_RUN_BYTES_TO_SHARE = 64 };

typedef struct scatter_job {
  const tg_scatter *scatter;
  char *target;
  const char *updates, *indices;
  int64_t target_count, place_count; /* in the kernel's elements, and on the ordered axes */
  int64_t owners;
  char *sums;
} scatter_job;

/* The offsets of a place on the first `count` axes, in row-major order, added to `at`. */
static tg_scatter_axis seek(tg_scatter_axis at, const tg_scatter_axes *axes, int count,
                            int64_t place) {
  for (int d = count - 1; d >= 0; place /= axes->items[d--].size) {
    const tg_scatter_axis *axis = &axes->items[d];
    int64_t i = place % axis->size;
    at.target += i * axis->target;
    at.update += i * axis->update;
    at.index += i * axis->index;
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

/* Lists the next `at.size` updates on the inner axis, but for those dropped or not owned. */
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
    at.target += inner.target;
    at.update += inner.update;
    at.index += inner.index;
  }
  return count;
}

/* The same with vectors, for a plain list of indices. False if any update is dropped. */
static bool list_all_pairs(const scatter_job *j, tg_scatter_axis at, tg_scatter_pair *pairs) {
  const tg_scatter *scatter = j->scatter;
  const tg_scatter_axis inner = scatter->ordered.items[scatter->ordered.count - 1];
  const tg_scatter_term *term = scatter->terms.items;
  int bytes = tg_bytes_of(scatter->indices.dtype);
  return scatter->terms.count == 1 && bytes >= 4 && inner.index == 1 && !inner.target &&
         TG_KERNELS(tg_scatter_kernels)
             ->list_pairs(j->indices + at.index * bytes, bytes, at.size, term->limit,
                          (tg_scatter_pair){at.target, at.update},
                          (tg_scatter_pair){term->stride, inner.update}, pairs);
}

static void apply_block(const scatter_job *j, tg_scatter_axis at, target_range owned) {
  const tg_scatter *scatter = j->scatter;
  tg_scatter_pair pairs[BLOCK + TG_SCATTER_LOOKAHEAD];
  tg_dtype dtype = scatter->indices.dtype;
  int terms = scatter->terms.count;
  int64_t count = owned.size == INT64_MAX && list_all_pairs(j, at, pairs) ? at.size
                  : terms == 1 && dtype == TG_I32 ? list_pairs(j, TG_I32, 1, at, owned, pairs)
                                                  : list_pairs(j, dtype, terms, at, owned, pairs);
  for (int i = 0; i < TG_SCATTER_LOOKAHEAD; i++) pairs[count + i] = (tg_scatter_pair){0, 0};
  scatter->kernel(scatter->dtype, j->target, j->updates, pairs, count, scatter->run);
}

static const target_range everything = {0, INT64_MAX};

/* Applies places `begin` to `end` of the ordered axes. */
static void apply_in_order(const scatter_job *j, tg_scatter_axis start, int64_t begin, int64_t end,
                           target_range owned) {
  const tg_scatter_axes *axes = &j->scatter->ordered;
  int64_t length = axes->items[axes->count - 1].size;
  while (begin < end) {
    tg_scatter_axis at = seek(start, axes, axes->count, begin);
    at.size = tg_min(tg_min(BLOCK, end - begin), length - begin % length);
    apply_block(j, at, owned);
    begin += at.size;
  }
}

static void apply_apart(void *context, int64_t begin, int64_t end, int) {
  const scatter_job *j = context;
  const tg_scatter_axes *axes = &j->scatter->apart;
  for (int64_t place = begin; place < end; place++)
    apply_in_order(j, seek((tg_scatter_axis){}, axes, axes->count, place), 0, j->place_count,
                   everything);
}

static void apply_owned(void *context, int64_t begin, int64_t end, int) {
  const scatter_job *j = context;
  int64_t size = tg_ceil_div(j->target_count, j->owners);
  apply_in_order(j, (tg_scatter_axis){}, 0, j->place_count,
                 (target_range){begin * size, (end - begin) * size});
}

static int64_t sum_bytes(const tg_scatter *scatter) {
  return scatter->sums.dims[1] * tg_bytes_of(scatter->sums.dtype);
}

static void apply_parts(void *context, int64_t begin, int64_t end, int) {
  scatter_job j = *(const scatter_job *)context;
  const tg_scatter *scatter = j.scatter;
  int64_t size = tg_ceil_div(j.place_count, scatter->parts), bytes = sum_bytes(scatter);
  for (int64_t part = begin; part < end; part++) {
    if (part) j.target = j.sums + (part - 1) * bytes;
    const uint64_t zeros = scatter->zeros,
                   line[] = {zeros, zeros, zeros, zeros, zeros, zeros, zeros, zeros};
    for (int64_t at = 0; part && at < bytes; at += sizeof line)
      memcpy(j.target + at, line, sizeof line);
    apply_in_order(&j, (tg_scatter_axis){}, part * size, tg_min((part + 1) * size, j.place_count),
                   everything);
  }
}

static void add_sums(void *context, int64_t begin, int64_t end, int) {
  const scatter_job *j = context;
  const tg_scatter *scatter = j->scatter;
  tg_scatter_pair pairs[1 + TG_SCATTER_LOOKAHEAD] = {{begin, begin}};
  for (int64_t part = 1; part < scatter->parts; part++)
    scatter->kernel(scatter->dtype, j->target, j->sums + (part - 1) * sum_bytes(scatter), pairs, 1,
                    end - begin);
}

void tg_run_scatter(const tg_step *step, tg_frame *frame) {
  const tg_scatter *scatter = step->detail;
  int bytes = tg_bytes_of(scatter->dtype);
  scatter_job j = {scatter,
                   tg_view_address(frame, &scatter->target),
                   tg_view_address(frame, &scatter->updates),
                   tg_view_address(frame, &scatter->indices),
                   .target_count =
                       tg_view_count(&scatter->target) * tg_bytes_of(scatter->target.dtype) / bytes,
                   .place_count = places_on(&scatter->ordered, scatter->ordered.count),
                   .owners = frame->threads};
  int64_t places = places_on(&scatter->apart, scatter->apart.count),
          run_bytes = scatter->run * bytes;
  double nanoseconds = (double)(places * j.place_count) * (1 + (double)run_bytes / 40);
  if (scatter->parts) {
    j.sums = tg_view_address(frame, &scatter->sums);
    tg_parallel_for(frame, scatter->parts, nanoseconds, apply_parts, &j);
    tg_parallel_for(frame, j.target_count, (double)(scatter->parts * sum_bytes(scatter)) / 60,
                    add_sums, &j);
  } else if (places > 1 || !scatter->runs_are_aligned || run_bytes < FEWEST_RUN_BYTES_TO_SHARE) {
    tg_parallel_for(frame, places, nanoseconds, apply_apart, &j);
  } else {
    tg_parallel_for(frame, j.owners, nanoseconds, apply_owned, &j);
  }
}
