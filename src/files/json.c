#include "files/json.h"

#include "base/heap.h"

#include <errno.h>

static void release(void *value) { json_decref(value); }

json_t *tg_own_json(tg_scope *scope, json_t *value) {
  if (!value) tg_raise(scope, TG_NO_MEMORY, nullptr, "out of memory, or a name that is not UTF-8");
  tg_defer(scope, release, value);
  return value;
}

/* Each value but the first follows one of four marks. The costliest, an empty object with its slot
 * in an array, takes under 256 bytes; a string is copied while it is scanned and again after. */
static size_t most_parsed_bytes(const char *text, size_t length) {
  size_t values = 1;
  for (size_t i = 0; i < length; i++)
    values += text[i] == '{' || text[i] == '[' || text[i] == ',' || text[i] == ':';
  return 256 * values + 4 * length;
}

static void unreserve(void *bytes) { tg_heap_unreserve(*(size_t *)bytes); }

/* Jansson's hook for allocating is for the whole process, which is not ours to take over. */
json_t *tg_parse_json(tg_scope *scope, const char *text, size_t length, json_error_t *error) {
  size_t *reserved = TG_NEW(scope, size_t);
  *reserved = most_parsed_bytes(text, length);
  if (!tg_heap_reserve(*reserved))
    tg_raise(scope, TG_NO_MEMORY, nullptr, "out of memory: parsing JSON may need %zu bytes",
             *reserved);
  tg_defer(scope, unreserve, reserved);
  errno = 0;
  json_t *value = json_loadb(text, length, JSON_REJECT_DUPLICATES, error);
  if (value) return tg_own_json(scope, value);
  /* Jansson blames the text for most of its failures to allocate. */
  if (errno == ENOMEM) tg_raise(scope, TG_NO_MEMORY, nullptr, "out of memory while parsing JSON");
  return nullptr;
}

void tg_write_json(tg_text *text, const json_t *value) {
  const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY,
               length = json_dumpb(value, nullptr, 0, flags);
  char *dumped = tg_allocate_data(text->scope, length);
  if (!length || json_dumpb(value, dumped, length, flags) != length)
    tg_raise(text->scope, TG_NO_MEMORY, nullptr, "out of memory");
  tg_write(text, dumped, length);
}
