/* A hash map from byte strings to pointers, in a scope. All zeros is an empty map. */
#pragma once

#include "base/scope.h"

typedef struct tg_map {
  struct tg_map_entry *entries;
  size_t count, capacity;
} tg_map;

/* NULL if the key is absent. */
void *tg_map_get(const tg_map *map, const void *key, size_t length);

/* Where the key's value is kept, NULL if it is new. Copies the key. Valid until the next call. */
void **tg_map_slot(tg_scope *scope, tg_map *map, const void *key, size_t length);

uint64_t tg_hash(const void *bytes, size_t length);
