#include "report/memory.h"

#include "report/values.h"

#include <math.h>

void tg_weigh_model(tg_scope *scope, tg_model *model, const tg_module *lowered,
                    const tg_location *locations) {
  const tg_block *body = lowered->functions.items[0]->body;
  tg_held *values = tg_new_held_values(scope, lowered);
  double live = 0;
  TG_EACH(argument, body->arguments) live += (double)tg_byte_count((*argument)->type);
  model->peak_bytes = live;
  TG_EACH(item, body->ops) {
    const tg_op *op = *item;
    for (int i = 0; i < op->result_count; i++) live += (double)tg_byte_count(op->results[i]->type);
    model->peak_bytes = fmax(model->peak_bytes, live);
    uintptr_t step = ((uintptr_t)op->location - (uintptr_t)locations) / sizeof *locations;
    if (step < (uintptr_t)model->steps.count)
      model->steps.items[step].live_bytes = fmax(model->steps.items[step].live_bytes, live);
    tg_values read = tg_values_read(scope, op);
    TG_EACH(value, read)
      if ((*value)->op && --values[(*value)->id].uses_left == 0)
        live -= (double)tg_byte_count((*value)->type);
  }
}
