/* Results must not depend on the caller's rounding, flushing or trapping, nor may a call change
 * them. <fenv.h> would cost more than a small program's whole run. */
#pragma once

#include <stdint.h>

typedef uint64_t tg_float_mode;

#if defined(__x86_64__)
enum { TG_DEFAULT_FLOAT_MODE = 0x1F80, TG_FLOAT_FLAGS = 0x3F };
static inline tg_float_mode tg_get_float_mode(void) { return __builtin_ia32_stmxcsr(); }
static inline void tg_set_float_mode(tg_float_mode mode) { __builtin_ia32_ldmxcsr(mode); }
#elif defined(__aarch64__)
enum { TG_DEFAULT_FLOAT_MODE = 0, TG_FLOAT_FLAGS = 0 };
static inline tg_float_mode tg_get_float_mode(void) {
  tg_float_mode mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
static inline void tg_set_float_mode(tg_float_mode mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#else
#include <fenv.h>
enum { TG_DEFAULT_FLOAT_MODE = FE_TONEAREST, TG_FLOAT_FLAGS = 0 };
static inline tg_float_mode tg_get_float_mode(void) { return fegetround(); }
static inline void tg_set_float_mode(tg_float_mode mode) { fesetround((int)mode); }
#endif

static inline int tg_is_default_float_mode(tg_float_mode mode) {
  return (mode & ~(tg_float_mode)TG_FLOAT_FLAGS) == TG_DEFAULT_FLOAT_MODE;
}

/* Returns the mode to restore. */
static inline tg_float_mode tg_enter_default_float_mode(void) {
  tg_float_mode mode = tg_get_float_mode();
  if (!tg_is_default_float_mode(mode)) tg_set_float_mode(TG_DEFAULT_FLOAT_MODE);
  return mode;
}

static inline void tg_restore_float_mode(tg_float_mode mode) {
  if (!tg_is_default_float_mode(mode)) tg_set_float_mode(mode);
}
