#include "base/heap.h"

#include <stdlib.h>

void *tg_heap_allocate(size_t bytes) {
  void *block = NULL;
  return posix_memalign(&block, TG_ALIGNMENT, bytes ? bytes : 1) ? NULL : block;
}

void tg_heap_free(void *block, size_t bytes) {
  (void)bytes;
  free(block);
}
