#include "runtime/memory_pool.h"

#include "base/heap.h"
#include "base/poison.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  SMALLEST_BLOCK = 256,
  CLASS_COUNT = 256, /* four sizes for each power of two */
  LARGEST_HOT_BLOCK = 512 << 10,
  HUGE_PAGE = 2 << 20,
  SMALLEST_HUGE_BLOCK = 1 << 20,
  /* Blocks on huge pages start at staggered offsets, or their streams would share cache sets. */
  STAGGER = 4096 + 9 * TG_ALIGNMENT,
  STAGGER_COUNT = 7,
};

typedef struct idle_block {
  struct idle_block *next;
} idle_block;

/* The latest small block of each size is taken and returned without the lock. */
static void *_Atomic hot[CLASS_COUNT];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static idle_block *idle[CLASS_COUNT];
static size_t idle_bytes, idle_cap;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

[[gnu::constructor]] static void set_up_pool(void) {
  idle_cap = tg_clamp(sysconf(_SC_PHYS_PAGES) / 4 * sysconf(_SC_PAGESIZE), 0, TG_POOL_IDLE_BYTES);
  pthread_atfork(lock, unlock, unlock);
  tg_heap_set_reclaimer(tg_pool_trim);
}

static int class_of(size_t bytes) {
  size_t last = (bytes < SMALLEST_BLOCK ? SMALLEST_BLOCK : bytes) - 1;
  int shift = 61 - __builtin_clzll(last);
  return shift * 4 + (int)(last >> shift & 3);
}

static size_t size_of(int size_class) { return (size_t)(5 + size_class % 4) << (size_class / 4); }

/* What is taken from the heap for a block on huge pages, with room to align and stagger it. */
static size_t huge_extent(size_t size) {
  return tg_round_up((int64_t)size, HUGE_PAGE) + HUGE_PAGE + STAGGER * STAGGER_COUNT;
}

static void *allocate(size_t size) {
  static atomic_uint turn;
  if (size < SMALLEST_HUGE_BLOCK) return tg_heap_allocate(size);
  char *extent = tg_heap_allocate(huge_extent(size));
  if (!extent) return nullptr;
  char *pages = extent + (-(uintptr_t)extent & (HUGE_PAGE - 1));
  madvise(pages, tg_round_up((int64_t)size, HUGE_PAGE), MADV_HUGEPAGE);
  char **block = (char **)(pages + (size_t)(1 + turn++ % STAGGER_COUNT) * STAGGER);
  block[-1] = extent;
  return block;
}

static void release(void *block, size_t size) {
  if (size < SMALLEST_HUGE_BLOCK)
    tg_heap_free(block, size);
  else
    tg_heap_free(((char **)block)[-1], huge_extent(size));
}

/* The lock is held. */
static void release_idle_blocks(void) {
  for (int size_class = 0; size_class < CLASS_COUNT; size_class++)
    while (idle[size_class]) {
      idle_block *block = idle[size_class];
      idle[size_class] = block->next;
      release(block, size_of(size_class));
    }
  idle_bytes = 0;
}

static void *take_idle(int size_class) {
  lock();
  idle_block *block = idle[size_class];
  if (block) {
    idle[size_class] = block->next;
    idle_bytes -= size_of(size_class);
  }
  unlock();
  return block;
}

static void *take(int size_class) {
  void *block = atomic_exchange_explicit(&hot[size_class], nullptr, memory_order_acquire);
  if (TG_LIKELY(block)) return block;
  block = take_idle(size_class);
  return block ? block : allocate(size_of(size_class));
}

void *tg_pool_borrow(size_t bytes) {
  if (bytes > PTRDIFF_MAX / 2) return nullptr;
  char *block = take(class_of(bytes));
  if (block) TG_POISON(block + bytes, size_of(class_of(bytes)) - bytes);
  return block;
}

void tg_pool_return(void *block, size_t bytes) {
  if (!block) return;
  int size_class = class_of(bytes);
  TG_UNPOISON(block, size_of(size_class));
  if (bytes <= LARGEST_HOT_BLOCK) block = atomic_exchange(&hot[size_class], block);
  if (TG_LIKELY(!block)) return;
  size_t size = size_of(size_class);
  if (size > idle_cap) {
    release(block, size);
    return;
  }
  lock();
  /* Sizes that are no longer asked for must not keep out those that are. */
  if (idle_bytes + size > idle_cap) release_idle_blocks();
  ((idle_block *)block)->next = idle[size_class];
  idle[size_class] = block;
  idle_bytes += size;
  unlock();
}

void tg_pool_trim(void) {
  for (int size_class = 0; size_class <= class_of(LARGEST_HOT_BLOCK); size_class++)
    tg_heap_free(atomic_exchange(&hot[size_class], nullptr), size_of(size_class));
  lock();
  release_idle_blocks();
  unlock();
}
