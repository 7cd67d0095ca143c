#include "files/safetensors.h"

#include "api/array.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void load(tg_scope *scope, void *file) {
  tg_weight_list weights = tg_parse_safetensors(scope, "fuzz", *(tg_bytes *)file);
  TG_EACH(weight, weights)
    tg_copy_array(tg_allocate_data(scope, tg_shape_bytes(&weight->array.shape)), &weight->array);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tg_guard(load, &(tg_bytes){(const char *)data, size});
  return 0;
}
