/* Calling SLEEF on this instruction set's vectors. */
#pragma once

#include "kernels/vector/vector.h"

#include <sleef.h>

/* SLEEF names a function by its element type, lanes, accuracy and instruction set. */
#if defined(__AVX512F__)
#define SLEEF_ISA avx512f
#elif defined(__AVX2__)
#define SLEEF_ISA avx2
#elif defined(__x86_64__)
#define SLEEF_ISA sse2
#else
#define SLEEF_ISA advsimd
#endif
#if VECTOR_BYTES == 64
#define SLEEF_LANES_32 f16_
#define SLEEF_LANES_64 d8_
#elif VECTOR_BYTES == 32
#define SLEEF_LANES_32 f8_
#define SLEEF_LANES_64 d4_
#else
#define SLEEF_LANES_32 f4_
#define SLEEF_LANES_64 d2_
#endif
#define SLEEF_FOR(bits, name, accuracy) \
  TG_PASTE(TG_PASTE(Sleef_##name, TG_PASTE(SLEEF_LANES_, bits)), TG_PASTE(accuracy, SLEEF_ISA))
