#include "kernels/fft.h"
#include "kernels/triangular.h"

#define TYPED(name, suffix) TG_PASTE(TG_ISA_NAME(name), suffix)
#define DEFINE_TABLE(name)                                       \
  extern const struct name TYPED(name, _f32), TYPED(name, _f64); \
  const struct name##s TG_ISA_NAME(name##s) = {&TYPED(name, _f32), &TYPED(name, _f64)}

DEFINE_TABLE(tg_fft_kernel);
DEFINE_TABLE(tg_triangular_kernel);
