#include "plan/scatter.h"
#include "ir/attr_views.h"
#include "schedule/combiners.h"
#include "schedule/scheduler.h"

enum { FEWEST_IN_INNER_LOOP = 16, MOST_PARTS = 16, SMALLEST_PART = 1 << 14, UPDATES_PER_SUM = 6 };

static bool choose_kernel(tg_scatter *scatter, tg_region_kind kind, tg_dtype dtype) {
  const struct tg_scatter_kernels *kernels = TG_KERNELS(tg_scatter_kernels);
  scatter->operation = tg_region_name(kind);
  scatter->dtype = tg_part_dtype(dtype);
  if (kind == TG_REGION_SECOND) {
    int bytes = tg_bytes_of(dtype);
    scatter->dtype = bytes == 1 ? TG_U8 : bytes == 2 ? TG_U16 : bytes == 4 ? TG_U32 : TG_U64;
    scatter->kernel = kernels->replacing(scatter->dtype);
    return true;
  }
  tg_combiner combiner;
  if (!tg_combiner_for(kind, &combiner) ||
      !tg_is_computable(kind == TG_REGION_ADD ? scatter->dtype : dtype))
    return false;
  scatter->kernel = kernels->combining(combiner, scatter->dtype);
  return true;
}

/* Appends an inner axis, as part of the one before if it continues that. */
static void add_axis(tg_scope *scope, tg_scatter_axes *axes, tg_scatter_axis axis) {
  if (axis.size == 1) return;
  const tg_scatter_axis *outer = axes->count ? &axes->items[axes->count - 1] : nullptr;
  if (outer && outer->target == axis.target * axis.size &&
      outer->update == axis.update * axis.size && outer->index == axis.index * axis.size)
    axis.size *= axes->items[--axes->count].size;
  TG_PUSH(scope, *axes, axis);
}

/* The dimensions of the updates that follow those of the indices. */
static void add_batch_axes(tg_scope *scope, tg_scatter *scatter, const tg_indexing *numbers) {
  const tg_view *updates = &scatter->updates;
  for (int d = 0, index_dim = 0; d < updates->rank; d++) {
    if (tg_ints_contain(numbers->window_dims, d)) continue;
    index_dim += index_dim == numbers->index_vector_dim;
    tg_scatter_axis axis = {updates->dims[d], 0, updates->strides[d],
                            scatter->indices.strides[index_dim]};
    int pair = tg_ints_find(numbers->indices_batching_dims, index_dim++);
    if (pair >= 0) axis.target = scatter->target.strides[numbers->operand_batching_dims.at[pair]];
    add_axis(scope, pair >= 0 ? &scatter->apart : &scatter->ordered, axis);
  }
}

/* The window's dimensions become the run, while they are contiguous, and then axes. */
static void add_window(tg_scope *scope, tg_scatter *scatter, const tg_indexing *numbers) {
  const tg_view *target = &scatter->target, *updates = &scatter->updates;
  tg_scatter_axis window[TG_MAX_RANK];
  for (int d = 0, next = 0; d < target->rank; d++) {
    window[d] = (tg_scatter_axis){1, target->strides[d], 0, 0};
    if (tg_ints_contain(numbers->collapsed_dims, d) ||
        tg_ints_contain(numbers->operand_batching_dims, d))
      continue;
    int64_t update_dim = numbers->window_dims.at[next++];
    window[d].size = updates->dims[update_dim];
    window[d].update = updates->strides[update_dim];
  }
  bool has_vector = numbers->index_vector_dim < scatter->indices.rank;
  int64_t vector_stride = has_vector ? scatter->indices.strides[numbers->index_vector_dim] : 0;
  for (int i = 0; i < numbers->index_map.count; i++) {
    int64_t d = numbers->index_map.at[i];
    TG_PUSH(
        scope, scatter->terms,
        (tg_scatter_term){i * vector_stride, target->dims[d] - window[d].size, window[d].target});
  }

  int rank = target->rank;
  scatter->run = 1;
  scatter->runs_are_aligned = true;
  for (; rank; rank--) {
    tg_scatter_axis axis = window[rank - 1];
    if (axis.size == 1) continue;
    if (axis.target != scatter->run || axis.update != scatter->run) break;
    scatter->run *= axis.size;
    scatter->runs_are_aligned &= !tg_ints_contain(numbers->index_map, rank - 1);
  }
  for (int d = 0; d < rank; d++)
    add_axis(scope, tg_ints_contain(numbers->index_map, d) ? &scatter->ordered : &scatter->apart,
             window[d]);
}

static void count_in_parts(tg_scatter *scatter, int parts) {
  scatter->run *= parts;
  TG_EACH(axis, scatter->apart) {
    axis->target *= parts;
    axis->update *= parts;
  }
  TG_EACH(axis, scatter->ordered) {
    axis->target *= parts;
    axis->update *= parts;
  }
  TG_EACH(term, scatter->terms) term->stride *= parts;
}

/* Each call of the kernel takes part of the innermost ordered axis, so that should be long. */
static void lengthen_inner_loop(tg_scope *scope, tg_scatter *scatter) {
  tg_scatter_axes *apart = &scatter->apart, *ordered = &scatter->ordered;
  int64_t size = ordered->count ? ordered->items[ordered->count - 1].size : 1;
  if (size < FEWEST_IN_INNER_LOOP && apart->count && apart->items[apart->count - 1].size > size) {
    apart->count--;
    TG_PUSH(scope, *ordered, apart->items[apart->count]);
  }
  if (!ordered->count) TG_PUSH(scope, *ordered, (tg_scatter_axis){.size = 1});
}

/* The number of parts hangs on shapes alone, so that the result does not on threads. */
static void cut_into_parts(tg_scheduler *s, tg_scatter *scatter) {
  int64_t count = tg_view_count(&scatter->target), updates = tg_view_count(&scatter->updates);
  int64_t most = tg_min(MOST_PARTS, updates / tg_max(SMALLEST_PART, UPDATES_PER_SUM * count));
  if (most < 2 || scatter->apart.count || tg_bytes_of(scatter->dtype) < 4) return;
  scatter->parts = 1LL << (63 - __builtin_clzll(most));
  scatter->sums = tg_temporary(s, scatter->target.dtype,
                               TG_INTS(scatter->parts - 1, tg_round_up(count, TG_ALIGNMENT)));
  /* Only -0 leaves every float as it was. */
  scatter->zeros = scatter->dtype == TG_F64   ? 1ULL << 63
                   : scatter->dtype == TG_F32 ? 0x8000000080000000
                                              : 0;
}

bool tg_plan_scatter(tg_scheduler *s, const tg_op *op) {
  tg_scope *scope = tg_plan_scope(s);
  tg_dtype dtype = tg_result_type(op)->dtype;
  tg_scatter *scatter = TG_NEW(scope, tg_scatter);
  if (dtype != tg_operand_type(op, 0)->dtype ||
      !choose_kernel(scatter, tg_region_kind_of(op), dtype))
    return false;
  scatter->target = tg_dense_result(s, op->results[0]);
  tg_view operand = tg_operand_view(s, op->operands[0]);
  tg_add_copy(s, &scatter->target, &operand);
  if (!tg_element_count(tg_operand_type(op, 2))) return true;

  tg_indexing numbers = tg_indexing_of(op);
  int window_rank = numbers.window_dims.count;
  scatter->indices = tg_operand_view(s, op->operands[1]);
  scatter->updates = window_rank ? tg_operand_along(s, op->operands[2],
                                                    (int)numbers.window_dims.at[window_rank - 1])
                                 : tg_operand_view(s, op->operands[2]);
  add_batch_axes(scope, scatter, &numbers);
  add_window(scope, scatter, &numbers);
  count_in_parts(scatter, tg_bytes_of(dtype) / tg_bytes_of(scatter->dtype));
  lengthen_inner_loop(scope, scatter);
  if (tg_region_kind_of(op) == TG_REGION_ADD) cut_into_parts(s, scatter);

  tg_step *step = tg_add_step(s, TG_STEP_SCATTER, scatter);
  tg_step_reads(s, step, &scatter->target);
  tg_step_writes(s, step, &scatter->target);
  step->bytes = (double)tg_byte_count(tg_operand_type(op, 2)); /* it touches only what it updates */
  if (scatter->parts) tg_step_writes(s, step, &scatter->sums);
  tg_step_reads(s, step, &scatter->indices);
  tg_step_reads(s, step, &scatter->updates);
  return true;
}
