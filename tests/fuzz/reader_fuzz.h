/* Whatever reads and verifies must print as text that reads back. */
#pragma once

#include "ir/print.h"
#include "ir/verify.h"
#include "read/read.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_and_print(tg_scope *scope, void *context) {
  tg_source *source = context;
  tg_module *module = tg_read(scope, *source);
  tg_verify(scope, module);
  tg_text text = {.scope = scope};
  tg_print_module(&text, module);
  *source = (tg_source){.name = "printed", .bytes = text.data, .length = text.length};
  tg_read(scope, *source);
}

static inline void fuzz_reader(const uint8_t *data, size_t size) {
  tg_scope scope = {};
  tg_source source = {.bytes = (const char *)data, .length = size};
  if (tg_try(&scope, read_and_print, &source) == TG_BAD_PROGRAM && source.name) {
    fprintf(stderr, "%s\n%s\n", source.bytes, scope.message);
    abort();
  }
  tg_scope_release(&scope);
}
