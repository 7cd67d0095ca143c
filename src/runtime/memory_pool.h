/* The process-wide pool of arenas and large outputs: fresh pages cost more than most kernels. */
#pragma once

#include "base/common.h"

/* The pool holds no more idle memory than this, or than a quarter of the machine's. */
constexpr long long TG_POOL_IDLE_BYTES = 4LL << 30;

/* Uninitialised and aligned to TG_ALIGNMENT. NULL when there is no memory. Thread-safe. */
void *tg_pool_borrow(size_t bytes);
/* `bytes` is what the block was borrowed with. */
void tg_pool_return(void *block, size_t bytes);
/* Gives every idle block back to the system. */
void tg_pool_trim(void);
