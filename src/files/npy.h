/* NumPy's .npy format, versions 1 to 3. */
#pragma once

#include "files/file.h"

typedef struct tg_npy {
  tg_array array; /* points into the file, and is not always aligned or row-major */
  bool is_big_endian;
} tg_npy;

tg_npy tg_parse_npy(tg_scope *scope, const char *path, tg_bytes file);

/* Gives a row-major copy of the array's elements this machine's byte order, and Booleans of 0 or 1.
 */
void tg_tidy_npy_elements(const tg_npy *npy, void *data);

/* What comes before a row-major array's data. */
tg_bytes tg_npy_header(tg_scope *scope, const tg_shape *shape);
