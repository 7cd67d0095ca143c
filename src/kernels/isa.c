#include "kernels/isa.h"

#include <stdlib.h>
#include <string.h>

tg_isa tg_active_isa;
bool tg_has_bf16_dot, tg_has_int8_dot;

static const char *const names[] = {"baseline", "neon", "avx2", "avx512"};

const char *tg_isa_name(tg_isa isa) { return names[isa]; }

static bool cpu_has(tg_isa isa) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (isa == TG_ISA_AVX512)
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  if (isa == TG_ISA_AVX2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#elif defined(__aarch64__)
  if (isa == TG_ISA_NEON) return true;
#endif
  return isa == TG_ISA_BASELINE;
}

[[gnu::constructor]] static void choose_isa(void) {
  const char *cap = getenv("TEGULA_ISA");
  tg_isa isa = TG_ISA_AVX512;
  for (size_t i = 0; cap && i < TG_COUNT_OF(names); i++)
    if (!strcmp(cap, names[i])) isa = (tg_isa)i;
  while (!cpu_has(isa)) isa--;
  tg_active_isa = isa;
#if defined(__x86_64__)
  tg_has_bf16_dot = isa == TG_ISA_AVX512 && __builtin_cpu_supports("avx512bf16");
  tg_has_int8_dot = isa == TG_ISA_AVX512 && __builtin_cpu_supports("avx512vnni");
#endif
}
