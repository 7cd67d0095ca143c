/* Along a row, each vector is scanned in its register by doubling shifts, and only its total waits
 * for the vector before. */
#include "kernels/scan.h"

#include "kernels/vector/combine.h"
#include "kernels/vector/math/sleef_names.h"

enum { TG_COMBINE_LOGADDEXP = TG_COMBINE_MIN + 1 };

typedef struct scan {
  int combiner;
  tg_dtype family;
  tg_dtype precision; /* what each step is rounded to */
} scan;

TG_INLINE vf32 rounded(tg_dtype precision, vf32 v) {
  return precision == TG_BF16 ? round_bf16(v) : precision == TG_F16 ? round_f16(v) : v;
}

[[gnu::noinline]] static vf32 logaddexp_f32(tg_dtype precision, vf32 a, vf32 b) {
  vf32 gap = rounded(precision, a - b);
  vf32 small = rounded(precision, SLEEF_FOR(32, exp, u10)(-magnitude_f32(gap)));
  return SELECT(gap != gap, a + b,
                maximum_f32(a, b) + rounded(precision, SLEEF_FOR(32, log1p, u10)(small)));
}

[[gnu::noinline]] static vf64 logaddexp_f64(vf64 a, vf64 b) {
  vf64 gap = a - b, small = SLEEF_FOR(64, exp, u10)(minimum_f64(gap, -gap));
  return SELECT(gap != gap, a + b, maximum_f64(a, b) + SLEEF_FOR(64, log1p, u10)(small));
}

TG_INLINE vu32 combine(scan s, vu32 a, vu32 b) {
  vu32 v = s.combiner != TG_COMBINE_LOGADDEXP ? combine_lanes(s.combiner, s.family, a, b)
           : s.family == TG_F64               ? (vu32)logaddexp_f64((vf64)a, (vf64)b)
                                              : (vu32)logaddexp_f32(s.precision, (vf32)a, (vf32)b);
  return (vu32)rounded(s.precision, (vf32)v);
}

TG_INLINE int width(scan s) { return lanes_per_element(widened_bytes(s.family)); }
TG_INLINE vu32 splat_carry(scan s, uint64_t bits) {
  return width(s) == 2 ? (vu32)splat_u64(bits) : splat_u32((uint32_t)bits);
}

/* Scans `count` elements at byte `at`, and returns the next carry. */
TG_INLINE vu32 scan_vector(scan s, const tg_scan_tile *t, bool is_reversed, int64_t at,
                           int64_t count, vu32 carry) {
  const vi32 lane = lane_numbers();
  const vu32 identity = splat_carry(s, t->identity);
  vu32 v = load_widened(s.family, t->dtype, t->from + at, count);
  if (!__builtin_constant_p(count)) v = SELECT(lane < (int)count * width(s), v, identity);
  UNROLL for (int shift = width(s); shift < LANES32; shift *= 2) {
    v = combine(s, v,
                is_reversed ? permute_pair(v, identity, lane + shift)
                            : permute_pair(identity, v, lane + (LANES32 - shift)));
  }
  if (t->to) store_narrowed(s.family, t->dtype, t->to + at, combine(s, carry, v), count);
  vi32 total = (lane & (width(s) - 1)) + (is_reversed ? 0 : LANES32 - width(s));
  return combine(s, carry, permute(v, total));
}

TG_INLINE uint64_t scan_rows(scan s, tg_scan_tile t, bool is_reversed) {
  const int64_t bytes = stored_bytes(s.family, t.dtype), length = LANES32 / width(s);
  const int64_t vectors = t.columns / length, rest = t.columns % length;
  const int64_t step = (is_reversed ? -length : length) * bytes;
  vu32 carry = {};
  for (int64_t row = 0; row < t.rows; row++) {
    const int64_t start = row * t.row_stride * bytes;
    int64_t at = is_reversed ? start + t.columns * bytes + step : start;
    carry = splat_carry(s, t.carry);
    for (int64_t i = 0; i < vectors; i++, at += step)
      carry = scan_vector(s, &t, is_reversed, at, LANES32 / width(s), carry);
    if (rest) carry = scan_vector(s, &t, is_reversed, is_reversed ? start : at, rest, carry);
  }
  return width(s) == 2 ? ((vu64)carry)[0] : carry[0];
}

TG_INLINE vu32 advance_columns(scan s, const tg_scan_tile *t, int64_t at, int64_t count,
                               vu32 carry) {
  carry = combine(s, carry, load_widened(s.family, t->dtype, t->from + at, count));
  store_narrowed(s.family, t->dtype, t->to + at, carry, count);
  return carry;
}

TG_INLINE void scan_columns(scan s, tg_scan_tile t) {
  if (s.family == TG_BF16 && t.rows <= TG_SHORT_SCAN) s.precision = t.dtype;
  const int64_t bytes = stored_bytes(s.family, t.dtype), length = LANES32 / width(s);
  const int64_t vectors = t.columns / length, rest = t.columns % length;
  const int64_t step = (t.is_reversed ? -t.row_stride : t.row_stride) * bytes;
  const vu32 first = splat_carry(s, t.carry);
  vu32 carries[TG_SCAN_MOST_COLUMNS / LANES64], last = first;
  int64_t start = t.is_reversed ? -(t.rows - 1) * step : 0;
  for (int64_t row = 0; row < t.rows; row++, start += step) {
    int64_t at = start;
    for (int64_t i = 0; i < vectors; i++, at += length * bytes)
      carries[i] = advance_columns(s, &t, at, LANES32 / width(s), row ? carries[i] : first);
    if (rest) last = advance_columns(s, &t, at, rest, last);
  }
}

#define DEFINE(combiner, family)                                              \
  static uint64_t rows_##combiner##_##family(const tg_scan_tile *t) {         \
    const scan s = {TG_COMBINE_##combiner, TG_##family, TG_F32};              \
    return t->is_reversed ? scan_rows(s, *t, true) : scan_rows(s, *t, false); \
  }                                                                           \
  static void columns_##combiner##_##family(const tg_scan_tile *t) {          \
    scan_columns((scan){TG_COMBINE_##combiner, TG_##family, TG_F32}, *t);     \
  }
#define EACH_LOGADDEXP(X) X(LOGADDEXP, F32) X(LOGADDEXP, F64) X(LOGADDEXP, BF16)
EACH_COMBINATION(DEFINE)
EACH_LOGADDEXP(DEFINE)

#define RETURN_IF_WANTED(c, f)                        \
  if (combiner == TG_COMBINE_##c && family == TG_##f) \
    return (struct tg_scan_kernel){rows_##c##_##f, columns_##c##_##f};

static struct tg_scan_kernel choose(int combiner, tg_dtype family) {
  EACH_COMBINATION(RETURN_IF_WANTED)
  EACH_LOGADDEXP(RETURN_IF_WANTED)
  return (struct tg_scan_kernel){};
}

static struct tg_scan_kernel combining(tg_combiner combiner, tg_dtype dtype) {
  return choose(combiner, family_of(combiner, dtype));
}

static struct tg_scan_kernel logaddexp(tg_dtype dtype) {
  return choose(TG_COMBINE_LOGADDEXP, family_of(TG_COMBINE_MAX, dtype));
}

const struct tg_scan_kernels TG_ISA_NAME(tg_scan_kernels) = {combining, logaddexp};
