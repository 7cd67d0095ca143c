/* How close a result is to the reference's. */
#pragma once

#include "ir/type.h"

typedef struct tg_accuracy {
  bool is_measured;
  /* Pearson's correlation over the elements that are finite in both. It is 1 for equal tensors,
   * and NaN if they differ and one is constant. */
  double pcc;
  /* The largest difference: NaN if the NaNs are in different places, infinite if infinities are. */
  double atol;
  double relative; /* the norm of the differences over the norm of the reference */
} tg_accuracy;

typedef struct tg_thresholds {
  double min_pcc, max_atol;
} tg_thresholds;

tg_accuracy tg_measure(const tg_type *type, const void *actual, const void *expected);

/* The worse of each figure. */
tg_accuracy tg_worse(tg_accuracy a, tg_accuracy b);

/* Which threshold is missed, or NULL. */
const char *tg_shortfall(tg_scope *scope, tg_accuracy accuracy, tg_thresholds thresholds);
