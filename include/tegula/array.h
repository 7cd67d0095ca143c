/* Arrays in the caller's memory. */
#ifndef TEGULA_ARRAY_H
#define TEGULA_ARRAY_H

#include <stdint.h>
#include <tegula/types.h>

typedef struct tg_shape {
  tg_dtype dtype;
  int rank;
  int64_t dims[TG_MAX_RANK];
} tg_shape;

typedef struct tg_array {
  void *data;
  tg_shape shape;
  const int64_t *strides; /* in bytes, and of any sign; NULL for row-major with no gaps */
} tg_array;

/* Freezes an argument. Its data must stay alive and unchanged for as long as the executable. */
typedef struct tg_weight {
  /* Matches an argument's name as it is, or as a dotted path with or without its root:
   * params['layers'][0]['w'] takes "layers.0.w". A name that matches nothing is ignored. */
  const char *name;
  int position; /* among the arguments; used when `name` is NULL */
  tg_array array;
} tg_weight;

#endif
