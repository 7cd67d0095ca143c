/* Stages on 64-bit integer lanes. */
#define LANE_BITS 64
#include "kernels/vector/chain/integer.h"

TG_INLINE half_i32 low_halves(vu32 v) { return __builtin_convertvector((vi64)v, half_i32); }
TG_INLINE half_f32 signed_to_single(vu32 v) { return __builtin_convertvector((vi64)v, half_f32); }
TG_INLINE half_f32 unsigned_to_single(vu32 v) { return __builtin_convertvector((vu64)v, half_f32); }

#define STAGES(X)                                                    \
  INTEGER_STAGES(X)                                                  \
  X(NARROWER, NARROW, low_halves)                                    \
  X(NARROWER, TO_SINGLE, signed_to_single)                           \
  X(NARROWER, UNSIGNED_TO_SINGLE, unsigned_to_single)                \
  X(UNARY, TO_FLOAT, COSTLY, __builtin_convertvector((vi64)a, vf64)) \
  X(UNARY, UNSIGNED_TO_FLOAT, COSTLY, __builtin_convertvector(a, vf64))

STAGES(DEFINE)

tg_stage_table TG_ISA_NAME(tg_i64_stages) = {STAGES(TABULATE)};
