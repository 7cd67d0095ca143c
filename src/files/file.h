/* Whole files, in and out. Failures raise TG_BAD_FILE and name the path. */
#pragma once

#include "base/scope.h"

typedef struct tg_bytes {
  const char *data;
  size_t length;
} tg_bytes;

/* Maps a regular file, and reads anything else. "-" is standard input. Lasts as long as `scope`. */
tg_bytes tg_read_file(tg_scope *scope, const char *path);

/* The name for messages. */
const char *tg_file_name(const char *path);

_Noreturn void tg_bad_file(tg_scope *scope, const char *path, const char *format, ...)
    TG_PRINTF(3, 4);
