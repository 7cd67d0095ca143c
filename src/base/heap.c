#include "base/heap.h"

#include <stdatomic.h>
#include <stdlib.h>

static atomic_size_t in_use, limit;
static _Atomic int64_t countdown;

static bool is_injected_failure(void) { return countdown > 0 && countdown-- == 1; }

static bool reserve(size_t bytes) {
  size_t most = limit ? limit : PTRDIFF_MAX, before = in_use;
  do {
    if (before > most || bytes > most - before) return false;
  } while (!atomic_compare_exchange_weak(&in_use, &before, before + bytes));
  return true;
}

void *tg_heap_allocate(size_t bytes) {
  if (is_injected_failure() || !reserve(bytes)) return NULL;
  void *block = NULL;
  if (!posix_memalign(&block, TG_ALIGNMENT, bytes ? bytes : 1)) return block;
  in_use -= bytes;
  return NULL;
}

void tg_heap_free(void *block, size_t bytes) {
  if (!block) return;
  free(block);
  in_use -= bytes;
}

size_t tg_heap_in_use(void) { return in_use; }

void tg_heap_set_limit(size_t bytes) { limit = bytes; }

int64_t tg_heap_fail_at(int64_t nth) { return atomic_exchange(&countdown, nth); }
