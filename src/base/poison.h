/* Tells the address sanitizer which parts of a block are not in use, since it sees only whole
 * blocks. In other builds these do nothing. */
#pragma once

#ifdef TG_SANITIZE
#include <sanitizer/asan_interface.h>

#define TG_POISON(start, bytes) __asan_poison_memory_region(start, bytes)
#define TG_UNPOISON(start, bytes) __asan_unpoison_memory_region(start, bytes)
#define TG_POISON_GAP 16 /* bytes to leave between neighbours */
#else
#define TG_POISON(start, bytes) ((void)0)
#define TG_UNPOISON(start, bytes) ((void)0)
#define TG_POISON_GAP 0
#endif
