#include "base/interrupt.h"

#include <stdatomic.h>
#include <time.h>

enum { MILLISECONDS_BETWEEN_CALLS = 50 };

static tg_interrupt_hook *_Atomic installed;

void tg_install_interrupt_hook(tg_interrupt_hook *hook) { installed = hook; }

void tg_poll_interrupt(tg_scope *scope) {
  static thread_local int64_t next_call;
  tg_interrupt_hook *hook = atomic_load_explicit(&installed, memory_order_acquire);
  if (!hook) return;
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1000000;
  if (now < next_call) return;
  next_call = now + MILLISECONDS_BETWEEN_CALLS;
  if (hook()) tg_raise(scope, TG_INTERRUPTED, nullptr, "interrupted");
}
