/* Small helpers that every layer uses. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <tegula/types.h>

#define TG_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TG_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define TG_INLINE static inline __attribute__((always_inline))
#define TG_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TG_PASTE(a, b) TG_PASTE_EXPANDED(a, b)
#define TG_PASTE_EXPANDED(a, b) a##b

/* A cache line, and the widest vector. */
constexpr int TG_ALIGNMENT = 64;

static inline int64_t tg_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t tg_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t tg_clamp(int64_t x, int64_t low, int64_t high) {
  return tg_min(tg_max(x, low), high);
}
static inline int64_t tg_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t tg_round_up(int64_t a, int64_t b) { return tg_ceil_div(a, b) * b; }
