/* Stages on f32 lanes. */
#define LANE_BITS 32
#include "kernels/vector/chain/floating.h"
#include "kernels/vector/narrow.h"

TG_INLINE vf64 to_double(half_i32 v) {
#if defined(__AVX512F__)
  return _mm512_cvtps_pd((__m256)v);
#else
  return __builtin_convertvector((half_f32)v, vf64);
#endif
}

/* log(1 + x), corrected by what the sum lost to rounding. */
TG_INLINE vf32 log_one_plus(vf32 x) {
  vf32 sum = 1 + x, lost = (x - (sum - 1)) / sum, rough = log_f32(sum);
  return SELECT(x == 0, x, SELECT(magnitude(lost) <= 1, rough + lost, rough));
}

#define STAGES(X)                             \
  FLOAT_STAGES(X)                             \
  X(WIDENER, WIDEN, to_double)                \
  X(UNARY, ROUND_BF16, CHEAP, round_bf16(a))  \
  X(UNARY, ROUND_F16, CHEAP, round_f16(a))    \
  X(UNARY, EXP, COSTLY, exp_f32(a))           \
  X(UNARY, LOG, COSTLY, log_f32(a))           \
  X(UNARY, TANH, COSTLY, tanh_f32(a))         \
  X(UNARY, ERF, COSTLY, erf_f32(a))           \
  X(UNARY, LOGISTIC, COSTLY, logistic_f32(a)) \
  X(UNARY, SILU, COSTLY, silu_f32(a))         \
  X(UNARY, GELU, COSTLY, gelu_f32(a))         \
  X(UNARY, GELU_TANH, COSTLY, gelu_tanh_f32(a))

STAGES(DEFINE)

tg_stage_table TG_ISA_NAME(tg_f32_stages) = {STAGES(TABULATE)};
