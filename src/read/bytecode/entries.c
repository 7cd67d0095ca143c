/* Types, attributes and locations. Each starts with a code, which its dialect defines. */
#include "ir/spelling.h"
#include "read/bytecode/decoder.h"

enum vhlo_type {
  COMPLEX = 1,
  RANKED = 20,
  RANKED_WITH_ENCODING,
  TOKEN,
  TUPLE,
  QUANTIZED,
  UNRANKED,
  QUANTIZED_PER_AXIS = 30,
  BUFFER = 41,
  FUTURE,
};

enum vhlo_attribute {
  ARRAY = 1,
  BOOLEAN,
  DIRECTION,
  COMPARE_TYPE,
  DICTIONARY = 6,
  FFT_TYPE,
  FLOAT,
  INTEGER,
  RNG_ALGORITHM = 12,
  RNG_DISTRIBUTION,
  STRING,
  TENSOR,
  TRANSPOSE,
};

enum builtin_attribute {
  BUILTIN_DICTIONARY = 1,
  BUILTIN_STRING,
  CALL_SITE = 10,
  FILE_POINT,
  FUSED,
  FUSED_WITH_METADATA,
  NAMED,
  FILE_RANGE = 22,
};

static const struct {
  uint8_t code;
  tg_dtype dtype;
} scalar_codes[] = {
    {0, TG_I1},          {2, TG_BF16},        {3, TG_F16},
    {4, TG_F32},         {5, TG_F64},         {6, TG_F8E4M3FN},
    {7, TG_F8E5M2},      {9, TG_I64},         {10, TG_I4},
    {11, TG_I8},         {12, TG_I16},        {13, TG_I32},
    {14, TG_I64},        {15, TG_U4},         {16, TG_U8},
    {17, TG_U16},        {18, TG_U32},        {19, TG_U64},
    {27, TG_F8E4M3FNUZ}, {28, TG_F8E5M2FNUZ}, {29, TG_F8E4M3B11FNUZ},
    {31, TG_I2},         {32, TG_U2},         {35, TG_F8E4M3},
    {36, TG_F8E3M4},     {37, TG_F4E2M1FN},   {38, TG_F6E2M3FN},
    {39, TG_F6E3M2FN},   {40, TG_F8E8M0FNU},
};

static bool is_from(const tg_table_entry *entry, const char *dialect) {
  return entry->is_binary && tg_span_is(entry->dialect, dialect);
}

static const tg_type *take_element_type(tg_decoder *d, tg_span *in) {
  const tg_type *type = tg_take_type(d, in);
  if (type->kind != TG_TYPE_TENSOR || type->rank) tg_corrupt(d, "an element type is no number");
  return type;
}

static const tg_type *take_ranked(tg_decoder *d, tg_span *in) {
  int rank = tg_take_count(d, in);
  int64_t *dims = TG_NEW_ARRAY(d->reader->scratch, int64_t, rank);
  for (int i = 0; i < rank; i++) {
    dims[i] = tg_take_signed(d, in);
    if (dims[i] == INT64_MIN)
      dims[i] = TG_DYNAMIC;
    else if (dims[i] < 0)
      tg_corrupt(d, "a size is negative");
  }
  return tg_make_tensor_type(d->reader, take_element_type(d, in), (tg_ints){dims, rank});
}

static const tg_type *take_tuple(tg_decoder *d, tg_span *in) {
  tg_type_list members = {};
  for (int count = tg_take_count(d, in); count; count--)
    TG_PUSH(d->reader->scratch, members, tg_take_type(d, in));
  return tg_make_tuple_type(d->reader, members);
}

static uint64_t take_bits(tg_decoder *d, tg_span *in, tg_dtype dtype) {
  uint64_t bits =
      tg_dtypes[dtype].bits <= 8 ? tg_take_byte(d, in) : (uint64_t)tg_take_signed(d, in);
  return bits & UINT64_MAX >> (64 - tg_min(tg_dtypes[dtype].bits, 64));
}

static void take_storage_range(tg_decoder *d, tg_span *in, tg_quantization *q) {
  q->storage_min = tg_take_signed(d, in);
  q->storage_max = tg_take_signed(d, in);
}

static const tg_type *take_quantized(tg_decoder *d, tg_span *in, bool per_axis) {
  tg_scope *scope = d->reader->scope;
  bool is_signed = tg_take_varint(d, in) & 1;
  tg_type *type = TG_NEW(scope, tg_type);
  tg_quantization *q = TG_NEW(scope, tg_quantization);
  *type = (tg_type){.dtype = take_element_type(d, in)->dtype, .quantization = q};
  if (!tg_is_integer(type->dtype) || tg_dtypes[type->dtype].bits > 32)
    tg_corrupt(d, "a quantized type has a bad storage type");
  if (!is_signed && tg_is_signed(type->dtype)) type->dtype += TG_U2 - TG_I2;
  q->expressed = take_element_type(d, in)->dtype;
  q->dimension = per_axis ? tg_checked_index(d, tg_take_varint(d, in), TG_MAX_RANK) : -1;
  if (per_axis) take_storage_range(d, in, q);
  q->count = per_axis ? tg_take_count(d, in) : 1;
  double *scales = TG_NEW_ARRAY(scope, double, q->count);
  int64_t *zero_points = TG_NEW_ARRAY(scope, int64_t, q->count);
  for (int i = 0; i < q->count; i++) scales[i] = tg_decode_float(TG_F64, take_bits(d, in, TG_F64));
  if (per_axis && (tg_take_count(d, in) != q->count || !q->count))
    tg_corrupt(d, "scales and zero points do not pair up");
  for (int i = 0; i < q->count; i++) zero_points[i] = tg_take_signed(d, in);
  if (!per_axis) take_storage_range(d, in, q);
  q->scales = scales;
  q->zero_points = zero_points;
  return type;
}

static const tg_type *decode_vhlo_type(tg_decoder *d, tg_span in) {
  tg_scope *scope = d->reader->scope;
  uint64_t code = tg_take_varint(d, &in);
  for (size_t i = 0; i < TG_COUNT_OF(scalar_codes); i++)
    if (scalar_codes[i].code == code) return tg_scalar_type(scope, scalar_codes[i].dtype);
  if (code == RANKED_WITH_ENCODING) tg_take_varint(d, &in);
  switch (code) {
  case COMPLEX:
    return tg_scalar_type(scope, take_element_type(d, &in)->dtype == TG_F64 ? TG_C128 : TG_C64);
  case RANKED:
  case RANKED_WITH_ENCODING:
  case BUFFER: return take_ranked(d, &in);
  case TOKEN: return tg_token_type();
  case TUPLE:
  case FUTURE: return take_tuple(d, &in);
  case QUANTIZED:
  case QUANTIZED_PER_AXIS: return take_quantized(d, &in, code == QUANTIZED_PER_AXIS);
  case UNRANKED:
    tg_raise(scope, TG_UNSUPPORTED, nullptr, "tensors of unknown rank are not supported");
  default:
    tg_raise(scope, TG_UNSUPPORTED, nullptr, "VHLO's type number %llu is not supported",
             (unsigned long long)code);
  }
}

/* Other dialects' types occur only around sharding ops, which pass their operands on. */
const tg_type *tg_decode_type(tg_decoder *d, tg_table_entry *entry) {
  if (entry->type) return entry->type;
  tg_enter_nested(d);
  entry->type = is_from(entry, "vhlo") ? decode_vhlo_type(d, entry->bytes) : &tg_unstated_type;
  d->depth--;
  return entry->type;
}

const tg_type *tg_take_type(tg_decoder *d, tg_span *in) {
  return tg_decode_type(d, &TG_TAKE_ITEM(d, in, d->types));
}

static tg_span take_string_attribute(tg_decoder *d, tg_span *in) {
  tg_node node = tg_take_attribute(d, in);
  if (node.kind != TG_NODE_STRING) tg_corrupt(d, "a name is no string");
  return node.string;
}

static tg_node take_children(tg_decoder *d, tg_span *in, tg_node_kind kind) {
  tg_node parent = {.kind = kind, .children = {}};
  for (int count = tg_take_count(d, in); count; count--) {
    tg_span name = kind == TG_NODE_DICTIONARY ? take_string_attribute(d, in) : (tg_span){};
    tg_node child = tg_take_attribute(d, in);
    child.name = name;
    TG_PUSH(d->reader->scratch, parent.children, child);
  }
  return parent;
}

static tg_node take_number(tg_decoder *d, tg_span *in) {
  tg_dtype dtype = take_element_type(d, in)->dtype;
  uint64_t bits = take_bits(d, in, dtype);
  if (tg_is_float(dtype))
    return (tg_node){.kind = TG_NODE_REAL, .real = tg_decode_float(dtype, bits)};
  int spare = tg_is_signed(dtype) ? 64 - tg_dtypes[dtype].bits : 0;
  return tg_integer_node((int64_t)(bits << spare) >> spare);
}

static tg_node take_tensor(tg_decoder *d, tg_span *in) {
  const tg_type *type = tg_take_type(d, in);
  if (type->kind != TG_TYPE_TENSOR || !tg_is_static(type)) tg_corrupt(d, "a constant has no shape");
  tg_span data = tg_take_bytes(d, in, tg_take_varint(d, in));
  tg_blob *blob = TG_NEW(d->reader->scratch, tg_blob);
  blob->length = data.length;
  blob->bytes = memcpy(tg_allocate_data(d->reader->scope, data.length), data.at, data.length);
  return (tg_node){.kind = TG_NODE_BLOB, .type = type, .blob = blob};
}

/* VHLO numbers its values in our order, from `first`. */
static tg_node take_enum(tg_decoder *d, tg_span *in, tg_key key, int first) {
  const tg_enum_names *names = tg_enum_names_of(key);
  const char *name =
      names->values[tg_checked_index(d, tg_take_varint(d, in) - first, TG_COUNT_OF(names->values))];
  return name ? tg_string_node(tg_span_of(name)) : (tg_node){};
}

static tg_node decode_vhlo_attribute(tg_decoder *d, tg_span in) {
  switch (tg_take_varint(d, &in)) {
  case ARRAY: return take_children(d, &in, TG_NODE_LIST);
  case DICTIONARY: return take_children(d, &in, TG_NODE_DICTIONARY);
  case BOOLEAN: return tg_integer_node(tg_take_varint(d, &in) != 0);
  case FLOAT:
  case INTEGER: return take_number(d, &in);
  case STRING: return tg_string_node(TG_TAKE_ITEM(d, &in, d->strings));
  case TENSOR: return take_tensor(d, &in);
  case DIRECTION: return take_enum(d, &in, TG_KEY_COMPARISON_DIRECTION, 0);
  case COMPARE_TYPE: return take_enum(d, &in, TG_KEY_COMPARE_TYPE, 0);
  case FFT_TYPE: return take_enum(d, &in, TG_KEY_FFT_TYPE, 0);
  case RNG_ALGORITHM: return take_enum(d, &in, TG_KEY_RNG_ALGORITHM, 0);
  case RNG_DISTRIBUTION: return take_enum(d, &in, TG_KEY_RNG_DISTRIBUTION, 1);
  case TRANSPOSE: return take_enum(d, &in, TG_KEY_TRANSPOSE_A, 1);
  default: return (tg_node){};
  }
}

static tg_node decode_attribute(tg_decoder *d, const tg_table_entry *entry) {
  tg_span in = entry->bytes;
  if (is_from(entry, "vhlo")) return decode_vhlo_attribute(d, in);
  uint64_t code = is_from(entry, "builtin") ? tg_take_varint(d, &in) : 0;
  if (code == BUILTIN_DICTIONARY) return take_children(d, &in, TG_NODE_DICTIONARY);
  if (code == BUILTIN_STRING) return tg_string_node(TG_TAKE_ITEM(d, &in, d->strings));
  return (tg_node){};
}

tg_node tg_take_attribute(tg_decoder *d, tg_span *in) {
  tg_table_entry *entry = &TG_TAKE_ITEM(d, in, d->attributes);
  if (!entry->node) {
    tg_enter_nested(d);
    tg_node node = decode_attribute(d, entry);
    entry->node = tg_duplicate(d->reader->scratch, &node, 1, sizeof node);
    d->depth--;
  }
  return *entry->node;
}

static const char *take_source(tg_decoder *d, tg_span *in, bool is_range) {
  tg_span file = take_string_attribute(d, in);
  uint64_t numbers = is_range ? tg_take_varint(d, in) : 2;
  int64_t line = numbers > 0 ? (int64_t)tg_take_varint(d, in) : 0;
  int64_t column = numbers > 1 ? (int64_t)tg_take_varint(d, in) : 0;
  return tg_source_text(d->reader, file, line, column);
}

/* Of a call site or a fused location, the first part is kept. */
static void decode_origin(tg_decoder *d, tg_span in, tg_origin *origin) {
  uint64_t code = tg_take_varint(d, &in);
  if (code == FILE_POINT || code == FILE_RANGE)
    origin->source = take_source(d, &in, code == FILE_RANGE);
  if (code == NAMED) origin->name = tg_name_text(d->reader, take_string_attribute(d, &in));
  bool is_fused = (code == FUSED || code == FUSED_WITH_METADATA) && tg_take_count(d, &in);
  if (code == NAMED || code == CALL_SITE || is_fused) origin->inner = tg_take_origin(d, &in);
}

const tg_origin *tg_take_origin(tg_decoder *d, tg_span *in) {
  tg_table_entry *entry = &TG_TAKE_ITEM(d, in, d->attributes);
  if (entry->origin || !is_from(entry, "builtin") || d->depth + 2 > TG_MAX_NESTING)
    return entry->origin;
  tg_origin *origin = TG_NEW(d->reader->scratch, tg_origin);
  entry->origin = origin;
  d->depth++;
  decode_origin(d, entry->bytes, origin);
  d->depth--;
  return origin;
}
