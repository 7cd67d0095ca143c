/* The stages of both integer widths. Edge cases give what XLA gives. */
#pragma once

#define VALUE BITS
#include "kernels/vector/chain/transfer.h"

#define ELEMENT TG_PASTE(TG_PASTE(uint, LANE_BITS), _t)
#define ALL_ONES (~(BITS){})

TG_INLINE BITS count_from(uintptr_t first, int64_t step, int64_t i) {
  static const ELEMENT numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return (BITS)load(numbers) * (ELEMENT)step + (ELEMENT)(first + i * LANES * step);
}

#if defined(__AVX512F__)
#define EXTREME(which, sign, type, relation, a, b) \
  (BITS) TG_PASTE(_mm512_##which##_ep##sign, LANE_BITS)((__m512i)(a), (__m512i)(b))
#else
#define EXTREME(which, sign, type, relation, a, b) SELECT((type)(a)relation(type)(b), a, b)
#endif

/* AVX2 and AVX-512 shift by any amount as StableHLO does. */
#if defined(__AVX512F__)
#define SHIFT(direction, operator, a, n) \
  (BITS) TG_PASTE(_mm512_##direction##v_epi, LANE_BITS)((__m512i)(a), (__m512i)(n))
#elif defined(__AVX2__)
#define SHIFT(direction, operator, a, n) \
  (BITS) TG_PASTE(_mm256_##direction##v_epi, LANE_BITS)((__m256i)(a), (__m256i)(n))
#else
#define SHIFT(direction, operator, a, n) \
  (((a) operator((n) & (LANE_BITS - 1))) & (BITS)((n) < LANE_BITS))
#endif

TG_INLINE BITS shift_right_signed(BITS a, BITS n) {
  return (BITS)((SIGNED)a >> (SIGNED)EXTREME(min, u, BITS, <, n, ALL_ONES & (LANE_BITS - 1)));
}

/* (a << n) | (a >> (LANE_BITS - n)), which is zero when n is over LANE_BITS. */
TG_INLINE BITS rotate(BITS a, BITS n) {
#if defined(__AVX512F__) && LANE_BITS == 32
  return (BITS)_mm512_maskz_rolv_epi32(_mm512_cmple_epu32_mask((__m512i)n, _mm512_set1_epi32(32)),
                                       (__m512i)a, (__m512i)n);
#else
  return SHIFT(sll, <<, a, n) | SHIFT(srl, >>, a, LANE_BITS - n);
#endif
}

TG_INLINE BITS count_ones(BITS a) {
  a -= (a >> 1) & (ALL_ONES / 3);
  a = (a & (ALL_ONES / 5)) + ((a >> 2) & (ALL_ONES / 5));
  return ((a + (a >> 4)) & (ALL_ONES / 17)) * (ALL_ONES / 255) >> (LANE_BITS - 8);
}

TG_INLINE BITS count_leading_zeros(BITS a) {
  UNROLL for (int shift = 1; shift < LANE_BITS; shift *= 2) a |= a >> shift;
  return count_ones(~a);
}

TG_INLINE BITS negated_where(BITS mask, BITS a) { return (a ^ mask) - mask; }
TG_INLINE BITS is_negative(BITS a) { return (BITS)((SIGNED)a >> (LANE_BITS - 1)); }
TG_INLINE BITS magnitude(BITS a) { return negated_where(is_negative(a), a); }

#if LANE_BITS == 32
#define DIVIDING COSTLY

#if defined(__AVX512F__)
TG_INLINE vf64 to_doubles(half_i32 v) { return _mm512_cvtepu32_pd((__m256i)v); }
TG_INLINE half_i32 from_doubles(vf64 v) { return (half_i32)_mm512_cvttpd_epu32(v); }
#else
typedef VECTOR(uint32_t, LANES64) half_u32;
TG_INLINE vf64 to_doubles(half_i32 v) { return __builtin_convertvector((half_u32)v, vf64); }
TG_INLINE half_i32 from_doubles(vf64 v) { return (half_i32) __builtin_convertvector(v, half_u32); }
#endif

/* No CPU divides vectors of integers. (a + 1/2) / b is further from any integer than doubles can
 * err, even by way of a reciprocal, which a repeated divisor needs only once. */
TG_INLINE half_i32 divide_halves(half_i32 a, half_i32 b) {
  return from_doubles((to_doubles(a) + 0.5) * (1 / to_doubles(b)));
}

TG_INLINE BITS divide_unsigned(BITS a, BITS b) {
  BITS by_zero = (BITS)(b == 0);
  b |= by_zero;
  return join_halves(divide_halves(half_of(a, false), half_of(b, false)),
                     divide_halves(half_of(a, true), half_of(b, true))) |
         by_zero;
}
#else
#define DIVIDING CALLED

[[gnu::noinline]] static BITS divide_unsigned(BITS a, BITS b) {
  BITS by_zero = (BITS)(b == 0);
  return a / (b | by_zero) | by_zero;
}
#endif

TG_INLINE BITS divide_signed(BITS a, BITS b) {
  BITS quotient = divide_unsigned(magnitude(a), magnitude(b));
  return negated_where(is_negative(a ^ b), quotient) | (BITS)(b == 0);
}

[[gnu::noinline]] static BITS power_unsigned(BITS base, BITS exponent, int64_t live) {
  ELEMENT wanted = 0;
  for (int lane = 0; lane < LANES && lane < live; lane++) wanted |= exponent[lane];
  BITS result = ALL_ONES & 1;
  for (; wanted; wanted >>= 1, exponent >>= 1, base *= base)
    result = SELECT(-(exponent & 1), result * base, result);
  return result;
}

/* A negative power of anything but 1 and -1 is zero. */
TG_INLINE BITS power_signed(BITS base, BITS exponent, int64_t live) {
  BITS vanishes = is_negative(exponent) & (BITS)(magnitude(base) != 1);
  return power_unsigned(base, magnitude(exponent), live) & ~vanishes;
}

#define INTEGER_STAGES(X)                                                                          \
  X(LOADER, LOAD, LANE_BITS / 8, load)                                                             \
  X(STORER, STORE, LANE_BITS / 8, store)                                                           \
  X(STORER, STORE_STREAMING, LANE_BITS / 8, store_past_caches)                                     \
  X(CUSTOM, COUNT, uintptr_t first = ADDRESS(x);                                                   \
    CHEAP(r[i] = (vu32)count_from(first, stage->x.scale, i)))                                      \
  X(UNARY, ABS, CHEAP, magnitude(a))                                                               \
  X(UNARY, SIGN, CHEAP, is_negative(a) | ((BITS)(a != 0) & 1))                                     \
  X(UNARY, SQUARE, CHEAP, (a * a))                                                                 \
  X(UNARY, POPCOUNT, COSTLY, count_ones(a))                                                        \
  X(UNARY, LEADING_ZEROS, CALLED, count_leading_zeros(a))                                          \
  X(BINARY, ADD, CHEAP, a + x)                                                                     \
  X(BINARY, SUBTRACT, CHEAP, a - x)                                                                \
  X(BINARY, SUBTRACT_FROM, CHEAP, x - a)                                                           \
  X(BINARY, MULTIPLY, CHEAP, (a * x))                                                              \
  X(BINARY, MINIMUM, CHEAP, EXTREME(min, i, SIGNED, <, a, x))                                      \
  X(BINARY, MAXIMUM, CHEAP, EXTREME(max, i, SIGNED, >, a, x))                                      \
  X(BINARY, MINIMUM_UNSIGNED, CHEAP, EXTREME(min, u, BITS, <, a, x))                               \
  X(BINARY, MAXIMUM_UNSIGNED, CHEAP, EXTREME(max, u, BITS, >, a, x))                               \
  X(BINARY, EQ, CHEAP, a == x)                                                                     \
  X(BINARY, NE, CHEAP, a != x)                                                                     \
  X(BINARY, LT, CHEAP, (SIGNED)a < (SIGNED)x)                                                      \
  X(BINARY, LE, CHEAP, (SIGNED)a <= (SIGNED)x)                                                     \
  X(BINARY, GT, CHEAP, (SIGNED)a > (SIGNED)x)                                                      \
  X(BINARY, GE, CHEAP, (SIGNED)a >= (SIGNED)x)                                                     \
  X(BINARY, BELOW, CHEAP, a < x)                                                                   \
  X(BINARY, NOT_ABOVE, CHEAP, a <= x)                                                              \
  X(BINARY, ABOVE, CHEAP, a > x)                                                                   \
  X(BINARY, NOT_BELOW, CHEAP, a >= x)                                                              \
  X(BINARY, AND, CHEAP, (a & x))                                                                   \
  X(BINARY, OR, CHEAP, a | x)                                                                      \
  X(BINARY, XOR, CHEAP, a ^ x)                                                                     \
  X(BINARY, SHIFT_LEFT, CHEAP, SHIFT(sll, <<, a, x))                                               \
  X(BINARY, SHIFT_RIGHT, CHEAP, SHIFT(srl, >>, a, x))                                              \
  X(BINARY, SHIFT_RIGHT_SIGNED, CHEAP, shift_right_signed(a, x))                                   \
  X(BINARY, ROTATE, CHEAP, rotate(a, x))                                                           \
  X(CUSTOM, MIX, char *sums = (char *)ADDRESS(x);                                                  \
    BITS by = (BITS)fetch(ADDRESS(y), 0, true, LANE_BITS);                                         \
    CHEAP(BITS sum = (BITS)r[i] + (BITS)load(sums + i * VECTOR_BYTES);                             \
          store(sums + i * VECTOR_BYTES, (vu32)sum); r[i] = (vu32)(rotate((BITS)r[i], by) ^ sum))) \
  X(BINARY, DIVIDE, DIVIDING, divide_signed(a, x))                                                 \
  X(BINARY, DIVIDE_INTO, CALLED, divide_signed(x, a))                                              \
  X(BINARY, DIVIDE_UNSIGNED, DIVIDING, divide_unsigned(a, x))                                      \
  X(BINARY, POWER, CALLED, power_signed(a, x, live - i * LANES))                                   \
  X(BINARY, POWER_UNSIGNED, CALLED, power_unsigned(a, x, live - i * LANES))                        \
  X(TERNARY, SELECT, SELECT(a, x, y))                                                              \
  X(TERNARY, KEEP_IF, SELECT(x, a, y))                                                             \
  X(TERNARY, KEEP_UNLESS, SELECT(x, y, a))
