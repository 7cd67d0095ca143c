#include "report/python/writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *tg_python_string(tg_scope *scope, const char *string) {
  tg_text text = {.scope = scope};
  bool is_ascii = true;
  tg_print(&text, "\"");
  for (const uint8_t *at = (const uint8_t *)string; *at; at++) {
    is_ascii &= *at < 128;
    if (*at == '\n')
      tg_print(&text, "\\n");
    else if (*at < ' ' || *at > '~')
      tg_print(&text, "\\x%02x", *at);
    else
      tg_print(&text, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
  }
  tg_print(&text, "\"");
  return is_ascii ? text.data : tg_format(scope, "b%s.decode(errors=\"replace\")", text.data);
}

/* As few digits as give the same value of `dtype`. The locale's decimal mark is replaced. */
static const char *real_text(tg_scope *scope, tg_dtype dtype, double value) {
  if (isnan(value)) return "float(\"nan\")";
  if (isinf(value)) return value > 0 ? "float(\"inf\")" : "float(\"-inf\")";
  char *digits = nullptr;
  for (int count = 6; count <= 17; count++) {
    digits = tg_format(scope, "%.*g", count, value);
    if (tg_encode_float(dtype, strtod(digits, nullptr)) == tg_encode_float(dtype, value)) break;
  }
  char *mark = digits + strspn(digits, "-0123456789");
  if (!*mark) return tg_format(scope, "%s.0", digits);
  if (*mark == 'e') return digits;
  return tg_format(scope, "%.*s.%s", (int)(mark - digits), digits, strpbrk(mark, "0123456789"));
}

const char *tg_python_real(tg_scope *scope, double value) {
  return real_text(scope, TG_F32, value);
}

const char *tg_python_element(tg_scope *scope, const tg_tensor *tensor, int64_t index) {
  tg_dtype dtype = tensor->type->dtype;
  if (tg_is_float(dtype))
    return real_text(scope, dtype == TG_F64 ? TG_F64 : TG_F32,
                     tg_load_real(dtype, tensor->data, index));
  if (tg_is_signed(dtype))
    return tg_format(scope, "%" PRId64, tg_load_integer(dtype, tensor->data, index));
  return tg_format(scope, "%" PRIu64, tg_load_bits(dtype, tensor->data, index));
}

static const char *const names[TG_DTYPE_COUNT] = {
    [TG_I1] = "bool",
    [TG_I8] = "int8",
    [TG_I16] = "int16",
    [TG_I32] = "int32",
    [TG_I64] = "int64",
    [TG_U8] = "uint8",
    [TG_U16] = "uint16",
    [TG_U32] = "uint32",
    [TG_U64] = "uint64",
    [TG_F16] = "float16",
    [TG_BF16] = "bfloat16",
    [TG_F32] = "float32",
    [TG_F64] = "float64",
    [TG_C64] = "complex64",
    [TG_C128] = "complex128",
    [TG_F8E5M2] = "float8_e5m2",
    [TG_F8E4M3FN] = "float8_e4m3fn",
};

const char *tg_torch_dtype(tg_scope *scope, const tg_value *value) {
  if (!names[value->type->dtype] || value->type->kind != TG_TYPE_TENSOR)
    tg_raise(scope, TG_UNSUPPORTED, value->op ? value->op->location : nullptr,
             "Python cannot be written for this program, as PyTorch cannot hold %s",
             tg_type_text(scope, value->type));
  return tg_format(scope, "torch.%s", names[value->type->dtype]);
}

const char *tg_ttnn_dtype(tg_scope *scope, tg_dtype dtype, int64_t magnitude_bits) {
  if (magnitude_bits) return tg_format(scope, "ttnn.bfloat%d_b", (int)magnitude_bits + 1);
  return tg_format(scope, "ttnn.%s", names[dtype]);
}

/* Small tensors are lists of numbers, and others the hexadecimal of their bytes. */
const char *tg_python_constant(tg_scope *scope, const tg_op *op) {
  enum { MOST_IN_DECIMAL = 16 };
  const tg_type *type = tg_result_type(op);
  bool is_fill = op->code == TG_OP_TTNN_FULL;
  const tg_tensor *value = tg_get_tensor(op, is_fill ? TG_KEY_FILL_VALUE : TG_KEY_VALUE);
  const char *dtype = tg_torch_dtype(scope, op->results[0]),
             *shape = tg_ints_text(scope, tg_dims(type));
  bool is_splat = is_fill || value->is_splat;
  int64_t count = is_splat ? 1 : tg_element_count(type);
  if (!tg_element_count(type)) return tg_format(scope, "torch.zeros(%s, dtype=%s)", shape, dtype);
  if (is_splat && tg_is_computable(type->dtype))
    return tg_format(scope, "torch.full(%s, %s, dtype=%s)", shape,
                     tg_python_element(scope, value, 0), dtype);
  tg_text text = {.scope = scope};
  if (count <= MOST_IN_DECIMAL && tg_is_computable(type->dtype)) {
    for (int64_t i = 0; i < count; i++)
      tg_print(&text, "%s%s", i ? ", " : "torch.tensor([", tg_python_element(scope, value, i));
    tg_print(&text, "], dtype=%s)", dtype);
  } else {
    tg_print(&text, "torch.frombuffer(bytearray.fromhex(\"");
    const uint8_t *bytes = value->data;
    for (int64_t i = 0; i < count * tg_bytes_of(type->dtype); i++)
      tg_write(&text,
               (char[]){"0123456789abcdef"[bytes[i] >> 4], "0123456789abcdef"[bytes[i] & 15]}, 2);
    tg_print(&text, "\"), dtype=%s)", dtype);
  }
  tg_print(&text, is_splat ? "[0].expand(%s)" : ".reshape(%s)", shape);
  return text.data;
}
