#include "base/map.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

struct tg_map_entry {
  uint64_t hash;
  const void *key;
  size_t length;
  void *value;
};

uint64_t tg_hash(const void *bytes, size_t length) { return XXH3_64bits(bytes, length); }

static struct tg_map_entry *probe(const tg_map *map, uint64_t hash, const void *key,
                                  size_t length) {
  for (size_t at = hash;; at++) {
    struct tg_map_entry *entry = &map->entries[at & (map->capacity - 1)];
    if (!entry->key) return entry;
    if (entry->hash == hash && entry->length == length && !memcmp(entry->key, key, length))
      return entry;
  }
}

static void grow(tg_scope *scope, tg_map *map) {
  tg_map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
  larger.entries = TG_NEW_ARRAY(scope, struct tg_map_entry, larger.capacity);
  for (size_t i = 0; i < map->capacity; i++) {
    const struct tg_map_entry *entry = &map->entries[i];
    if (entry->key) *probe(&larger, entry->hash, entry->key, entry->length) = *entry;
  }
  *map = larger;
}

void *tg_map_get(const tg_map *map, const void *key, size_t length) {
  return map->count ? probe(map, tg_hash(key, length), key, length)->value : nullptr;
}

void **tg_map_slot(tg_scope *scope, tg_map *map, const void *key, size_t length) {
  if (map->count * 2 >= map->capacity) grow(scope, map);
  uint64_t hash = tg_hash(key, length);
  struct tg_map_entry *entry = probe(map, hash, key, length);
  if (!entry->key) {
    *entry = (struct tg_map_entry){hash, tg_duplicate(scope, key, length, 1), length, nullptr};
    map->count++;
  }
  return &entry->value;
}
