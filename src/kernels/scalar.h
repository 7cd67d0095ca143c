/* A register machine for single numbers, which runs loops whose values are too small for vectors.
 *
 * Registers are cells of 8 bytes. Integers are extended to 64 bits as their type is signed or not,
 * an i1 is 0 or 1, and an f32 has zeros above it. */
#pragma once

#include "base/common.h"

/* Ops are named for the type of their operands, a to d. Runs of one op for several types keep this
 * order: I64 (or U64), I32, U32; and F64, F32. */
// clang-format off
#define TG_SCALAR_OPS(X) \
  X(END) X(JUMP) X(JUMP_UNLESS) /* a */ X(REPEAT_IF) /* a; the only jump that goes back */ \
  X(MOVE) X(SELECT) /* a ? b : c */ \
  X(INDEX) /* a + clamp(b, 0, c) * d */ \
  X(LOAD_64) X(LOAD_I32) X(LOAD_U32) X(LOAD_8) /* from a + b */ \
  X(STORE_64) X(STORE_32) X(STORE_8) /* c at a + b */ \
  X(ADD_I64) X(ADD_I32) X(ADD_U32) X(SUBTRACT_I64) X(SUBTRACT_I32) X(SUBTRACT_U32) \
  X(MULTIPLY_I64) X(MULTIPLY_I32) X(MULTIPLY_U32) \
  X(SHIFT_LEFT_I64) X(SHIFT_LEFT_I32) X(SHIFT_LEFT_U32) X(SHIFT_RIGHT) X(SHIFT_RIGHT_SIGNED) \
  X(DIVIDE_SIGNED) X(DIVIDE_UNSIGNED) X(REMAINDER_SIGNED) X(REMAINDER_UNSIGNED) \
  X(AND) X(OR) X(XOR) X(EQ) X(NE) X(LT) X(LE) X(BELOW) X(NOT_ABOVE) \
  X(ADD_F64) X(ADD_F32) X(SUBTRACT_F64) X(SUBTRACT_F32) X(MULTIPLY_F64) X(MULTIPLY_F32) \
  X(DIVIDE_F64) X(DIVIDE_F32) X(SQRT_F64) X(SQRT_F32) \
  X(MULTIPLY_ADD_F64) X(MULTIPLY_ADD_F32) /* a * b + c */ \
  X(MULTIPLY_SUBTRACT_F64) X(MULTIPLY_SUBTRACT_F32) /* a * b - c */ \
  X(SUBTRACT_PRODUCT_F64) X(SUBTRACT_PRODUCT_F32) /* c - a * b */ \
  X(MAXIMUM_F64) X(MAXIMUM_F32) X(MINIMUM_F64) X(MINIMUM_F32) \
  X(EQ_F64) X(EQ_F32) X(NE_F64) X(NE_F32) X(LT_F64) X(LT_F32) X(LE_F64) X(LE_F32) \
  X(CALL_F64) X(CALL_F32) /* the function of one double in c */ \
  X(CALL_2_F64) X(CALL_2_F32) /* of two */ \
  X(TO_F64) X(TO_F32) /* from a signed integer */ X(NARROW) X(WIDEN) \
  X(TO_INTEGER) /* from f64; saturates, and NaN gives zero */
// clang-format on

#define TG_SCALAR_OP(id) TG_SCALAR_##id,
typedef enum tg_scalar_opcode { TG_SCALAR_OPS(TG_SCALAR_OP) } tg_scalar_opcode;
#undef TG_SCALAR_OP

typedef uint16_t tg_cell;

typedef struct tg_scalar_instruction {
  uint16_t code;
  tg_cell to; /* for a jump, the instruction that it goes to */
  tg_cell in[4];
} tg_scalar_instruction;

/* Runs from instruction `at`, with its cells in `memory`. Returns -1 at the end or, after `repeats`
 * repeats, where to go on. */
int tg_run_scalar_code(const tg_scalar_instruction *code, int at, void *memory, int repeats);
