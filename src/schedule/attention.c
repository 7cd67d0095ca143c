/* ttnn.scaled_dot_product_attention, in f32 and bf16. */
#include "plan/attention.h"
#include "schedule/scheduler.h"

enum { BATCH, HEAD, ROW, COLUMN };

static bool has_adjacent(const tg_view *view, int dim) {
  return view->strides[dim] == 1 || view->dims[dim] == 1;
}

/* Packing takes any strides. */
static tg_view packable_operand(tg_scheduler *s, const tg_value *value) {
  tg_view view = tg_operand_view(s, value);
  if (view.dims[COLUMN] == 1) view.strides[COLUMN] = 1;
  return view;
}

/* A mask with a single column is spread along the keys by a copy. */
static tg_view mask_operand(tg_scheduler *s, const tg_value *value, const tg_attention *a) {
  tg_view mask = tg_operand_along(s, value, COLUMN);
  if (mask.dims[COLUMN] != a->key.dims[ROW]) {
    tg_view column = mask;
    column.dims[COLUMN] = a->key.dims[ROW];
    column.strides[COLUMN] = 0;
    mask = tg_temporary(s, mask.dtype, tg_view_dims(&column));
    tg_add_copy(s, &mask, &column);
  }
  for (int d = BATCH; d <= ROW; d++) {
    if (mask.dims[d] == 1) mask.strides[d] = 0;
    mask.dims[d] = a->query.dims[d];
  }
  return mask;
}

/* Single query rows that share a key head become the rows of one head, which reads it once. */
static void merge_heads_into_rows(tg_attention *a) {
  int64_t group = a->query.dims[HEAD] / a->key.dims[HEAD];
  if (a->query.dims[ROW] > 1 || a->is_causal) return;
  tg_view *views[] = {&a->query, &a->mask, &a->out};
  for (size_t i = 0; i < TG_COUNT_OF(views); i++) {
    views[i]->dims[ROW] = group;
    views[i]->strides[ROW] = views[i]->strides[HEAD];
    views[i]->dims[HEAD] /= group;
    views[i]->strides[HEAD] *= group;
  }
}

/* Packing pays once enough rows use a head. */
static void choose_methods(tg_attention *a) {
  const tg_gemm_kernel *kernel = a->kernel;
  int64_t uses = a->query.dims[ROW] * (a->query.dims[HEAD] / a->key.dims[HEAD]);
  bool has_dots = has_adjacent(&a->key, COLUMN) && uses * 12 * kernel->group <= a->key.dims[COLUMN];
  a->key_method = has_dots ? TG_MATMUL_DOTS : TG_MATMUL_PACKING;
  bool has_panels = kernel->reads_in_place && has_adjacent(&a->value, COLUMN) &&
                    a->value.strides[ROW] != 0 && a->value.dims[COLUMN] % kernel->lanes == 0;
  a->value_method = has_panels && uses <= 32 ? TG_MATMUL_IN_PLACE : TG_MATMUL_PACKING;
}

static int64_t lay_out_scratch(tg_attention *a) {
  const int64_t keys = a->key.dims[ROW], width = a->value.dims[COLUMN];
  /* The odd line keeps the rows of a band in different cache sets. */
  a->scores_stride = tg_round_up(keys * (int64_t)sizeof(float), TG_ALIGNMENT) | TG_ALIGNMENT;
  a->sums_stride = tg_round_up(width * (int64_t)sizeof(float), TG_ALIGNMENT);
  a->band_rows = a->query.dims[ROW] <= TG_MAX_BAND_ROWS ? a->query.dims[ROW] : 24;
  if (a->key_method == TG_MATMUL_PACKING)
    a->values_offset = tg_panel_bytes(a->kernel, a->key.dims[COLUMN], keys);
  a->scores_offset = a->values_offset = tg_round_up(a->values_offset, TG_ALIGNMENT);
  if (a->value_method == TG_MATMUL_PACKING)
    a->scores_offset += tg_round_up(tg_panel_bytes(a->kernel, keys, width), TG_ALIGNMENT);
  a->sums_offset = a->scores_offset + a->band_rows * a->scores_stride;
  return a->sums_offset + a->band_rows * a->sums_stride;
}

bool tg_plan_attention(tg_scheduler *s, const tg_op *op) {
  tg_attention *a = TG_NEW(tg_plan_scope(s), tg_attention);
  a->kernel = tg_gemm_kernel_for(tg_result_type(op)->dtype);
  a->scale = (float)tg_get_real(op, TG_KEY_SCALE);
  a->fill = (float)tg_get_real(op, TG_KEY_MASK_FILL);
  a->is_causal = tg_get_int(op, TG_KEY_IS_CAUSAL);
  a->zero_masked_rows = tg_get_int(op, TG_KEY_ZERO_MASKED_ROWS);
  const tg_view result = tg_result_view(s, op->results[0]);
  const bool is_direct = has_adjacent(&result, COLUMN);
  const tg_view out = is_direct ? result : tg_temporary(s, result.dtype, tg_view_dims(&result));
  a->out = out;
  a->query = tg_operand_along(s, op->operands[0], COLUMN);
  a->key = packable_operand(s, op->operands[1]);
  a->value = packable_operand(s, op->operands[2]);
  if (op->operand_count > 3) a->mask = mask_operand(s, op->operands[3], a);
  merge_heads_into_rows(a);
  choose_methods(a);

  tg_step *step = tg_add_step(s, TG_STEP_ATTENTION, a);
  tg_step_reads(s, step, &a->query);
  tg_step_reads(s, step, &a->key);
  tg_step_reads(s, step, &a->value);
  if (a->mask.buffer) tg_step_reads(s, step, &a->mask);
  tg_step_writes(s, step, &a->out);
  step->scratch_bytes = lay_out_scratch(a);
  double matrices = (double)(a->query.dims[BATCH] * a->query.dims[HEAD]);
  double rows = (double)a->query.dims[ROW], keys = (double)a->key.dims[ROW];
  double widths = (double)(a->key.dims[COLUMN] + a->value.dims[COLUMN]);
  step->flops = 2 * matrices * rows * keys * widths;
  a->nanoseconds = matrices * (100 + (rows + 4) * (keys + 16) * widths / 100);
  if (!is_direct) tg_add_copy(s, &result, &out);
  return true;
}
