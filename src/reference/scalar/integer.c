/* Elementwise ops on integers and Booleans. Where the spec leaves a result open, it is XLA's. */
#include "reference/scalar/scalar.h"

static uint64_t quotient(bool is_signed, uint64_t x, uint64_t y) {
  if (y == 0) return UINT64_MAX;
  if (!is_signed) return x / y;
  return y == UINT64_MAX ? -x : (uint64_t)((int64_t)x / (int64_t)y);
}

static uint64_t power(bool is_signed, uint64_t base, uint64_t exponent) {
  if (is_signed && (int64_t)exponent < 0 && base != 1 && base != UINT64_MAX) return 0;
  uint64_t result = 1;
  for (; exponent; exponent >>= 1, base *= base)
    if (exponent & 1) result *= base;
  return result;
}

static uint64_t high_product(bool is_signed, int width, uint64_t x, uint64_t y) {
  if (is_signed) return (uint64_t)((__int128)(int64_t)x * (int64_t)y >> width);
  return (uint64_t)((unsigned __int128)x * y >> width);
}

uint64_t tg_integer_op(tg_opcode code, tg_dtype dtype, uint64_t x, uint64_t y) {
  int width = tg_dtypes[dtype].bits, spare = 64 - width;
  uint64_t mask = UINT64_MAX >> spare;
  bool is_signed = tg_is_signed(dtype), negative = is_signed && (int64_t)x < 0;
  bool less = is_signed ? (int64_t)x < (int64_t)y : x < y, oversized = y >= (uint64_t)width;
  switch (code) {
  case TG_OP_ABS: return negative ? -x : x;
  case TG_OP_NEGATE: return -x;
  case TG_OP_SIGN: return negative ? UINT64_MAX : x != 0;
  case TG_OP_NOT: return ~x & mask;
  case TG_OP_POPCNT: return __builtin_popcountll(x & mask);
  case TG_OP_COUNT_LEADING_ZEROS: return x ? __builtin_clzll(x & mask) - spare : width;
  case TG_OP_CHLO_SQUARE: return x * x;
  case TG_OP_ADD: return dtype == TG_I1 ? x | y : x + y;
  case TG_OP_SUBTRACT: return x - y;
  case TG_OP_MULTIPLY: return x * y;
  case TG_OP_DIVIDE: return quotient(is_signed, x, y);
  case TG_OP_REMAINDER: return x - quotient(is_signed, x, y) * y;
  case TG_OP_POWER: return power(is_signed, x, y);
  case TG_OP_CHLO_MULHI: return high_product(is_signed, width, x, y);
  case TG_OP_MAXIMUM: return less ? y : x;
  case TG_OP_MINIMUM: return less ? x : y;
  case TG_OP_AND: return x & y;
  case TG_OP_OR: return x | y;
  case TG_OP_XOR: return x ^ y;
  case TG_OP_SHIFT_LEFT: return oversized ? 0 : x << y;
  case TG_OP_SHIFT_RIGHT_LOGICAL: return oversized ? 0 : (x & mask) >> y;
  case TG_OP_SHIFT_RIGHT_ARITHMETIC: return (int64_t)(x << spare) >> (oversized ? 63 : spare + y);
  default: return x;
  }
}
