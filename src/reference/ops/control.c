/* Ops that run their regions on whole tensors, and map. */
#include "base/interrupt.h"
#include "reference/call.h"
#include "reference/view.h"

static void **result_data(const tg_call *call) {
  void **data = TG_NEW_ARRAY(call->scratch, void *, call->op->result_count);
  for (int i = 0; i < call->op->result_count; i++) data[i] = call->out[i].data;
  return data;
}

void tg_eval_branch(const tg_call *call) {
  int64_t index = tg_element(call->in, 0).integer, last = call->op->regions.count - 1;
  if (call->op->code == TG_OP_IF) index = !index;
  tg_run_routine(call->regions[index < 0 || index > last ? last : index], nullptr,
                 result_data(call));
}

void tg_eval_while(const tg_call *call) {
  int count = call->op->result_count;
  void **now = result_data(call), **next = TG_NEW_ARRAY(call->scratch, void *, count);
  for (int i = 0; i < count; i++)
    next[i] = tg_allocate_data(call->scratch, tg_byte_count(call->out[i].type));
  tg_eval_identity(call);
  for (;;) {
    uint8_t proceed = 0;
    tg_poll_interrupt(call->scratch);
    tg_run_routine(call->regions[0], now, (void *[]){&proceed});
    if (!proceed) break;
    tg_run_routine(call->regions[1], now, next);
    void **previous = now;
    now = next;
    next = previous;
  }
  for (int i = 0; i < count; i++)
    if (now[i] != call->out[i].data) tg_copy_tensor(&call->out[i], &(tg_tensor){.data = now[i]});
}

void tg_eval_map(const tg_call *call) {
  void **arguments = TG_NEW_ARRAY(call->scratch, void *, call->op->operand_count);
  for (int64_t i = 0, count = tg_element_count(call->out->type); i < count; i++) {
    for (int a = 0; a < call->op->operand_count; a++) arguments[a] = tg_address(&call->in[a], i);
    tg_run_routine(call->regions[0], arguments, (void *[]){tg_address(call->out, i)});
  }
}
