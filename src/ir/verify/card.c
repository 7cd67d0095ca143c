/* The ops of ir/card_ops.h. */
#include "ir/card.h"

#include "ir/verify/checker.h"

static const tg_type *tiles_of(const tg_checker *c, const tg_type *type) {
  int64_t bits = tg_get_int(c->op, TG_KEY_MAGNITUDE_BITS);
  TG_REQUIRE(c, !bits || ((bits == 3 || bits == 7) && type->dtype == TG_F32),
             "block floats have magnitudes of 3 or 7 bits, and are f32 outside their tiles");
  return tg_tiles_type(c->scope, type, bits);
}

static void require_tiles(const tg_checker *c, int operand, tg_ints dims) {
  TG_REQUIRE(c, tg_input(c, operand)->dtype == TG_U8, "tiles are tensors of ui8");
  tg_require_shape(c, operand, dims);
}

static void check_tile_product(const tg_checker *c) {
  const tg_type *result = tg_result_type(c->op);
  tg_expect_result(c, 0, TG_F32, TG_INTS(TG_DYNAMIC, TG_DYNAMIC, TG_DYNAMIC));
  tg_require_int(c, TG_KEY_COMPUTE_CONFIG, tg_compute_config(1, false), tg_compute_config(4, true));
  tg_require_int(c, TG_KEY_MAGNITUDE_BITS, 0, 0);
  for (int side = 0; side < 2; side++) {
    tg_sizes tiles = tg_sizes_of(tiles_of(c, result));
    tg_require_rank(c, side, 4, 4);
    if (tg_input(c, side)->dims[0] == 1) tiles.dims[0] = 1;
    tiles.dims[2 - side] = tg_input(c, 0)->dims[2];
    require_tiles(c, side, tg_sizes_as_ints(&tiles));
  }
}

bool tg_check_card(const tg_checker *c) {
  const tg_type *result = tg_result_type(c->op);
  switch (c->op->code) {
  case TG_OP_TTNN_TO_LAYOUT: tg_expect_type(c, 0, tg_input(c, 0)); break;
  case TG_OP_CARD_TILIZE: tg_expect_type(c, 0, tiles_of(c, tg_input(c, 0))); break;
  case TG_OP_CARD_UNTILIZE: require_tiles(c, 0, tg_dims(tiles_of(c, result))); break;
  case TG_OP_CARD_MATMUL: check_tile_product(c); break;
  case TG_OP_CARD_ROUND:
    TG_REQUIRE(c, tg_input(c, 0)->dtype == TG_F32, "it takes f32");
    tg_expect_result(c, 0, result->dtype == TG_BF16 ? TG_BF16 : TG_F32, tg_dims(tg_input(c, 0)));
    break;
  default: return false;
  }
  return true;
}
