#include "plan/host.h"
#include "reference/reference.h"
#include "runtime/frame.h"

typedef struct host_call {
  const tg_host *host;
  const tg_tensor *tensors;
} host_call;

static void evaluate(tg_scope *scope, void *context) {
  const host_call *call = context;
  tg_evaluate_op(scope, call->host->op, call->tensors, call->tensors + call->host->input_count);
}

void tg_run_host(const tg_step *step, tg_frame *frame) {
  const tg_host *host = step->detail;
  tg_tensor *tensors = (tg_tensor *)tg_scratch(frame, 0), *next = tensors;
  TG_EACH(tensor, host->tensors)
    *next++ = (tg_tensor){.type = tensor->type, .data = tg_view_address(frame, &tensor->view)};
  /* A scope of its own, so that a long loop of host ops holds no more memory than one. */
  tg_scope scope = {};
  tg_status status = tg_try(&scope, evaluate, &(host_call){host, tensors});
  tg_scope_release(&scope);
  if (status != TG_OK) tg_raise_from(frame->scope, &scope);
}
