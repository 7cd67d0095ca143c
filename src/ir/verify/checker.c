#include "ir/verify/checker.h"

#include "ir/verify.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

constexpr long long MAX_OFFSET = 1LL << 56;

void tg_reject_op(const tg_checker *c, const char *format, ...) {
  char cause[TG_MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  tg_raise(c->scope, TG_BAD_PROGRAM, c->op->location, "%s: %s", tg_ops[c->op->code].name, cause);
}

static bool shapes_agree(tg_ints a, tg_ints b) {
  if (a.count != b.count) return false;
  for (int d = 0; d < a.count; d++)
    if (!tg_sizes_agree(a.at[d], b.at[d])) return false;
  return true;
}

bool tg_types_agree(const tg_type *a, const tg_type *b) {
  if (a == b) return true;
  if (a->kind != b->kind || a->member_count != b->member_count) return false;
  for (int i = 0; i < a->member_count; i++)
    if (!tg_types_agree(a->members[i], b->members[i])) return false;
  if (a->kind != TG_TYPE_TENSOR) return true;
  tg_type reshaped = *a;
  reshaped.dims = b->dims;
  return shapes_agree(tg_dims(a), tg_dims(b)) && tg_types_equal(&reshaped, b);
}

tg_sizes tg_sizes_of(const tg_type *type) {
  tg_sizes shape = {.rank = type->rank};
  for (int d = 0; d < type->rank; d++) shape.dims[d] = type->dims[d];
  return shape;
}

void tg_append_size(const tg_checker *c, tg_sizes *shape, int64_t size) {
  TG_REQUIRE(c, shape->rank < TG_MAX_RANK, "the result has more than %d dimensions", TG_MAX_RANK);
  shape->dims[shape->rank++] = size;
}

static const char *shape_text(tg_scope *scope, tg_ints dims) {
  tg_text text = {.scope = scope};
  tg_print(&text, "[");
  for (int d = 0; d < dims.count; d++) {
    tg_print(&text, "%s", d ? ", " : "");
    if (dims.at[d] == TG_DYNAMIC)
      tg_print(&text, "?");
    else
      tg_print(&text, "%" PRId64, dims.at[d]);
  }
  tg_print(&text, "]");
  return text.data;
}

static const char *range_text(tg_scope *scope, int64_t low, int64_t high) {
  if (low == high) return tg_format(scope, "%" PRId64, low);
  if (high >= INT32_MAX) return tg_format(scope, "at least %" PRId64, low);
  return tg_format(scope, "from %" PRId64 " to %" PRId64, low, high);
}

static const char *operand_text(const tg_checker *c, int operand) {
  return tg_format(c->scope, "operand %d is %s", operand,
                   tg_type_text(c->scope, tg_input(c, operand)));
}

void tg_require_operands(const tg_checker *c, int least, int most) {
  int count = c->op->operand_count;
  TG_REQUIRE(c, count >= least && count <= most, "it has %d operands, and takes %s", count,
             range_text(c->scope, least, most));
}

static const char *set_text(tg_scope *scope, unsigned set) {
  static const char *const kinds[] = {[TG_BOOLEAN] = "i1",
                                      [TG_SIGNED] = "signed integer",
                                      [TG_UNSIGNED] = "unsigned integer",
                                      [TG_FLOAT] = "float",
                                      [TG_COMPLEX] = "complex"};
  tg_text text = {.scope = scope};
  for (unsigned kind = 0; kind < TG_COUNT_OF(kinds); kind++)
    if (set >> kind & 1) tg_print(&text, "%s%s", text.length ? " or " : "", kinds[kind]);
  return text.data;
}

void tg_require_element(const tg_checker *c, int operand, unsigned set) {
  TG_REQUIRE(c, set >> tg_dtypes[tg_element_of(tg_input(c, operand))].kind & 1,
             "%s, but its elements must be %s", operand_text(c, operand), set_text(c->scope, set));
}

void tg_require_same_element(const tg_checker *c, int operand, int other) {
  TG_REQUIRE(c, tg_element_of(tg_input(c, operand)) == tg_element_of(tg_input(c, other)),
             "%s and %s, but their element types must match", operand_text(c, other),
             operand_text(c, operand));
}

void tg_require_rank(const tg_checker *c, int operand, int least, int most) {
  int rank = tg_input(c, operand)->rank;
  TG_REQUIRE(c, rank >= least && rank <= most, "%s, but its rank must be %s",
             operand_text(c, operand), range_text(c->scope, least, most));
}

void tg_require_shape(const tg_checker *c, int operand, tg_ints dims) {
  TG_REQUIRE(c, shapes_agree(tg_dims(tg_input(c, operand)), dims), "%s, but its shape must be %s",
             operand_text(c, operand), shape_text(c->scope, dims));
}

void tg_require_same_size(const tg_checker *c, int operand, int64_t d, int other, int64_t other_d) {
  TG_REQUIRE(c, tg_sizes_agree(tg_input(c, operand)->dims[d], tg_input(c, other)->dims[other_d]),
             "%s and %s, but their dimensions %" PRId64 " and %" PRId64 " must have one size",
             operand_text(c, operand), operand_text(c, other), d, other_d);
}

tg_sizes tg_common_shape(const tg_checker *c, int first, int end) {
  tg_sizes shape = tg_sizes_of(tg_input(c, first));
  for (int i = first + 1; i < end; i++) {
    tg_require_shape(c, i, tg_sizes_as_ints(&shape));
    for (int d = 0; d < shape.rank; d++)
      shape.dims[d] = tg_max(shape.dims[d], tg_input(c, i)->dims[d]);
  }
  return shape;
}

int64_t tg_require_int(const tg_checker *c, tg_key key, int64_t low, int64_t high) {
  int64_t value = tg_get_int(c->op, key);
  TG_REQUIRE(c, low <= high, "no %s is possible with these operands", tg_keys[key].name);
  TG_REQUIRE(c, value >= low && value <= high, "%s is %" PRId64 ", but must be %s",
             tg_keys[key].name, value,
             value > high ? tg_format(c->scope, "at most %" PRId64, high)
                          : range_text(c->scope, low, high));
  return value;
}

tg_ints tg_require_list(const tg_checker *c, tg_key key, int count) {
  tg_ints list = tg_get_ints(c->op, key);
  TG_REQUIRE(c, list.count == count, "%s has %d entries, but needs %d", tg_keys[key].name,
             list.count, count);
  return list;
}

tg_ints tg_require_dims(const tg_checker *c, tg_key key, int rank, unsigned *taken) {
  tg_ints list = tg_get_ints(c->op, key);
  for (int i = 0; i < list.count; i++) {
    int64_t d = list.at[i];
    TG_REQUIRE(c, d >= 0 && d < rank, "%s names dimension %" PRId64 ", but the rank is %d",
               tg_keys[key].name, d, rank);
    TG_REQUIRE(c, !(*taken >> d & 1), "%s names dimension %" PRId64 ", which is already used",
               tg_keys[key].name, d);
    *taken |= 1U << d;
  }
  return list;
}

tg_ints tg_require_steps(const tg_checker *c, tg_key key, int count, int64_t low) {
  tg_ints list = tg_require_list(c, key, count);
  int64_t most = MAX_OFFSET;
  for (int d = 0; d < tg_input(c, 0)->rank; d++) most /= tg_max(tg_input(c, 0)->dims[d], 1);
  for (int i = 0; i < count; i++) {
    TG_REQUIRE(c, list.at[i] >= low, "%s is %s, but its entries must be at least %" PRId64,
               tg_keys[key].name, tg_ints_text(c->scope, list), low);
    TG_REQUIRE(c, list.at[i] <= most && list.at[i] >= -most, "%s is %s, which is too large",
               tg_keys[key].name, tg_ints_text(c->scope, list));
  }
  return list;
}

void tg_allow_steps(const tg_checker *c, tg_key key, int count, int64_t low) {
  if (tg_get_ints(c->op, key).count) tg_require_steps(c, key, count, low);
}

void tg_require_results(const tg_checker *c, int count) {
  TG_REQUIRE(c, c->op->result_count == count, "it has %d results, but gives %d",
             c->op->result_count, count);
}

static void refine(const tg_checker *c, tg_value *result, tg_ints dims) {
  if (!c->refines || tg_is_static(result->type)) return;
  tg_sizes shape = tg_sizes_of(result->type);
  for (int d = 0; d < shape.rank; d++) shape.dims[d] = tg_max(shape.dims[d], dims.at[d]);
  tg_type *type = tg_duplicate(c->scope, result->type, 1, sizeof *type);
  type->dims = tg_tensor_type(c->scope, type->dtype, tg_sizes_as_ints(&shape))->dims;
  result->type = type;
}

void tg_expect_result(const tg_checker *c, int result, tg_dtype element, tg_ints dims) {
  tg_value *value = c->op->results[result];
  TG_REQUIRE(c, tg_element_of(value->type) == element,
             "result %d is %s, but its elements must be %s", result,
             tg_type_text(c->scope, value->type), tg_dtypes[element].name);
  TG_REQUIRE(c, shapes_agree(tg_dims(value->type), dims),
             "result %d is %s, but its shape must be %s", result,
             tg_type_text(c->scope, value->type), shape_text(c->scope, dims));
  refine(c, value, dims);
}

void tg_expect_type(const tg_checker *c, int result, const tg_type *type) {
  tg_value *value = c->op->results[result];
  TG_REQUIRE(c, tg_types_agree(value->type, type), "result %d is %s, but must be %s", result,
             tg_type_text(c->scope, value->type), tg_type_text(c->scope, type));
  if (type->kind == TG_TYPE_TENSOR) refine(c, value, tg_dims(type));
}

void tg_expect_shape(const tg_checker *c, tg_ints dims) {
  tg_expect_result(c, 0, tg_element_of(tg_input(c, 0)), dims);
}
