/* Stages on f32 lanes. */
#define LANE_BITS 32
#include "kernels/vector/chain/floating.h"
#include "kernels/vector/chain/row_loops.h"
#include "kernels/vector/math/trigonometry.h"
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

#if HAS_FMA
TG_INLINE vi32 is_far(vf32 x) { return magnitude(x) > LARGEST_REDUCED_ANGLE; }

TG_INLINE bool has_far_angle(const vu32 *r, int64_t live) {
  vu32 far = {};
  COSTLY(far |= (vu32)is_far((vf32)r[i]) & LIVE_LANES(live - i * LANES))
  return is_any_set(far);
}

/* An element's result is the same whichever stage its neighbours send it to. */
#define WAVE(op, name, quarter_turns)                                                        \
  UNARY(FAR_##op, CALLED,                                                                    \
        SELECT(is_far(a), (vf32)SLEEF(name, u10)(a), turned_sine(a, quarter_turns)))         \
  CUSTOM(                                                                                    \
      op, if (has_far_angle(r, live)) {                                                      \
        stage_FAR_##op##_0(stage, addresses, at, live, end, r0, r1, r2, r3, r4, r5, r6, r7); \
        return;                                                                              \
      } COSTLY(r[i] = (vu32)turned_sine((vf32)r[i], quarter_turns)))
#define INLINE_WITH_FMA(op, name, accuracy) UNARY(op, COSTLY, name##_f32(a))
#else
#define INLINE_WITH_FMA(op, name, accuracy) UNARY(op, CALLED, SLEEF(name, accuracy)(a))
#define WAVE(op, name, quarter_turns) UNARY(op, CALLED, SLEEF(name, u10)(a))
#endif
#define WAVE_FORMS UNARY_FORMS
#define INLINE_WITH_FMA_FORMS UNARY_FORMS

#define STAGES(X)                             \
  FLOAT_STAGES(X)                             \
  X(WIDENER, WIDEN, to_double)                \
  X(UNARY, ROUND_BF16, CHEAP, round_bf16(a))  \
  X(UNARY, ROUND_F16, CHEAP, round_f16(a))    \
  X(WAVE, SIN, sin, 0)                        \
  X(WAVE, COS, cos, 1)                        \
  X(INLINE_WITH_FMA, EXPM1, expm1, u10)       \
  X(INLINE_WITH_FMA, ERFC, erfc, u15)         \
  X(UNARY, EXP, COSTLY, exp_f32(a))           \
  X(ROW_LOOP, SUM_EXPS)                       \
  X(ROW_LOOP, KEEP_AND_SUM_EXPS)              \
  X(ROW_LOOP, SUM_DEVIATIONS)                 \
  X(ROW_LOOP, NORMALISE)                      \
  X(UNARY, LOG, COSTLY, log_f32(a))           \
  X(UNARY, TANH, COSTLY, tanh_f32(a))         \
  X(UNARY, ERF, COSTLY, erf_f32(a))           \
  X(UNARY, LOGISTIC, COSTLY, logistic_f32(a)) \
  X(UNARY, SILU, COSTLY, silu_f32(a))         \
  X(UNARY, GELU, COSTLY, gelu_f32(a))         \
  X(UNARY, GELU_TANH, COSTLY, gelu_tanh_f32(a))

STAGES(DEFINE)

tg_stage_table TG_ISA_NAME(tg_f32_stages) = {STAGES(TABULATE)};
