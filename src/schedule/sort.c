#include "plan/sort.h"
#include "ir/orderings.h"
#include "kernels/sort.h"
#include "schedule/state.h"

enum { MOST_SCRATCH_BYTES = 8 << 20, MOST_AREAS = 8 };

typedef struct sort_planner {
  tg_scheduler *s;
  tg_sort *sort;
  int dim;
} sort_planner;

static tg_view with_dim_last(tg_view view, int dim) {
  int64_t order[TG_MAX_RANK];
  for (int d = 0; d < view.rank; d++) order[d] = d == view.rank - 1 ? dim : d + (d >= dim);
  return tg_permute_view(&view, (tg_ints){order, view.rank});
}

static tg_view rows_of(const sort_planner *p, const tg_value *value) {
  return with_dim_last(tg_operand_along(p->s, value, p->dim), p->dim);
}

static void add_key(const sort_planner *p, const tg_op *op, tg_ordering key) {
  tg_view view = rows_of(p, op->operands[key.operand]);
  tg_nan_order nans = key.is_total ? TG_NAN_BY_BITS : TG_NAN_GREATEST;
  TG_PUSH(tg_plan_scope(p->s), p->sort->keys,
          (tg_sort_input){view, tg_key_format_of(view.dtype, key.is_descending, nans)});
}

/* `source` is NULL for positions. */
static void add_output(const sort_planner *p, const tg_value *result, const tg_value *source) {
  if (!tg_is_needed(p->s, result)) return;
  tg_sort_output output = {.to = with_dim_last(tg_result_view(p->s, result), p->dim)};
  if (source) output.from = rows_of(p, source);
  TG_PUSH(tg_plan_scope(p->s), p->sort->outputs, output);
}

/* How much of each row anything reads: sorting and then slicing is a top-k. */
static int64_t wanted_length(const tg_scheduler *s, const tg_op *op, int dim) {
  int64_t wanted = 1;
  for (int i = 0; i < op->result_count; i++) {
    const tg_facts *facts = tg_facts_of(s, op->results[i]);
    if (facts->slices.count < facts->uses) return tg_result_type(op)->dims[dim];
    TG_EACH(slice, facts->slices) wanted = tg_max(wanted, tg_get_ints(*slice, TG_KEY_ENDS).at[dim]);
  }
  return wanted;
}

static void add_sort_step(tg_scheduler *s, tg_sort *sort) {
  tg_step *step = tg_add_step(s, TG_STEP_SORT, sort);
  TG_EACH(key, sort->keys) tg_step_reads(s, step, &key->view);
  TG_EACH(output, sort->outputs) {
    if (output->from.buffer) tg_step_reads(s, step, &output->from);
    tg_step_writes(s, step, &output->to);
  }
  int64_t bytes = tg_round_up(tg_sort_scratch_bytes(sort->length, sort->wanted), TG_ALIGNMENT);
  if (bytes <= MOST_SCRATCH_BYTES) {
    step->scratch_bytes = bytes;
    return;
  }
  sort->areas = tg_temporary(s, TG_U8, TG_INTS(tg_min(sort->rows, MOST_AREAS), bytes));
  tg_step_writes(s, step, &sort->areas);
}

bool tg_plan_sort(tg_scheduler *s, const tg_op *op) {
  const tg_type *type = tg_operand_type(op, 0);
  bool is_ttnn = tg_is_ttnn(op->code), is_top = op->code == TG_OP_TTNN_TOPK;
  bool is_descending = tg_get_int(op, is_top ? TG_KEY_LARGEST : TG_KEY_DESCENDING);
  tg_ordering keys[TG_MOST_SORT_KEYS] = {{.is_descending = is_descending, .is_total = is_top}};
  int key_count = is_ttnn ? 1 : tg_match_comparator(op, keys);
  if (!key_count) return false;
  int dim = (int)tg_get_int(op, is_ttnn ? TG_KEY_DIM : TG_KEY_DIMENSION);
  if (dim < 0) dim += type->rank;
  if (type->dims[dim] > INT32_MAX - TG_KEY_SLACK)
    tg_raise(tg_plan_scope(s), TG_OVER_LIMIT, op->location,
             "cannot sort 2^31 elements along one dimension");

  tg_sort *sort = TG_NEW(tg_plan_scope(s), tg_sort);
  sort->length = type->dims[dim];
  sort->rows = tg_element_count(type) / sort->length;
  sort->wanted = key_count == 1 ? wanted_length(s, op, dim) : sort->length;
  sort_planner p = {s, sort, dim};
  for (int i = 0; i < key_count; i++) add_key(&p, op, keys[i]);
  for (int i = 0; i < op->result_count; i++)
    add_output(&p, op->results[i], i < op->operand_count ? op->operands[i] : nullptr);
  add_sort_step(s, sort);
  return true;
}
