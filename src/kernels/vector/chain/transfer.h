/* Stages that move elements between memory and the accumulator, or between widths of lane. */
#pragma once

#include "kernels/vector/chain/stage.h"

/* `read(from)` gives a vector from LANES elements of `bytes` each. */
#define LOADER(op, bytes, read)                                                          \
  STAGE(stage_##op##_0, const char *from = (const char *)ADDRESS(x);                     \
        CHEAP(r[i] = (vu32)read(from + i * LANES * (bytes))))                            \
  STAGE(stage_##op##_1, vu32 repeated = repeat_element((const char *)ADDRESS(x), bytes); \
        vu32 widened = (vu32)read(&repeated); CHEAP(r[i] = widened))
#define LOADER_FORMS BINARY_FORMS

TG_INLINE vu32 repeat_element(const char *from, int bytes) {
  uint64_t element = 0;
  memcpy(&element, from, bytes);
  if (bytes == 8) return (vu32)splat_u64(element);
  return splat_u32(element * (bytes == 1 ? 0x01010101 : bytes == 2 ? 0x00010001 : 1));
}

/* `write(to, vector)` is the reverse of `read`. Only live elements are stored. */
#define STORE_LIVE(bytes, write)                                                            \
  char *to = (char *)ADDRESS(x);                                                            \
  if (TG_LIKELY(live == (int64_t)REGISTERS * LANES)) {                                      \
    CHEAP(write(to + i * LANES * (bytes), r[i]))                                            \
  } else {                                                                                  \
    vu32 last = r[0], narrowed = {};                                                        \
    CHEAP(if (live < (i + 1) * LANES) {                                                     \
      last = r[i];                                                                          \
      break;                                                                                \
    } write(to + i * LANES * (bytes), r[i]))                                                \
    write(&narrowed, last);                                                                 \
    if (live & (LANES - 1))                                                                 \
      store_part(to + (live & -LANES) * (bytes), narrowed, (live & (LANES - 1)) * (bytes)); \
  }
#define STORER(op, bytes, write) CUSTOM(op, STORE_LIVE(bytes, write))
#define STORER_FORMS UNARY_FORMS

TG_INLINE void store_past_caches(void *to, vu32 v) {
  if ((uintptr_t)to % VECTOR_BYTES)
    store(to, v);
  else
    store_streaming(to, v);
}

#if VECTOR_BYTES == 64
#define HALF_INDICES(first) \
  (first), (first) + 1, (first) + 2, (first) + 3, (first) + 4, (first) + 5, (first) + 6, (first) + 7
#elif VECTOR_BYTES == 32
#define HALF_INDICES(first) (first), (first) + 1, (first) + 2, (first) + 3
#else
#define HALF_INDICES(first) (first), (first) + 1
#endif

typedef VECTOR(int32_t, LANES64) half_i32;
typedef VECTOR(float, LANES64) half_f32;

TG_INLINE half_i32 half_of(vu32 v, bool is_upper) {
  return is_upper ? (half_i32)__builtin_shufflevector(v, v, HALF_INDICES(LANES64))
                  : (half_i32)__builtin_shufflevector(v, v, HALF_INDICES(0));
}
TG_INLINE vu32 join_halves(half_i32 lower, half_i32 upper) {
  return (vu32)__builtin_shufflevector(lower, upper, HALF_INDICES(0), HALF_INDICES(LANES64));
}

/* `convert` takes half a vector to a whole one, or the reverse. */
#define WIDENER(op, convert)                           \
  CUSTOM(op, vu32 narrow[] = {r[0], r[1], r[2], r[3]}; \
         CHEAP(r[i] = (vu32)convert(half_of(narrow[i / 2], i % 2))))
#define NARROWER(op, convert)                                               \
  CUSTOM(op, REGISTERS_FROM(0, REGISTERS / 2,                               \
                            r[i] = join_halves((half_i32)convert(r[2 * i]), \
                                               (half_i32)convert(r[2 * i + 1]))))
#define WIDENER_FORMS UNARY_FORMS
#define NARROWER_FORMS UNARY_FORMS
