#include "plan/attention.h"

#include "kernels/attention.h"
#include "runtime/parallel.h"

#include <math.h>

/* The key head whose panels are in a worker's scratch. */
typedef struct loaded_head {
  int64_t number;
  bool has_finite_values;
} loaded_head;

typedef struct attention_run {
  const tg_attention *attention;
  const tg_frame *frame;
  int64_t bands;
  loaded_head loaded[TG_MAX_THREADS];
} attention_run;

/* Some rows of one head. The pointers are to its first row, and to its key and value matrices. */
typedef struct band {
  int64_t row, rows;
  char *query, *key, *value, *mask, *out, *scratch;
} band;

static int64_t stride_bytes(const tg_view *view, int dim) {
  return view->strides[dim] * tg_bytes_of(view->dtype);
}

static char *row_address(const tg_frame *frame, const tg_view *view, int64_t batch, int64_t head,
                         int64_t row) {
  int64_t offset = batch * view->strides[0] + head * view->strides[1] + row * view->strides[2];
  return tg_view_address(frame, view) + offset * tg_bytes_of(view->dtype);
}

static void pack_head(const tg_attention *a, const band *b) {
  const tg_view *key = &a->key, *value = &a->value;
  if (a->key_method == TG_MATMUL_PACKING)
    a->kernel->pack(b->scratch, b->key, key->dims[3], key->dims[2], key->strides[3],
                    key->strides[2]);
  if (a->value_method == TG_MATMUL_PACKING)
    a->kernel->pack(b->scratch + a->values_offset, b->value, value->dims[2], value->dims[3],
                    value->strides[2], value->strides[3]);
}

static bool has_finite_values(const tg_attention *a, const band *b) {
  const int64_t *dims = a->value.dims;
  tg_float_rows values = {b->value, dims[2], dims[3], stride_bytes(&a->value, 2),
                          a->value.dtype == TG_BF16};
  if (a->value_method == TG_MATMUL_PACKING) {
    values.data = b->scratch + a->values_offset;
    values.rows = 1;
    values.columns = tg_panel_bytes(a->kernel, dims[2], dims[3]) / a->kernel->element_bytes;
  }
  return TG_KERNELS(tg_attention_kernels)->is_finite(&values);
}

/* Sets the columns of `gemm` to a panel of a packed matrix, using no more than `wanted` in all. */
static void select_panel(const tg_gemm_kernel *kernel, const char *panels, int64_t depth,
                         int64_t columns, int64_t column, int64_t wanted, tg_gemm *gemm) {
  gemm->columns = tg_min(kernel->panel_columns, wanted - column);
  gemm->panel = panels + tg_panel_bytes(kernel, depth, column);
  gemm->panel_stride = tg_panel_bytes(kernel, 1, tg_min(kernel->panel_columns, columns - column));
}

static void score(const tg_attention *a, const band *b, const tg_scores *scores) {
  const int64_t depth = a->key.dims[3], query_stride = stride_bytes(&a->query, 2);
  if (a->key_method == TG_MATMUL_DOTS) {
    a->kernel->multiply_dots(&(tg_dots){.rows = b->rows,
                                        .columns = scores->columns,
                                        .depth = depth,
                                        .left = b->query,
                                        .left_stride = query_stride,
                                        .right = b->key,
                                        .right_stride = stride_bytes(&a->key, 2),
                                        .out = scores->data,
                                        .out_stride = scores->stride});
    return;
  }
  tg_gemm gemm = {.rows = b->rows,
                  .depth = depth,
                  .left = b->query,
                  .left_stride = query_stride,
                  .out_stride = scores->stride};
  for (int64_t c = 0; c < scores->columns; c += a->kernel->panel_columns) {
    select_panel(a->kernel, b->scratch, depth, a->key.dims[2], c, scores->columns, &gemm);
    gemm.out = scores->data + c * sizeof(float);
    a->kernel->multiply(&gemm);
  }
}

static void sum_values(const tg_attention *a, const band *b, const tg_scores *weights) {
  const int64_t keys = a->value.dims[2], width = a->value.dims[3];
  tg_gemm gemm = {.rows = b->rows,
                  .depth = weights->columns,
                  .left = weights->data,
                  .left_stride = weights->stride,
                  .out_stride = a->sums_stride};
  for (int64_t c = 0; c < width; c += a->kernel->panel_columns) {
    select_panel(a->kernel, b->scratch + a->values_offset, keys, width, c, width, &gemm);
    if (a->value_method == TG_MATMUL_IN_PLACE) {
      gemm.panel = b->value + c * a->kernel->element_bytes;
      gemm.panel_stride = stride_bytes(&a->value, 2);
    }
    gemm.out = b->scratch + a->sums_offset + c * sizeof(float);
    a->kernel->multiply(&gemm);
  }
}

/* Whether the masked scores would get weights of exactly zero. */
static bool is_fill_negligible(float fill, const float *peaks, int64_t rows) {
  for (int64_t r = 0; r < rows && fill != -INFINITY; r++)
    if (!(fill - peaks[r] < -110)) return false;
  return true;
}

/* Causal rows leave out the keys past their band, unless those would change the result. */
static void attend(const tg_attention *a, const band *b, bool may_skip) {
  const struct tg_attention_kernels *kernels = TG_KERNELS(tg_attention_kernels);
  const int64_t keys = a->key.dims[2];
  tg_scores scores = {.rows = b->rows,
                      .columns = may_skip ? tg_min(keys, b->row + b->rows) : keys,
                      .data = b->scratch + a->scores_offset,
                      .stride = a->scores_stride,
                      .scale = a->scale,
                      .mask = b->mask,
                      .mask_stride = stride_bytes(&a->mask, 2),
                      .mask_dtype = a->mask.dtype,
                      .visible = a->is_causal ? b->row + 1 : keys,
                      .fill = a->fill,
                      .zero_masked_rows = a->zero_masked_rows,
                      .narrows = a->out.dtype == TG_BF16};
  float peaks[TG_MAX_BAND_ROWS];
  for (;; scores.columns = keys) {
    score(a, b, &scores);
    kernels->mask(&scores, peaks);
    if (scores.columns == keys || is_fill_negligible(a->fill, peaks, b->rows)) break;
  }
  kernels->weigh(&scores, peaks);
  sum_values(a, b, &scores);
  tg_float_rows out = {b->out, b->rows, a->out.dims[3], stride_bytes(&a->out, 2), scores.narrows};
  kernels->normalise(&out, b->scratch + a->sums_offset, a->sums_stride, peaks);
}

static void run_bands(void *context, int64_t begin, int64_t end, int worker) {
  attention_run *run = context;
  const tg_attention *a = run->attention;
  const int64_t heads = a->query.dims[1], rows = a->query.dims[2], group = heads / a->key.dims[1];
  loaded_head *loaded = &run->loaded[worker];
  for (int64_t task = begin; task < end; task++) {
    int64_t matrix = task / run->bands, batch = matrix / heads, head = matrix % heads;
    int64_t row = task % run->bands * a->band_rows;
    band b = {.row = row,
              .rows = tg_min(a->band_rows, rows - row),
              .query = row_address(run->frame, &a->query, batch, head, row),
              .key = row_address(run->frame, &a->key, batch, head / group, 0),
              .value = row_address(run->frame, &a->value, batch, head / group, 0),
              .mask =
                  a->mask.buffer ? row_address(run->frame, &a->mask, batch, head, row) : nullptr,
              .out = row_address(run->frame, &a->out, batch, head, row),
              .scratch = tg_scratch(run->frame, worker)};
    bool has_keys_to_skip = a->is_causal && a->band_rows < a->key.dims[2];
    if (loaded->number != matrix / group) {
      pack_head(a, &b);
      *loaded = (loaded_head){matrix / group, has_keys_to_skip && has_finite_values(a, &b)};
    }
    attend(a, &b, loaded->has_finite_values);
  }
}

void tg_run_attention(const tg_step *step, tg_frame *frame) {
  const tg_attention *a = step->detail;
  attention_run run;
  run.attention = a;
  run.frame = frame;
  run.bands = tg_ceil_div(a->query.dims[2], a->band_rows);
  for (int w = 0; w < frame->threads; w++) run.loaded[w].number = -1;
  tg_parallel_for(frame, a->query.dims[0] * a->query.dims[1] * run.bands, a->nanoseconds, run_bands,
                  &run);
}
