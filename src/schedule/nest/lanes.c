/* Restating a nest's nodes as operations on 32- and 64-bit lanes. Narrow integers are kept
 * extended, and narrow floats as f32, rounded only where the difference would show as a jump. */
#include "schedule/nest/builder.h"

enum { FEWEST_CONTRACTED = 16 };

/* The stage for an op on floats or signed integers, and on unsigned ones if that differs. */
static const tg_lane_op plain_ops[TG_OP_COUNT][2] = {
    [TG_OP_TTNN_SIGN] = {TG_LANE_SIGN},
    [TG_OP_TTNN_CEIL] = {TG_LANE_CEIL},
    [TG_OP_TTNN_FLOOR] = {TG_LANE_FLOOR},
    [TG_OP_TTNN_ROUND] = {TG_LANE_ROUND_EVEN},
    [TG_OP_ROUND_NEAREST_AFZ] = {TG_LANE_ROUND_AWAY},
    [TG_OP_TTNN_SQRT] = {TG_LANE_SQRT},
    [TG_OP_TTNN_RSQRT] = {TG_LANE_RSQRT},
    [TG_OP_TTNN_CBRT] = {TG_LANE_CBRT},
    [TG_OP_TTNN_EXP] = {TG_LANE_EXP},
    [TG_OP_TTNN_EXPM1] = {TG_LANE_EXPM1},
    [TG_OP_TTNN_LOG] = {TG_LANE_LOG},
    [TG_OP_TTNN_LOG1P] = {TG_LANE_LOG1P},
    [TG_OP_TTNN_SIN] = {TG_LANE_SIN},
    [TG_OP_TTNN_COS] = {TG_LANE_COS},
    [TG_OP_TTNN_TAN] = {TG_LANE_TAN},
    [TG_OP_TTNN_TANH] = {TG_LANE_TANH},
    [TG_OP_TTNN_ERF] = {TG_LANE_ERF},
    [TG_OP_TTNN_ERFC] = {TG_LANE_ERFC},
    [TG_OP_TTNN_SIGMOID] = {TG_LANE_LOGISTIC},
    [TG_OP_TTNN_SILU] = {TG_LANE_SILU},
    [TG_OP_TTNN_GELU] = {TG_LANE_GELU},
    [TG_OP_TTNN_ADD] = {TG_LANE_ADD},
    [TG_OP_TTNN_SUBTRACT] = {TG_LANE_SUBTRACT},
    [TG_OP_TTNN_MULTIPLY] = {TG_LANE_MULTIPLY},
    [TG_OP_TTNN_DIVIDE] = {TG_LANE_DIVIDE, TG_LANE_DIVIDE_UNSIGNED},
    [TG_OP_TTNN_FMOD] = {TG_LANE_REMAINDER},
    [TG_OP_TTNN_POW_TENSOR] = {TG_LANE_POWER, TG_LANE_POWER_UNSIGNED},
    [TG_OP_TTNN_ATAN2] = {TG_LANE_ATAN2},
    [TG_OP_TTNN_MINIMUM] = {TG_LANE_MINIMUM, TG_LANE_MINIMUM_UNSIGNED},
    [TG_OP_TTNN_MAXIMUM] = {TG_LANE_MAXIMUM, TG_LANE_MAXIMUM_UNSIGNED},
    [TG_OP_TTNN_EQ] = {TG_LANE_EQ},
    [TG_OP_TTNN_NE] = {TG_LANE_NE},
    [TG_OP_TTNN_LT] = {TG_LANE_LT, TG_LANE_BELOW},
    [TG_OP_TTNN_LE] = {TG_LANE_LE, TG_LANE_NOT_ABOVE},
    [TG_OP_TTNN_GT] = {TG_LANE_GT, TG_LANE_ABOVE},
    [TG_OP_TTNN_GE] = {TG_LANE_GE, TG_LANE_NOT_BELOW},
    [TG_OP_TTNN_LOGICAL_AND] = {TG_LANE_AND},
    [TG_OP_TTNN_LOGICAL_OR] = {TG_LANE_OR},
    [TG_OP_TTNN_LOGICAL_XOR] = {TG_LANE_XOR},
    [TG_OP_TTNN_BITWISE_AND] = {TG_LANE_AND},
    [TG_OP_TTNN_BITWISE_OR] = {TG_LANE_OR},
    [TG_OP_TTNN_BITWISE_XOR] = {TG_LANE_XOR},
    [TG_OP_TTNN_LOGICAL_LEFT_SHIFT] = {TG_LANE_SHIFT_LEFT},
};

static tg_lane_op plain_op(tg_opcode code, tg_dtype dtype) {
  bool is_unsigned = tg_is_unsigned(dtype) || dtype == TG_I1;
  if (dtype == TG_I1 && code == TG_OP_TTNN_ADD) return TG_LANE_OR;
  if (dtype == TG_I1 && code == TG_OP_TTNN_MULTIPLY) return TG_LANE_AND;
  if (dtype == TG_I1 && code == TG_OP_TTNN_SUBTRACT) return TG_LANE_XOR;
  return is_unsigned && plain_ops[code][1] ? plain_ops[code][1] : plain_ops[code][0];
}

static tg_lane *constant_lane(tg_nest_builder *b, const tg_node *node) {
  tg_dtype dtype = node->dtype;
  uint64_t element = 0, bits = node->bits;
  tg_store_bits(dtype, &element, 0, bits);
  if (dtype == TG_BF16 || dtype == TG_F16)
    bits = tg_encode_float(TG_F32, tg_decode_float(dtype, bits));
  if (!tg_is_float(dtype)) bits = tg_load_integer(dtype, &element, 0);
  return tg_lane_bits(b, tg_lane_type_of(dtype), dtype == TG_I1 ? -bits : bits);
}

static tg_lane *input(tg_nest_builder *b, const tg_node *node, int i) {
  return tg_lane_of(b, node->inputs[i], b->sweep);
}

static tg_lane *rounded_input(tg_nest_builder *b, const tg_node *node, int i) {
  tg_lane *x = input(b, node, i);
  return node->inputs[i]->is_wide ? tg_lane_round(b, x, node->inputs[i]->dtype) : x;
}

static bool jumps(const tg_node *node) {
  switch (node->code) {
  case TG_OP_TTNN_SIGN:
  case TG_OP_TTNN_CEIL:
  case TG_OP_TTNN_FLOOR:
  case TG_OP_TTNN_ROUND:
  case TG_OP_ROUND_NEAREST_AFZ:
  case TG_OP_TTNN_FMOD: return true;
  default: return !tg_is_float(node->dtype);
  }
}

static bool is_op(const tg_lane *lane, tg_lane_op op) {
  return lane->kind == TG_FROM_OP && lane->op == op;
}

/* A product that only this sum uses, and that is computed as often. */
static bool contracts(const tg_node *sum, int i, tg_lane *const *x) {
  const tg_node *product = sum->inputs[i];
  return product->kind == TG_NODE_APPLY && product->code == TG_OP_TTNN_MULTIPLY &&
         product->uses == 1 && (is_op(x[i], TG_LANE_MULTIPLY) || is_op(x[i], TG_LANE_SQUARE)) &&
         !(x[1 - i]->loops & ~x[i]->loops);
}

static tg_lane *contracted(tg_nest_builder *b, const tg_node *sum, tg_lane *const *x) {
  /* A handful of elements gain no time by it, so they are rounded as the program says. */
  if (tg_iterations(b->fusion, tg_live_loops(b->fusion)) < FEWEST_CONTRACTED) return nullptr;
  for (int i = 0; i < 2; i++) {
    if (!contracts(sum, i, x)) continue;
    tg_lane_op op = sum->code == TG_OP_TTNN_ADD ? TG_LANE_MULTIPLY_ADD
                    : i == 0                    ? TG_LANE_MULTIPLY_SUBTRACT
                                                : TG_LANE_NEGATED_MULTIPLY_ADD;
    tg_lane *const *factors = x[i]->inputs;
    return tg_lane_apply(b, op, x[i]->op_type, factors[0], factors[factors[1] ? 1 : 0], x[1 - i]);
  }
  return nullptr;
}

static bool add_up_to(const tg_lane *n, const tg_lane *m, uint64_t total) {
  if (n->kind == TG_FROM_CONSTANT)
    return m->kind == TG_FROM_CONSTANT && n->bits <= total && m->bits == total - n->bits;
  return is_op(m, TG_LANE_SUBTRACT) && m->inputs[1] == n &&
         m->inputs[0]->kind == TG_FROM_CONSTANT && m->inputs[0]->bits == total;
}

static tg_lane *rotation(tg_nest_builder *b, tg_lane *const *x) {
  for (int i = 0; i < 2; i++) {
    tg_lane *left = x[i], *right = x[1 - i];
    if (is_op(left, TG_LANE_SHIFT_LEFT) && is_op(right, TG_LANE_SHIFT_RIGHT) &&
        left->inputs[0] == right->inputs[0] &&
        add_up_to(left->inputs[1], right->inputs[1], 8ULL * tg_lane_bytes(left->type)))
      return tg_lane_apply(b, TG_LANE_ROTATE, left->op_type, left->inputs[0], left->inputs[1],
                           nullptr);
  }
  return nullptr;
}

static tg_lane *plain(tg_nest_builder *b, const tg_node *node, tg_lane **x) {
  tg_dtype dtype = node->inputs[0]->dtype;
  tg_lane_type type = tg_lane_type_of(dtype);
  tg_lane_op op = node->is_approximate ? TG_LANE_GELU_TANH : plain_op(node->code, dtype);
  if (dtype == TG_I1 && x[1]) {
    type =
        tg_lane_bytes(x[0]->type) + tg_lane_bytes(x[1]->type) == 16 ? TG_LANES_I64 : TG_LANES_I32;
    for (int i = 0; i < 2; i++) x[i] = tg_lane_mask(b, x[i], tg_lane_bytes(type));
  }
  tg_lane *merged = op == TG_LANE_OR ? rotation(b, x)
                    : tg_is_float(dtype) && (op == TG_LANE_ADD || op == TG_LANE_SUBTRACT)
                        ? contracted(b, node, x)
                        : nullptr;
  if (merged) return merged;
  if (op == TG_LANE_MULTIPLY && x[0] == x[1])
    return tg_lane_wrap(b, tg_lane_apply(b, TG_LANE_SQUARE, type, x[0], nullptr, nullptr), dtype);
  tg_lane *y = tg_lane_apply(b, op, type, x[0], x[1], nullptr);
  bool stays_in_range = op >= TG_LANE_MINIMUM && op <= TG_LANE_XOR;
  return stays_in_range ? y : tg_lane_wrap(b, y, node->dtype);
}

/* A narrow integer's bits, extended as the other signedness would extend them. */
static tg_lane *extended(tg_nest_builder *b, tg_lane *x, tg_dtype dtype, bool is_signed) {
  if (tg_is_signed(dtype) == is_signed || tg_bytes_of(dtype) > 2) return x;
  return tg_lane_wrap(
      b, x, tg_bytes_of(dtype) == 1 ? (is_signed ? TG_I8 : TG_U8) : (is_signed ? TG_I16 : TG_U16));
}

/* The integer ops that are not one stage. Returns NULL for the others. */
static tg_lane *integer_op(tg_nest_builder *b, const tg_node *node, tg_lane **x) {
  tg_dtype dtype = node->dtype;
  tg_lane_type type = tg_lane_type_of(dtype);
  switch (node->code) {
  case TG_OP_TTNN_NEG: return tg_lane_bitwise(b, TG_LANE_SUBTRACT_FROM, x[0], 0);
  case TG_OP_TTNN_ABS:
    return tg_is_signed(dtype) ? tg_lane_apply(b, TG_LANE_ABS, type, x[0], nullptr, nullptr) : x[0];
  case TG_OP_TTNN_SIGN:
    return tg_is_signed(dtype) ? nullptr : tg_lane_bitwise(b, TG_LANE_MINIMUM_UNSIGNED, x[0], 1);
  case TG_OP_TTNN_LOGICAL_NOT:
  case TG_OP_TTNN_BITWISE_NOT: return tg_lane_bitwise(b, TG_LANE_XOR, x[0], UINT64_MAX);
  case TG_OP_TTNN_LOGICAL_RIGHT_SHIFT:
    return tg_lane_apply(b, TG_LANE_SHIFT_RIGHT, type, extended(b, x[0], dtype, false), x[1],
                         nullptr);
  case TG_OP_TTNN_BITWISE_RIGHT_SHIFT:
    return tg_lane_apply(b, TG_LANE_SHIFT_RIGHT_SIGNED, type, extended(b, x[0], dtype, true), x[1],
                         nullptr);
  case TG_OP_POPCNT:
    return tg_lane_apply(b, TG_LANE_POPCOUNT, type, extended(b, x[0], dtype, false), nullptr,
                         nullptr);
  case TG_OP_COUNT_LEADING_ZEROS: {
    tg_lane *zeros = tg_lane_apply(b, TG_LANE_LEADING_ZEROS, type, extended(b, x[0], dtype, false),
                                   nullptr, nullptr);
    return tg_lane_bitwise(b, TG_LANE_SUBTRACT, zeros,
                           8 * tg_lane_bytes(type) - tg_dtypes[dtype].bits);
  }
  case TG_OP_TTNN_FMOD: {
    tg_lane *quotient =
        tg_lane_apply(b, plain_op(TG_OP_TTNN_DIVIDE, dtype), type, x[0], x[1], nullptr);
    return tg_lane_apply(b, TG_LANE_SUBTRACT, type, x[0],
                         tg_lane_apply(b, TG_LANE_MULTIPLY, type, quotient, x[1], nullptr),
                         nullptr);
  }
  default: return nullptr;
  }
}

static tg_lane *select_lane(tg_nest_builder *b, const tg_node *node, tg_lane **x) {
  int bytes = node->dtype == TG_I1 ? 4 : tg_lane_bytes(tg_lane_type_of(node->dtype));
  x[0] = tg_lane_convert(b, x[0], node->inputs[0]->dtype, TG_I1);
  for (int i = 0; i < 3; i++) x[i] = tg_lane_mask(b, x[i], bytes);
  return tg_lane_apply(b, TG_LANE_SELECT, bytes == 8 ? TG_LANES_I64 : TG_LANES_I32, x[0], x[1],
                       x[2]);
}

static tg_lane *applied(tg_nest_builder *b, const tg_node *node) {
  tg_lane *x[3] = {};
  for (int i = 0; i < 3 && node->inputs[i]; i++)
    x[i] = jumps(node) ? rounded_input(b, node, i) : input(b, node, i);
  tg_dtype from = node->inputs[0]->dtype;
  if (node->code == TG_OP_TTNN_TYPECAST)
    return from == node->dtype ? rounded_input(b, node, 0)
                               : tg_lane_convert(b, x[0], from, node->dtype);
  if (node->code == TG_OP_TTNN_BITCAST) return x[0];
  if (node->code == TG_OP_TTNN_WHERE) return select_lane(b, node, x);
  if (!tg_is_float(from)) {
    tg_lane *y = integer_op(b, node, x);
    return y ? tg_lane_wrap(b, y, node->dtype) : plain(b, node, x);
  }
  uint64_t sign = from == TG_F64 ? 1ULL << 63 : 1ULL << 31;
  uint64_t infinity = tg_encode_float(from == TG_F64 ? TG_F64 : TG_F32, __builtin_inf());
  switch (node->code) {
  case TG_OP_TTNN_NEG: return tg_lane_bitwise(b, TG_LANE_XOR, x[0], sign);
  case TG_OP_TTNN_ABS: return tg_lane_bitwise(b, TG_LANE_AND, x[0], ~sign);
  case TG_OP_TTNN_ISFINITE:
    return tg_lane_bitwise(b, TG_LANE_LT, tg_lane_bitwise(b, TG_LANE_AND, x[0], ~sign), infinity);
  default: return plain(b, node, x);
  }
}

static tg_lane *gathered(tg_nest_builder *b, const tg_node *node) {
  tg_dtype index_dtype = node->inputs[0]->dtype;
  tg_lane *index = input(b, node, 0);
  /* The kernel takes signed indices. */
  if (index_dtype == TG_U64) index = tg_lane_bitwise(b, TG_LANE_MINIMUM_UNSIGNED, index, INT64_MAX);
  if (index_dtype == TG_U32) index = tg_lane_convert(b, index, TG_U32, TG_I64);
  return tg_share_lane(b, &(tg_lane){.kind = TG_FROM_GATHER,
                                     .node = node,
                                     .address = node->map,
                                     .stored = node->dtype,
                                     .type = tg_lane_type_of(node->dtype),
                                     .inputs = {index}});
}

static tg_lane *overlaid(tg_nest_builder *b, const tg_node *node) {
  tg_lane lane = {.kind = TG_FROM_OVERLAY,
                  .node = node,
                  .address = node->map,
                  .stored = node->dtype,
                  .type = tg_lane_type_of(node->dtype)};
  for (int i = 0; i < 3 && node->inputs[i]; i++) lane.inputs[i] = input(b, node, i);
  return tg_share_lane(b, &lane);
}

static tg_lane *reduced(tg_nest_builder *b, const tg_node *node) {
  tg_lane *x = tg_lane_of(b, node->inputs[0], node->phase - 1);
  tg_dtype dtype = node->dtype, stored = dtype;
  bool is_read_as_stored = x->kind == TG_FROM_MEMORY && x->stored == dtype && !tg_is_integer(dtype);
  if (tg_bytes_of(dtype) < 4 && !is_read_as_stored)
    stored = tg_is_float(dtype)            ? TG_F32
             : tg_is_signed(dtype)         ? TG_I32
             : tg_lane_bytes(x->type) == 8 ? TG_U64
                                           : TG_U32;
  tg_lane *total = tg_share_lane(b, &(tg_lane){.kind = TG_FROM_REDUCE,
                                               .node = node,
                                               .stored = stored,
                                               .type = tg_lane_type_of(stored),
                                               .inputs = {x}});
  return tg_lane_wrap(b, total, dtype);
}

static tg_lane *translate(tg_nest_builder *b, const tg_node *node) {
  tg_lane_type type = tg_lane_type_of(node->dtype);
  switch (node->kind) {
  case TG_NODE_CONSTANT: return constant_lane(b, node);
  case TG_NODE_INDEX:
    return tg_share_lane(
        b, &(tg_lane){.op = TG_LANE_COUNT, .op_type = type, .type = type, .address = node->map});
  case TG_NODE_LOAD:
    return tg_share_lane(b, &(tg_lane){.kind = TG_FROM_MEMORY,
                                       .bits = node->components,
                                       .buffer = node->buffer,
                                       .address = node->map,
                                       .stored = node->dtype,
                                       .type = type});
  case TG_NODE_GATHER: return gathered(b, node);
  case TG_NODE_OVERLAY: return overlaid(b, node);
  case TG_NODE_REDUCE: return reduced(b, node);
  default: return applied(b, node);
  }
}

tg_lane *tg_lane_of(tg_nest_builder *b, tg_node *node, int sweep) {
  if (node->lane && (node->lane_sweep == sweep || !(node->lane->loops & b->swept)))
    return node->lane;
  int outer = b->sweep;
  b->sweep = sweep;
  node->lane = translate(b, node);
  node->lane_sweep = sweep;
  b->sweep = outer;
  return node->lane;
}

tg_lane *tg_output_lane(tg_nest_builder *b, tg_node *node, int sweep) {
  tg_lane *lane = tg_lane_of(b, node, sweep);
  b->sweep = sweep;
  if (node->dtype == TG_I1) return tg_lane_mask(b, lane, 4);
  /* Storing rounds anyway. */
  bool rounds = node->dtype == TG_BF16 ? is_op(lane, TG_LANE_ROUND_BF16)
                                       : node->dtype == TG_F16 && is_op(lane, TG_LANE_ROUND_F16);
  return rounds ? lane->inputs[0] : lane;
}
