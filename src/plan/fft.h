/* An FFT step is one pass of a Fourier transform: along one dimension, or half of a long one, or
 * between the spectra of a real line and of the complex line that has the same bytes. */
#pragma once

#include "kernels/fft.h"
#include "plan/step.h"

typedef struct tg_fft {
  tg_view to, from; /* dense */
  const struct tg_fft_kernel *kernel;
  int number_bytes;
  tg_transform transform;
  /* Each of `groups` blocks of the tensor holds `lines` lines. */
  int64_t groups, lines;
  const char *turns; /* for each vector of lines in a group, if there are lane_turns */
  /* If not NULL, the step untangles `lines` spectra, and `transform` has only a length and a
   * direction. */
  const void *weights;
} tg_fft;
