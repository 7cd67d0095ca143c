/* Lists of integers: shapes, strides and dimension numbers. */
#pragma once

#include "base/text.h"

typedef struct tg_ints {
  const int64_t *at;
  int count;
} tg_ints;

/* A list that lasts to the end of the enclosing block. */
#define TG_INTS(...) \
  ((tg_ints){(const int64_t[]){__VA_ARGS__}, TG_COUNT_OF(((const int64_t[]){__VA_ARGS__}))})

tg_ints tg_ints_copy(tg_scope *scope, tg_ints ints);
bool tg_ints_equal(tg_ints a, tg_ints b);
/* The position of `value`, or -1. */
int tg_ints_find(tg_ints ints, int64_t value);
static inline bool tg_ints_contain(tg_ints ints, int64_t value) {
  return tg_ints_find(ints, value) >= 0;
}
/* True for an empty list too. */
bool tg_ints_all(tg_ints ints, int64_t value);
/* Saturates at INT64_MAX. */
int64_t tg_ints_product(tg_ints ints);
/* The strides, in elements, of a row-major tensor. */
void tg_dense_strides(tg_ints dims, int64_t *strides);
/* Steps a row-major index through `dims`. False when it wraps round to all zeros. */
bool tg_next_index(tg_ints dims, int64_t *index);
/* "[1, 2, 3]" */
const char *tg_ints_text(tg_scope *scope, tg_ints ints);
