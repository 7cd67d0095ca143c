#include "reference/fold.h"

#include "reference/view.h"

#include <string.h>

static const tg_op *plain_op(const tg_block *block) {
  if (block->ops.count != 1 || block->results.count != 1) return nullptr;
  const tg_op *op = block->ops.items[0];
  if (!(tg_ops[op->code].traits & TG_COMMUTES) || block->results.items[0]->op != op) return nullptr;
  tg_value *const *arguments = block->arguments.items;
  bool swapped = op->operands[0] == arguments[1];
  return op->operands[swapped] == arguments[0] && op->operands[!swapped] == arguments[1] ? op
                                                                                         : nullptr;
}

tg_fold tg_new_fold(const tg_call *call, int region, int64_t length) {
  const tg_block *block = call->op->regions.items[region];
  int count = block->results.count;
  void **cells = TG_NEW_ARRAY(call->scratch, void *, 3L * count);
  for (int i = 0; i < 3 * count; i++) cells[i] = TG_NEW(call->scratch, tg_scalar);
  return (tg_fold){.routine = call->regions[region],
                   .block = block,
                   .plain = plain_op(block),
                   .is_short = length > 1 && length <= TG_SHORT_SUM,
                   .arguments = cells,
                   .results = cells + 2L * count};
}

static tg_dtype dtype_of(const tg_fold *fold, int i) {
  return fold->block->results.items[i]->type->dtype;
}

/* The region's types may be wider than those of the tensors. */
static void move(tg_dtype to, void *target, tg_dtype from, const void *source) {
  if (to == from)
    memcpy(target, source, tg_bytes_of(to));
  else
    tg_store_scalar(to, target, 0, tg_convert_scalar(from, to, tg_load_scalar(from, source, 0)));
}

static void load(const tg_fold *fold, void *const *cells, const tg_tensor *tensors, int64_t index) {
  for (int i = 0; i < fold->block->results.count; i++)
    move(dtype_of(fold, i), cells[i], tensors[i].type->dtype, tg_address(&tensors[i], index));
}

void tg_fold_start(tg_fold *fold, const tg_tensor *tensors, int64_t index) {
  if (fold->plain)
    fold->total = tg_element_as(dtype_of(fold, 0), tensors, index);
  else
    load(fold, fold->arguments, tensors, index);
}

void tg_fold_add(tg_fold *fold, const tg_tensor *tensors, int64_t index) {
  if (fold->plain) {
    tg_dtype dtype = dtype_of(fold, 0);
    fold->total =
        tg_scalar_op(fold->plain->code, dtype, fold->total, tg_element_as(dtype, tensors, index));
    if (fold->is_short) fold->total = tg_rounded(dtype, fold->total);
    return;
  }
  int count = fold->block->results.count;
  load(fold, fold->arguments + count, tensors, index);
  tg_run_routine(fold->routine, fold->arguments, fold->results);
  for (int i = 0; i < count; i++) memcpy(fold->arguments[i], fold->results[i], sizeof(tg_scalar));
}

void tg_fold_store(const tg_fold *fold, const tg_tensor *tensors, int64_t index) {
  if (fold->plain) {
    tg_set_element(tensors, index, fold->total);
    return;
  }
  for (int i = 0; i < fold->block->results.count; i++)
    move(tensors[i].type->dtype, tg_address(&tensors[i], index), dtype_of(fold, i),
         fold->arguments[i]);
}
