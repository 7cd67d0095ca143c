/* Building operations on lanes, and conversions between the types that lanes hold. */
#include "schedule/nest/builder.h"

tg_lane *tg_share_lane(tg_nest_builder *b, const tg_lane *lane) {
  tg_lane made = *lane;
  made.is_pure = made.kind != TG_FROM_REDUCE;
  if (made.address) made.loops = tg_moving_loops(b->fusion, made.address);
  for (int i = 0; i < 3 && made.inputs[i]; i++) {
    made.loops |= made.inputs[i]->loops;
    made.is_pure &= made.inputs[i]->is_pure;
  }
  if (made.kind == TG_FROM_REDUCE) made.loops = tg_live_loops(b->fusion) & ~b->fusion->swept;
  /* Nothing lasts from one sweep to the next, so each has lanes of its own. */
  made.sweep = made.loops & b->swept ? b->sweep : 0;
  void **slot = tg_map_slot(b->s->work, &b->lanes, &made, offsetof(tg_lane, loops));
  if (!*slot) *slot = tg_duplicate(b->s->work, &made, 1, sizeof made);
  return *slot;
}

static tg_lane_type integers_of(int bytes) { return bytes == 8 ? TG_LANES_I64 : TG_LANES_I32; }
static int bytes_of(const tg_lane *x) { return tg_lane_bytes(x->type); }

tg_lane_type tg_lane_type_of(tg_dtype dtype) {
  if (tg_is_float(dtype)) return dtype == TG_F64 ? TG_LANES_F64 : TG_LANES_F32;
  return integers_of(tg_bytes_of(dtype));
}

tg_lane *tg_lane_bits(tg_nest_builder *b, tg_lane_type type, uint64_t bits) {
  int bytes = tg_lane_bytes(type);
  return tg_share_lane(b, &(tg_lane){.kind = TG_FROM_CONSTANT,
                                     .type = integers_of(bytes),
                                     .bits = bytes == 4 ? (uint32_t)bits : bits});
}

tg_lane *tg_lane_apply(tg_nest_builder *b, tg_lane_op op, tg_lane_type type, tg_lane *x, tg_lane *y,
                       tg_lane *z) {
  return tg_share_lane(b, &(tg_lane){.op = op, .op_type = type, .type = type, .inputs = {x, y, z}});
}

tg_lane *tg_lane_bitwise(tg_nest_builder *b, tg_lane_op op, tg_lane *x, uint64_t bits) {
  tg_lane_type type = integers_of(bytes_of(x));
  return tg_lane_apply(b, op, type, x, tg_lane_bits(b, type, bits), nullptr);
}

static tg_lane *change(tg_nest_builder *b, tg_lane_op op, tg_lane_type from, tg_lane_type to,
                       tg_lane *x) {
  return tg_share_lane(b, &(tg_lane){.op = op, .op_type = from, .type = to, .inputs = {x}});
}

tg_lane *tg_lane_wrap(tg_nest_builder *b, tg_lane *x, tg_dtype dtype) {
  int spare = 32 - tg_dtypes[dtype].bits;
  if (!tg_is_integer(dtype) || spare <= 0) return x;
  if (tg_is_unsigned(dtype)) return tg_lane_bitwise(b, TG_LANE_AND, x, UINT32_MAX >> spare);
  return tg_lane_bitwise(b, TG_LANE_SHIFT_RIGHT_SIGNED,
                         tg_lane_bitwise(b, TG_LANE_SHIFT_LEFT, x, spare), spare);
}

tg_lane *tg_lane_round(tg_nest_builder *b, tg_lane *x, tg_dtype dtype) {
  if (dtype != TG_BF16 && dtype != TG_F16) return x;
  return tg_lane_apply(b, dtype == TG_BF16 ? TG_LANE_ROUND_BF16 : TG_LANE_ROUND_F16, TG_LANES_F32,
                       x, nullptr, nullptr);
}

static tg_lane *resize_integer(tg_nest_builder *b, tg_lane *x, int bytes, bool is_signed) {
  if (bytes_of(x) == bytes) return x;
  if (bytes == 4) return change(b, TG_LANE_NARROW, TG_LANES_I64, TG_LANES_I32, x);
  return change(b, is_signed ? TG_LANE_WIDEN : TG_LANE_WIDEN_UNSIGNED, TG_LANES_I32, TG_LANES_I64,
                x);
}

tg_lane *tg_lane_mask(tg_nest_builder *b, tg_lane *mask, int bytes) {
  return resize_integer(b, mask, bytes, true);
}

/* Keeps a trace of the bits that f32 has no room for, so that rounding twice is rounding once. */
static tg_lane *round_to_odd(tg_nest_builder *b, tg_lane *x) {
  uint64_t lost = (1ULL << 29) - 1;
  tg_lane *carry = tg_lane_bitwise(b, TG_LANE_ADD, tg_lane_bitwise(b, TG_LANE_AND, x, lost), lost);
  return tg_lane_bitwise(b, TG_LANE_AND,
                         tg_lane_apply(b, TG_LANE_OR, TG_LANES_I64, x, carry, nullptr), ~lost);
}

static tg_lane *float_to_float(tg_nest_builder *b, tg_lane *x, tg_dtype to) {
  if (to == TG_F64)
    return bytes_of(x) == 8 ? x : change(b, TG_LANE_WIDEN, TG_LANES_F32, TG_LANES_F64, x);
  if (bytes_of(x) == 8)
    x = change(b, TG_LANE_NARROW, TG_LANES_F64, TG_LANES_F32,
               to == TG_F32 ? x : round_to_odd(b, x));
  return tg_lane_round(b, x, to);
}

static tg_lane *integer_to_float(tg_nest_builder *b, tg_lane *x, tg_dtype from, tg_dtype to) {
  bool is_signed = from != TG_U32 && from != TG_U64;
  if (to == TG_F64) x = resize_integer(b, x, 8, is_signed);
  if (bytes_of(x) == 8 && to != TG_F64)
    x = change(b, is_signed ? TG_LANE_TO_SINGLE : TG_LANE_UNSIGNED_TO_SINGLE, TG_LANES_I64,
               TG_LANES_F32, x);
  else
    x = change(b,
               from == TG_U64 || (from == TG_U32 && to != TG_F64) ? TG_LANE_UNSIGNED_TO_FLOAT
                                                                  : TG_LANE_TO_FLOAT,
               integers_of(bytes_of(x)), tg_lane_type_of(to), x);
  return tg_lane_round(b, x, to);
}

static tg_lane *float_to_integer(tg_nest_builder *b, tg_lane *x, tg_dtype to) {
  int bits = tg_dtypes[to].bits;
  if (bits == 64) x = float_to_float(b, x, TG_F64);
  int bytes = bytes_of(x);
  bool is_narrower = bits < 8 * bytes;
  tg_lane_op op = tg_is_signed(to) || is_narrower ? TG_LANE_TO_SIGNED : TG_LANE_TO_UNSIGNED;
  x = change(b, op, bytes == 8 ? TG_LANES_F64 : TG_LANES_F32, integers_of(bytes), x);
  if (!is_narrower) return x;
  uint64_t highest = (1ULL << (bits - tg_is_signed(to))) - 1;
  x = tg_lane_bitwise(b, TG_LANE_MAXIMUM, x, tg_is_signed(to) ? ~highest : 0);
  return resize_integer(b, tg_lane_bitwise(b, TG_LANE_MINIMUM, x, highest), 4, true);
}

static bool holds_all_of(tg_dtype to, tg_dtype from) {
  return tg_dtypes[to].bits > tg_dtypes[from].bits && (tg_is_signed(to) || tg_is_unsigned(from));
}

tg_lane *tg_lane_convert(tg_nest_builder *b, tg_lane *x, tg_dtype from, tg_dtype to) {
  tg_lane_type source = tg_lane_type_of(from), result = tg_lane_type_of(to);
  if (from == to) return x;
  if (to == TG_I1)
    return tg_lane_apply(b, TG_LANE_NE, source, x, tg_lane_bits(b, source, 0), nullptr);
  if (from == TG_I1) {
    uint64_t one = !tg_is_float(to) ? 1 : tg_encode_float(to == TG_F64 ? TG_F64 : TG_F32, 1);
    return tg_lane_bitwise(b, TG_LANE_AND, tg_lane_mask(b, x, tg_lane_bytes(result)), one);
  }
  if (tg_is_float(from))
    return tg_is_float(to) ? float_to_float(b, x, to) : float_to_integer(b, x, to);
  if (tg_is_float(to)) return integer_to_float(b, x, from, to);
  x = resize_integer(b, x, tg_lane_bytes(result), tg_is_signed(from));
  return holds_all_of(to, from) ? x : tg_lane_wrap(b, x, to);
}
