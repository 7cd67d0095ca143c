#include "kernels/scalar.h"

#include <math.h>

/* An f32 is written with the zeros above it, as a load that is wider than its store would stall. */
typedef float single_and_zero __attribute__((vector_size(8)));

typedef union cell {
  uint64_t bits;
  int64_t integer;
  double F64;
  float F32;
  single_and_zero padded;
  char *address;
  double (*unary)(double), (*binary)(double, double);
} cell;

#define A cells[i->in[0]]
#define B cells[i->in[1]]
#define C cells[i->in[2]]
#define D cells[i->in[3]]
#define TO cells[i->to]
#define AT(type) (*(type *)(A.address + B.integer))

#define SET_F64(value) TO.F64 = (value)
#define SET_F32(value) TO.padded = (single_and_zero){(float)(value), 0}

#define GO_TO(instruction) \
  i = (instruction);       \
  goto *labels[i->code]
#define CASE(name, statement) \
  name:                       \
  statement;                  \
  GO_TO(i + 1);
#define BITS(name, value) CASE(name, TO.bits = (value))
#define WRAPPING(name, value) \
  BITS(name##_I64, value) BITS(name##_I32, (int32_t)(value)) BITS(name##_U32, (uint32_t)(value))

/* NaN wins, and of two zeros the one whose sign is wanted. */
#define EXTREME(T, wins, sign_operator)         \
  (A.T wins B.T   ? A.bits                      \
   : B.T wins A.T ? B.bits                      \
   : A.T == B.T   ? A.bits sign_operator B.bits \
   : A.T != A.T   ? A.bits                      \
                  : B.bits)

#define FLOATING(T)                                    \
  CASE(ADD_##T, SET_##T(A.T + B.T))                    \
  CASE(SUBTRACT_##T, SET_##T(A.T - B.T))               \
  CASE(MULTIPLY_##T, SET_##T(A.T *B.T))                \
  CASE(DIVIDE_##T, SET_##T(A.T / B.T))                 \
  CASE(SQRT_##T, SET_##T(sqrt(A.T)))                   \
  CASE(MULTIPLY_ADD_##T, SET_##T(A.T *B.T + C.T))      \
  CASE(MULTIPLY_SUBTRACT_##T, SET_##T(A.T *B.T - C.T)) \
  CASE(SUBTRACT_PRODUCT_##T, SET_##T(C.T - A.T * B.T)) \
  CASE(CALL_##T, SET_##T(C.unary(A.T)))                \
  CASE(CALL_2_##T, SET_##T(C.binary(A.T, B.T)))        \
  CASE(TO_##T, SET_##T(A.integer))                     \
  BITS(MAXIMUM_##T, EXTREME(T, >, &))                  \
  BITS(MINIMUM_##T, EXTREME(T, <, |))                  \
  BITS(EQ_##T, A.T == B.T)                             \
  BITS(NE_##T, A.T != B.T)                             \
  BITS(LT_##T, A.T < B.T)                              \
  BITS(LE_##T, A.T <= B.T)

static inline int64_t saturate(double x) {
  return x >= 0x1p63 ? INT64_MAX : x >= -0x1p63 ? (int64_t)x : x < 0 ? INT64_MIN : 0;
}

int tg_run_scalar_code(const tg_scalar_instruction *code, int at, void *memory, int repeats) {
#define LABEL(id) &&id,
  static const void *const labels[] = {TG_SCALAR_OPS(LABEL)};
  cell *cells = memory;
  const tg_scalar_instruction *i;
  GO_TO(code + at);
END:
  return -1;
JUMP:
  GO_TO(code + i->to);
JUMP_UNLESS:
  if (!A.bits) goto JUMP;
  GO_TO(i + 1);
REPEAT_IF:
  if (A.bits && !--repeats) return i->to;
  if (A.bits) goto JUMP;
  GO_TO(i + 1);
  // clang-format off
  BITS(MOVE, A.bits)
  BITS(SELECT, C.bits ^ ((B.bits ^ C.bits) & -A.bits))
  BITS(INDEX, A.bits + tg_clamp(B.integer, 0, C.integer) * D.integer)
  BITS(LOAD_64, AT(cell).bits)
  BITS(LOAD_I32, AT(int32_t))
  BITS(LOAD_U32, AT(uint32_t))
  BITS(LOAD_8, AT(uint8_t) != 0)
  CASE(STORE_64, AT(cell).bits = C.bits)
  CASE(STORE_32, AT(uint32_t) = (uint32_t)C.bits)
  CASE(STORE_8, AT(uint8_t) = (uint8_t)C.bits)
  WRAPPING(ADD, A.bits + B.bits)
  WRAPPING(SUBTRACT, A.bits - B.bits)
  WRAPPING(MULTIPLY, A.bits * B.bits)
  WRAPPING(SHIFT_LEFT, B.bits < 64 ? A.bits << B.bits : 0)
  BITS(SHIFT_RIGHT, B.bits < 64 ? A.bits >> B.bits : 0)
  BITS(SHIFT_RIGHT_SIGNED, A.integer >> (B.bits < 64 ? B.bits : 63))
  BITS(DIVIDE_SIGNED, !B.bits ? UINT64_MAX : B.integer == -1 ? -A.bits : (uint64_t)(A.integer / B.integer))
  BITS(DIVIDE_UNSIGNED, B.bits ? A.bits / B.bits : UINT64_MAX)
  BITS(REMAINDER_SIGNED, !B.bits ? A.integer : B.integer == -1 ? 0 : A.integer % B.integer)
  BITS(REMAINDER_UNSIGNED, B.bits ? A.bits % B.bits : A.bits)
  BITS(AND, A.bits & B.bits)
  BITS(OR, A.bits | B.bits)
  BITS(XOR, A.bits ^ B.bits)
  BITS(EQ, A.bits == B.bits)
  BITS(NE, A.bits != B.bits)
  BITS(LT, A.integer < B.integer)
  BITS(LE, A.integer <= B.integer)
  BITS(BELOW, A.bits < B.bits)
  BITS(NOT_ABOVE, A.bits <= B.bits)
  FLOATING(F64)
  FLOATING(F32)
  CASE(NARROW, SET_F32(A.F64))
  CASE(WIDEN, SET_F64(A.F32))
  BITS(TO_INTEGER, saturate(A.F64))
  // clang-format on
}
