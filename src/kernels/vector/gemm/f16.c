#define FORMAT FORMAT_F16
#define KERNEL_NAME tg_gemm_f16
#include "kernels/vector/gemm/kernel.h"
