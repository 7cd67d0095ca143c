/* The passes between a verified program and the scheduler. */
#pragma once

#include "api/binding.h"
#include "target/target.h"

/* What the module is after each pass, in order. */
typedef enum tg_stage {
  TG_STAGE_NORMALISED,
  TG_STAGE_SIMPLIFIED,
  TG_STAGE_LOWERED,
  TG_STAGE_RECOGNISED,
  TG_STAGE_TTNN, /* for the target: what the scheduler takes */
  TG_STAGE_COUNT
} tg_stage;

/* Runs the passes up to `last`. The binding must not be dynamic. */
const tg_module *tg_run_passes(tg_scope *scope, const tg_binding *binding, tg_stage last);

/* For reports: the first pass without its refusal of unknown ops, and a run of the later ones. */
const tg_module *tg_normalise_binding(tg_scope *scope, const tg_binding *binding);
const tg_module *tg_resume_passes(tg_scope *scope, const tg_binding *binding,
                                  const tg_module *module, tg_stage first, tg_stage last);

const char *tg_stage_name(tg_stage stage);

/* The card that a binding's options name, with their settings, or NULL for the CPU. */
const tg_target *tg_target_of(tg_scope *scope, const tg_options *options);
