/* Showing an array's values. */
#include "api/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHOWN_AT_EACH_END = 3, MOST_SHOWN_WHOLE = 200 };

/* With the fewest digits that read back as the same value. */
static void print_float(tg_text *text, const char *sign, tg_dtype dtype, double value) {
  char digits[32];
  for (int precision = 6; precision <= 17; precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, value);
    if (tg_encode_float(dtype, strtod(digits, nullptr)) == tg_encode_float(dtype, value)) break;
  }
  tg_print(text, "%s%s", signbit(value) ? "" : sign, digits);
}

static void print_element(tg_text *text, tg_dtype dtype, const void *data, int64_t at) {
  tg_dtype part = tg_part_dtype(dtype);
  if (tg_is_complex(dtype)) {
    print_float(text, "", part, tg_load_real(part, data, 2 * at));
    print_float(text, "+", part, tg_load_real(part, data, 2 * at + 1));
    tg_print(text, "i");
  } else if (tg_is_float(dtype)) {
    print_float(text, "", dtype, tg_load_real(dtype, data, at));
  } else if (dtype == TG_I1) {
    tg_print(text, tg_load_bits(dtype, data, at) ? "true" : "false");
  } else if (tg_is_signed(dtype)) {
    tg_print(text, "%" PRId64, tg_load_integer(dtype, data, at));
  } else {
    tg_print(text, "%" PRIu64, tg_load_bits(dtype, data, at));
  }
}

/* `at` is the row-major position among the first `depth` dimensions. */
static void print_slice(tg_text *text, const tg_tensor *tensor, int depth, int64_t at) {
  const tg_type *type = tensor->type;
  if (depth == type->rank) {
    print_element(text, type->dtype, tensor->data, at);
    return;
  }
  int64_t size = type->dims[depth];
  bool elides = tg_element_count(type) > MOST_SHOWN_WHOLE && size > 2L * SHOWN_AT_EACH_END;
  const char *gap = depth + 1 < type->rank ? tg_format(text->scope, ",\n%*s", depth + 1, "") : ", ";
  tg_print(text, "[");
  for (int64_t i = 0; i < size; i++) {
    if (i) tg_print(text, "%s", gap);
    if (elides && i == SHOWN_AT_EACH_END) {
      tg_print(text, "...%s", gap);
      i = size - SHOWN_AT_EACH_END;
    }
    print_slice(text, tensor, depth + 1, at * size + i);
  }
  tg_print(text, "]");
}

typedef struct printing {
  const tg_array *array;
  char **text;
} printing;

static void print_array(tg_scope *scope, void *context) {
  const printing *call = context;
  tg_tensor tensor = {.type = tg_type_of(scope, &call->array->shape)};
  tensor.data = tg_dense_data(scope, call->array);
  tg_text text = {.scope = scope};
  tg_print(&text, "%s\n", tg_type_text(scope, tensor.type));
  if (tg_element_count(tensor.type))
    print_slice(&text, &tensor, 0, 0);
  else
    tg_print(&text, "[]");
  *call->text = tg_export_string(scope, text.data);
}

tg_status tg_array_to_string(const tg_array *array, char **text) {
  return tg_guard(print_array, &(printing){array, text});
}
