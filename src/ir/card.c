#include "ir/card.h"

#include "ir/ttnn_builder.h"

const tg_type *tg_tiles_type(tg_scope *scope, const tg_type *type, int64_t magnitude_bits) {
  int rank = type->rank;
  int64_t matrices = tg_ints_product((tg_ints){type->dims, (int)tg_max(rank - 2, 0)});
  int64_t rows = rank > 1 ? type->dims[rank - 2] : 1, columns = rank ? type->dims[rank - 1] : 1;
  int64_t bytes =
      magnitude_bits ? 64 + 128 * (magnitude_bits + 1) : 1024LL * tg_bytes_of(type->dtype);
  return tg_tensor_type(scope, TG_U8,
                        TG_INTS(matrices, tg_ceil_div(rows, 32), tg_ceil_div(columns, 32), bytes));
}

bool tg_print_card_attr(tg_text *text, const tg_attr *attr) {
  static const char *const fidelities[] = {"hifi4", "lofi", "hifi2", "hifi3"};
  switch (attr->key) {
  case TG_KEY_LAYOUT:
    tg_print(text, "#ttnn.layout<%s>", attr->integer ? "tile" : "row_major");
    break;
  case TG_KEY_COMPUTE_CONFIG:
    tg_print(text, "#ttnn.device_compute_kernel_config<math_fidelity = %s, fp32_dest_acc_en = %s>",
             fidelities[tg_passes_of(attr->integer) & 3],
             tg_sums_in_f32(attr->integer) ? "true" : "false");
    break;
  case TG_KEY_CONV2D_CONFIG:
    tg_print(text, "#ttnn.conv2d_config<weights_dtype = bfp_bf%d>", attr->integer == 7 ? 8 : 4);
    break;
  default: return false;
  }
  return true;
}

static bool is_logical(tg_opcode code) {
  return code == TG_OP_TTNN_LOGICAL_NOT || code == TG_OP_TTNN_LOGICAL_AND ||
         code == TG_OP_TTNN_LOGICAL_OR || code == TG_OP_TTNN_LOGICAL_XOR;
}

bool tg_gives_truth(tg_opcode code) {
  return is_logical(code) || code == TG_OP_TTNN_ISFINITE || code == TG_OP_TTNN_EQ ||
         code == TG_OP_TTNN_NE || code == TG_OP_TTNN_LT || code == TG_OP_TTNN_LE ||
         code == TG_OP_TTNN_GT || code == TG_OP_TTNN_GE;
}

static tg_dtype plain_operand_dtype(const tg_op *op, tg_values operands, int i) {
  tg_dtype own = operands.items[i]->type->dtype;
  if (is_logical(op->code) || (op->code == TG_OP_TTNN_WHERE && i == 0)) return TG_I1;
  return tg_is_product(op->code) && own != operands.items[!i]->type->dtype ? TG_F32 : own;
}

tg_value *tg_emit_in_plain_types(tg_builder *b, const tg_op *op, tg_values operands,
                                 tg_dtype dtype) {
  bool is_plain = !tg_gives_truth(op->code) || dtype == TG_I1;
  for (int i = 0; i < operands.count; i++)
    is_plain &= plain_operand_dtype(op, operands, i) == operands.items[i]->type->dtype;
  if (is_plain) return nullptr;
  tg_values plain = {};
  for (int i = 0; i < operands.count; i++)
    TG_PUSH(b->scope, plain,
            tg_ttnn_typecast(b, operands.items[i], plain_operand_dtype(op, operands, i)));
  tg_dtype computed = tg_gives_truth(op->code) ? TG_I1 : plain.items[1]->type->dtype;
  const tg_type *type = tg_with_dtype(b->scope, tg_result_type(op), computed);
  return tg_ttnn_typecast(b, tg_emit_like(b, op, plain, 1, &type)->results[0], dtype);
}
