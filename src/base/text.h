/* Building strings in a scope. */
#pragma once

#include "base/scope.h"

/* Start with `tg_text text = {.scope = scope}`. Once written to, `data` ends with a NUL. */
typedef struct tg_text {
  tg_scope *scope;
  char *data;
  size_t length, capacity;
} tg_text;

void tg_write(tg_text *text, const char *bytes, size_t length);
void tg_print(tg_text *text, const char *format, ...) TG_PRINTF(2, 3);

char *tg_format(tg_scope *scope, const char *format, ...) TG_PRINTF(2, 3);
char *tg_copy_string(tg_scope *scope, const char *bytes, size_t length);
