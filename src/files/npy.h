/* NumPy's .npy format, versions 1 to 3. */
#pragma once

#include "files/file.h"

typedef struct tg_npy {
  tg_array array; /* points into the file, and is not always aligned or row-major */
  bool is_big_endian;
} tg_npy;

tg_npy tg_parse_npy(tg_scope *scope, const char *path, tg_bytes file);

/* Gives a row-major copy of the array this machine's byte order, and Booleans of 0 or 1. */
void tg_tidy_npy_elements(const tg_npy *npy, void *data);

/* The file for a row-major array, which points to `data`. */
tg_output_file tg_npy_file(tg_scope *scope, const char *path, tg_shape shape, const void *data);
