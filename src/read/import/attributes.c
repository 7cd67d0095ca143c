/* Trees of attributes to the op table's flat keys. */
#include "ir/spelling.h"
#include "read/import/import.h"

#include <stdlib.h>

typedef TG_LIST(int64_t) int_list;

static void spend(tg_importer *m, int64_t items) {
  if ((m->budget -= items) < 0)
    tg_raise(m->builder.scope, TG_OVER_LIMIT, m->builder.location,
             "the program's attributes are too large for its ops");
}

static void unpack_bits(tg_importer *m, const tg_blob *blob, tg_tensor *tensor) {
  int64_t count = tg_element_count(tensor->type);
  uint8_t *flags = tensor->data = tg_allocate_data(m->builder.scope, count);
  for (int64_t i = 0; i < count; i++) flags[i] = blob->bytes[i / 8] >> i % 8 & 1;
}

/* A blob holds every element, or one for all. MLIR has stored i1 both as bytes and as bits. */
static tg_tensor unpack(tg_importer *m, const tg_type *type, const tg_blob *blob) {
  if (!blob->bytes && tg_span_is(blob->name, "__elided__"))
    tg_refuse(m, "this constant was elided when the program was printed; export it with its data");
  if (!blob->bytes)
    tg_refuse(m, "the resource %.*s is not in the file: it was elided, or the file is truncated",
              TG_SHOWN(blob->name));
  tg_tensor tensor = {.type = type, .data = blob->bytes};
  int64_t length = (int64_t)blob->length, count = tg_element_count(type);
  tg_dtype dtype = type->dtype;
  bool is_whole = length == tg_byte_count(type);
  if (!is_whole && dtype == TG_I1 && length == tg_ceil_div(count, 8)) {
    unpack_bits(m, blob, &tensor);
    return tensor;
  }
  if (!is_whole && length != tg_bytes_of(dtype))
    tg_refuse(m, "a constant has %zu bytes, but %s needs %lld", blob->length,
              tg_type_text(m->builder.scope, type), (long long)tg_byte_count(type));
  tensor.is_splat = !is_whole;
  if (tg_dtypes[dtype].bits < 8) { /* the spare bits must be zero, and blobs may be shared */
    tensor.data = tg_allocate_data(m->builder.scope, length);
    for (int64_t i = 0; i < length; i++)
      tg_store_bits(dtype, tensor.data, i, tg_load_bits(dtype, blob->bytes, i));
  }
  return tensor;
}

static bool is_number(const tg_node *node) {
  return node->kind == TG_NODE_INTEGER || node->kind == TG_NODE_REAL;
}
static bool is_tensor(const tg_node *node) {
  return node->kind == TG_NODE_TENSOR || node->kind == TG_NODE_BLOB;
}
static double real_of(const tg_node *node) {
  return node->kind == TG_NODE_REAL ? node->real : (double)node->integer;
}

static tg_tensor tensor_of(tg_importer *m, const tg_node *node) {
  if (node->kind != TG_NODE_BLOB) return node->tensor;
  tg_tensor *known = &node->blob->unpacked;
  if (known->type && tg_types_equal(known->type, node->type)) return *known;
  if (known->type && tg_dtypes[node->type->dtype].bits < 8) spend(m, (int64_t)node->blob->length);
  return *known = unpack(m, node->type, node->blob);
}

static bool scalar_of(tg_importer *m, const tg_node *node, tg_dtype dtype, tg_tensor *tensor) {
  tg_dtype part = tg_part_dtype(dtype);
  double real = real_of(node);
  bool is_integer = node->kind == TG_NODE_INTEGER;
  if (!tg_is_float(part) && !is_integer && !(real >= -0x1p63 && real < 0x1p63)) return false;
  *tensor = (tg_tensor){.type = tg_scalar_type(m->builder.scope, dtype),
                        .data = tg_allocate(m->builder.scope, 1, tg_bytes_of(dtype))};
  uint64_t bits = tg_is_float(part) ? tg_encode_float(part, real)
                  : part == TG_I1   ? real != 0
                                    : (uint64_t)(is_integer ? node->integer : (int64_t)real);
  tg_store_bits(part, tensor->data, 0, bits);
  return true;
}

bool tg_import_tensor(tg_importer *m, const tg_node *node, tg_dtype dtype, tg_tensor *tensor) {
  if (is_tensor(node)) return *tensor = tensor_of(m, node), true;
  if (is_number(node)) return scalar_of(m, node, dtype, tensor);
  tg_ints ints;
  if (!tg_import_ints(m, node, &ints)) return false;
  *tensor = (tg_tensor){.type = tg_tensor_type(m->builder.scope, TG_I64, TG_INTS(ints.count)),
                        .data = (void *)ints.at};
  return true;
}

static bool append_ints(tg_importer *m, const tg_node *node, int depth, int_list *list) {
  spend(m, 1);
  if (node->kind == TG_NODE_INTEGER) {
    TG_PUSH(m->reader->scratch, *list, node->integer);
    return true;
  }
  if (node->kind == TG_NODE_LIST && depth < 2) {
    TG_EACH(item, node->children)
      if (!append_ints(m, item, depth + 1, list)) return false;
    return true;
  }
  if (!is_tensor(node)) return false;
  tg_tensor tensor = tensor_of(m, node);
  int64_t count = tg_element_count(tensor.type);
  if (!tg_is_integer(tensor.type->dtype) && tensor.type->dtype != TG_I1) return false;
  spend(m, count);
  for (int64_t i = 0; i < count; i++)
    TG_PUSH(m->reader->scratch, *list,
            tg_load_integer(tensor.type->dtype, tensor.data, tensor.is_splat ? 0 : i));
  return true;
}

bool tg_import_ints(tg_importer *m, const tg_node *node, tg_ints *ints) {
  int_list list = {};
  if (!append_ints(m, node, 0, &list)) return false;
  *ints = tg_ints_copy(m->builder.scope, (tg_ints){list.items, list.count});
  return true;
}

static const char *copy_span(tg_importer *m, tg_span span) {
  spend(m, (int64_t)span.length / 1024);
  return tg_copy_string(m->builder.scope, span.at, span.length);
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const tg_entry *)a)->name, ((const tg_entry *)b)->name);
}

/* Sorted, as MLIR keeps it. */
static tg_dictionary dictionary_of(tg_importer *m, tg_nodes nodes) {
  tg_dictionary dictionary = {};
  spend(m, nodes.count);
  TG_EACH(node, nodes) {
    tg_entry entry = {.name = copy_span(m, node->name)};
    tg_tensor tensor = is_tensor(node) ? tensor_of(m, node) : (tg_tensor){};
    if (node->kind == TG_NODE_STRING)
      entry.string = copy_span(m, node->string);
    else if (is_number(node))
      entry.number = real_of(node);
    else if (tensor.type && tg_element_count(tensor.type) == 1 &&
             !tg_is_complex(tensor.type->dtype))
      entry.number = tg_load_real(tensor.type->dtype, tensor.data, 0);
    else
      continue;
    TG_PUSH(m->builder.scope, dictionary, entry);
  }
  if (dictionary.count) qsort(dictionary.items, dictionary.count, sizeof(tg_entry), by_name);
  return dictionary;
}

static bool enum_of(const tg_node *node, tg_attr *attr) {
  const char *const *names = tg_enum_names_of(attr->key)->values;
  for (attr->integer = 0; node->kind == TG_NODE_STRING && names[attr->integer]; attr->integer++)
    if (tg_span_is(node->string, names[attr->integer])) return true;
  return false;
}

/* Sets the attribute `key`, if the node is of its kind. */
static bool try_key(tg_importer *m, tg_op *op, tg_key key, const tg_node *node) {
  tg_attr attr = {.key = key};
  switch (tg_keys[key].kind) {
  case TG_ATTR_INT:
  case TG_ATTR_BOOL:
    if (node->kind != TG_NODE_INTEGER) return false;
    attr.integer = tg_keys[key].kind == TG_ATTR_BOOL ? node->integer != 0 : node->integer;
    break;
  case TG_ATTR_ENUM:
    if (!enum_of(node, &attr)) return false;
    break;
  case TG_ATTR_REAL:
    if (!is_number(node)) return false;
    attr.real = real_of(node);
    break;
  case TG_ATTR_INTS:
    if (!tg_import_ints(m, node, &attr.ints)) return false;
    break;
  case TG_ATTR_STRING:
    if (node->kind == TG_NODE_LIST && node->children.count) node = node->children.items;
    if (node->kind != TG_NODE_STRING) return false;
    attr.string = copy_span(m, node->string);
    break;
  case TG_ATTR_TENSOR:
    if (!tg_import_tensor(m, node, op->result_count ? tg_result_type(op)->dtype : TG_F64,
                          &attr.tensor))
      return false;
    break;
  case TG_ATTR_DICTIONARY:
    if (node->kind != TG_NODE_DICTIONARY) return false;
    attr.dictionary = dictionary_of(m, node->children);
  }
  tg_set_attr(&m->builder, op, attr);
  return true;
}

#define COUNT_KEY(...) +1 // NOLINT(bugprone-macro-parentheses)
enum { STABLEHLO_KEY_COUNT = 0 TG_STABLEHLO_ATTRS(COUNT_KEY) };

/* Options of tt-mlir's ops that change the result, and that Tegula's do not have. */
static bool is_unsupported_option(tg_importer *m, const tg_op *op, const tg_node *node) {
  tg_ints present;
  if (!tg_is_ttnn(op->code)) return false;
  if (tg_span_is(node->name, "operandSegmentSizes") && tg_import_ints(m, node, &present))
    for (int i = 1; i < present.count; i++)
      if (present.at[i] && !present.at[i - 1]) return true;
  return tg_span_is(node->name, "activation") || tg_span_is(node->name, "sliding_window_size");
}

static void import_attribute(tg_importer *m, tg_op *op, const tg_node *node) {
  spend(m, 1);
  if (is_unsupported_option(m, op, node))
    tg_raise(m->builder.scope, TG_UNSUPPORTED, m->builder.location,
             "%s is not supported with this %.*s", tg_ops[op->code].name, TG_SHOWN(node->name));
  static const tg_key renamed[] = {TG_KEY_CALLEE, TG_KEY_CONFIG, TG_KEY_FILL_VALUE};
  for (size_t i = 0; i < TG_COUNT_OF(renamed); i++) {
    const char *name = tg_spelling_of(op->code, renamed[i]);
    if (name != tg_keys[renamed[i]].name && tg_span_is(node->name, name) &&
        try_key(m, op, renamed[i], node))
      return;
  }
  if (tg_span_is(node->name, "backend_config") && try_key(m, op, TG_KEY_CONFIG, node)) return;
  if (op->code == TG_OP_TTNN_FULL && tg_span_is(node->name, "shape")) return;
  bool is_known = false;
  for (int key = 0;
       node->name.length && key < (tg_is_ttnn(op->code) ? TG_KEY_COUNT : STABLEHLO_KEY_COUNT);
       key++) {
    if (*tg_keys[key].name != *node->name.at || !tg_span_is(node->name, tg_keys[key].name))
      continue;
    if (try_key(m, op, key, node)) return;
    is_known = true;
  }
  /* A custom call's attributes are its own, and tt-mlir has kinds that only repeat the types. */
  bool may_differ = op->code == TG_OP_CUSTOM_CALL ||
                    (tg_is_ttnn(op->code) && node->kind == TG_NODE_OPAQUE) ||
                    tg_span_is(node->name, "replica_groups");
  if (is_known && !may_differ)
    tg_refuse(m, "%s has a bad value for its attribute %.*s", tg_ops[op->code].name,
              TG_SHOWN(node->name));
}

static bool takes_attributes(tg_opcode code) {
  return !(tg_ops[code].traits & TG_ELEMENTWISE) || tg_is_ttnn(code) || code == TG_OP_COMPARE ||
         code == TG_OP_REDUCE_PRECISION;
}

void tg_import_attributes(tg_importer *m, tg_op *op, tg_nodes attrs) {
  if (!takes_attributes(op->code)) return;
  TG_EACH(node, attrs) {
    if (node->kind != TG_NODE_FIELDS) {
      import_attribute(m, op, node);
      continue;
    }
    TG_EACH(field, node->children) import_attribute(m, op, field);
  }
}
