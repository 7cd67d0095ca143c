/* Jansson's values, owned by a scope. */
#pragma once

#include "base/text.h"

#include <jansson.h>

/* Has `scope` release `value`, and raises if it is NULL. */
json_t *tg_own_json(tg_scope *scope, json_t *value);

/* Owned by `scope`, and counted against the memory limit. NULL if the text is malformed. */
json_t *tg_parse_json(tg_scope *scope, const char *text, size_t length, json_error_t *error);

/* Appends `value` as compact JSON. */
void tg_write_json(tg_text *text, const json_t *value);
