#include "support/reading.h"

#include "ir/print.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

tg_module *read_text(tg_scope *scope, const char *text) {
  return tg_read(scope, (tg_source){.name = "t.mlir", .bytes = text, .length = strlen(text)});
}

const char *printed(tg_scope *scope, const tg_module *module) {
  tg_text text = {.scope = scope};
  tg_print_module(&text, module);
  return text.data;
}

static void read_source(tg_scope *scope, void *source) { tg_read(scope, *(tg_source *)source); }

/* From a copy of the exact size, so that a sanitizer sees any read past the end. */
void assert_unreadable(const char *bytes, size_t length, tg_status status, const char *cause) {
  tg_scope scope = {};
  char *copy = memcpy(malloc(length), bytes, length);
  tg_status found =
      tg_try(&scope, read_source, &(tg_source){.name = "t.mlir", .bytes = copy, .length = length});
  free(copy);
  tg_scope_release(&scope);
  if (found != status || !strstr(scope.message, cause))
    fail_msg("expected \"%s\", but got status %d and \"%s\"", cause, found, scope.message);
}
