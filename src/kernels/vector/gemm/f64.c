#define FORMAT FORMAT_F64
#define KERNEL_NAME tg_gemm_f64
#include "kernels/vector/gemm/kernel.h"
