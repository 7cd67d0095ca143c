/* Going through a model op by op. */
#pragma once

#include "report/isolate.h"
#include "report/report.h"
#include "target/target.h"

typedef struct tg_survey tg_survey;

typedef const tg_module *tg_survey_pass(tg_scope *scope, const tg_survey *survey,
                                        const tg_module *module);

struct tg_survey {
  const char *name;
  const tg_module *module; /* normalised, with the weights as frozen arguments */
  void *const *arguments;  /* NULL to give each op seeded values */
  const tg_target *target; /* NULL for the CPU */
  const char *target_text;
  int threads;
  tg_thresholds thresholds;
  bool shapes_only;
  bool runs_repeats; /* of a seeded variation, so that `visit` gets their values */
  /* Is shown each op once it is the model's latest step. `inputs` is NULL if the op did not run,
   * and `expected` if the reference could not run it. */
  void (*visit)(tg_scope *scope, const tg_survey *survey, const tg_model *model, int total,
                const tg_isolated *op, void *const *inputs, void *const *expected);
  /* The compiler's passes up to TTNN, and then those up to the target's. */
  tg_survey_pass *lower, *recognise;
  const void *context;
};

/* Adds a model to the report. `scope` is for what is needed only meanwhile. */
void tg_survey_model(tg_scope *scope, tg_report *report, const tg_survey *survey);
