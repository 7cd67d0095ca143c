/* Whole files, in and out. Failures raise TG_BAD_FILE and name the path. */
#pragma once

#include "base/scope.h"

#include <tegula/array.h>

typedef struct tg_bytes {
  const char *data;
  size_t length;
} tg_bytes;

/* Maps a regular file, and reads anything else. "-" is standard input. Lasts as long as `scope`. */
tg_bytes tg_read_file(tg_scope *scope, const char *path);

typedef struct tg_output_file {
  const char *path;
  const tg_bytes *pieces;
  int piece_count;
} tg_output_file;

/* Writes every file beside its path, and only then moves them into place. A path that is not a
 * regular file, such as a pipe, is written directly. */
void tg_write_files(tg_scope *scope, const tg_output_file *files, int count);

/* The bytes of a row-major array. Raises if `path` gave a shape that is past the limits. */
size_t tg_stored_bytes(tg_scope *scope, const char *path, const tg_shape *shape);

/* The name for messages. */
const char *tg_file_name(const char *path);

[[noreturn]] void tg_bad_file(tg_scope *scope, const char *path, const char *format, ...)
    TG_PRINTF(3, 4);
