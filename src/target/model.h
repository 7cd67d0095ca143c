/* The parts of tg_model_card. */
#pragma once

#include "ir/builder.h"

/* `x` in f32, after the host has packed it as block floats. No bits leave it whole. */
tg_value *tg_through_block_floats(tg_builder *b, tg_value *x, int64_t magnitude_bits);

/* The f32 sums of a matmul or a convolution, as the matrix unit forms them. */
tg_value *tg_model_product(tg_builder *b, const tg_op *op, tg_value *x, tg_value *y);
