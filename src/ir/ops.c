#include "ir/ops.h"

#define OP(id, ...) {__VA_ARGS__},
const tg_op_info tg_ops[TG_OP_COUNT] = {TG_STABLEHLO_OPS(OP) TG_TTNN_OPS(OP) TG_CARD_OPS(OP)};

#define KEY(id, name, kind) {name, TG_ATTR_##kind},
const tg_key_info tg_keys[TG_KEY_COUNT] = {TG_STABLEHLO_ATTRS(KEY) TG_TTNN_ATTRS(KEY)
                                               TG_CARD_ATTRS(KEY)};
