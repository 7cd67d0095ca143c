#include "kernels/gemm.h"

#define DECLARE_FORMAT(name) \
  extern const tg_gemm_kernel name##_baseline, name##_neon, name##_avx2, name##_avx512

DECLARE_FORMAT(tg_gemm_f32);
DECLARE_FORMAT(tg_gemm_f64);
DECLARE_FORMAT(tg_gemm_bf16);
DECLARE_FORMAT(tg_gemm_bf16_pairs);
DECLARE_FORMAT(tg_gemm_f16);
DECLARE_FORMAT(tg_gemm_i8);

const tg_gemm_kernel *tg_gemm_kernel_for(tg_dtype dtype) {
  switch (dtype) {
  case TG_F32: return TG_KERNELS(tg_gemm_f32);
  case TG_F64: return TG_KERNELS(tg_gemm_f64);
  case TG_F16: return TG_KERNELS(tg_gemm_f16);
  case TG_I8: return TG_KERNELS(tg_gemm_i8);
  case TG_BF16: {
    const tg_gemm_kernel *pairs = TG_KERNELS(tg_gemm_bf16_pairs);
    return tg_has_bf16_dot && pairs->multiply ? pairs : TG_KERNELS(tg_gemm_bf16);
  }
  default: return nullptr;
  }
}
