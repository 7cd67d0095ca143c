/* The stages of both float widths. */
#pragma once

#define VALUE TG_PASTE(vf, LANE_BITS)
#include "kernels/vector/chain/transfer.h"
#include "kernels/vector/math/functions.h"
#include "kernels/vector/math/sleef_names.h"

#define SPLAT TG_PASTE(splat_f, LANE_BITS)
#define FMA TG_PASTE(fma_f, LANE_BITS)
#define SIGN_BIT ((BITS)SPLAT(-0.0F))

#define SLEEF(name, accuracy) SLEEF_FOR(LANE_BITS, name, accuracy)

#if LANE_BITS == 32
#define X86(name) name##_ps
#else
#define X86(name) name##_pd
#endif
#if defined(__AVX512F__)
#define ROUNDED(name, mode, a) X86(_mm512_roundscale)(a, (mode) | _MM_FROUND_NO_EXC)
#define SQUARE_ROOT X86(_mm512_sqrt)
#elif defined(__AVX2__)
#define ROUNDED(name, mode, a) X86(_mm256_round)(a, (mode) | _MM_FROUND_NO_EXC)
#define SQUARE_ROOT X86(_mm256_sqrt)
#else
#define ROUNDED(name, mode, a) SLEEF(name, )(a)
#define SQUARE_ROOT SLEEF(sqrt, )
#endif

TG_INLINE VALUE magnitude(VALUE a) { return (VALUE)((BITS)a & ~SIGN_BIT); }
TG_INLINE VALUE signed_one(VALUE a) { return (VALUE)((BITS)SPLAT(1) | ((BITS)a & SIGN_BIT)); }
TG_INLINE VALUE sign(VALUE a) { return SELECT(magnitude(a) > 0, signed_one(a), a); }

TG_INLINE VALUE round_away(VALUE a) {
  VALUE whole = ROUNDED(trunc, _MM_FROUND_TO_ZERO, a);
  return SELECT(magnitude(a - whole) >= 0.5F, whole + signed_one(a), whole);
}

/* Out of range saturates, and NaN gives zero. */
TG_INLINE BITS to_signed(VALUE a) {
  VALUE limit = SPLAT(1ULL << (LANE_BITS - 1));
  BITS inside =
      (BITS) __builtin_convertvector((VALUE)((BITS)a & (BITS)(magnitude(a) < limit)), SIGNED);
  return inside | ((BITS)(a >= limit) & ~SIGN_BIT) | ((BITS)(a <= -limit) & SIGN_BIT);
}

TG_INLINE BITS to_unsigned(VALUE a) {
  VALUE limit = SPLAT(1ULL << (LANE_BITS - 1)) * 2;
  VALUE inside = (VALUE)((BITS)a & (BITS)(a > 0) & (BITS)(a < limit));
  return __builtin_convertvector(inside, BITS) | (BITS)(a >= limit);
}

[[gnu::noinline]] static VALUE remainder_by_lane(VALUE a, VALUE b) {
  for (int lane = 0; lane < LANES; lane++) a[lane] = __builtin_fmod(a[lane], b[lane]);
  return a;
}

/* While the quotient is a small enough integer, a fused multiply-add leaves the exact remainder.
 * Rounding can only make that quotient one too many. */
TG_INLINE VALUE remainder_of(VALUE a, VALUE b, [[maybe_unused]] int64_t live) {
#if HAS_FMA
  VALUE size = magnitude(b), quotient = ROUNDED(trunc, _MM_FROUND_TO_ZERO, magnitude(a) / size);
  VALUE left = FMA(-quotient, size, magnitude(a));
  BITS is_exact =
      (BITS)(quotient < (LANE_BITS == 32 ? 0x1p22F : 0x1p51F)) & (BITS)(size < __builtin_inff());
  if (!is_any_set(~(vu32)is_exact & LIVE_LANES(live)))
    return (VALUE)((BITS)SELECT(left < 0, left + size, left) | ((BITS)a & SIGN_BIT));
#endif
  return remainder_by_lane(a, b);
}

TG_INLINE VALUE add(VALUE a, VALUE b) { return a + b; }

#define FOLDER(op, combine, identity, formula)                                                 \
  CUSTOM(op, VALUE v[REGISTERS];                                                               \
         CHEAP(VALUE a = (VALUE)r[i]; v[i] = (formula)) if (live < (int64_t)REGISTERS * LANES) \
             CHEAP(v[i] = SELECT(LIVE_LANES(live - i * LANES), v[i], SPLAT(identity)))         \
                 UNROLL for (int half = REGISTERS / 2; half; half /= 2)                        \
                     REGISTERS_FROM(0, half, v[i] = combine(v[i], v[i + half])) void *total =  \
                         (void *)ADDRESS(x);                                                   \
         store(total, (vu32)(at ? combine((VALUE)load(total), v[0]) : v[0])))
#define FOLDER_FORMS UNARY_FORMS

#define FLOAT_STAGES(X)                                                         \
  X(FOLDER, FOLD_ADD, add, -0.0F, a)                                            \
  X(FOLDER, FOLD_SQUARES, add, -0.0F, (a * a))                                  \
  X(FOLDER, FOLD_MAXIMUM, TG_PASTE(maximum_f, LANE_BITS), -__builtin_inff(), a) \
  X(FOLDER, FOLD_MINIMUM, TG_PASTE(minimum_f, LANE_BITS), __builtin_inff(), a)  \
  X(UNARY, SIGN, CHEAP, sign(a))                                                \
  X(UNARY, SQUARE, CHEAP, (a * a))                                              \
  X(UNARY, CEIL, CHEAP, ROUNDED(ceil, _MM_FROUND_TO_POS_INF, a))                \
  X(UNARY, FLOOR, CHEAP, ROUNDED(floor, _MM_FROUND_TO_NEG_INF, a))              \
  X(UNARY, ROUND_EVEN, CHEAP, ROUNDED(rint, _MM_FROUND_TO_NEAREST_INT, a))      \
  X(UNARY, ROUND_AWAY, COSTLY, round_away(a))                                   \
  X(UNARY, TO_SIGNED, COSTLY, to_signed(a))                                     \
  X(UNARY, TO_UNSIGNED, COSTLY, to_unsigned(a))                                 \
  X(UNARY, SQRT, COSTLY, SQUARE_ROOT(a))                                        \
  X(UNARY, RSQRT, COSTLY, 1 / SQUARE_ROOT(a))                                   \
  X(UNARY, CBRT, CALLED, SLEEF(cbrt, u10)(a))                                   \
  X(UNARY, LOG1P, CALLED, log_one_plus(a))                                      \
  X(UNARY, TAN, CALLED, SLEEF(tan, u10)(a))                                     \
  X(BINARY, ADD, CHEAP, a + x)                                                  \
  X(BINARY, SUBTRACT, CHEAP, a - x)                                             \
  X(BINARY, SUBTRACT_FROM, CHEAP, x - a)                                        \
  X(BINARY, MULTIPLY, CHEAP, (a * x))                                           \
  X(BINARY, DIVIDE, COSTLY, a / x)                                              \
  X(BINARY, DIVIDE_INTO, COSTLY, x / a)                                         \
  X(BINARY, MINIMUM, CHEAP, TG_PASTE(minimum_f, LANE_BITS)(a, x))               \
  X(BINARY, MAXIMUM, CHEAP, TG_PASTE(maximum_f, LANE_BITS)(a, x))               \
  X(BINARY, EQ, CHEAP, a == x)                                                  \
  X(BINARY, NE, CHEAP, a != x)                                                  \
  X(BINARY, LT, CHEAP, a < x)                                                   \
  X(BINARY, LE, CHEAP, a <= x)                                                  \
  X(BINARY, GT, CHEAP, a > x)                                                   \
  X(BINARY, GE, CHEAP, a >= x)                                                  \
  X(BINARY, REMAINDER, CALLED, remainder_of(a, x, live - i * LANES))            \
  X(BINARY, POWER, CALLED, SLEEF(pow, u10)(a, x))                               \
  X(BINARY, ATAN2, CALLED, SLEEF(atan2, u10)(a, x))                             \
  X(TERNARY, SUM, x + y)                                                        \
  X(TERNARY, DIFFERENCE, x - y)                                                 \
  X(TERNARY, PRODUCT, (x * y))                                                  \
  X(TERNARY, MULTIPLY_ADD, FMA(a, x, y))                                        \
  X(TERNARY, ADD_PRODUCT, FMA(x, y, a))                                         \
  X(TERNARY, MULTIPLY_SUBTRACT, FMA(a, x, -y))                                  \
  X(TERNARY, PRODUCT_LESS, FMA(x, y, -a))                                       \
  X(TERNARY, NEGATED_MULTIPLY_ADD, FMA(-a, x, y))                               \
  X(TERNARY, SUBTRACT_PRODUCT, FMA(-x, y, a))
