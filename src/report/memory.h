/* How much memory a model's tensors take, when it runs an op at a time. */
#pragma once

#include "report/survey.h"

/* Fills in the model's figures. Each op of `lowered` has the location of the step that it came
 * from, which is one of `locations`. */
void tg_weigh_model(tg_scope *scope, tg_model *model, const tg_module *lowered,
                    const tg_location *locations);
