/* A card computes in f32 or less, and packs each op's result before the next op reads it. So each
 * float op here runs in f32 and ends in tegula.round, which nothing fuses across. */
#include "target/model.h"

#include "ir/card.h"
#include "ir/rewrite.h"
#include "ir/ttnn_builder.h"
#include "target/target.h"

tg_value *tg_through_block_floats(tg_builder *b, tg_value *x, int64_t magnitude_bits) {
  x = tg_ttnn_typecast(b, x, TG_F32);
  if (!magnitude_bits) return x;
  tg_value *tiles =
      tg_emit(b, TG_OP_CARD_TILIZE, tg_tiles_type(b->scope, x->type, magnitude_bits), TG_VALUES(x));
  x = tg_emit(b, TG_OP_CARD_UNTILIZE, x->type, TG_VALUES(tiles));
  tg_set_int(b, tiles->op, TG_KEY_MAGNITUDE_BITS, magnitude_bits);
  tg_set_int(b, x->op, TG_KEY_MAGNITUDE_BITS, magnitude_bits);
  return x;
}

/* Whether each element of the result is one of an operand's, or a given number. */
static bool keeps_bits(tg_opcode code) {
  return (code >= TG_OP_TTNN_CONSTANT && code <= TG_OP_TTNN_EMBEDDING &&
          code != TG_OP_TTNN_ARANGE) ||
         code == TG_OP_TTNN_BITCAST || code == TG_OP_TTNN_WHERE || code == TG_OP_TTNN_SORT ||
         code == TG_OP_TTNN_TOPK || code == TG_OP_TTNN_MAX_POOL2D;
}

static tg_value *compute_in_f32(tg_builder *b, const tg_op *op, tg_values operands) {
  if (tg_is_product(op->code)) return tg_model_product(b, op, operands.items[0], operands.items[1]);
  if (op->code == TG_OP_TTNN_TYPECAST) return tg_ttnn_typecast(b, operands.items[0], TG_F32);
  TG_EACH(x, operands) *x = tg_ttnn_typecast(b, *x, TG_F32);
  const tg_type *type = tg_with_dtype(b->scope, tg_result_type(op), TG_F32);
  return tg_emit_like(b, op, operands, 1, &type)->results[0];
}

static bool model_op(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  if (!tg_is_ttnn(op->code)) return false;
  const tg_type *type = tg_result_type(op);
  tg_layout layout = tg_layout_of(r->context, op->results[0]);
  tg_values operands = tg_mapped_values(r, tg_operands(op));
  tg_value *y = nullptr;
  if (op->code == TG_OP_TTNN_TO_LAYOUT && layout.magnitude_bits)
    y = tg_ttnn_typecast(b, tg_through_block_floats(b, operands.items[0], layout.magnitude_bits),
                         type->dtype);
  else if (op->code == TG_OP_TTNN_TO_LAYOUT)
    y = operands.items[0];
  else if (tg_gives_truth(op->code) || op->code == TG_OP_TTNN_WHERE)
    y = tg_emit_in_plain_types(b, op, operands, type->dtype);
  else if (layout.on_device && tg_is_float(type->dtype) && !keeps_bits(op->code))
    y = tg_emit(b, TG_OP_CARD_ROUND, type, TG_VALUES(compute_in_f32(b, op, operands)));
  if (y) tg_map_value(r, op->results[0], y);
  return y != nullptr;
}

tg_module *tg_model_card(tg_scope *scope, const tg_card_program *program) {
  return tg_rewrite(scope, program->module, model_op, (void *)program);
}
