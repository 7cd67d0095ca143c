/* The shapes and spellings of ir/card_ops.h, and the card's way with types. */
#pragma once

#include "ir/passes.h"

/* The bytes of a tensor's tiles: [matrix, tile row, tile column, byte]. */
const tg_type *tg_tiles_type(tg_scope *scope, const tg_type *type, int64_t magnitude_bits);

/* False if the attribute is not one that tt-mlir has a syntax of its own for. */
bool tg_print_card_attr(tg_text *text, const tg_attr *attr);

/* A card has no i1, so its comparisons and conditions are numbers, and its products mix float
 * types. This emits such an op, on `operands`, with the types that the scheduler takes, and gives
 * the result `dtype`. NULL if the op needs no change. */
tg_value *tg_emit_in_plain_types(tg_builder *b, const tg_op *op, tg_values operands,
                                 tg_dtype dtype);

static inline bool tg_is_product(tg_opcode code) {
  return code == TG_OP_TTNN_MATMUL || code == TG_OP_TTNN_CONV2D ||
         code == TG_OP_TTNN_CONV_TRANSPOSE2D;
}
/* Whether a TTNN op gives i1 in those plain types. */
bool tg_gives_truth(tg_opcode code);
