/* Reading programs. The modules are not yet verified, and do not point into `bytes`. */
#pragma once

#include "ir/graph.h"

typedef struct tg_source {
  const char *name;  /* for messages */
  const char *bytes; /* need not end with a NUL */
  size_t length;
  int lines_before; /* when this is a section of a larger file */
} tg_source;

/* Reads MLIR text or bytecode. */
tg_module *tg_read(tg_scope *scope, tg_source source);

typedef TG_LIST(tg_source) tg_sources;

/* Splits text at its "// -----" lines. Bytecode is one section. */
tg_sources tg_split_sections(tg_scope *scope, tg_source source);
