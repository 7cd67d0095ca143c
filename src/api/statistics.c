#include "api/statistics.h"

#include "ir/passes.h"
#include "plan/host.h"

#include <string.h>

/* Each is roughly 10 us of one core. */
enum { BRIEF_BYTES = 1 << 18, BRIEF_FLOPS = 1 << 20, BRIEF_STEPS = 64 };

static bool is_check(const tg_op *op) {
  const char *target = tg_get_string(op, TG_KEY_CALL_TARGET_NAME);
  return !strncmp(target ? target : tg_ops[op->code].name, "check.", strlen("check."));
}

static void count_ops(const tg_block *block, tg_statistics *statistics) {
  TG_EACH(each, block->ops) {
    const tg_op *op = *each;
    if (is_check(op) || op->code == TG_OP_CONSTANT) continue;
    statistics->ops++;
    if (tg_is_control_flow(op))
      TG_EACH(region, op->regions) count_ops(*region, statistics);
  }
}

static int count_host_steps(const tg_steps *steps) {
  int count = 0;
  TG_EACH(step, *steps)
    if ((*step)->kind == TG_STEP_HOST) count += !is_check(((const tg_host *)(*step)->detail)->op);
  return count;
}

static bool is_brief(const tg_plan *plan) {
  double flops = 0, bytes = 0;
  TG_EACH(each, plan->steps) {
    const tg_step *step = *each;
    if (tg_is_control_step(step) || step->kind == TG_STEP_HOST) return false;
    flops += step->flops;
    bytes += step->bytes;
  }
  return plan->steps.count <= BRIEF_STEPS && flops <= BRIEF_FLOPS && bytes <= BRIEF_BYTES;
}

tg_statistics tg_count_work(const tg_function *function, const tg_plan *plan) {
  tg_statistics statistics = {.is_brief = plan && is_brief(plan)};
  count_ops(function->body, &statistics);
  statistics.host_ops =
      plan ? count_host_steps(&plan->all_steps) + count_host_steps(&plan->frozen_steps)
           : statistics.ops;
  return statistics;
}
