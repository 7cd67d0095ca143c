#include "kernels/gemm.h"

#if defined(__AVX512F__)
#define FORMAT FORMAT_BF16_PAIRS
#define KERNEL_NAME tg_gemm_bf16_pairs
#include "kernels/vector/gemm/kernel.h"
#else
/* Never chosen, as only AVX-512 has the instruction. */
const tg_gemm_kernel TG_ISA_NAME(tg_gemm_bf16_pairs) = {};
#endif
