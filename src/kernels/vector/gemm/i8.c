#define FORMAT FORMAT_I8
#define KERNEL_NAME tg_gemm_i8
#include "kernels/vector/gemm/kernel.h"
