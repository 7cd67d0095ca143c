/* The attention step. It takes a band of query rows at a time through both products, so that only
 * that band's scores exist, in scratch. */
#pragma once

#include "plan/matmul.h"

constexpr int TG_MAX_BAND_ROWS = 32;

typedef struct tg_attention {
  const tg_gemm_kernel *kernel;
  /* Each is [batch, head, row, column]. The query, the mask and `out` have adjacent columns. The
   * mask has the shape of the scores, or no buffer. */
  tg_view query, key, value, mask, out;
  float scale, fill;
  bool is_causal, zero_masked_rows;

  tg_matmul_method key_method, value_method;
  int64_t band_rows;
  /* In bytes. In scratch, the key's panels come first. */
  int64_t values_offset, scores_offset, scores_stride, sums_offset, sums_stride;
  double nanoseconds;
} tg_attention;
