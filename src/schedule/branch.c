#include "plan/branch.h"
#include "schedule/scheduler.h"

bool tg_plan_branch(tg_scheduler *s, const tg_op *op) {
  tg_scope *scope = tg_plan_scope(s);
  tg_view *results = TG_NEW_ARRAY(scope, tg_view, op->result_count);
  for (int i = 0; i < op->result_count; i++)
    if (tg_is_needed(s, op->results[i]) && tg_element_count(op->results[i]->type))
      results[i] = tg_result_view(s, op->results[i]);

  tg_branch *branch = TG_NEW(scope, tg_branch);
  branch->index = tg_operand_view(s, op->operands[0]);
  for (int i = 0; i < op->regions.count; i++) {
    /* An `if` lists its true region first, and that is case 1. */
    const tg_block *region = op->regions.items[op->code == TG_OP_IF ? 1 - i : i];
    tg_steps steps = tg_schedule_region(s, region, nullptr, results);
    TG_PUSH(scope, branch->cases, steps);
  }

  tg_step *step = tg_add_step(s, TG_STEP_BRANCH, branch);
  tg_step_reads(s, step, &branch->index);
  for (int i = 0; i < op->result_count; i++)
    if (results[i].buffer) tg_step_writes(s, step, &results[i]);
  step->bytes = 0; /* its steps count their own */
  return true;
}
