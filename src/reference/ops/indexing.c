/* Gather and scatter. Both pair each element of a tensor of slices with one of the operand. */
#include "ir/attr_views.h"
#include "reference/fold.h"
#include "reference/view.h"

typedef struct slice_walk {
  tg_indexing numbers;
  tg_strided indices;
  tg_ints slice_dims; /* the operand's dimensions that a slice spans */
  tg_ints batch_dims; /* the indices' dimensions, but for the index vector's */
  int64_t batch_sizes[TG_MAX_RANK], batch[TG_MAX_RANK];
  tg_offsets slices; /* where each starts in the tensor of slices */
} slice_walk;

static slice_walk start_walk(const tg_call *call, const tg_tensor *indices, const tg_type *slices) {
  tg_scope *scope = call->scratch;
  slice_walk walk = {.numbers = tg_indexing_of(call->op), .indices = tg_whole(indices)};
  walk.slice_dims = tg_remaining_dims(scope, call->in->type->rank, walk.numbers.collapsed_dims,
                                      walk.numbers.operand_batching_dims);
  walk.batch_dims = tg_remaining_dims(scope, indices->type->rank,
                                      TG_INTS(walk.numbers.index_vector_dim), (tg_ints){});
  for (int i = 0; i < walk.batch_dims.count; i++)
    walk.batch_sizes[i] = indices->type->dims[walk.batch_dims.at[i]];
  walk.slices = tg_offsets_across(scope, slices, walk.numbers.window_dims);
  return walk;
}

/* Where the next slice starts in the operand, before any clamping. */
static void next_start(slice_walk *walk, int64_t start[TG_MAX_RANK]) {
  const tg_indexing *numbers = &walk->numbers;
  const tg_tensor *indices = walk->indices.tensor;
  int64_t offset = 0;
  for (int d = 0; d < TG_MAX_RANK; d++) start[d] = 0;
  for (int i = 0; i < walk->batch_dims.count; i++) {
    offset += walk->batch[i] * walk->indices.strides[walk->batch_dims.at[i]];
    int pair = tg_ints_find(numbers->indices_batching_dims, walk->batch_dims.at[i]);
    if (pair >= 0) start[numbers->operand_batching_dims.at[pair]] = walk->batch[i];
  }
  for (int i = 0; i < numbers->index_map.count; i++) {
    if (i) offset += walk->indices.strides[numbers->index_vector_dim];
    start[numbers->index_map.at[i]] = tg_load_index(indices->type->dtype, indices->data, offset);
  }
  tg_next_index((tg_ints){walk->batch_sizes, walk->batch_dims.count}, walk->batch);
}

/* The shape of one slice at the operand's rank, and its strides in the tensor of slices. */
static tg_strided slice_view(const slice_walk *walk, const tg_tensor *slices,
                             int64_t sizes[TG_MAX_RANK]) {
  tg_strided whole = tg_whole(slices), view = {.tensor = slices};
  for (int d = 0; d < TG_MAX_RANK; d++) sizes[d] = 1;
  for (int i = 0; i < walk->slice_dims.count; i++) {
    int64_t dim = walk->numbers.window_dims.at[i];
    sizes[walk->slice_dims.at[i]] = slices->type->dims[dim];
    view.strides[walk->slice_dims.at[i]] = whole.strides[dim];
  }
  return view;
}

void tg_eval_gather(const tg_call *call) {
  const tg_type *operand = call->in->type;
  if (!tg_element_count(operand)) {
    tg_eval_zeros(call);
    return;
  }
  slice_walk walk = start_walk(call, &call->in[1], call->out->type);
  int64_t sizes[TG_MAX_RANK], start[TG_MAX_RANK];
  tg_strided to = slice_view(&walk, call->out, sizes), from = tg_whole(call->in);
  for (int64_t i = 0; i < walk.slices.count; i++) {
    next_start(&walk, start);
    to.offset = walk.slices.at[i];
    from.offset = 0;
    for (int d = 0; d < operand->rank; d++)
      from.offset += tg_clamp(start[d], 0, operand->dims[d] - sizes[d]) * from.strides[d];
    tg_copy_strided((tg_ints){sizes, operand->rank}, &to, &from);
  }
}

/* A slice that sticks out anywhere is dropped whole, as XLA does and JAX promises its users. The
 * spec would keep the part inside. */
static bool fits(const tg_type *operand, const int64_t *start, const int64_t *sizes) {
  for (int d = 0; d < operand->rank; d++)
    if (start[d] < 0 || start[d] > operand->dims[d] - sizes[d]) return false;
  return true;
}

void tg_eval_scatter(const tg_call *call) {
  int count = call->op->result_count;
  const tg_type *operand = call->in->type;
  const tg_tensor *updates = &call->in[count + 1];
  for (int i = 0; i < count; i++)
    if (call->in[i].type->dtype == call->out[i].type->dtype)
      tg_copy_tensor(&call->out[i], &call->in[i]);
    else
      tg_eval_convert(&(tg_call){.in = &call->in[i], .out = &call->out[i]});
  if (!tg_element_count(updates->type)) return;
  slice_walk walk = start_walk(call, &call->in[count], updates->type);
  tg_fold fold = tg_new_fold(call, 0, 1);
  int64_t sizes[TG_MAX_RANK], start[TG_MAX_RANK], index[TG_MAX_RANK] = {};
  tg_strided from = slice_view(&walk, updates, sizes), to = tg_whole(call->out);
  for (int64_t i = 0; i < walk.slices.count; i++) {
    next_start(&walk, start);
    if (!fits(operand, start, sizes)) continue;
    do {
      int64_t target = 0, source = walk.slices.at[i];
      for (int d = 0; d < operand->rank; d++) {
        target += (start[d] + index[d]) * to.strides[d];
        source += index[d] * from.strides[d];
      }
      tg_fold_start(&fold, call->out, target);
      tg_fold_add(&fold, updates, source);
      tg_fold_store(&fold, call->out, target);
    } while (tg_next_index((tg_ints){sizes, operand->rank}, index));
  }
}
