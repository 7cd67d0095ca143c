#include "files/npy.h"

#include "api/array.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void load(tg_scope *scope, void *file) {
  tg_npy npy = tg_parse_npy(scope, "fuzz", *(tg_bytes *)file);
  void *copy = tg_allocate_data(scope, tg_shape_bytes(&npy.array.shape));
  tg_copy_array(copy, &npy.array);
  tg_tidy_npy_elements(&npy, copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tg_guard(load, &(tg_bytes){(const char *)data, size});
  return 0;
}
