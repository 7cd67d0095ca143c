#include "ir/regions.h"

#include "ir/attr_views.h"

#include <math.h>

const tg_tensor *tg_scalar_constant(const tg_value *value) {
  const tg_op *op = value->op;
  if (!op || tg_element_count(value->type) != 1) return nullptr;
  if (op->code == TG_OP_TTNN_FULL) return tg_get_tensor(op, TG_KEY_FILL_VALUE);
  if (op->code == TG_OP_CONSTANT || op->code == TG_OP_TTNN_CONSTANT)
    return tg_get_tensor(op, TG_KEY_VALUE);
  bool is_view = op->code == TG_OP_BROADCAST_IN_DIM || op->code == TG_OP_RESHAPE;
  const tg_op *source = is_view ? tg_made_by(op->operands[0], TG_OP_CONSTANT) : nullptr;
  return source ? tg_get_tensor(source, TG_KEY_VALUE) : nullptr;
}

bool tg_is_iota_along(const tg_value *value, int64_t dim) {
  const tg_type *type = value->type;
  if (!tg_is_integer(type->dtype) || tg_bytes_of(type->dtype) < 4 || type->dims[dim] > INT32_MAX)
    return false;
  while (dim >= 0 && tg_made_by(value, TG_OP_BROADCAST_IN_DIM)) {
    int64_t size = value->type->dims[dim];
    dim = tg_ints_find(tg_get_ints(value->op, TG_KEY_BROADCAST_DIMENSIONS), dim);
    value = value->op->operands[0];
    if (dim >= 0 && value->type->dims[dim] != size) return false;
  }
  return tg_made_by(value, TG_OP_IOTA) && tg_get_int(value->op, TG_KEY_IOTA_DIMENSION) == dim;
}

/* Whether `value` is that op on the block's two arguments, in either order. */
static bool joins_arguments(const tg_block *block, const tg_value *value, tg_opcode code) {
  const tg_op *op = value ? tg_made_by(value, code) : nullptr;
  tg_value *const *arguments = block->arguments.items;
  return op && ((op->operands[0] == arguments[0] && op->operands[1] == arguments[1]) ||
                (op->operands[0] == arguments[1] && op->operands[1] == arguments[0]));
}

/* Operand `index` of the op that makes `value`, or NULL if that has another opcode. */
static const tg_value *operand_of(const tg_value *value, tg_opcode code, int index) {
  return value && tg_made_by(value, code) ? value->op->operands[index] : nullptr;
}

static bool is_softplus_of_gap(const tg_block *block, const tg_value *value) {
  static const tg_opcode chain[] = {TG_OP_LOG_PLUS_ONE, TG_OP_EXPONENTIAL, TG_OP_NEGATE, TG_OP_ABS};
  for (size_t i = 0; i < TG_COUNT_OF(chain); i++) value = operand_of(value, chain[i], 0);
  return joins_arguments(block, value, TG_OP_SUBTRACT);
}

/* select(isnan(a - b), a + b, max(a, b) + log1p(exp(-|a - b|))) */
static bool is_logaddexp(const tg_block *block, const tg_value *result) {
  const tg_value *test = operand_of(result, TG_OP_SELECT, 0);
  if (!joins_arguments(block, operand_of(test, TG_OP_COMPARE, 0), TG_OP_SUBTRACT) ||
      test->op->operands[0] != test->op->operands[1] ||
      tg_get_int(test->op, TG_KEY_COMPARISON_DIRECTION) != TG_NE ||
      tg_get_int(test->op, TG_KEY_COMPARE_TYPE) == TG_COMPARE_TOTALORDER ||
      !joins_arguments(block, result->op->operands[1], TG_OP_ADD))
    return false;
  const tg_value *sum = result->op->operands[2];
  for (int side = 0; side < 2; side++)
    if (joins_arguments(block, operand_of(sum, TG_OP_ADD, side), TG_OP_MAXIMUM) &&
        is_softplus_of_gap(block, operand_of(sum, TG_OP_ADD, 1 - side)))
      return true;
  return false;
}

tg_region_kind tg_region_kind_of(const tg_op *op) {
  if (op->result_count != 1 || tg_has_effect(op)) return TG_REGION_OTHER;
  const tg_block *block = op->regions.items[0];
  const tg_value *result = block->results.items[0];
  if (result == block->arguments.items[1]) return TG_REGION_SECOND;
  if (tg_is_float(result->type->dtype) && is_logaddexp(block, result)) return TG_REGION_LOGADDEXP;
  if (!result->op || result->op->operand_count != 2 ||
      !joins_arguments(block, result, result->op->code))
    return TG_REGION_OTHER;
  bool is_boolean = result->type->dtype == TG_I1;
  switch (result->op->code) {
  case TG_OP_ADD: return is_boolean ? TG_REGION_MAX : TG_REGION_ADD;
  case TG_OP_MULTIPLY: return is_boolean ? TG_REGION_MIN : TG_REGION_MULTIPLY;
  case TG_OP_MAXIMUM: return TG_REGION_MAX;
  case TG_OP_MINIMUM: return TG_REGION_MIN;
  case TG_OP_OR: return is_boolean ? TG_REGION_MAX : TG_REGION_OTHER;
  case TG_OP_AND: return is_boolean ? TG_REGION_MIN : TG_REGION_OTHER;
  default: return TG_REGION_OTHER;
  }
}

uint64_t tg_identity_bits(tg_region_kind kind, tg_dtype dtype) {
  if (kind == TG_REGION_ADD) return 0;
  if (kind == TG_REGION_MULTIPLY) return tg_is_float(dtype) ? tg_encode_float(dtype, 1) : 1;
  bool is_highest = kind == TG_REGION_MIN;
  if (tg_is_float(dtype)) return tg_encode_float(dtype, is_highest ? INFINITY : -INFINITY);
  uint64_t ones = UINT64_MAX >> (64 - tg_dtypes[dtype].bits);
  if (tg_is_signed(dtype)) return ones / 2 + !is_highest;
  return is_highest ? ones : 0;
}

bool tg_is_identity(tg_region_kind kind, const tg_value *value) {
  const tg_tensor *constant = tg_scalar_constant(value);
  tg_dtype dtype = value->type->dtype;
  return constant && tg_load_bits(dtype, constant->data, 0) == tg_identity_bits(kind, dtype);
}

bool tg_match_prefix_window(const tg_op *op, tg_prefix_window *window) {
  const tg_type *type = tg_operand_type(op, 0);
  *window = (tg_prefix_window){.dim = tg_ints_find(tg_dims(type), 1)};
  int long_dims = 0;
  for (int d = 0; d < type->rank; d++) {
    tg_window_dim w = tg_window_of(op, d);
    if (w.stride != 1 || w.base_dilation != 1 || w.window_dilation != 1) return false;
    if (w.size == 1 && !w.pad_low && !w.pad_high) continue;
    bool is_prefix = w.pad_low == w.size - 1 && !w.pad_high;
    bool is_suffix = w.pad_high == w.size - 1 && !w.pad_low;
    if (w.size < type->dims[d] || !(is_prefix || is_suffix)) return false;
    *window = (tg_prefix_window){d, is_suffix};
    long_dims++;
  }
  return op->result_count == 1 && long_dims <= 1 && window->dim >= 0;
}
