#define REAL_BITS 32
#include "kernels/vector/algebra/fft.h"
#include "kernels/vector/algebra/triangular.h"
