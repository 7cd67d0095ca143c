/* What attention does around its two products. Strides count bytes. */
#pragma once

#include "kernels/isa.h"

/* Rows of scores on their way to weights. Each row has room for whole vectors. */
typedef struct tg_scores {
  int64_t rows, columns;
  char *data;
  int64_t stride;
  float scale;
  /* NULL, or adjacent elements of f32 or bf16 to add, or of i1 that say what to keep. */
  const char *mask;
  int64_t mask_stride;
  tg_dtype mask_dtype;
  /* Row r keeps only its first visible + r columns. */
  int64_t visible;
  float fill; /* replaces what is not kept */
  bool zero_masked_rows;
  bool narrows; /* the weights are bf16 */
} tg_scores;

/* A matrix of f32 or bf16 whose rows have adjacent elements. */
typedef struct tg_float_rows {
  char *data;
  int64_t rows, columns, stride;
  bool is_narrow;
} tg_float_rows;

struct tg_attention_kernels {
  /* Scales and masks the scores, and finds the greatest of each row that is not NaN. */
  void (*mask)(const tg_scores *scores, float *peaks);
  /* Replaces each with exp(score - peak), and each peak with what normalises its row. */
  void (*weigh)(const tg_scores *scores, float *peaks);
  /* Row r of `out` is factors[r] times that of `sums`, which has room for whole vectors. */
  void (*normalise)(const tg_float_rows *out, const char *sums, int64_t sums_stride,
                    const float *factors);
  bool (*is_finite)(const tg_float_rows *matrix);
};
TG_DECLARE_KERNELS(tg_attention_kernels);
