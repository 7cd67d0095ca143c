/* What a report says of a model compiled as one: its TTNN ops, its memory and its outputs. */
#pragma once

#include "report/survey.h"

typedef struct tg_whole_model {
  const tg_survey *survey;
  tg_report *report;
  tg_model *model;
  const tg_module *module;      /* each op that is a step has a location of its own... */
  const tg_location *locations; /* ...from here, so that later passes can be traced back */
  const tg_module *unplaced;    /* in TTNN */
  tg_card_program lowered;      /* for the CPU, just a module; that is NULL if lowering failed */
} tg_whole_model;

/* These two record a failure as the model's problem. The first comes before the model's steps. */
void tg_lower_whole(tg_scope *scope, tg_whole_model *whole);
/* `expected` has the reference's results, or is NULL. */
void tg_finish_whole(tg_scope *scope, const tg_whole_model *whole, void *const *expected);
