#include "kernels/scatter.h"

#include "kernels/vector/combine.h"

enum { TG_COMBINE_REPLACE = TG_COMBINE_MIN + 1 };

typedef struct scatter {
  int combiner;
  tg_dtype family;
} scatter;

TG_INLINE void update_vector(scatter s, tg_dtype dtype, char *to, const char *from, int64_t count) {
  vu32 v = load_widened(s.family, dtype, from, count);
  if (s.combiner != TG_COMBINE_REPLACE)
    v = combine_lanes(s.combiner, s.family, load_widened(s.family, dtype, to, count), v);
  store_narrowed(s.family, dtype, to, v, count);
}

/* A masked store would stall the next load of the same element, as in a histogram. */
TG_INLINE void update_element(scatter s, char *to, const char *from) {
  const int bytes = widened_bytes(s.family);
  uint64_t old = 0, update = 0;
  memcpy(&update, from, bytes);
  if (s.combiner != TG_COMBINE_REPLACE) memcpy(&old, to, bytes);
  if (s.combiner == TG_COMBINE_ADD && (s.family == TG_I32 || s.family == TG_I64)) {
    update += old;
  } else if (s.combiner != TG_COMBINE_REPLACE) {
    vu32 v = combine_lanes(s.combiner, s.family, (vu32)(vu64){old}, (vu32)(vu64){update});
    update = ((vu64)v)[0];
  }
  memcpy(to, &update, bytes);
}

TG_INLINE void update(scatter s, tg_dtype dtype, char *to, const char *from,
                      const tg_scatter_pair *pairs, int64_t count, int64_t run) {
  const int64_t bytes = stored_bytes(s.family, dtype);
  const int length = elements_per_vector(widened_bytes(s.family));
  const int64_t whole_bytes = run / length * length * bytes, rest = run % length;
  if (run == 1 && !is_narrow_family(s.family)) {
    for (int64_t i = 0; i < count; i++)
      update_element(s, to + pairs[i].to * bytes, from + pairs[i].from * bytes);
    return;
  }
  for (int64_t i = 0; i < count; i++) {
    char *target = to + pairs[i].to * bytes;
    const char *source = from + pairs[i].from * bytes;
    const tg_scatter_pair soon = pairs[i + TG_SCATTER_LOOKAHEAD];
    for (int64_t at = 0; at < whole_bytes; at += length * bytes) {
      __builtin_prefetch(from + soon.from * bytes + at);
      __builtin_prefetch(to + soon.to * bytes + at);
      update_vector(s, dtype, target + at, source + at, length);
    }
    if (rest) update_vector(s, dtype, target + whole_bytes, source + whole_bytes, rest);
  }
}

#define DEFINE(combiner, family)                                                               \
  static void combiner##_##family(tg_dtype dtype, void *to, const void *from,                  \
                                  const tg_scatter_pair *pairs, int64_t count, int64_t run) {  \
    update((scatter){TG_COMBINE_##combiner, TG_##family}, dtype, to, from, pairs, count, run); \
  }
EACH_COMBINATION(DEFINE)
DEFINE(REPLACE, I8)
DEFINE(REPLACE, I32)
DEFINE(REPLACE, I64)

static tg_scatter_kernel *combining(tg_combiner combiner, tg_dtype dtype) {
#define RETURN_IF_WANTED(c, f) \
  if (combiner == TG_COMBINE_##c && family == TG_##f) return c##_##f;
  const tg_dtype family = family_of(combiner, dtype);
  EACH_COMBINATION(RETURN_IF_WANTED)
  return nullptr;
}

static tg_scatter_kernel *replacing(tg_dtype dtype) {
  return tg_bytes_of(dtype) == 8 ? REPLACE_I64 : tg_bytes_of(dtype) == 4 ? REPLACE_I32 : REPLACE_I8;
}

/* Each index goes to the low half of a pair. A negative one of 4 bytes is not sign-extended, but is
 * still past the limit. */
TG_INLINE vu64 spread_indices(const char *indices, int bytes, int64_t count) {
  const vi32 lane = lane_numbers(), word = lane & 3;
  vu32 v =
      permute(load_part(indices, count * bytes), (lane >> 2) * (bytes / 4) + (word & (bytes / 8)));
  return (vu64)(v & (vu32)(word < bytes / 4));
}

TG_INLINE bool list_pairs_of(const char *indices, int bytes, int64_t count, int64_t limit,
                             tg_scatter_pair first, tg_scatter_pair step, tg_scatter_pair *pairs) {
  enum { PAIRS = LANES64 / 2 };
  vu64 base = {}, advance = {}, faults = {};
  UNROLL for (int i = 0; i < LANES64; i += 2) {
    base[i] = first.to;
    base[i + 1] = first.from + i / 2 * step.from;
    advance[i + 1] = PAIRS * step.from;
  }
  for (int64_t i = 0; i < count; i += PAIRS, base += advance) {
    vu64 index = i + PAIRS <= count ? spread_indices(indices + i * bytes, bytes, PAIRS)
                                    : spread_indices(indices + i * bytes, bytes, count - i);
    faults |= index | ((uint64_t)limit - index);
    store(pairs + i, (vu32)(base + index * (uint64_t)step.to));
  }
  uint64_t any = 0;
  UNROLL for (int i = 0; i < LANES64; i += 2) any |= faults[i];
  return !(any >> 63);
}

static bool list_pairs(const void *indices, int bytes, int64_t count, int64_t limit,
                       tg_scatter_pair first, tg_scatter_pair step, tg_scatter_pair *pairs) {
  return bytes == 4 ? list_pairs_of(indices, 4, count, tg_min(limit, INT32_MAX), first, step, pairs)
                    : list_pairs_of(indices, 8, count, limit, first, step, pairs);
}

const struct tg_scatter_kernels TG_ISA_NAME(tg_scatter_kernels) = {combining, replacing,
                                                                   list_pairs};
