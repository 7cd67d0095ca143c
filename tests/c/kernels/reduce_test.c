#include "kernels/reduce.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t pick(int64_t count) { return random() % count; }

static void put(tg_dtype dtype, void *data, int64_t index, double value) {
  tg_store_bits(dtype, data, index,
                tg_is_float(dtype) ? tg_encode_float(dtype, value) : (uint64_t)(int64_t)value);
}

/* Values whose sums and products are exact in any order. */
static double random_value(tg_combiner combiner, tg_dtype dtype, int64_t count) {
  static const double specials[] = {NAN, INFINITY, -INFINITY};
  if (dtype == TG_I1) return (pick(2 * count) == 0) == (combiner == TG_COMBINE_MAX);
  if (tg_is_float(dtype) && pick(8 * count) == 0) return specials[pick(3)];
  const double sign = tg_is_unsigned(dtype) || pick(2) ? 1 : -1;
  if (combiner == TG_COMBINE_MULTIPLY) return pick(count) < 2 ? 2 * sign : sign;
  return pick(count) < 2 ? sign * (double)pick(100) : sign * 0.0;
}

static double combine(tg_combiner combiner, double a, double b) {
  if (combiner == TG_COMBINE_ADD) return a + b;
  if (combiner == TG_COMBINE_MULTIPLY) return a * b;
  if (isnan(a) || isnan(b)) return NAN;
  const bool is_less = a < b || (a == b && signbit(a));
  return is_less == (combiner == TG_COMBINE_MIN) ? a : b;
}

static void check_random_tile(tg_combiner combiner, tg_dtype dtype, bool along_rows) {
  static const int64_t shapes[][2] = {{70, 10}, {40, 70}, {600, 4}, {3, 700}};
  const int64_t *limits = shapes[pick(4)], rows = 1 + pick(limits[0]),
                columns = 1 + pick(limits[1]);
  const int64_t stride = columns + (pick(3) ? 0 : pick(4)), size = (rows - 1) * stride + columns;
  const int64_t results = along_rows ? rows : columns, count = along_rows ? columns : rows;
  const tg_dtype wide = dtype == TG_BF16 || dtype == TG_F16 ? TG_F32 : dtype;
  const bool accumulate = pick(2);
  void *source = malloc(size * tg_bytes_of(dtype));
  uint64_t before[701], after[701];
  for (int64_t i = 0; i < size; i++) put(dtype, source, i, random_value(combiner, dtype, count));
  for (int64_t i = 0; i <= results; i++) put(wide, before, i, random_value(combiner, dtype, count));
  memcpy(after, before, sizeof after);

  const struct tg_reduce_kernels *kernels = TG_KERNELS(tg_reduce_kernels);
  (along_rows ? kernels->each_row : kernels->each_column)(combiner, dtype)(
      rows, columns, source, stride, after, accumulate);
  for (int64_t i = 0; i < results; i++) {
    double want = tg_load_real(wide, before, i), got = tg_load_real(wide, after, i);
    for (int64_t j = 0; j < count; j++) {
      const double x = tg_load_real(dtype, source, along_rows ? i * stride + j : j * stride + i);
      want = j || accumulate ? combine(combiner, want, x) : x;
    }
    if (isnan(want) ? !isnan(got)
                    : got != want || (tg_is_float(dtype) && signbit(got) != signbit(want)))
      fail_msg("combiner %d on %d x %d %s: %g, expected %g", combiner, (int)rows, (int)columns,
               tg_dtypes[dtype].name, got, want);
  }
  assert_int_equal(tg_load_bits(wide, after, results), tg_load_bits(wide, before, results));
  free(source);
}

TEST(reduces_rows_and_columns) {
  static const tg_dtype dtypes[] = {TG_F32, TG_F64, TG_BF16, TG_F16, TG_I32,
                                    TG_U32, TG_I64, TG_U64,  TG_I1};
  srandom(1);
  for (size_t d = 0; d < TG_COUNT_OF(dtypes); d++)
    for (int combiner = dtypes[d] == TG_I1 ? TG_COMBINE_MAX : 0; combiner <= TG_COMBINE_MIN;
         combiner++)
      for (int i = 0; i < 120; i++) check_random_tile(combiner, dtypes[d], i % 2);
}

TEST(a_long_sum_stays_accurate_at_any_alignment) {
  enum { COUNT = 1 << 21 };
  float *data = tg_allocate_data(scope, (COUNT + 16) * sizeof *data), first = 0, sum;
  for (int offset = 0; offset < 16; offset += 5) {
    for (int i = 0; i < COUNT; i++) data[offset + i] = i % 3 ? 0.1F : 0.7F;
    TG_KERNELS(tg_reduce_kernels)
        ->each_row(TG_COMBINE_ADD, TG_F32)(1, COUNT, data + offset, COUNT, &sum, false);
    if (!offset) first = sum;
    assert_true(sum == first && fabs(sum / (0.3 * COUNT) - 1) < 1e-5);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(reduces_rows_and_columns),
                                     cmocka_unit_test(a_long_sum_stays_accurate_at_any_alignment)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
