/* The one door to the system allocator, so that memory can be capped and failures injected. */
#pragma once

#include "base/common.h"

/* Uninitialised and aligned to TG_ALIGNMENT. NULL when there is no memory. Thread-safe. */
void *tg_heap_allocate(size_t bytes);

/* `bytes` is what the block was allocated with. NULL is ignored. */
void tg_heap_free(void *block, size_t bytes);
