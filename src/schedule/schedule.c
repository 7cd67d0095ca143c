#include "schedule/schedule.h"

tg_plan *tg_schedule(tg_scope *scope, const tg_module *module) {
  tg_plan *plan = tg_make_steps(scope, tg_expand(scope, module));
  tg_place_buffers(scope, plan);
  return plan;
}
