#include "files/npy.h"

#include "base/dtype.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = 6, LENGTH_AT = 8, HEADER_ALIGNMENT = 64 };

/* The first entry for a dtype is the one that is written. NumPy has no codes for the types of
 * ml_dtypes, and saves them as raw bytes. */
static const struct {
  const char *code;
  tg_dtype dtype;
} codes[] = {
    {"b1", TG_I1},  {"i1", TG_I8},  {"i2", TG_I16}, {"i4", TG_I32},   {"i8", TG_I64},
    {"u1", TG_U8},  {"u2", TG_U16}, {"u4", TG_U32}, {"u8", TG_U64},   {"f2", TG_F16},
    {"f4", TG_F32}, {"f8", TG_F64}, {"c8", TG_C64}, {"c16", TG_C128}, {"V2", TG_BF16},
    {"V1", TG_U8},  {"f1", TG_U8},
};

/* The header is a Python dictionary's text. */
typedef struct header {
  tg_scope *scope;
  const char *path, *text;
} header;

[[noreturn]] static void malformed(const header *h, const char *key) {
  tg_bad_file(h->scope, h->path, "the .npy header has no valid '%s'", key);
}

static const char *skip_spaces(const char *at) { return at + strspn(at, " \t\r\n"); }

static const char *value_of(const header *h, const char *key) {
  const char *at = strstr(h->text, key);
  if (at) at = strchr(at, ':');
  if (!at) malformed(h, key);
  return skip_spaces(at + 1);
}

static void parse_dtype(const header *h, tg_npy *npy) {
  const char *at = value_of(h, "descr");
  if (*at == '[') tg_bad_file(h->scope, h->path, "arrays of records are not supported");
  if (*at != '\'' && *at != '"') malformed(h, "descr");
  const char *descr = tg_copy_string(h->scope, at + 1, strcspn(at + 1, "'\""));
  npy->is_big_endian = *descr == '>';
  for (size_t i = 0; i < TG_COUNT_OF(codes); i++) {
    npy->array.shape.dtype = codes[i].dtype;
    if (!strcmp(descr + strspn(descr, "<>|="), codes[i].code)) return;
  }
  tg_bad_file(h->scope, h->path, "NumPy's dtype '%.20s' is not supported", descr);
}

static void parse_shape(const header *h, tg_shape *shape) {
  const char *at = value_of(h, "shape");
  if (*at != '(') malformed(h, "shape");
  for (at = skip_spaces(at + 1); *at != ')';) {
    if (*at < '0' || *at > '9') malformed(h, "shape");
    if (shape->rank == TG_MAX_RANK)
      tg_bad_file(h->scope, h->path, "the array's rank is over the limit of %d", TG_MAX_RANK);
    char *end;
    shape->dims[shape->rank++] = strtoll(at, &end, 10);
    at = skip_spaces(end + (*end == 'L')); /* as Python 2 wrote it */
    if (*at != ',' && *at != ')') malformed(h, "shape");
    if (*at == ',') at = skip_spaces(at + 1);
  }
}

static const int64_t *parse_strides(const header *h, const tg_shape *shape) {
  const char *order = value_of(h, "fortran_order");
  if (!strncmp(order, "False", strlen("False"))) return nullptr;
  if (strncmp(order, "True", strlen("True")) != 0) malformed(h, "fortran_order");
  int64_t *strides = TG_NEW_ARRAY(h->scope, int64_t, shape->rank);
  int64_t stride = tg_bytes_of(shape->dtype);
  for (int d = 0; d < shape->rank; stride *= shape->dims[d++]) strides[d] = stride;
  return strides;
}

/* Leaves `file` at the data. */
static const char *take_header(tg_scope *scope, const char *path, tg_bytes *file) {
  if (file->length >= 2 && !memcmp(file->data, "PK", 2))
    tg_bad_file(scope, path, "this is a zip archive, such as .npz, and not a .npy file");
  if (file->length < MAGIC_BYTES || memcmp(file->data, MAGIC, MAGIC_BYTES) != 0)
    tg_bad_file(scope, path, file->length ? "this is not a .npy file" : "the file is empty");
  int version = file->length > MAGIC_BYTES ? (uint8_t)file->data[MAGIC_BYTES] : 1;
  if (version < 1 || version > 3)
    tg_bad_file(scope, path, "this is .npy version %d; versions 1 to 3 are supported", version);
  size_t text_at = LENGTH_AT + (version == 1 ? 2 : 4), length = 0;
  if (file->length >= text_at) memcpy(&length, file->data + LENGTH_AT, text_at - LENGTH_AT);
  if (file->length < text_at + length) tg_bad_file(scope, path, "the .npy header is truncated");
  const char *text = tg_copy_string(scope, file->data + text_at, length);
  *file = (tg_bytes){file->data + text_at + length, file->length - text_at - length};
  return text;
}

tg_npy tg_parse_npy(tg_scope *scope, const char *path, tg_bytes file) {
  header h = {scope, path, take_header(scope, path, &file)};
  tg_npy npy = {.array.data = (void *)file.data};
  parse_dtype(&h, &npy);
  parse_shape(&h, &npy.array.shape);
  size_t bytes = tg_stored_bytes(scope, path, &npy.array.shape);
  if (file.length < bytes)
    tg_bad_file(scope, path, "the file is truncated: it has %zu of the array's %zu bytes",
                file.length, bytes);
  if (file.length > bytes)
    tg_bad_file(scope, path, "%zu more bytes follow the array's %zu", file.length - bytes, bytes);
  npy.array.strides = parse_strides(&h, &npy.array.shape);
  return npy;
}

void tg_tidy_npy_elements(const tg_npy *npy, void *data) {
  const tg_shape *shape = &npy->array.shape;
  tg_dtype part = tg_part_dtype(shape->dtype);
  if (!npy->is_big_endian && part != TG_I1) return;
  int64_t count = tg_is_complex(shape->dtype) ? 2 : 1;
  for (int d = 0; d < shape->rank; d++) count *= shape->dims[d];
  int spare_bits = 64 - 8 * tg_bytes_of(part);
  for (int64_t i = 0; i < count; i++)
    tg_store_bits(part, data, i, __builtin_bswap64(tg_load_bits(part, data, i)) >> spare_bits);
}

static const char *code_of(tg_dtype dtype) {
  for (size_t i = 0; i < TG_COUNT_OF(codes); i++)
    if (codes[i].dtype == dtype) return codes[i].code;
  return "V1";
}

static tg_bytes header_for(tg_scope *scope, const tg_shape *shape) {
  tg_text text = {.scope = scope};
  tg_write(&text, MAGIC "\1\0\0\0", LENGTH_AT + 2);
  tg_print(&text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
           tg_bytes_of(shape->dtype) == 1 ? '|' : '<', code_of(shape->dtype));
  for (int d = 0; d < shape->rank; d++)
    tg_print(&text, "%s%" PRId64, d ? ", " : "", shape->dims[d]);
  tg_print(&text, "%s), }", shape->rank == 1 ? "," : "");
  tg_print(&text, "%*s\n", (int)(-(text.length + 1) % HEADER_ALIGNMENT), "");
  uint16_t length = text.length - LENGTH_AT - 2;
  memcpy(text.data + LENGTH_AT, &length, sizeof length);
  return (tg_bytes){text.data, text.length};
}

tg_output_file tg_npy_file(tg_scope *scope, const char *path, tg_shape shape, const void *data) {
  const tg_bytes pieces[] = {header_for(scope, &shape),
                             {data, tg_stored_bytes(scope, path, &shape)}};
  return (tg_output_file){path, tg_duplicate(scope, pieces, 1, sizeof pieces), 2};
}
