#include "kernels/copy.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

typedef struct layout {
  tg_tile_strides strides;
  int64_t first, count; /* the tile's corner, and its extent, in elements */
} layout;

static int64_t pick(int64_t count) { return random() % count; }

static layout random_layout(int64_t rows, int64_t columns, bool is_source) {
  static const int64_t steps[] = {1, 1, 1, 1, 2, 3, 4, 5, 0, 0, -1, -2};
  const int64_t inner = steps[pick(is_source ? 12 : 8)], gap = pick(3) ? 0 : pick(5);
  const bool is_transposed = pick(3) == 0;
  int64_t outer = (is_transposed ? rows : columns) * llabs(inner) + gap;
  if (is_source && pick(4) == 0) outer = pick(4) - 1;
  layout l = {is_transposed ? (tg_tile_strides){inner, outer} : (tg_tile_strides){outer, inner}, 0,
              0};
  const int64_t down = (rows - 1) * l.strides.row, across = (columns - 1) * l.strides.column;
  l.first = -tg_min(down, 0) - tg_min(across, 0), l.count = llabs(down) + llabs(across) + 1;
  return l;
}

static int64_t place(layout l, int64_t row, int64_t column) {
  return l.first + row * l.strides.row + column * l.strides.column;
}

static void check_random_tile(int bytes) {
  enum { MARGIN = 64 };
  int64_t rows = 1 + pick(pick(3) ? 70 : 5), columns = pick(8) ? 1 + pick(pick(2) ? 70 : 5) : 48;
  const layout to = random_layout(rows, columns, false), from = random_layout(rows, columns, true);
  tg_copy_kernel *kernel =
      TG_KERNELS(tg_copy_kernels)->choose(bytes, columns, to.strides, from.strides);
  tg_copy_kernel *streaming =
      TG_KERNELS(tg_copy_kernels)->choose_streaming(bytes, INT32_MAX, to.strides, from.strides);
  if (streaming && pick(2)) kernel = streaming;
  if (pick(4) == 0) columns = 1 + pick(columns);

  const size_t size = to.count * bytes + MARGIN;
  char *source = malloc(from.count * bytes), *got = calloc(size, 1), *want = calloc(size, 1);
  for (int64_t i = 0; i < from.count * bytes; i++) source[i] = (char)(i * 2654435761U >> 13 | 1);
  for (int64_t row = 0; row < rows; row++)
    for (int64_t column = 0; column < columns; column++)
      memcpy(want + place(to, row, column) * bytes, source + place(from, row, column) * bytes,
             bytes);
  kernel(rows, columns, got, to.strides, source + from.first * bytes, from.strides);
  const bool is_right = !memcmp(got, want, size);
  free(source), free(got), free(want);
  if (!is_right)
    fail_msg("%d x %d of %d bytes, [%d, %d] from [%d, %d]", (int)rows, (int)columns, bytes,
             (int)to.strides.row, (int)to.strides.column, (int)from.strides.row,
             (int)from.strides.column);
}

TEST(copies_any_tile_and_nothing_else) {
  srandom(1);
  for (int i = 0; i < 15000; i++) check_random_tile(1 << i % 5);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(copies_any_tile_and_nothing_else)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
