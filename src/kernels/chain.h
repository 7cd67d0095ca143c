/* Chains: elementwise work on a block of elements that stays in registers.
 *
 * A chain is a list of stages for an accumulator machine. The accumulator is TG_CHAIN_REGISTERS
 * vectors; each stage combines it with up to two operands in memory and jumps to the next. Lanes
 * are 32 or 64 bits wide. Narrower types widen as they load, and an i1 is a lane of ones or of
 * zeros. */
#pragma once

#include "kernels/isa.h"

constexpr int TG_CHAIN_REGISTERS = 8;

/* An op's first input is the accumulator `a`; the others, `x` and `y`, are operands. */
// clang-format off
#define TG_LANE_OPS(X) \
  X(END) X(COUNT) /* an operand's address, as a number */ \
  X(LOAD) X(LOAD_I1) X(LOAD_I8) X(LOAD_U8) X(LOAD_I16) X(LOAD_U16) \
  X(LOAD_BF16) X(LOAD_F16) X(PREFETCH) \
  X(SPILL) X(STORE) X(STORE_STREAMING) X(STORE_I1) X(STORE_8) X(STORE_16) \
  X(STORE_BF16) X(STORE_F16) \
  /* These combine a row's blocks into the one vector at `x`. */ \
  X(FOLD_ADD) X(FOLD_SQUARES) X(FOLD_MAXIMUM) X(FOLD_MINIMUM) \
  /* Conversions are listed under their source's lane type. */ \
  X(WIDEN) X(WIDEN_UNSIGNED) X(NARROW) X(TO_FLOAT) X(UNSIGNED_TO_FLOAT) \
  X(TO_SINGLE) X(UNSIGNED_TO_SINGLE) X(TO_SIGNED) X(TO_UNSIGNED) \
  X(ROUND_BF16) X(ROUND_F16) \
  X(ABS) X(SIGN) X(SQUARE) X(CEIL) X(FLOOR) X(ROUND_EVEN) X(ROUND_AWAY) \
  X(POPCOUNT) X(LEADING_ZEROS) \
  X(ADD) X(SUBTRACT) X(SUBTRACT_FROM) X(MULTIPLY) \
  X(MINIMUM) X(MAXIMUM) X(MINIMUM_UNSIGNED) X(MAXIMUM_UNSIGNED) \
  X(EQ) X(NE) X(LT) X(LE) X(GT) X(GE) \
  X(BELOW) X(NOT_ABOVE) X(ABOVE) X(NOT_BELOW) /* unsigned */ \
  X(AND) X(OR) X(XOR) X(SHIFT_LEFT) X(SHIFT_RIGHT) X(SHIFT_RIGHT_SIGNED) \
  X(ROTATE) X(MIX) /* x += a, then rotate(a, y) ^ x: a round of Threefry and its kin */ \
  X(SUM) X(DIFFERENCE) X(PRODUCT) /* of x and y: a load and an op in one */ \
  X(SELECT) /* a ? x : y */ X(KEEP_IF) /* x ? a : y */ X(KEEP_UNLESS) /* x ? y : a */ \
  X(MULTIPLY_ADD) /* a * x + y */ X(ADD_PRODUCT) /* a + x * y */ \
  X(MULTIPLY_SUBTRACT) /* a * x - y */ X(PRODUCT_LESS) /* x * y - a */ \
  X(NEGATED_MULTIPLY_ADD) /* y - a * x */ X(SUBTRACT_PRODUCT) /* a - x * y */ \
  /* From here on, an op takes as long as several of those above. */ \
  X(DIVIDE) X(DIVIDE_INTO) X(DIVIDE_UNSIGNED) X(REMAINDER) \
  X(POWER) X(POWER_UNSIGNED) X(ATAN2) \
  X(SQRT) X(RSQRT) X(CBRT) X(EXP) X(EXPM1) X(LOG) X(LOG1P) \
  X(SIN) X(COS) X(TAN) X(TANH) X(ERF) X(ERFC) X(LOGISTIC) \
  X(SILU) X(GELU) X(GELU_TANH) \
  /* The code of these stands in for a whole chain that begins with a DIFFERENCE from a scalar. */ \
  X(SUM_EXPS) /* EXP, FOLD_ADD */ X(KEEP_AND_SUM_EXPS) /* EXP, STORE, FOLD_ADD */ \
  X(SUM_DEVIATIONS) /* FOLD_SQUARES */ X(NORMALISE) /* MULTIPLY, MULTIPLY_ADD, STORE */
// clang-format on

#define TG_LANE_OP(id) TG_LANE_##id,
typedef enum tg_lane_op { TG_LANE_OPS(TG_LANE_OP) TG_LANE_OP_COUNT } tg_lane_op;
#undef TG_LANE_OP

static inline bool tg_is_costly(tg_lane_op op) { return op >= TG_LANE_DIVIDE; }

/* Ops that only move bits are listed under the integer types. */
typedef enum tg_lane_type {
  TG_LANES_I32,
  TG_LANES_I64,
  TG_LANES_F32,
  TG_LANES_F64,
  TG_LANE_TYPE_COUNT
} tg_lane_type;

static inline int tg_lane_bytes(tg_lane_type type) {
  return type == TG_LANES_I64 || type == TG_LANES_F64 ? 8 : 4;
}

/* A stage's form says which of its operands are one element, repeated across the block. */
enum { TG_SCALAR_X = 1, TG_SCALAR_Y = 2, TG_FORM_COUNT = 4 };

/* For element n of a row, an operand is at addresses[stream] + offset + n * scale. */
typedef struct tg_stage_operand {
  int64_t offset, scale;
  int stream;
} tg_stage_operand;

typedef void (*tg_stage_code)(void);

typedef struct tg_stage {
  tg_stage_code code;
  tg_stage_operand x, y;
  tg_lane_op op;
} tg_stage;

/* An address that moves from row to row, or that blocks are read from. */
typedef struct tg_stream {
  int index;
  int read_bytes; /* of an element, if whole blocks are read from it; else 0 */
  int64_t row_stride;
} tg_stream;

typedef struct tg_chain {
  /* The last is END, whose x.offset is the number before it and x.scale the block. */
  tg_stage *stages;
  tg_stream *streams;
  int stream_count;
  /* Elements at a time. A chain with any 64-bit lanes fills only half of the accumulator with its
   * 32-bit ones. */
  int block;
  /* Elements for each call of the first stage. A build without tail calls nests a frame for each
   * stage of each block, so this bounds the stack. */
  int stretch;
  int64_t flat_columns; /* rows of this length are back to back in every stream; else 0 */
} tg_chain;

typedef const tg_stage_code tg_stage_table[TG_LANE_OP_COUNT][TG_FORM_COUNT];

struct tg_chain_kernels {
  int block_bytes; /* of the accumulator */
  tg_stage_table *stages[TG_LANE_TYPE_COUNT];
  /* Stages read whole blocks, past the end of a row. Where that would pass ends[stream], they are
   * given a copy in `spare`, which has block_bytes + 8 for each stream. `addresses` is left as
   * found. */
  void (*run)(const tg_chain *chain, uintptr_t *addresses, const uintptr_t *ends, char *spare,
              int64_t rows, int64_t columns);
  /* Makes this thread's streaming stores visible to others. */
  void (*end_streaming)(void);
};
TG_DECLARE_KERNELS(tg_chain_kernels);
