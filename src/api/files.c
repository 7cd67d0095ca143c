/* Arrays and weights, to and from files. */
#include "api/array.h"
#include "api/loan.h"
#include "files/npy.h"
#include "files/safetensors.h"

typedef struct file_call {
  const char *path;
  const char *const *paths;
  const void *in;
  size_t count;
  void *out;
} file_call;

static void load_npy(tg_scope *scope, void *context) {
  const file_call *call = context;
  tg_npy npy = tg_parse_npy(scope, call->path, tg_read_file(scope, call->path));
  void *data = tg_borrow(scope, tg_shape_bytes(&npy.array.shape));
  tg_copy_array(data, &npy.array);
  tg_tidy_npy_elements(&npy, data);
  *(tg_array *)call->out = (tg_array){.data = data, .shape = npy.array.shape};
}

tg_status tg_npy_load(const char *path, tg_array *array) {
  return tg_guard(load_npy, &(file_call){.path = path, .out = array});
}

static void save_npy(tg_scope *scope, void *context) {
  const file_call *call = context;
  const tg_array *arrays = call->in;
  tg_output_file *files = TG_NEW_ARRAY(scope, tg_output_file, call->count);
  for (size_t i = 0; i < call->count; i++) {
    tg_shape shape = tg_shape_of(tg_type_of(scope, &arrays[i].shape));
    files[i] = tg_npy_file(scope, call->paths[i], shape, tg_dense_data(scope, &arrays[i]));
  }
  tg_write_files(scope, files, (int)call->count);
}

tg_status tg_npy_save(const char *const *paths, const tg_array *arrays, int count) {
  return tg_guard(save_npy, &(file_call){.paths = paths, .in = arrays, .count = count});
}

typedef struct open_weights {
  tg_weights_file file; /* first, so that its address is this one's */
  tg_scope scope;
} open_weights;

static void open_safetensors(tg_scope *scope, void *context) {
  const file_call *call = context;
  tg_weight_list weights = tg_parse_safetensors(scope, call->path, tg_read_file(scope, call->path));
  open_weights *opened = TG_NEW(scope, open_weights);
  opened->file = (tg_weights_file){weights.items, weights.count};
  tg_bequeath(scope, &opened->scope);
  *(tg_weights_file **)call->out = &opened->file;
}

tg_status tg_weights_open(const char *path, tg_weights_file **file) {
  *file = nullptr;
  return tg_guard(open_safetensors, &(file_call){.path = path, .out = file});
}

void tg_weights_close(tg_weights_file *file) {
  if (file) tg_release_heir(&((open_weights *)file)->scope);
}

static void save_safetensors(tg_scope *scope, void *context) {
  const file_call *call = context;
  tg_weight *weights = tg_duplicate(scope, call->in, call->count, sizeof *weights);
  for (size_t i = 0; i < call->count; i++) {
    if (!weights[i].name) tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "weight %zu has no name", i);
    tg_type_of(scope, &weights[i].array.shape);
    weights[i].array.data = tg_dense_data(scope, &weights[i].array);
  }
  tg_write_safetensors(scope, call->path, weights, (int)call->count);
}

tg_status tg_weights_save(const char *path, const tg_weight *weights, int count) {
  return tg_guard(save_safetensors, &(file_call){.path = path, .in = weights, .count = count});
}

static void save_bytes(tg_scope *scope, void *context) {
  const file_call *call = context;
  tg_write_files(scope, &(tg_output_file){call->path, &(tg_bytes){call->in, call->count}, 1}, 1);
}

tg_status tg_file_save(const char *path, const void *bytes, size_t length) {
  return tg_guard(save_bytes, &(file_call){.path = path, .in = bytes, .count = length});
}
