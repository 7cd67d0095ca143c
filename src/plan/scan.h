/* A scan step: a running sum, product, extreme or logaddexp along one dimension. */
#pragma once

#include "kernels/scan.h"
#include "plan/step.h"

typedef struct tg_scan {
  tg_view to, from; /* dense */
  int dim;
  const char *operation;
  tg_lines lines;
  bool is_along_rows;
  tg_scan_tile tile; /* its type, direction, identity and first carry */
  struct tg_scan_kernel kernel;
  /* A few long rows are cut into pieces for threads. Their totals are found and scanned first. */
  int64_t pieces;
  struct tg_scan_kernel carry_kernel;
  double nanoseconds;
} tg_scan;

enum { TG_SCAN_MOST_PIECES = 256 };
