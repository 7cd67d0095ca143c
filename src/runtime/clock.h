#pragma once

#include "base/common.h"

#include <time.h>

static inline int64_t tg_nanoseconds_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}
