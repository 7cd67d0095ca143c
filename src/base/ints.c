#include "base/ints.h"

#include <inttypes.h>
#include <stdckdint.h>

tg_ints tg_ints_copy(tg_scope *scope, tg_ints ints) {
  return (tg_ints){tg_duplicate(scope, ints.at, ints.count, sizeof *ints.at), ints.count};
}

bool tg_ints_equal(tg_ints a, tg_ints b) {
  if (a.count != b.count) return false;
  for (int i = 0; i < a.count; i++)
    if (a.at[i] != b.at[i]) return false;
  return true;
}

int tg_ints_find(tg_ints ints, int64_t value) {
  for (int i = 0; i < ints.count; i++)
    if (ints.at[i] == value) return i;
  return -1;
}

bool tg_ints_all(tg_ints ints, int64_t value) {
  for (int i = 0; i < ints.count; i++)
    if (ints.at[i] != value) return false;
  return true;
}

static int64_t saturating_product(int64_t a, int64_t b) {
  int64_t product;
  return ckd_mul(&product, a, b) ? INT64_MAX : product;
}

int64_t tg_ints_product(tg_ints ints) {
  int64_t product = 1;
  for (int i = 0; i < ints.count; i++) product = saturating_product(product, ints.at[i]);
  return product;
}

void tg_dense_strides(tg_ints dims, int64_t *strides) {
  int64_t stride = 1;
  for (int d = dims.count - 1; d >= 0; d--) {
    strides[d] = stride;
    stride = saturating_product(stride, dims.at[d]);
  }
}

bool tg_next_index(tg_ints dims, int64_t *index) {
  for (int d = dims.count - 1; d >= 0; d--) {
    if (++index[d] < dims.at[d]) return true;
    index[d] = 0;
  }
  return false;
}

const char *tg_ints_text(tg_scope *scope, tg_ints ints) {
  tg_text text = {.scope = scope};
  tg_print(&text, "[");
  for (int i = 0; i < ints.count; i++) tg_print(&text, "%s%" PRId64, i ? ", " : "", ints.at[i]);
  tg_print(&text, "]");
  return text.data;
}
