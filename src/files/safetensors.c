#include "files/safetensors.h"

#include "base/dtype.h"
#include "base/ints.h"
#include "files/json.h"

#include <string.h>

enum { LENGTH_BYTES = 8, LARGEST_HEADER_BYTES = 100000000 };

static const char *const dtype_names[TG_DTYPE_COUNT] = {
    [TG_I1] = "BOOL",          [TG_I8] = "I8",          [TG_I16] = "I16",
    [TG_I32] = "I32",          [TG_I64] = "I64",        [TG_U8] = "U8",
    [TG_U16] = "U16",          [TG_U32] = "U32",        [TG_U64] = "U64",
    [TG_F8E4M3FN] = "F8_E4M3", [TG_F8E5M2] = "F8_E5M2", [TG_F8E8M0FNU] = "F8_E8M0",
    [TG_BF16] = "BF16",        [TG_F16] = "F16",        [TG_F32] = "F32",
    [TG_F64] = "F64",          [TG_C64] = "C64",
};

typedef struct entry {
  tg_scope *scope;
  const char *path, *name;
} entry;

static tg_dtype parse_dtype(const entry *e, const char *name) {
  for (tg_dtype dtype = 0; dtype < TG_DTYPE_COUNT; dtype++)
    if (dtype_names[dtype] && !strcmp(dtype_names[dtype], name)) return dtype;
  tg_bad_file(e->scope, e->path, "'%s' has dtype %s, which is not supported", e->name, name);
}

static void parse_dims(const entry *e, const json_t *dims, tg_shape *shape) {
  if (!json_is_array(dims) || json_array_size(dims) > TG_MAX_RANK)
    tg_bad_file(e->scope, e->path, "the shape of '%s' is not a list of at most %d sizes", e->name,
                TG_MAX_RANK);
  shape->rank = (int)json_array_size(dims);
  for (int d = 0; d < shape->rank; d++) {
    const json_t *size = json_array_get(dims, d);
    shape->dims[d] = json_is_integer(size) ? json_integer_value(size) : -1;
    if (shape->dims[d] < 0)
      tg_bad_file(e->scope, e->path, "the shape of '%s' has a bad size", e->name);
  }
}

static void check_booleans(const entry *e, const char *data, int64_t count) {
  char seen = 0;
  for (int64_t i = 0; i < count; i++) seen |= data[i];
  if (seen & ~1) tg_bad_file(e->scope, e->path, "'%s' has a Boolean other than 0 or 1", e->name);
}

static tg_array parse_entry(const entry *e, json_t *fields, tg_bytes data) {
  const char *dtype;
  json_t *dims;
  json_int_t begin, end;
  json_error_t error;
  if (json_unpack_ex(fields, &error, 0, "{s:s, s:o, s:[II!]}", "dtype", &dtype, "shape", &dims,
                     "data_offsets", &begin, &end)) {
    if (json_error_code(&error) == json_error_out_of_memory) tg_own_json(e->scope, nullptr);
    tg_bad_file(e->scope, e->path, "the entry for '%s' is malformed: %s", e->name, error.text);
  }
  tg_array array = {.shape.dtype = parse_dtype(e, dtype)};
  parse_dims(e, dims, &array.shape);
  size_t bytes = tg_stored_bytes(e->scope, e->path, &array.shape);
  if (begin < 0 || end < begin || (size_t)(end - begin) != bytes)
    tg_bad_file(e->scope, e->path, "'%s' needs %zu bytes, but has those from %lld to %lld", e->name,
                bytes, begin, end);
  if ((size_t)end > data.length)
    tg_bad_file(e->scope, e->path, "the file is truncated: '%s' ends at byte %lld of %zu", e->name,
                end, data.length);
  array.data = (void *)(data.data + begin);
  if (array.shape.dtype == TG_I1) check_booleans(e, array.data, end - begin);
  return array;
}

static size_t header_length(tg_scope *scope, const char *path, tg_bytes file) {
  static const char lfs[] = "version https://git-lfs";
  if (file.length >= strlen(lfs) && !memcmp(file.data, lfs, strlen(lfs)))
    tg_bad_file(scope, path, "this is a Git LFS pointer, and not the safetensors file itself");
  uint64_t length = UINT64_MAX;
  if (file.length > LENGTH_BYTES) memcpy(&length, file.data, LENGTH_BYTES);
  if (length > LARGEST_HEADER_BYTES || file.data[LENGTH_BYTES] != '{')
    tg_bad_file(scope, path, file.length ? "this is not a safetensors file" : "the file is empty");
  if (length > file.length - LENGTH_BYTES)
    tg_bad_file(scope, path, "the safetensors header is truncated");
  return length;
}

tg_weight_list tg_parse_safetensors(tg_scope *scope, const char *path, tg_bytes file) {
  size_t length = header_length(scope, path, file), data_at = LENGTH_BYTES + length;
  json_error_t error;
  tg_scope *parsed = tg_child_scope(scope);
  json_t *header = tg_parse_json(parsed, file.data + LENGTH_BYTES, length, &error);
  if (!header) tg_bad_file(scope, path, "the safetensors header is malformed: %s", error.text);
  tg_bytes data = {file.data + data_at, file.length - data_at};
  tg_weight_list weights = {};
  for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
    entry e = {scope, path, json_object_iter_key(at)};
    if (!strcmp(e.name, "__metadata__")) continue;
    tg_weight weight = {.name = tg_copy_string(scope, e.name, strlen(e.name)),
                        .array = parse_entry(&e, json_object_iter_value(at), data)};
    TG_PUSH(scope, weights, weight);
  }
  tg_scope_release(parsed);
  return weights;
}

static void describe(const entry *e, json_t *header, const tg_shape *shape, size_t begin,
                     size_t end) {
  if (!dtype_names[shape->dtype])
    tg_bad_file(e->scope, e->path, "'%s' has dtype %s, which safetensors cannot hold", e->name,
                tg_dtypes[shape->dtype].name);
  if (json_object_get(header, e->name))
    tg_bad_file(e->scope, e->path, "two weights are named '%s'", e->name);
  json_t *dims = tg_own_json(e->scope, json_array());
  int failed = 0;
  for (int d = 0; d < shape->rank; d++)
    failed |= json_array_append_new(dims, json_integer(shape->dims[d]));
  json_t *fields = json_pack("{s:s, s:O, s:[II]}", "dtype", dtype_names[shape->dtype], "shape",
                             dims, "data_offsets", (json_int_t)begin, (json_int_t)end);
  if (json_object_set_new(header, e->name, fields) || failed) tg_own_json(e->scope, nullptr);
}

static tg_bytes header_bytes(tg_scope *scope, const json_t *header) {
  uint64_t length = 0;
  tg_text text = {.scope = scope};
  tg_write(&text, (const char *)&length, LENGTH_BYTES);
  tg_write_json(&text, header);
  tg_print(&text, "%*s", (int)(-text.length % TG_ALIGNMENT), "");
  length = text.length - LENGTH_BYTES;
  memcpy(text.data, &length, LENGTH_BYTES);
  return (tg_bytes){text.data, text.length};
}

/* The format allows no gaps, so arrays whose sizes keep the next one best aligned go first. */
void tg_write_safetensors(tg_scope *scope, const char *path, const tg_weight *weights, int count) {
  json_t *header = tg_own_json(scope, json_object());
  tg_bytes *pieces = TG_NEW_ARRAY(scope, tg_bytes, count + 1), *next = pieces + 1;
  size_t offset = 0;
  for (int alignment = __builtin_ctz(TG_ALIGNMENT); alignment >= 0; alignment--)
    for (const tg_weight *weight = weights; weight < weights + count; weight++) {
      size_t bytes = tg_stored_bytes(scope, path, &weight->array.shape);
      if (__builtin_ctzll(bytes | TG_ALIGNMENT) != alignment) continue;
      describe(&(entry){scope, path, weight->name}, header, &weight->array.shape, offset,
               offset + bytes);
      *next++ = (tg_bytes){weight->array.data, bytes};
      offset += bytes;
    }
  pieces[0] = header_bytes(scope, header);
  tg_write_files(scope, &(tg_output_file){path, pieces, count + 1}, 1);
}
