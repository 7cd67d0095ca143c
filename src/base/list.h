/* Growable arrays in a scope. All zeros is an empty list. */
#pragma once

#include "base/scope.h"

#define TG_LIST(type)    \
  struct {               \
    type *items;         \
    int count, capacity; \
  }

/* Appends an item. `list` is named several times, and the item must not grow the same list. */
#define TG_PUSH(scope, list, ...)                                                               \
  do {                                                                                          \
    if ((list).count == (list).capacity)                                                        \
      (list).items = tg_list_grow(scope, (list).items, &(list).capacity, sizeof *(list).items); \
    (list).items[(list).count] = (__VA_ARGS__);                                                 \
    (list).count++;                                                                             \
  } while (0)

/* Declares `item` as a pointer to each item in turn. The list must not grow meanwhile. */
#define TG_EACH(item, list)                                                                    \
  for (typeof(*(list).items) *item = (list).items; item && item < (list).items + (list).count; \
       item++)

[[gnu::returns_nonnull]] void *tg_list_grow(tg_scope *scope, const void *items, int *capacity,
                                            size_t size);
