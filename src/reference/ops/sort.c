/* Sorting and top-k. All are stable, and safe with a comparator that is no ordering. */
#include "reference/call.h"
#include "reference/view.h"

#include <string.h>

typedef struct sorter {
  const tg_call *call;
  int input_count;
  void **arguments; /* of the comparator; NULL to sort one input, largest first */
} sorter;

static bool precedes(const sorter *s, int64_t a, int64_t b) {
  const tg_tensor *in = s->call->in;
  if (!s->arguments)
    return tg_order_key(in->type->dtype, in->data, a) > tg_order_key(in->type->dtype, in->data, b);
  for (int64_t i = 0; i < s->input_count; i++) {
    s->arguments[2 * i] = tg_address(&in[i], a);
    s->arguments[2 * i + 1] = tg_address(&in[i], b);
  }
  uint8_t result = 0;
  tg_run_routine(s->call->regions[0], s->arguments, (void *[]){&result});
  return result;
}

static void merge_sort(const sorter *s, int64_t *items, int64_t count, int64_t *spare) {
  if (count < 2) return;
  int64_t half = count / 2, left = 0, right = half;
  merge_sort(s, items, half, spare);
  merge_sort(s, items + half, count - half, spare);
  memcpy(spare, items, half * sizeof *items);
  for (int64_t i = 0; left < half; i++)
    items[i] =
        right < count && precedes(s, items[right], spare[left]) ? items[right++] : spare[left++];
}

/* Each result takes the front of its input's sorted lines; one with no input, their positions. */
static void sort_lines(const tg_call *call, int input_count, int64_t dimension) {
  sorter s = {call, input_count, nullptr};
  if (call->op->regions.count) s.arguments = TG_NEW_ARRAY(call->scratch, void *, 2L * input_count);
  tg_lines from = tg_lines_of(tg_dims(call->in->type), dimension);
  tg_lines to = tg_lines_of(tg_dims(call->out->type), dimension);
  int64_t *order = TG_NEW_ARRAY(call->scratch, int64_t, 2 * from.length);
  for (int64_t line = 0; line < from.count; line++) {
    for (int64_t i = 0; i < from.length; i++) order[i] = tg_line_element(from, line, i);
    merge_sort(&s, order, from.length, order + from.length);
    for (int r = 0; r < call->op->result_count; r++)
      for (int64_t i = 0; i < to.length; i++) {
        const tg_tensor *out = &call->out[r];
        int64_t at = tg_line_element(to, line, i);
        if (r < input_count)
          memcpy(tg_address(out, at), tg_address(&call->in[r], order[i]),
                 tg_bytes_of(out->type->dtype));
        else
          tg_set_element(out, at, (tg_scalar){.integer = order[i] / from.stride % from.length});
      }
  }
}

void tg_eval_sort(const tg_call *call) {
  const tg_attr *attr = tg_find_attr(call->op, TG_KEY_DIMENSION);
  int64_t dimension = attr ? attr->integer : -1;
  sort_lines(call, call->op->operand_count,
             dimension < 0 ? dimension + call->in->type->rank : dimension);
}

void tg_eval_top_k(const tg_call *call) { sort_lines(call, 1, call->in->type->rank - 1); }
