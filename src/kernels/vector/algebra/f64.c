#define REAL_BITS 64
#include "kernels/vector/algebra/fft.h"
#include "kernels/vector/algebra/triangular.h"
