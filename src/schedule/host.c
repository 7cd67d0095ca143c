#include "plan/host.h"
#include "schedule/scheduler.h"

bool tg_plan_host(tg_scheduler *s, const tg_op *op) {
  tg_scope *scope = tg_plan_scope(s);
  tg_host *host = TG_NEW(scope, tg_host);
  host->op = op;
  tg_values inputs[] = {tg_operands(op), tg_captures(scope, op)};
  for (size_t list = 0; list < TG_COUNT_OF(inputs); list++)
    TG_EACH(value, inputs[list])
      TG_PUSH(scope, host->tensors, (tg_host_tensor){(*value)->type, tg_dense_operand(s, *value)});
  host->input_count = host->tensors.count;
  for (int i = 0; i < op->result_count; i++) {
    const tg_value *result = op->results[i];
    TG_PUSH(scope, host->tensors, (tg_host_tensor){result->type, tg_dense_result(s, result)});
  }

  tg_step *step = tg_add_step(s, TG_STEP_HOST, host);
  step->scratch_bytes = host->tensors.count * (int64_t)sizeof(tg_tensor);
  for (int i = 0; i < host->tensors.count; i++)
    (i < host->input_count ? tg_step_reads : tg_step_writes)(s, step, &host->tensors.items[i].view);
  return true;
}
