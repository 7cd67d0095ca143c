/* Ops that take their sizes as operands. Only those operands are checked here: tg_normalise turns
 * each op into its static form, and checks that in full. */
#include "ir/verify/checker.h"

static void require_sizes(const tg_checker *c, int first, tg_ints shape) {
  for (int i = first; i < c->op->operand_count; i++) {
    tg_require_element(c, i, TG_INTEGERS);
    tg_require_shape(c, i, shape);
  }
}

static void check_rng(const tg_checker *c) {
  int64_t distribution = tg_require_int(c, TG_KEY_RNG_DISTRIBUTION, TG_RNG_UNIFORM, TG_RNG_NORMAL);
  tg_require_element(
      c, 0, distribution == TG_RNG_NORMAL ? TG_FLOATS : TG_BOOLEANS | TG_INTEGERS | TG_FLOATS);
  tg_require_same_element(c, 1, 0);
  tg_require_rank(c, 0, 0, 0);
  tg_require_rank(c, 1, 0, 0);
  tg_expect_shape(c, tg_dims(tg_result_type(c->op)));
}

bool tg_check_sized_by_operands(const tg_checker *c) {
  int result_rank = c->op->result_count ? tg_result_type(c->op)->rank : 0;
  switch (c->op->code) {
  case TG_OP_DYNAMIC_IOTA: require_sizes(c, 0, TG_INTS(result_rank)); break;
  case TG_OP_DYNAMIC_BROADCAST_IN_DIM:
  case TG_OP_DYNAMIC_RESHAPE: require_sizes(c, 1, TG_INTS(result_rank)); break;
  case TG_OP_REAL_DYNAMIC_SLICE:
    tg_require_rank(c, 0, result_rank, result_rank);
    require_sizes(c, 1, TG_INTS(result_rank));
    break;
  case TG_OP_DYNAMIC_PAD:
  case TG_OP_DYNAMIC_GATHER: require_sizes(c, 2, TG_INTS(tg_input(c, 0)->rank)); break;
  case TG_OP_DYNAMIC_CONV:
    tg_require_rank(c, 0, 2, TG_MAX_RANK);
    require_sizes(c, 2, TG_INTS(tg_input(c, 0)->rank - 2, 2));
    break;
  case TG_OP_RNG:
    check_rng(c);
    require_sizes(c, 2, TG_INTS(result_rank));
    break;
  default: return false;
  }
  return true;
}
