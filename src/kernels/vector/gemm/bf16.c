#define FORMAT FORMAT_BF16
#define KERNEL_NAME tg_gemm_bf16
#include "kernels/vector/gemm/kernel.h"
