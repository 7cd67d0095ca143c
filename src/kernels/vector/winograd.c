/* Toom-Cook along each side: at 0, 1, -1 and infinity for tiles of 2, and at 0, A, -A, B, -B and
 * infinity for tiles of 4. The divisions of the interpolation are all in the output's transform. */
#include "kernels/winograd.h"

#include "kernels/vector/finish.h"

enum { MAX_SIDE = 6 };

/* Exact in binary, and a few times more accurate than the usual 1 and 2. */
static const float A = 0.625F, B = 1.5F;

TG_INLINE vf32 add_times(vf32 sum, float factor, vf32 x) {
  return fma_f32(splat_f32(factor), x, sum);
}

/* These three work in place along one side. */
TG_INLINE void expand_inputs(vf32 *d, int tile) {
  if (tile == 2) {
    vf32 d1 = d[1], d2 = d[2];
    d[0] -= d2, d[1] = d2 + d1, d[2] = d2 - d1, d[3] -= d1;
    return;
  }
  vf32 even_a = add_times(d[4], -B * B, d[2]), odd_a = add_times(d[3], -B * B, d[1]);
  vf32 even_b = add_times(d[4], -A * A, d[2]), odd_b = add_times(d[3], -A * A, d[1]);
  d[0] = add_times(add_times(d[4], -A * A - B * B, d[2]), A * A * B * B, d[0]);
  d[5] = add_times(add_times(d[5], -A * A - B * B, d[3]), A * A * B * B, d[1]);
  d[1] = add_times(even_a, A, odd_a), d[2] = add_times(even_a, -A, odd_a);
  d[3] = add_times(even_b, B, odd_b), d[4] = add_times(even_b, -B, odd_b);
}

TG_INLINE void expand_filter(vf32 *g, int tile) {
  vf32 odd = g[1], last = g[2];
  g[tile + 1] = last;
  UNROLL for (int i = 1; i < tile; i += 2) {
    const float point = tile == 2 ? 1 : i == 1 ? A : B;
    vf32 even = add_times(g[0], point * point, last);
    g[i] = add_times(even, point, odd), g[i + 1] = add_times(even, -point, odd);
  }
}

TG_INLINE void contract_products(vf32 *m, int tile) {
  vf32 even_a = m[1] + m[2], odd_a = m[1] - m[2];
  if (tile == 2) {
    m[0] = add_times(m[0], 0.5F, even_a), m[1] = add_times(m[3], 0.5F, odd_a);
    return;
  }
  const float a = 1 / (2 * A * A * (A * A - B * B)), b = 1 / (2 * B * B * (B * B - A * A));
  vf32 even_b = m[3] + m[4], odd_b = m[3] - m[4];
  m[0] = add_times(add_times(m[0] * (1 / (A * A * B * B)), a, even_a), b, even_b);
  m[1] = add_times(odd_a * (a * A), b * B, odd_b);
  m[2] = add_times(even_a * (a * A * A), b * B * B, even_b);
  m[3] = add_times(add_times(m[5], a * A * A * A, odd_a), b * B * B * B, odd_b);
}

/* One vector of channels. A patch that is whole needs no tests. */
TG_INLINE void transform_patch(int tile, tg_dtype dtype, tg_patch p, bool is_whole, int64_t count,
                               float *to, int64_t position_stride) {
  const int side = tile + 2;
  vf32 rows[MAX_SIDE][MAX_SIDE];
  UNROLL for (int y = 0; y < side; y++) {
    const bool has_row = is_whole || (y >= p.top && y < p.bottom);
    const char *from = p.data;
    UNROLL for (int x = 0; x < side; x++) {
      rows[y][x] = (vf32){};
      if (is_whole || (has_row && x >= p.left && x < p.right))
        rows[y][x] = (vf32)load_floats(dtype, from, count), from += p.column_stride;
    }
    if (has_row) p.data += p.row_stride;
    expand_inputs(rows[y], tile);
  }
  UNROLL for (int x = 0; x < side; x++) {
    vf32 column[MAX_SIDE];
    UNROLL for (int y = 0; y < side; y++) column[y] = rows[y][x];
    expand_inputs(column, tile);
    UNROLL for (int y = 0; y < side; y++, to += position_stride) store_f32(to, column[y]);
  }
}

TG_INLINE void transform_input(int tile, tg_dtype dtype, tg_patch p, int64_t channels, float *to,
                               int64_t position_stride) {
  const bool is_whole = p.bottom - p.top == tile + 2 && p.right - p.left == tile + 2;
  for (; channels > 0; channels -= LANES32, to += LANES32, p.data += LANES32 * float_bytes(dtype)) {
    if (is_whole && channels >= LANES32)
      transform_patch(tile, dtype, p, true, LANES32, to, position_stride);
    else
      transform_patch(tile, dtype, p, false, tg_min(channels, LANES32), to, position_stride);
  }
}

TG_INLINE void transform_filters(int tile, tg_dtype dtype, tg_filters f, float *panels,
                                 int64_t position_stride) {
  for (int64_t input = 0; input < f.inputs; input++, f.data += f.input_stride) {
    for (int64_t output = 0; output < f.outputs; output += LANES32, panels += LANES32) {
      const int64_t count = tg_min(LANES32, f.outputs - output);
      vf32 rows[3][MAX_SIDE];
      UNROLL for (int y = 0; y < 3; y++) {
        const char *from = f.data + y * f.row_stride + output * float_bytes(dtype);
        UNROLL for (int x = 0; x < 3; x++) {
          rows[y][x] = (vf32)load_floats(dtype, from + x * f.column_stride, count);
        }
        expand_filter(rows[y], tile);
      }
      float *to = panels;
      UNROLL for (int x = 0; x < tile + 2; x++) {
        vf32 column[MAX_SIDE] = {rows[0][x], rows[1][x], rows[2][x]};
        expand_filter(column, tile);
        UNROLL for (int y = 0; y < tile + 2; y++, to += position_stride) store_f32(to, column[y]);
      }
    }
  }
}

/* Returns zeros, or NaN in a lane with a result that is not finite. */
TG_INLINE vf32 transform_tile(int tile, tg_dtype dtype, tg_patch p, bool is_whole, int64_t count,
                              const float *from, int64_t position_stride) {
  vf32 columns[MAX_SIDE][MAX_SIDE], sum = {};
  UNROLL for (int x = 0; x < tile + 2; x++) {
    UNROLL for (int y = 0; y < tile + 2; y++, from += position_stride) columns[x][y] =
        load_f32(from);
    contract_products(columns[x], tile);
  }
  UNROLL for (int y = 0; y < tile; y++, p.data += p.row_stride) {
    if (!is_whole && y >= p.bottom) break;
    vf32 row[MAX_SIDE];
    UNROLL for (int x = 0; x < tile + 2; x++) row[x] = columns[x][y];
    contract_products(row, tile);
    UNROLL for (int x = 0; x < tile; x++) sum += row[x];
    const bool finishes = has_finish(dtype) && p.finish.finish;
    if (finishes && is_whole) finish_sums(p.finish, (sum_block){dtype, row, tile, 1, 1, count});
    UNROLL for (int x = 0; x < tile; x++) {
      if (!is_whole && x >= p.right) break;
      const tg_finish_at pixel = {p.finish.finish, p.finish.row + x, p.finish.column};
      if (finishes && !is_whole) finish_sums(pixel, (sum_block){dtype, row + x, 1, 1, 1, count});
      store_floats(dtype, p.data + x * p.column_stride, (vu32)row[x], count);
    }
    p.finish.row += p.image_width;
  }
  return SELECT(lane_numbers() < (int32_t)count, sum * 0, (vf32){});
}

TG_INLINE bool transform_output(int tile, tg_dtype dtype, tg_patch p, int64_t channels,
                                const float *from, int64_t position_stride) {
  const bool is_whole = p.bottom == tile && p.right == tile;
  vf32 check = {};
  for (; channels > 0;
       channels -= LANES32, from += LANES32, p.data += LANES32 * float_bytes(dtype)) {
    if (is_whole && channels >= LANES32)
      check += transform_tile(tile, dtype, p, true, LANES32, from, position_stride);
    else
      check +=
          transform_tile(tile, dtype, p, false, tg_min(channels, LANES32), from, position_stride);
    p.finish.column += LANES32;
  }
  UNROLL for (int stage = 0; 1 << stage < LANES32; stage++) {
    check += (vf32)permute((vu32)check, lane_numbers() ^ (1 << stage));
  }
  return check[0] == 0;
}

#define DEFINE_KERNELS(tile, type)                                                               \
  static void input_##tile##_##type(const tg_patch *patch, int64_t channels, float *to,          \
                                    int64_t stride) {                                            \
    transform_input(tile, TG_##type, *patch, channels, to, stride);                              \
  }                                                                                              \
  static void filters_##tile##_##type(const tg_filters *filters, float *to, int64_t stride) {    \
    transform_filters(tile, TG_##type, *filters, to, stride);                                    \
  }                                                                                              \
  static bool output_##tile##_##type(const tg_patch *patch, int64_t channels, const float *from, \
                                     int64_t stride) {                                           \
    return transform_output(tile, TG_##type, *patch, channels, from, stride);                    \
  }
#define VARIANTS(X) X(2, F32) X(4, F32) X(2, BF16) X(4, BF16) X(2, F16) X(4, F16)
VARIANTS(DEFINE_KERNELS)

static tg_winograd_kernel choose(int tile, tg_dtype dtype) {
#define ENTRY(size, type)                                                    \
  [(size) / 4][TG_##type] = {input_##size##_##type, filters_##size##_##type, \
                             output_##size##_##type},
  static const tg_winograd_kernel kernels[][TG_DTYPE_COUNT] = {VARIANTS(ENTRY)};
  return kernels[tile / 4][dtype];
}

const struct tg_winograd_kernels TG_ISA_NAME(tg_winograd_kernels) = {choose};
