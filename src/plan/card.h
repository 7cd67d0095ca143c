/* A card step runs one of the tegula.* ops of ir/card_ops.h. */
#pragma once

#include "ir/ops.h"
#include "kernels/tiles.h"
#include "plan/step.h"

typedef struct tg_card_step {
  tg_opcode code;
  tg_view to, from, right; /* dense; only a product has `right` */
  tg_tile_format format;
  int passes;
  bool sums_in_f32;
} tg_card_step;
