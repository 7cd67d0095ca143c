/* Facts and settings of the whole library. */
#include "api/guard.h"
#include "base/heap.h"
#include "base/interrupt.h"
#include "kernels/isa.h"
#include "runtime/memory_pool.h"

const char *tg_version(void) { return TG_VERSION; }

const char *tg_instruction_set(void) { return tg_isa_name(tg_active_isa); }

void tg_set_memory_limit(size_t bytes) {
  tg_heap_set_limit(bytes);
  tg_pool_trim();
}

size_t tg_memory_in_use(void) { return tg_heap_in_use(); }

void tg_trim_memory(void) { tg_pool_trim(); }

void tg_set_interrupt_check(bool (*should_stop)(void)) { tg_install_interrupt_hook(should_stop); }
