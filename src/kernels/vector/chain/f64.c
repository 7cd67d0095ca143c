/* Stages on f64 lanes. */
#define LANE_BITS 64
#include "kernels/vector/chain/floating.h"

#include <math.h>

TG_INLINE half_f32 to_single(vu32 v) { return __builtin_convertvector((vf64)v, half_f32); }

/* SLEEF's overflows for the largest arguments, where the 1 is lost anyway. */
TG_INLINE vf64 log_one_plus(vf64 x) {
  vi64 is_huge = x > 0x1p1000;
  vf64 y = SLEEF(log1p, u10)(SELECT(is_huge, x * 0x1p-100, x));
  return SELECT(is_huge, y + 100 * M_LN2, y);
}

TG_INLINE vf64 logistic(vf64 x) {
  vf64 small = SLEEF(exp, u10)(-magnitude(x));
  return SELECT(x < 0, small, SPLAT(1)) / (1 + small);
}

TG_INLINE vf64 gelu_tanh(vf64 x) {
  return x * logistic(M_2_SQRTPI * M_SQRT2 * (x + 0.044715 * x * x * x));
}

#define STAGES(X)                                                          \
  FLOAT_STAGES(X)                                                          \
  X(NARROWER, NARROW, to_single)                                           \
  X(UNARY, SIN, CALLED, SLEEF(sin, u10)(a))                                \
  X(UNARY, COS, CALLED, SLEEF(cos, u10)(a))                                \
  X(UNARY, EXP, CALLED, SLEEF(exp, u10)(a))                                \
  X(UNARY, EXPM1, CALLED, SLEEF(expm1, u10)(a))                            \
  X(UNARY, ERFC, CALLED, SLEEF(erfc, u15)(a))                              \
  X(UNARY, LOG, CALLED, SLEEF(log, u10)(a))                                \
  X(UNARY, TANH, CALLED, SLEEF(tanh, u10)(a))                              \
  X(UNARY, ERF, CALLED, SLEEF(erf, u10)(a))                                \
  X(UNARY, LOGISTIC, CALLED, logistic(a))                                  \
  X(UNARY, SILU, CALLED, (a * logistic(a)))                                \
  X(UNARY, GELU, CALLED, 0.5 * a * (vf64)SLEEF(erfc, u15)(a * -M_SQRT1_2)) \
  X(UNARY, GELU_TANH, CALLED, gelu_tanh(a))

STAGES(DEFINE)

tg_stage_table TG_ISA_NAME(tg_f64_stages) = {STAGES(TABULATE)};
