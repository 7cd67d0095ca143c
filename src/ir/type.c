#include "ir/type.h"

#include "base/limits.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <string.h>

/* Sizes of 0 count as 1, so that no product of a shape's sizes can overflow. */
static bool is_within_limit(tg_dtype dtype, tg_ints dims) {
  int64_t bytes = tg_bytes_of(dtype);
  for (int d = 0; d < dims.count; d++)
    if (ckd_mul(&bytes, bytes, tg_max(dims.at[d], 1))) return false;
  return bytes <= TG_MAX_TENSOR_BYTES;
}

const tg_type *tg_tensor_type(tg_scope *scope, tg_dtype dtype, tg_ints dims) {
  if (dims.count > TG_MAX_RANK)
    tg_raise(scope, TG_OVER_LIMIT, nullptr, "a tensor has rank %d; the limit is %d", dims.count,
             TG_MAX_RANK);
  if (!is_within_limit(dtype, dims))
    tg_raise(scope, TG_OVER_LIMIT, nullptr, "a tensor of shape %s is over the limit of %lld bytes",
             tg_ints_text(scope, dims), TG_MAX_TENSOR_BYTES);
  tg_type *type = TG_NEW(scope, tg_type);
  *type = (tg_type){.dtype = dtype, .rank = dims.count, .dims = tg_ints_copy(scope, dims).at};
  return type;
}

const tg_type *tg_scalar_type(tg_scope *scope, tg_dtype dtype) {
  return tg_tensor_type(scope, dtype, (tg_ints){});
}

const tg_type *tg_with_dtype(tg_scope *scope, const tg_type *type, tg_dtype dtype) {
  if (type->dtype == dtype && !type->quantization) return type;
  return tg_tensor_type(scope, dtype, tg_dims(type));
}

const tg_type *tg_token_type(void) {
  static const int64_t empty[] = {0};
  static const tg_type token = {.kind = TG_TYPE_TOKEN, .dtype = TG_I1, .rank = 1, .dims = empty};
  return &token;
}

bool tg_is_static(const tg_type *type) {
  for (int i = 0; i < type->member_count; i++)
    if (!tg_is_static(type->members[i])) return false;
  return !tg_ints_contain(tg_dims(type), TG_DYNAMIC);
}

static bool quantizations_equal(const tg_quantization *a, const tg_quantization *b) {
  if (!a || !b) return a == b;
  return a->expressed == b->expressed && a->storage_min == b->storage_min &&
         a->storage_max == b->storage_max && a->dimension == b->dimension && a->count == b->count &&
         !memcmp(a->scales, b->scales, a->count * sizeof *a->scales) &&
         !memcmp(a->zero_points, b->zero_points, a->count * sizeof *a->zero_points);
}

bool tg_types_equal(const tg_type *a, const tg_type *b) {
  if (a == b) return true;
  if (a->kind != b->kind || a->dtype != b->dtype || a->member_count != b->member_count)
    return false;
  for (int i = 0; i < a->member_count; i++)
    if (!tg_types_equal(a->members[i], b->members[i])) return false;
  return tg_ints_equal(tg_dims(a), tg_dims(b)) &&
         quantizations_equal(a->quantization, b->quantization);
}

static void print_quantized(tg_text *text, tg_dtype storage, const tg_quantization *q) {
  tg_print(text, "!quant.uniform<%c%d<%" PRId64 ":%" PRId64 ">:%s",
           tg_is_unsigned(storage) ? 'u' : 'i', tg_dtypes[storage].bits, q->storage_min,
           q->storage_max, tg_dtypes[q->expressed].name);
  if (q->dimension >= 0) tg_print(text, ":%d", q->dimension);
  tg_print(text, q->dimension >= 0 ? ", {" : ", ");
  for (int i = 0; i < q->count; i++)
    tg_print(text, "%s%.17e:%" PRId64, i ? ", " : "", q->scales[i], q->zero_points[i]);
  tg_print(text, q->dimension >= 0 ? "}>" : ">");
}

const char *tg_type_text(tg_scope *scope, const tg_type *type) {
  if (type->kind == TG_TYPE_TOKEN) return "!stablehlo.token";
  tg_text text = {.scope = scope};
  if (type->kind == TG_TYPE_TUPLE) {
    tg_print(&text, "tuple<");
    for (int i = 0; i < type->member_count; i++)
      tg_print(&text, "%s%s", i ? ", " : "", tg_type_text(scope, type->members[i]));
  } else {
    tg_print(&text, "tensor<");
    for (int d = 0; d < type->rank; d++)
      if (type->dims[d] == TG_DYNAMIC)
        tg_print(&text, "?x");
      else
        tg_print(&text, "%" PRId64 "x", type->dims[d]);
    if (type->quantization)
      print_quantized(&text, type->dtype, type->quantization);
    else
      tg_print(&text, "%s", tg_dtypes[type->dtype].name);
  }
  tg_print(&text, ">");
  return text.data;
}
