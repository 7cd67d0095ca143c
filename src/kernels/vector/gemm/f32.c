#define FORMAT FORMAT_F32
#define KERNEL_NAME tg_gemm_f32
#include "kernels/vector/gemm/kernel.h"
