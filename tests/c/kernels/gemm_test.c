/* The product kernels against plain loops. Elements are small integers, so sums are exact. */
#include "base/dtype.h"
#include "kernels/gemm.h"
#include "support/test.h"

#include <stdlib.h>

static const tg_dtype dtypes[] = {TG_F32, TG_F64, TG_BF16, TG_F16, TG_I8};

static int64_t pick(int64_t low, int64_t high) { return low + lrand48() % (high - low + 1); }

static tg_dtype sum_dtype(tg_dtype dtype) {
  return dtype == TG_F64 ? TG_F64 : dtype == TG_I8 ? TG_I32 : TG_F32;
}

static uint64_t encode(tg_dtype dtype, double value) {
  return tg_is_float(dtype) ? tg_encode_float(dtype, value) : (uint64_t)(int64_t)value;
}

/* Of the exact size, so that a sanitizer sees any access past it. */
static char *random_array(tg_scope *scope, tg_dtype dtype, int64_t count) {
  char *data = malloc(count * tg_bytes_of(dtype));
  tg_defer(scope, free, data);
  int64_t most = dtype == TG_I8 ? 127 : 7;
  for (int64_t i = 0; i < count; i++)
    tg_store_bits(dtype, data, i, encode(dtype, (double)pick(-most - 1, most)));
  return data;
}

static void expect_sum(tg_dtype dtype, const char *out, int64_t index, double sum) {
  double expected = tg_is_float(dtype) ? tg_decode_float(dtype, encode(dtype, sum)) : sum;
  assert_true(tg_load_real(dtype, out, index) == expected);
}

static void check_tiles(tg_scope *scope, tg_dtype dtype) {
  const tg_gemm_kernel *kernel = tg_gemm_kernel_for(dtype);
  int64_t rows = pick(1, 20), columns = pick(1, kernel->panel_columns), depth = pick(1, 40);
  int64_t segments = pick(1, 3), bytes = kernel->element_bytes, spread = pick(1, 2);
  bool is_transposed = pick(0, 1), narrows = bytes == 2 && pick(0, 1), has_bias = pick(0, 1);
  int64_t depth_stride = spread * (is_transposed ? 1 : columns);
  int64_t column_stride = spread * (is_transposed ? depth : 1);
  int64_t segment_size = spread * depth * columns;
  int64_t panel_bytes = tg_panel_bytes(kernel, depth, columns);
  tg_dtype out_dtype = narrows ? dtype : sum_dtype(dtype);

  char *left = random_array(scope, dtype, segments * rows * depth);
  char *right = random_array(scope, dtype, segments * segment_size);
  char *bias = random_array(scope, sum_dtype(dtype), columns);
  char *panel = random_array(scope, TG_I8, segments * panel_bytes);
  char *out = random_array(scope, out_dtype, rows * columns);
  const char **pointers = TG_NEW_ARRAY(scope, const char *, segments *rows);
  for (int64_t i = 0; i < segments * rows; i++) pointers[i] = left + i * depth * bytes;
  for (int64_t s = 0; s < segments; s++)
    kernel->pack(panel + s * panel_bytes, right + s * segment_size * bytes, depth, columns,
                 depth_stride, column_stride);

  kernel->multiply(&(tg_gemm){.rows = rows,
                              .columns = columns,
                              .depth = depth,
                              .left = left,
                              .left_stride = depth * bytes,
                              .pointers = segments > 1 ? pointers : nullptr,
                              .segments = segments,
                              .pointer_stride = rows,
                              .panel = panel,
                              .initial = has_bias ? bias : nullptr,
                              .out = out,
                              .out_stride = columns * tg_bytes_of(out_dtype),
                              .narrows = narrows});

  for (int64_t i = 0; i < rows * columns; i++) {
    int64_t r = i / columns, c = i % columns;
    double sum = has_bias ? tg_load_real(sum_dtype(dtype), bias, c) : 0;
    for (int64_t s = 0; s < segments; s++)
      for (int64_t k = 0; k < depth; k++)
        sum += tg_load_real(dtype, left, (s * rows + r) * depth + k) *
               tg_load_real(dtype, right, s * segment_size + k * depth_stride + c * column_stride);
    expect_sum(out_dtype, out, i, sum);
  }
}

static void check_dots(tg_scope *scope, tg_dtype dtype) {
  const tg_gemm_kernel *kernel = tg_gemm_kernel_for(dtype);
  int64_t rows = pick(1, 15), columns = pick(1, 10), depth = pick(1, 80);
  bool narrows = kernel->element_bytes == 2 && pick(0, 1);
  tg_dtype out_dtype = narrows ? dtype : sum_dtype(dtype);
  char *left = random_array(scope, dtype, rows * depth);
  char *right = random_array(scope, dtype, columns * depth);
  char *out = random_array(scope, out_dtype, rows * columns);
  char *bias = pick(0, 1) ? random_array(scope, sum_dtype(dtype), columns) : nullptr;
  int64_t stride = depth * kernel->element_bytes;
  kernel->multiply_dots(&(tg_dots){rows, columns, depth, left, right, out, stride, stride,
                                   columns * tg_bytes_of(out_dtype), narrows, bias, 0, 0});
  for (int64_t i = 0; i < rows * columns; i++) {
    double sum = bias ? tg_load_real(sum_dtype(dtype), bias, i % columns) : 0;
    for (int64_t k = 0; k < depth; k++)
      sum += tg_load_real(dtype, left, i / columns * depth + k) *
             tg_load_real(dtype, right, i % columns * depth + k);
    expect_sum(out_dtype, out, i, sum);
  }
}

static void for_each_kernel(tg_scope *scope, void (*check)(tg_scope *, tg_dtype)) {
  srand48(1);
  for (size_t d = 0; d < TG_COUNT_OF(dtypes); d++)
    for (int i = 0; i < 150; i++) check(scope, dtypes[d]);
  bool has_bf16_dot = tg_has_bf16_dot;
  tg_has_bf16_dot = false;
  for (int i = 0; i < 150; i++) check(scope, TG_BF16);
  tg_has_bf16_dot = has_bf16_dot;
}

TEST(tiles_match_plain_loops) { for_each_kernel(scope, check_tiles); }
TEST(dots_match_plain_loops) { for_each_kernel(scope, check_dots); }

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(tiles_match_plain_loops),
                                     cmocka_unit_test(dots_match_plain_loops)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
