#include "files/json.h"

#include <stdlib.h>
#include <string.h>

static void release(void *value) { json_decref(value); }

json_t *tg_own_json(tg_scope *scope, json_t *value) {
  if (!value) tg_raise(scope, TG_NO_MEMORY, NULL, "out of memory, or a name that is not UTF-8");
  tg_defer(scope, release, value);
  return value;
}

void tg_write_json(tg_text *text, const json_t *value) {
  char *dumped = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
  if (!dumped) tg_raise(text->scope, TG_NO_MEMORY, NULL, "out of memory");
  tg_defer(text->scope, free, dumped);
  tg_write(text, dumped, strlen(dumped));
}
