#include "base/heap.h"

#include <stdatomic.h>
#include <stdlib.h>

static atomic_size_t in_use, limit;
static _Atomic int64_t countdown;
static void (*reclaim)(void);

static bool is_injected_failure(void) {
  if (countdown <= 0) return false;
  return countdown-- == 1;
}

static bool count_if_within_limit(size_t bytes) {
  size_t most = limit ? limit : PTRDIFF_MAX, before = in_use;
  do {
    if (before > most || bytes > most - before) return false;
  } while (!atomic_compare_exchange_weak(&in_use, &before, before + bytes));
  return true;
}

static bool ask_for_idle_memory(void) {
  if (reclaim) reclaim();
  return reclaim != nullptr;
}

bool tg_heap_reserve(size_t bytes) {
  if (is_injected_failure()) return false;
  return count_if_within_limit(bytes) || (ask_for_idle_memory() && count_if_within_limit(bytes));
}

void tg_heap_unreserve(size_t bytes) { in_use -= bytes; }

static void *allocate(size_t bytes) {
  void *block;
  return posix_memalign(&block, TG_ALIGNMENT, bytes ? bytes : 1) ? nullptr : block;
}

void *tg_heap_allocate(size_t bytes) {
  if (!tg_heap_reserve(bytes)) return nullptr;
  void *block = allocate(bytes);
  if (!block && ask_for_idle_memory()) block = allocate(bytes);
  if (!block) tg_heap_unreserve(bytes);
  return block;
}

void tg_heap_free(void *block, size_t bytes) {
  if (!block) return;
  free(block);
  tg_heap_unreserve(bytes);
}

size_t tg_heap_in_use(void) { return in_use; }

void tg_heap_set_limit(size_t bytes) { limit = bytes; }

void tg_heap_set_reclaimer(void (*free_idle_blocks)(void)) { reclaim = free_idle_blocks; }

int64_t tg_heap_fail_at(int64_t nth) { return atomic_exchange(&countdown, nth); }
