/* Blocks from the pool, for arrays. A failure raises. */
#pragma once

#include "api/guard.h"

/* For tg_memory_free. */
void *tg_borrow(tg_scope *scope, size_t bytes);
/* The same, but `scope` gives it back. */
void *tg_borrow_for(tg_scope *scope, size_t bytes);
