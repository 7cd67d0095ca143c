/* Each kernel is a template on the element's size. The destination's rows are contiguous in all but
 * the last few, and a tile that is contiguous down its columns is flipped to make them so. */
#include "kernels/copy.h"

#include "kernels/vector/shuffle.h"

/* Strides are in elements. */
typedef struct tile {
  int64_t rows, columns;
  char *to;
  tg_tile_strides to_strides;
  const char *from;
  tg_tile_strides from_strides;
} tile;

#define EACH_ROW(t, bytes)                                                 \
  for (; (t).rows > 0; (t).rows--, (t).to += (t).to_strides.row * (bytes), \
                       (t).from += (t).from_strides.row * (bytes))

/* The number of each lane's element, and the lane index that takes elements from `position`. */
TG_INLINE vi32 element_numbers(int bytes) { return lane_numbers() / lanes_per_element(bytes); }
TG_INLINE vi32 index_of(vi32 position, int bytes) {
  return bytes == 8 ? 2 * position + (lane_numbers() & 1) : position;
}

TG_INLINE void copy_any(tile t, int bytes) {
  EACH_ROW(t, bytes) {
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < t.columns; i++) memcpy(
        t.to + i * t.to_strides.column * bytes, t.from + i * t.from_strides.column * bytes, bytes);
  }
}

static void copy_byte_rows(int64_t rows, int64_t length, char *to, int64_t to_stride,
                           const char *from, int64_t from_stride) {
  tile t = {rows, length, to, {to_stride, 1}, from, {from_stride, 1}};
  if (length >= 2048) {
    EACH_ROW(t, 1) memcpy(t.to, t.from, length);
  } else if (length >= VECTOR_BYTES) {
    EACH_ROW(t, 1) {
      const int64_t last = length - VECTOR_BYTES;
      for (int64_t i = 0; i < last; i += VECTOR_BYTES) store(t.to + i, load(t.from + i));
      store(t.to + last, load(t.from + last));
    }
  } else {
    UNROLL for (int level = 5; level >= 0; level--) {
      if (length >> level != 1) continue;
      EACH_ROW(t, 1) copy_in_two_parts(t.to, t.from, length, 1 << level);
    }
  }
}

TG_INLINE void copy_contiguous(tile t, int bytes) {
  if (t.to_strides.row == t.columns && t.from_strides.row == t.columns) {
    t.columns *= t.rows;
    t.rows = 1;
  }
  copy_byte_rows(t.rows, t.columns * bytes, t.to, t.to_strides.row * bytes, t.from,
                 t.from_strides.row * bytes);
}

TG_INLINE vu32 splat_element(const char *from, int bytes) {
  uint64_t wide = 0;
  uint32_t narrow = 0;
  if (bytes == 8) {
    memcpy(&wide, from, 8);
    return (vu32)splat_u64(wide);
  }
  memcpy(&narrow, from, bytes);
  return splat_u32(narrow * (bytes == 1 ? 0x01010101 : bytes == 2 ? 0x00010001 : 1));
}

TG_INLINE void copy_broadcast(tile t, int bytes) {
  if (t.to_strides.row == t.columns && t.from_strides.row == 0) {
    t.columns *= t.rows;
    t.rows = 1;
  }
  const int64_t length = t.columns * bytes, last = length - VECTOR_BYTES;
  if (last < 0) {
    EACH_ROW(t, bytes) store_part(t.to, splat_element(t.from, bytes), length);
    return;
  }
  EACH_ROW(t, bytes) {
    vu32 v = splat_element(t.from, bytes);
    for (int64_t i = 0; i < last; i += VECTOR_BYTES) store(t.to + i, v);
    store(t.to + last, v);
  }
}

TG_INLINE void copy_reversed(tile t, int bytes) {
  const int length = elements_per_vector(bytes), rest = (int)(t.columns % length);
  vi32 backwards = index_of(length - 1 - element_numbers(bytes), bytes);
  vi32 rest_backwards = index_of(rest - 1 - element_numbers(bytes), bytes);
  EACH_ROW(t, bytes) {
    int64_t i = 0;
    for (; i + length <= t.columns; i += length) {
      vu32 v = load_elements(t.from - (i + length - 1) * bytes, bytes, length);
      store_elements(t.to + i * bytes, permute(v, backwards), bytes, length);
    }
    if (!rest) continue;
    vu32 v = load_elements(t.from - (t.columns - 1) * bytes, bytes, rest);
    store_elements(t.to + i * bytes, permute(v, rest_backwards), bytes, rest);
  }
}

/* Every nth element of `n` vectors. AVX2 is slow to pick lanes across a vector's halves, so it
 * picks within them first. */
TG_INLINE vu32 pick_every_nth(const vu32 *v, int bytes, int n) {
#if VECTOR_BYTES == 32
#define EVENS(a, b) __builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14)
  if (bytes <= 4 && n == 2) {
    const vu64 pairs = (vu64)in_register(EVENS(v[0], v[1]));
    return (vu32)__builtin_shufflevector(pairs, pairs, 0, 2, 1, 3);
  }
  if (bytes <= 4 && n == 4)
    return permute(
        in_register(EVENS(in_register(EVENS(v[0], v[1])), in_register(EVENS(v[2], v[3])))),
        (vi32){0, 4, 1, 5, 2, 6, 3, 7});
#undef EVENS
#endif
  return permute_many(v, n, index_of(element_numbers(bytes) * n, bytes));
}

/* Whole loads reach past a row's last element, so its last vector is loaded with care. */
TG_INLINE void copy_every_nth(tile t, int bytes, int n) {
  const int64_t length = elements_per_vector(bytes), last = (t.columns - 1) / length * length;
  const int64_t rest = t.columns - last, span = (rest - 1) * n + 1;
  EACH_ROW(t, bytes) {
    vu32 v[4];
    for (int64_t i = 0; i < last; i += length) {
      UNROLL for (int j = 0; j < n; j++) {
        v[j] = load_elements(t.from + (i * n + j * length) * bytes, bytes, length);
      }
      store_elements(t.to + i * bytes, pick_every_nth(v, bytes, n), bytes, length);
    }
    UNROLL for (int j = 0; j < n; j++) {
      const int64_t start = tg_min(j * length, span);
      v[j] =
          load_elements(t.from + (last * n + start) * bytes, bytes, tg_min(span - start, length));
    }
    store_elements(t.to + last * bytes, pick_every_nth(v, bytes, n), bytes, rest);
  }
}
TG_INLINE void copy_strided(tile t, int bytes) {
  if (t.from_strides.column == 2) copy_every_nth(t, bytes, 2);
  if (t.from_strides.column == 3) copy_every_nth(t, bytes, 3);
  if (t.from_strides.column == 4) copy_every_nth(t, bytes, 4);
}

/* Weaves `n` contiguous columns into adjacent rows. */
TG_INLINE void interleave(tile t, int bytes, int n) {
  const int length = elements_per_vector(bytes);
  for (; t.rows >= length; t.rows -= length, t.from += length * bytes) {
    vu32 v[4];
    UNROLL for (int j = 0; j < n; j++) {
      v[j] = load_elements(t.from + j * t.from_strides.column * bytes, bytes, length);
    }
    UNROLL for (int j = 0; j < n; j++, t.to += length * bytes) {
      vi32 element = element_numbers(bytes) + j * length;
      vi32 index = index_of(element % n * length + element / n, bytes);
      store_elements(t.to, permute_many(v, n, index), bytes, length);
    }
  }
  copy_any(t, bytes);
}
TG_INLINE void copy_interleaved(tile t, int bytes) {
  if (t.columns != t.to_strides.row)
    copy_any(t, bytes);
  else if (t.columns == 2)
    interleave(t, bytes, 2);
  else if (t.columns == 3)
    interleave(t, bytes, 3);
  else
    interleave(t, bytes, 4);
}

/* Adjacent short rows whose sources lie close together: one permute makes several. */
TG_INLINE void copy_packed_rows(tile t, int bytes) {
  const int length = elements_per_vector(bytes), columns = (int)t.columns;
  const int row = (int)t.from_strides.row, column = (int)t.from_strides.column;
  const int row_span = (columns - 1) * column + 1;
  int together = length / columns;
  if (row) together = (int)tg_min(together, (length - row_span) / row + 1);
  if (t.columns == t.to_strides.row && t.rows >= 4 * together) {
    vi32 element = element_numbers(bytes);
    vi32 rows = element * ((256 + columns - 1) / columns) >> 8; /* element / columns */
    vi32 index = index_of(rows * row + (element - rows * columns) * column, bytes);
    for (; t.rows >= together; t.rows -= together) {
      vu32 v = load_elements(t.from, bytes, (together - 1) * row + row_span);
      store_elements(t.to, permute(v, index), bytes, together * columns);
      t.from += together * row * bytes;
      t.to += together * columns * bytes;
    }
  }
  copy_any(t, bytes);
}

TG_INLINE void transpose_block(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                               int64_t rows, int64_t columns, int bytes, bool streams) {
  vu32 v[LANES32];
  UNROLL for (int i = 0; i < elements_per_vector(bytes); i++) {
    v[i] = load_elements(from, bytes, rows);
    if (i + 1 < columns) from += from_stride;
  }
  transpose_square(v, lanes_per_element(bytes));
  UNROLL for (int i = 0; i < elements_per_vector(bytes); i++, to += to_stride) {
    if (streams)
      store_streaming(to, v[i]);
    else if (i < rows)
      store_elements(to, v[i], bytes, columns);
  }
}

TG_INLINE void transpose_blocks(tile t, int bytes, bool streams) {
  const int64_t length = elements_per_vector(bytes);
  const int64_t to_stride = t.to_strides.row * bytes, from_stride = t.from_strides.column * bytes;
  const int64_t rows = tg_min(length, t.rows), columns = tg_min(length, t.columns);
  /* The last block of each side overlaps the one before, as a whole one costs less than a part. */
  for (int64_t next_row = 0; next_row < t.rows; next_row += length) {
    for (int64_t next_column = 0; next_column < t.columns; next_column += length) {
      const int64_t row = tg_min(next_row, t.rows - rows),
                    column = tg_min(next_column, t.columns - columns);
      char *to = t.to + row * to_stride + column * bytes;
      const char *from = t.from + column * from_stride + row * bytes;
      if (rows == length && columns == length)
        transpose_block(to, to_stride, from, from_stride, length, length, bytes,
                        streams && column == next_column);
      else if (rows * columns <= length)
        copy_any((tile){rows, columns, to, t.to_strides, from, t.from_strides}, bytes);
      else
        transpose_block(to, to_stride, from, from_stride, rows, columns, bytes, false);
    }
  }
}

TG_INLINE void copy_transposed(tile t, int bytes) { transpose_blocks(t, bytes, false); }

/* Contiguous rows to every nth place, leaving the places between alone. */
TG_INLINE void copy_spread(tile t, int bytes) {
#if defined(__AVX512F__)
  if (bytes >= 4) {
    const int n = (int)t.to_strides.column, count = (elements_per_vector(bytes) + n - 1) / n;
    vi32 element = element_numbers(bytes), source = element * ((256 + n - 1) / n) >> 8;
    __mmask16 places = _mm512_cmpeq_epi32_mask((__m512i)(source * n), (__m512i)element);
    const int64_t whole = t.columns / count * count;
    tile rest = t;
    EACH_ROW(t, bytes) {
      for (int64_t i = 0; i < whole; i += count) {
        vu32 v = permute(load_part(t.from + i * bytes, count * bytes), index_of(source, bytes));
        _mm512_mask_storeu_epi32(t.to + i * n * bytes, places, (__m512i)v);
      }
    }
    t = rest;
    t.columns -= whole;
    t.from += whole * bytes;
    t.to += whole * n * bytes;
  }
#endif
  copy_any(t, bytes);
}

#define PATTERNS(X) \
  X(any)            \
  X(contiguous)     \
  X(broadcast) X(reversed) X(strided) X(interleaved) X(packed_rows) X(transposed) X(spread)

#define PARAMETERS                                                                       \
  int64_t rows, int64_t columns, void *to, tg_tile_strides to_strides, const void *from, \
      tg_tile_strides from_strides

static tg_tile_strides flip(tg_tile_strides strides) {
  return (tg_tile_strides){strides.column, strides.row};
}

#define DEFINE_KERNEL(pattern, bytes)                                                 \
  [[gnu::noinline]] static void pattern##_##bytes(PARAMETERS) {                       \
    copy_##pattern((tile){rows, columns, to, to_strides, from, from_strides}, bytes); \
  }                                                                                   \
  static void flipped_##pattern##_##bytes(PARAMETERS) {                               \
    pattern##_##bytes(columns, rows, to, flip(to_strides), from, flip(from_strides)); \
  }
#define DEFINE_KERNELS(pattern) \
  DEFINE_KERNEL(pattern, 1)     \
  DEFINE_KERNEL(pattern, 2) DEFINE_KERNEL(pattern, 4) DEFINE_KERNEL(pattern, 8)
PATTERNS(DEFINE_KERNELS)
DEFINE_KERNEL(any, 16)
DEFINE_KERNEL(contiguous, 16)

/* By whether the tile is flipped, then by the logarithm of the element's size. */
typedef tg_copy_kernel *const family[2][4];
#define DEFINE_FAMILY(pattern)                                                             \
  static family pattern##_kernels = {{pattern##_1, pattern##_2, pattern##_4, pattern##_8}, \
                                     {flipped_##pattern##_1, flipped_##pattern##_2,        \
                                      flipped_##pattern##_4, flipped_##pattern##_8}};
PATTERNS(DEFINE_FAMILY)

static bool is_between(int64_t x, int64_t low, int64_t high) { return low <= x && x <= high; }

static family *choose_family(int bytes, int64_t columns, tg_tile_strides to, tg_tile_strides from) {
  const int length = elements_per_vector(bytes);
  if (to.column != 1)
    return from.column == 1 && is_between(to.column, 2, 4) ? &spread_kernels : &any_kernels;
  const bool is_packed = to.row == columns;
  if (from.column == 1 && is_packed && from.row == columns) return &contiguous_kernels;
  if (from.column == 0 && from.row == 0) return &broadcast_kernels;
  if (is_packed && 2 * columns <= length && from.row >= 0 && from.column >= 0 &&
      from.row + (columns - 1) * from.column < length)
    return &packed_rows_kernels;
  if (from.column == 1) return &contiguous_kernels;
  if (from.column == 0) return &broadcast_kernels;
  if (from.column == -1) return &reversed_kernels;
  if (from.row == 1 && is_packed && is_between(columns, 2, 4)) return &interleaved_kernels;
  if (is_between(from.column, 2, 4)) return &strided_kernels;
  return from.row == 1 ? &transposed_kernels : &any_kernels;
}

static tg_copy_kernel *choose(int bytes, int64_t columns, tg_tile_strides to,
                              tg_tile_strides from) {
  const bool is_flipped = columns == 1 || (to.column != 1 && to.row == 1);
  if (is_flipped) {
    /* The number of rows is not known, so adjacent columns are the best guess. */
    to = flip(to);
    from = flip(from);
    columns = columns > 1 && to.row > 0 ? to.row : INT32_MAX;
  }
  if (bytes == 16) {
    if (to.column == 1 && from.column == 1)
      return is_flipped ? flipped_contiguous_16 : contiguous_16;
    return is_flipped ? flipped_any_16 : any_16;
  }
  return (*choose_family(bytes, columns, to, from))[is_flipped][__builtin_ctz(bytes)];
}

TG_INLINE void copy_streamed_transpose(tile t, int bytes) {
  if ((uintptr_t)t.to % TG_ALIGNMENT) {
    (bytes == 4 ? transposed_4 : transposed_8)(t.rows, t.columns, t.to, t.to_strides, t.from,
                                               t.from_strides);
    return;
  }
  transpose_blocks(t, bytes, true);
  end_streaming();
}

/* Only whole cache lines are streamed. */
TG_INLINE void copy_streamed_rows(tile t, int bytes) {
  const int64_t length = t.columns * bytes;
  EACH_ROW(t, bytes) {
    int64_t at = tg_min(length, -(intptr_t)t.to & (TG_ALIGNMENT - 1));
    const int64_t end = at + (length - at) / TG_ALIGNMENT * TG_ALIGNMENT;
    memcpy(t.to, t.from, at);
    for (; at < end; at += VECTOR_BYTES) store_streaming(t.to + at, load(t.from + at));
    memcpy(t.to + end, t.from + end, length - end);
  }
  end_streaming();
}

#define DEFINE_STREAMING(pattern, bytes)                                              \
  static void pattern##_##bytes(PARAMETERS) {                                         \
    copy_##pattern((tile){rows, columns, to, to_strides, from, from_strides}, bytes); \
  }
DEFINE_STREAMING(streamed_transpose, 4)
DEFINE_STREAMING(streamed_transpose, 8)
DEFINE_STREAMING(streamed_rows, 2)
DEFINE_STREAMING(streamed_rows, 4)
DEFINE_STREAMING(streamed_rows, 8)

static tg_copy_kernel *choose_streaming(int bytes, int64_t columns, tg_tile_strides to,
                                        tg_tile_strides from) {
  if (to.column != 1 || !is_between(bytes, 2, 8)) return nullptr;
  if (from.column == 1 && columns * bytes >= 2048)
    return bytes == 2 ? streamed_rows_2 : bytes == 4 ? streamed_rows_4 : streamed_rows_8;
  /* Narrower vectors would leave lines part written while they move on to other rows. */
  if (VECTOR_BYTES < TG_ALIGNMENT || bytes < 4 || to.row * bytes % TG_ALIGNMENT ||
      choose_family(bytes, columns, to, from) != &transposed_kernels)
    return nullptr;
  return bytes == 4 ? streamed_transpose_4 : streamed_transpose_8;
}

const struct tg_copy_kernels TG_ISA_NAME(tg_copy_kernels) = {choose, choose_streaming};
