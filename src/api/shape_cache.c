#include "api/shape_cache.h"

#include "base/limits.h"
#include "base/map.h"

#include <pthread.h>
#include <string.h>

enum {
  FEWEST_ENTRIES = 8,
  /* Shapes seen only once. A growing KV cache makes one for each token, and never returns to it. */
  MOST_NEWCOMERS = 8,
};

typedef struct entry {
  tg_executable *executable;
  bool has_recurred;
} entry;

struct tg_shape_cache {
  int count, capacity;
  entry entries[TG_MAX_SPECIALISATIONS];               /* the most recently used first */
  uint64_t misses[TG_MAX_SPECIALISATIONS], miss_count; /* the latest ones' shapes, hashed */
};

/* One lock for all caches, held only to search and reorder, so that a fork can wait for it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

[[gnu::constructor]] static void survive_forks(void) { pthread_atfork(lock, unlock, unlock); }

static void drop_entries(void *resource) {
  tg_shape_cache *cache = resource;
  for (int i = 0; i < cache->count; i++) tg_drop_executable(cache->entries[i].executable);
}

tg_shape_cache *tg_new_shape_cache(tg_scope *scope, const tg_binding *binding) {
  tg_shape_cache *cache = TG_NEW(scope, tg_shape_cache);
  int64_t repacked = binding->may_repack_weights ? binding->weight_bytes : 0;
  cache->capacity =
      (int)tg_min(TG_MAX_SPECIALISATIONS,
                  FEWEST_ENTRIES * (int64_t)TG_MAX_REPACKED_BYTES / tg_max(repacked, 1));
  tg_defer(scope, drop_entries, cache);
  return cache;
}

/* The inputs' dtypes and ranks are already checked. */
static bool is_for(const tg_executable *executable, const tg_array *inputs) {
  const tg_signature *signature = &executable->binding.signature;
  for (int i = 0; i < signature->input_count; i++) {
    const tg_shape *shape = &inputs[i].shape;
    if (memcmp(signature->inputs[i].shape.dims, shape->dims, shape->rank * sizeof(int64_t)) != 0)
      return false;
  }
  return true;
}

/* Overwrites entry `at`, and gives the caller a reference. */
static void put_first(tg_shape_cache *cache, int at, entry first) {
  memmove(cache->entries + 1, cache->entries, at * sizeof(entry));
  cache->entries[0] = first;
  first.executable->references++;
}

static tg_executable *find(tg_shape_cache *cache, const tg_array *inputs) {
  tg_executable *found = nullptr;
  lock();
  for (int i = 0; i < cache->count && !found; i++) {
    if (!is_for(cache->entries[i].executable, inputs)) continue;
    found = cache->entries[i].executable;
    put_first(cache, i, (entry){found, .has_recurred = true});
  }
  unlock();
  return found;
}

/* Returns whether the same shapes missed not long ago. */
static bool note_miss(tg_shape_cache *cache, const tg_signature *signature) {
  uint64_t hash = 1;
  for (int i = 0; i < signature->input_count; i++) {
    const tg_shape *shape = &signature->inputs[i].shape;
    hash = hash * 31 + tg_hash(shape->dims, shape->rank * sizeof(int64_t));
  }
  bool is_known = false;
  for (int i = 0; i < TG_MAX_SPECIALISATIONS; i++) is_known |= cache->misses[i] == hash;
  cache->misses[cache->miss_count++ % TG_MAX_SPECIALISATIONS] = hash;
  return is_known;
}

/* The place that a new entry takes over, which may be the free one after the last. */
static int choose_place(const tg_shape_cache *cache) {
  for (int i = 0, newcomers = 0; i < cache->count; i++)
    if (!cache->entries[i].has_recurred && ++newcomers == MOST_NEWCOMERS) return i;
  return (int)tg_min(cache->count, cache->capacity - 1);
}

static void insert(tg_shape_cache *cache, tg_executable *executable) {
  lock();
  const int at = choose_place(cache);
  tg_executable *evicted = at < cache->count ? cache->entries[at].executable : nullptr;
  cache->count += !evicted;
  put_first(cache, at, (entry){executable, note_miss(cache, &executable->binding.signature)});
  unlock();
  tg_drop_executable(evicted);
}

typedef struct request {
  tg_executable *executable;
  const tg_array *inputs;
  int count;
  tg_executable *result;
} request;

/* Two threads that miss at once both compile; the spare entry ages out. */
static void specialise(tg_scope *scope, void *context) {
  request *call = context;
  tg_executable *general = call->executable;
  tg_check_inputs(scope, &general->binding.signature, call->inputs, call->count);
  tg_executable *found = general->cache ? find(general->cache, call->inputs) : general;
  if (!found) {
    tg_scope *kept = tg_child_scope(scope);
    found = tg_make_executable(scope, kept,
                               tg_bind_shapes(kept, &general->binding, call->inputs, call->count));
    found->origin = general;
    insert(general->cache, found);
  }
  if (found == general) found->references++;
  if (found->origin) found->origin->references++;
  call->result = found;
}

tg_status tg_specialise(tg_executable *executable, const tg_array *inputs, int input_count,
                        tg_executable **specialised) {
  request call = {executable, inputs, input_count, nullptr};
  tg_status status = tg_guard(specialise, &call);
  *specialised = call.result;
  return status;
}

static void release_executable(void *executable) { tg_executable_release(executable); }

tg_executable *tg_executable_for(tg_scope *scope, tg_executable *executable, const tg_array *inputs,
                                 int count) {
  if (!executable->cache) {
    tg_check_inputs(scope, &executable->binding.signature, inputs, count);
    return executable;
  }
  request call = {executable, inputs, count, nullptr};
  specialise(scope, &call);
  tg_defer(scope, release_executable, call.result);
  return call.result;
}
