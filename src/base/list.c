#include "base/list.h"

#include <limits.h>
#include <string.h>

void *tg_list_grow(tg_scope *scope, const void *items, int *capacity, size_t size) {
  if (*capacity > INT_MAX / 2) tg_raise(scope, TG_OVER_LIMIT, nullptr, "a list has too many items");
  int larger = *capacity ? *capacity * 2 : 4;
  void *moved = tg_allocate(scope, larger, size);
  if (*capacity) memcpy(moved, items, *capacity * size);
  *capacity = larger;
  return moved;
}
