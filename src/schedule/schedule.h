/* TTNN to a plan. */
#pragma once

#include "ir/graph.h"
#include "plan/plan.h"

/* Plans the only function of a lowered module. The plan points into the module. */
tg_plan *tg_schedule(tg_scope *scope, const tg_module *module);

/* The stages of tg_schedule, in order. */

/* Rewrites softmax, the norms and the like as the ops that loop nests are made of. */
tg_module *tg_expand(tg_scope *scope, const tg_module *module);
/* Fills in the plan's steps and buffers. Every result has a buffer of its own. */
tg_plan *tg_make_steps(tg_scope *scope, const tg_module *module);
/* Moves frozen work out of the run, merges buffers to save copies, and gives each its address. */
void tg_place_buffers(tg_scope *scope, tg_plan *plan);
