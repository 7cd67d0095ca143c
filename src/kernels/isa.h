/* Choosing among instruction sets.
 *
 * Each file under kernels/vector/ is compiled once for each set. It defines a table of functions
 * named TG_ISA_NAME(table); its header in kernels/ declares them with TG_DECLARE_KERNELS, and
 * callers reach the one in use with TG_KERNELS(table). */
#pragma once

#include "base/common.h"

typedef enum tg_isa { TG_ISA_BASELINE, TG_ISA_NEON, TG_ISA_AVX2, TG_ISA_AVX512 } tg_isa;

/* The best set that the CPU has, capped by TEGULA_ISA. Fixed when the library loads. */
extern tg_isa tg_active_isa;
/* Extensions of the active set, for functions that carry a `target` attribute. */
extern bool tg_has_bf16_dot, tg_has_int8_dot;

const char *tg_isa_name(tg_isa isa);

#define TG_ISA_NAME(table) TG_PASTE(table##_, TG_ISA_SUFFIX)
#define TG_DECLARE_KERNELS(table) \
  extern const struct table table##_baseline, table##_neon, table##_avx2, table##_avx512

#if defined(TG_SINGLE_ISA)
#define TG_KERNELS(table) (&TG_PASTE(table##_, TG_SINGLE_ISA))
#elif defined(__x86_64__)
#define TG_KERNELS(table)                           \
  (tg_active_isa == TG_ISA_AVX512 ? &table##_avx512 \
   : tg_active_isa == TG_ISA_AVX2 ? &table##_avx2   \
                                  : &table##_baseline)
#elif defined(__aarch64__)
#define TG_KERNELS(table) (tg_active_isa == TG_ISA_NEON ? &table##_neon : &table##_baseline)
#else
#define TG_KERNELS(table) (&table##_baseline)
#endif
