/* Kernels need IEEE's default arithmetic (round to nearest, subnormals, no traps), whatever mode
 * the host program has put a thread in. */
#pragma once

#include "base/common.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
enum { TG_IEEE_MODE = 0x1f80, TG_FLOAT_FLAGS = 0x3f };
static inline uint64_t tg_float_mode(void) { return _mm_getcsr(); }
static inline void tg_set_float_mode(uint64_t mode) { _mm_setcsr((unsigned)mode); }
#elif defined(__aarch64__)
enum { TG_IEEE_MODE = 0, TG_FLOAT_FLAGS = 0 };
static inline uint64_t tg_float_mode(void) {
  uint64_t mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
static inline void tg_set_float_mode(uint64_t mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#else
#include <fenv.h>
enum { TG_IEEE_MODE = FE_TONEAREST, TG_FLOAT_FLAGS = 0 };
static inline uint64_t tg_float_mode(void) { return fegetround(); }
static inline void tg_set_float_mode(uint64_t mode) { fesetround((int)mode); }
#endif

static inline bool tg_is_ieee_mode(uint64_t mode) {
  return (mode & ~(uint64_t)TG_FLOAT_FLAGS) == TG_IEEE_MODE;
}

/* Returns what to hand to tg_leave_ieee_mode. */
static inline uint64_t tg_enter_ieee_mode(void) {
  uint64_t found = tg_float_mode();
  if (!tg_is_ieee_mode(found)) tg_set_float_mode(TG_IEEE_MODE);
  return found;
}

static inline void tg_leave_ieee_mode(uint64_t found) {
  if (!tg_is_ieee_mode(found)) tg_set_float_mode(found);
}
