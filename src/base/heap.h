/* The one door to the system allocator, so that memory can be capped and failures injected. */
#pragma once

#include "base/common.h"

/* Uninitialised and aligned to TG_ALIGNMENT. NULL when there is no memory. Thread-safe. */
void *tg_heap_allocate(size_t bytes);

/* `bytes` is what the block was allocated with. NULL is ignored. */
void tg_heap_free(void *block, size_t bytes);

/* Counts memory that another library is about to allocate. False if that would pass the limit. */
bool tg_heap_reserve(size_t bytes);
void tg_heap_unreserve(size_t bytes);

/* The bytes that are allocated or reserved, and not yet given back. */
size_t tg_heap_in_use(void);

/* Allocations that would take the bytes in use past `bytes` fail. 0 is no limit. */
void tg_heap_set_limit(size_t bytes);

/* Has a function called before any allocation is refused. Set it before there are threads. */
void tg_heap_set_reclaimer(void (*free_idle_blocks)(void));

/* For tests: the nth allocation from now fails, or none if `nth` is 0. Returns what was left of the
 * previous count, which is 0 if that failure happened. */
int64_t tg_heap_fail_at(int64_t nth);
