#include "ir/print_attrs.h"

#include "ir/card.h"
#include "ir/spelling.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char hex_digits[] = "0123456789ABCDEF";

void tg_print_quoted(tg_text *text, const char *string, size_t length) {
  tg_write(text, "\"", 1);
  for (size_t i = 0; i < length; i++) {
    uint8_t c = string[i];
    if (c >= ' ' && c < 127 && c != '"' && c != '\\')
      tg_write(text, &string[i], 1);
    else
      tg_write(text, (char[]){'\\', hex_digits[c >> 4], hex_digits[c & 15]}, 3);
  }
  tg_write(text, "\"", 1);
}

static void print_name(tg_text *text, const char *name) {
  size_t length = strlen(name);
  size_t plain = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.");
  if (*name >= 'A' && plain == length)
    tg_write(text, name, length);
  else
    tg_print_quoted(text, name, length);
}

void tg_print_symbol(tg_text *text, const char *name) {
  tg_print(text, "@");
  print_name(text, name);
}

void tg_print_type(tg_text *text, const tg_type *type, bool marks_sign, const char *encoding) {
  const char *plain = tg_type_text(text->scope, type);
  size_t length = strlen(plain) - 1;
  if (type->kind == TG_TYPE_TENSOR && marks_sign && tg_is_signed(type->dtype) &&
      !type->quantization) {
    const char *dtype = tg_dtypes[type->dtype].name;
    tg_print(text, "%.*ss%s", (int)(length - strlen(dtype)), plain, dtype);
  } else {
    tg_write(text, plain, length);
  }
  if (type->kind == TG_TYPE_TENSOR && encoding) tg_print(text, ", %s", encoding);
  tg_write(text, plain + length, 1);
}

/* In few digits where those read back the same. The locale's decimal mark is replaced. */
static void print_float(tg_text *text, tg_dtype dtype, uint64_t bits) {
  double value = tg_decode_float(dtype, bits);
  if (!isfinite(value)) {
    tg_print(text, "0x%" PRIX64, bits);
    return;
  }
  char digits[48];
  snprintf(digits, sizeof digits, "%.6e", fabs(value));
  if (tg_encode_float(dtype, copysign(strtod(digits, nullptr), value)) != bits)
    snprintf(digits, sizeof digits, "%.*e", dtype == TG_F64 ? 16 : 8, fabs(value));
  tg_print(text, "%s%c.%s", signbit(value) ? "-" : "", digits[0],
           strpbrk(digits + 1, "0123456789"));
}

static void print_real(tg_text *text, tg_dtype dtype, double value) {
  print_float(text, dtype, tg_encode_float(dtype, value));
  tg_print(text, " : %s", tg_dtypes[dtype].name);
}

static void print_element(tg_text *text, tg_dtype dtype, const void *data, int64_t index) {
  if (tg_is_complex(dtype)) {
    for (int part = 0; part < 2; part++) {
      tg_print(text, part ? "," : "(");
      print_element(text, tg_part_dtype(dtype), data, 2 * index + part);
    }
    tg_print(text, ")");
  } else if (tg_is_float(dtype)) {
    print_float(text, dtype, tg_load_bits(dtype, data, index));
  } else if (dtype == TG_I1) {
    tg_print(text, tg_load_bits(dtype, data, index) ? "true" : "false");
  } else if (tg_is_unsigned(dtype)) {
    tg_print(text, "%" PRIu64, tg_load_bits(dtype, data, index));
  } else {
    tg_print(text, "%" PRId64, tg_load_integer(dtype, data, index));
  }
}

static void print_rows(tg_text *text, const tg_tensor *tensor, int d, int64_t *index) {
  if (d == tensor->type->rank) {
    print_element(text, tensor->type->dtype, tensor->data, (*index)++);
    return;
  }
  tg_write(text, "[", 1);
  for (int64_t i = 0; i < tensor->type->dims[d]; i++) {
    if (i) tg_write(text, ", ", 2);
    print_rows(text, tensor, d + 1, index);
  }
  tg_write(text, "]", 1);
}

static void print_hex(tg_text *text, const uint8_t *bytes, int64_t length) {
  char pairs[4096];
  tg_print(text, "\"0x");
  for (int64_t at = 0; at < length;) {
    size_t used = 0;
    for (; at < length && used < sizeof pairs; at++) {
      pairs[used++] = hex_digits[bytes[at] >> 4];
      pairs[used++] = hex_digits[bytes[at] & 15];
    }
    tg_write(text, pairs, used);
  }
  tg_print(text, "\"");
}

static void print_dense(tg_text *text, const tg_tensor *tensor, bool marks_sign) {
  enum { MOST_IN_DECIMAL = 100 };
  tg_type stored = *tensor->type;
  stored.quantization = nullptr;
  int64_t count = tg_element_count(&stored), bytes = tg_bytes_of(stored.dtype);
  tg_print(text, "dense<");
  if (count && (tensor->is_splat ||
                !memcmp(tensor->data, (char *)tensor->data + bytes, (count - 1) * bytes)))
    print_element(text, stored.dtype, tensor->data, 0);
  else if (count > MOST_IN_DECIMAL &&
           stored.dtype != TG_I1) /* whose hex form varies with MLIR's version */
    print_hex(text, tensor->data, count * bytes);
  else if (count)
    print_rows(text, tensor, 0, &(int64_t){});
  tg_print(text, "> : ");
  tg_print_type(text, &stored, marks_sign, nullptr);
}

/* tt-mlir takes a number of 32 bits. One of 64 keeps its width, so as to read back. */
static void print_fill(tg_text *text, const tg_tensor *fill) {
  tg_dtype dtype = fill->type->dtype;
  if (tg_is_complex(dtype)) {
    print_dense(text, fill, false);
  } else if (tg_is_float(dtype)) {
    print_real(text, dtype == TG_F64 ? TG_F64 : TG_F32, tg_load_real(dtype, fill->data, 0));
  } else {
    int64_t value = tg_load_integer(dtype, fill->data, 0);
    tg_print(text, "%" PRId64 " : i%d", value, value == (int32_t)value ? 32 : 64);
  }
}

static void print_array(tg_text *text, tg_ints ints, tg_dtype dtype) {
  tg_print(text, "array<%s", tg_dtypes[dtype].name);
  for (int i = 0; i < ints.count; i++) {
    tg_print(text, i ? ", " : ": ");
    print_element(text, dtype == TG_I1 ? TG_I1 : TG_I64, &ints.at[i], 0);
  }
  tg_print(text, ">");
}

static void print_shape(tg_text *text, tg_ints dims) {
  tg_print(text, "#ttnn.shape<");
  for (int d = 0; d < dims.count; d++) tg_print(text, "%s%" PRId64, d ? "x" : "", dims.at[d]);
  tg_print(text, ">");
}

static void print_matrix(tg_text *text, tg_ints ints, int64_t columns) {
  const tg_type *type = tg_tensor_type(text->scope, TG_I64, TG_INTS(ints.count / columns, columns));
  print_dense(text, &(tg_tensor){.type = type, .data = (void *)ints.at}, false);
}

static void print_ints(tg_text *text, const tg_op *op, tg_key key, tg_ints ints) {
  bool ttnn = tg_is_ttnn(op->code);
  switch (key) {
  case TG_KEY_REPEAT_DIMS: print_shape(text, ints); break;
  case TG_KEY_SHAPE:
  case TG_KEY_BEGINS:
  case TG_KEY_ENDS:
  case TG_KEY_STEPS:
  case TG_KEY_DIM_ARG:
    tg_print(text, "[");
    for (int i = 0; i < ints.count; i++)
      tg_print(text, "%s%" PRId64 " : i%d", i ? ", " : "", ints.at[i],
               ints.at[i] == (int32_t)ints.at[i] ? 32 : 64);
    tg_print(text, "]");
    break;
  case TG_KEY_WINDOW_REVERSAL: print_array(text, ints, TG_I1); break;
  case TG_KEY_REPLICA_GROUPS: print_matrix(text, ints, tg_max(ints.count, 1)); break;
  default:
    if (!ttnn && (key == TG_KEY_PADDING || key == TG_KEY_SOURCE_TARGET_PAIRS))
      print_matrix(text, ints, 2);
    else
      print_array(text, ints, ttnn && key != TG_KEY_PERMUTATION ? TG_I32 : TG_I64);
  }
}

static const char *integer_type(const tg_op *op, tg_key key) {
  switch (key) {
  case TG_KEY_INDEX:
  case TG_KEY_EXPONENT_BITS:
  case TG_KEY_MANTISSA_BITS:
  case TG_KEY_GROUPS: return "i32";
  case TG_KEY_MAX_ULP_DIFFERENCE:
  case TG_KEY_MIN_ULP_DIFFERENCE: return "ui64";
  case TG_KEY_START:
  case TG_KEY_END:
  case TG_KEY_STEP: return "si64";
  default: break;
  }
  if (op->code == TG_OP_TTNN_SORT) return "si8";
  if (op->code == TG_OP_TTNN_ARGMAX || op->code == TG_OP_TTNN_TOPK) return "i32";
  return tg_is_ttnn(op->code) ? "si32" : "i64";
}

static void print_dictionary(tg_text *text, tg_dictionary dictionary) {
  tg_print(text, "{");
  TG_EACH(entry, dictionary) {
    if (entry != dictionary.items) tg_print(text, ", ");
    print_name(text, entry->name);
    tg_print(text, " = ");
    if (entry->string)
      tg_print_quoted(text, entry->string, strlen(entry->string));
    else if (fabs(entry->number) < 0x1p63 && entry->number == trunc(entry->number))
      tg_print(text, "%" PRId64 " : i64", (int64_t)entry->number);
    else
      print_real(text, TG_F64, entry->number);
  }
  tg_print(text, "}");
}

static void print_string(tg_text *text, const tg_op *op, const tg_attr *attr) {
  if (attr->key != TG_KEY_CALLEE) {
    tg_print_quoted(text, attr->string, strlen(attr->string));
    return;
  }
  if (op->code == TG_OP_CUSTOM_CALL) tg_print(text, "[");
  tg_print_symbol(text, attr->string);
  if (op->code == TG_OP_CUSTOM_CALL) tg_print(text, "]");
}

static void print_value(tg_text *text, const tg_op *op, const tg_attr *attr, bool marks_sign) {
  tg_key key = attr->key;
  if (tg_print_card_attr(text, attr)) return;
  switch (tg_keys[key].kind) {
  case TG_ATTR_INT: {
    const char *type = integer_type(op, key);
    print_element(text, *type == 'u' ? TG_U64 : TG_I64, &attr->integer, 0);
    tg_print(text, " : %s", type);
    break;
  }
  case TG_ATTR_BOOL: tg_print(text, attr->integer ? "true" : "false"); break;
  case TG_ATTR_ENUM:
    tg_print(text, "#stablehlo<%s %s>", tg_enum_names_of(key)->mnemonic,
             tg_enum_names_of(key)->values[attr->integer]);
    break;
  case TG_ATTR_REAL:
    print_real(text, key != TG_KEY_TOLERANCE && (float)attr->real == attr->real ? TG_F32 : TG_F64,
               attr->real);
    break;
  case TG_ATTR_INTS: print_ints(text, op, key, attr->ints); break;
  case TG_ATTR_STRING: print_string(text, op, attr); break;
  case TG_ATTR_TENSOR:
    if (key == TG_KEY_FILL_VALUE)
      print_fill(text, &attr->tensor);
    else
      print_dense(text, &attr->tensor, marks_sign);
    break;
  case TG_ATTR_DICTIONARY: print_dictionary(text, attr->dictionary);
  }
}

static bool is_default(const tg_op *op, const tg_attr *attr) {
  if (tg_is_ttnn(op->code) || op->code == TG_OP_TRIANGULAR_SOLVE || op->code == TG_OP_CHLO_TOP_K)
    return false;
  switch (attr->key) {
  case TG_KEY_WINDOW_STRIDES:
  case TG_KEY_BASE_DILATIONS:
  case TG_KEY_WINDOW_DILATIONS:
  case TG_KEY_LHS_DILATION:
  case TG_KEY_RHS_DILATION: return tg_ints_all(attr->ints, 1);
  case TG_KEY_PADDING:
  case TG_KEY_WINDOW_REVERSAL: return tg_ints_all(attr->ints, 0);
  case TG_KEY_BACKEND_CONFIG: return !*attr->string;
  case TG_KEY_CONFIG: return !attr->dictionary.count;
  case TG_KEY_COMPARE_TYPE: return attr->integer == TG_COMPARE_NOTYPE;
  default: return tg_keys[attr->key].kind == TG_ATTR_BOOL && !attr->integer;
  }
}

/* What MLIR groups as an op's dimension numbers: the keys of two runs in the table. */
typedef struct grouping {
  tg_opcode code, dynamic_code;
  const char *opening;
  tg_key first_list, last_list, first_int, last_int;
} grouping;

static const grouping groupings[] = {
    {TG_OP_GATHER, TG_OP_DYNAMIC_GATHER, "dimension_numbers = #stablehlo.gather<",
     TG_KEY_OFFSET_DIMS, TG_KEY_START_INDEX_MAP, TG_KEY_INDEX_VECTOR_DIM, TG_KEY_INDEX_VECTOR_DIM},
    {TG_OP_SCATTER, TG_OP_SCATTER, "scatter_dimension_numbers = #stablehlo.scatter<",
     TG_KEY_UPDATE_WINDOW_DIMS, TG_KEY_SCATTER_DIMS_TO_OPERAND_DIMS, TG_KEY_INDEX_VECTOR_DIM,
     TG_KEY_INDEX_VECTOR_DIM},
    {TG_OP_DOT_GENERAL, TG_OP_DOT_GENERAL, "dot_dimension_numbers = #stablehlo.dot<",
     TG_KEY_LHS_BATCHING_DIMENSIONS, TG_KEY_RHS_CONTRACTING_DIMENSIONS, TG_KEY_COUNT, TG_KEY_COUNT},
    {TG_OP_CHLO_RAGGED_DOT, TG_OP_CHLO_RAGGED_DOT,
     "ragged_dot_dimension_numbers = #chlo.ragged_dot<", TG_KEY_LHS_BATCHING_DIMENSIONS,
     TG_KEY_RHS_GROUP_DIMENSIONS, TG_KEY_COUNT, TG_KEY_COUNT},
    {TG_OP_CONVOLUTION, TG_OP_DYNAMIC_CONV, "dimension_numbers = #stablehlo.conv<raw ",
     TG_KEY_INPUT_SPATIAL_DIMENSIONS, TG_KEY_OUTPUT_SPATIAL_DIMENSIONS,
     TG_KEY_INPUT_BATCH_DIMENSION, TG_KEY_OUTPUT_FEATURE_DIMENSION},
};

static const grouping *grouping_of(tg_opcode code) {
  for (size_t i = 0; i < TG_COUNT_OF(groupings); i++)
    if (groupings[i].code == code || groupings[i].dynamic_code == code) return &groupings[i];
  return nullptr;
}

static bool is_grouped(const grouping *group, tg_key key) {
  return group && ((key >= group->first_list && key <= group->last_list) ||
                   (key >= group->first_int && key <= group->last_int));
}

static void print_group(tg_text *text, const tg_op *op, const grouping *group) {
  tg_print(text, "%s", group->opening);
  const char *comma = "";
  for (tg_key key = 0; key < TG_KEY_COUNT; key++) {
    if (!is_grouped(group, key)) continue;
    if (tg_keys[key].kind == TG_ATTR_INT)
      tg_print(text, "%s%s = %" PRId64, comma, tg_keys[key].name, tg_get_int(op, key));
    else if (tg_get_ints(op, key).count)
      tg_print(text, "%s%s = %s", comma, tg_keys[key].name,
               tg_ints_text(text->scope, tg_get_ints(op, key)));
    else
      continue;
    comma = ", ";
  }
  tg_print(text, ">");
}

void tg_print_attrs(tg_text *text, const tg_op *op, bool marks_sign) {
  size_t start = text->length;
  const grouping *group = grouping_of(op->code);
  if (group) print_group(text, op, group);
  for (tg_key key = 0; key < TG_KEY_COUNT && op->attrs.count; key++) {
    const tg_attr *attr = tg_find_attr(op, key);
    if (!attr || is_grouped(group, key) || is_default(op, attr)) continue;
    tg_print(text, "%s%s = ", text->length > start ? ", " : "", tg_spelling_of(op->code, key));
    print_value(text, op, attr, marks_sign);
  }
  if (op->code == TG_OP_TTNN_FULL) {
    tg_print(text, "%sshape = ", text->length > start ? ", " : "");
    print_shape(text, tg_dims(tg_result_type(op)));
  }
}
