/* What the planner of a step kind asks of the scheduler.
 *
 * A block is scheduled from its last op to its first, so when an op's planner is called, its
 * consumers have already said where they expect its results, and it now says where it wants its
 * operands. Planners are not called for ops that nothing needs, or whose results are all empty. */
#pragma once

#include "ir/graph.h"
#include "plan/step.h"

typedef struct tg_scheduler tg_scheduler;

/* Adds the op's steps and returns true, or adds nothing and returns false to leave a StableHLO op
 * to the reference evaluator. */
typedef bool tg_planner(tg_scheduler *s, const tg_op *op);

/* What the plan is allocated from. It outlives the plan's runs, as does the graph. */
tg_scope *tg_plan_scope(tg_scheduler *s);

/* Where an operand will be, with whatever strides cost no copy. */
tg_view tg_operand_view(tg_scheduler *s, const tg_value *value);
/* The same, but with unit stride along `dim` (unless its size is 1). */
tg_view tg_operand_along(tg_scheduler *s, const tg_value *value, int dim);
/* The same, but row-major with no gaps. */
tg_view tg_dense_operand(tg_scheduler *s, const tg_value *value);

/* Where to write a result: any strides that do not overlap. */
tg_view tg_result_view(tg_scheduler *s, const tg_value *value);
/* The same, but row-major with no gaps. If need be, a copy follows the op's steps. */
tg_view tg_dense_result(tg_scheduler *s, const tg_value *value);

/* Whether any step or caller reads this result. One that none does need not be written. */
bool tg_is_needed(tg_scheduler *s, const tg_value *value);
/* Whether the value is the same in every run. A step that reads only such values runs once. */
bool tg_is_frozen(tg_scheduler *s, const tg_value *value);

/* A dense tensor in a new buffer. */
tg_view tg_temporary(tg_scheduler *s, tg_dtype dtype, tg_ints dims);

/* Appends a step to those of the current op, which run in the order that they are added. */
tg_step *tg_add_step(tg_scheduler *s, tg_step_kind kind, void *detail);
/* These list the view's buffer, and count its bytes for profiles. */
void tg_step_reads(tg_scheduler *s, tg_step *step, const tg_view *view);
void tg_step_writes(tg_scheduler *s, tg_step *step, const tg_view *view);

/* Appends a copy step. Placement removes a copy of a whole buffer when it can make the two one, so
 * "copy, then update the copy" is how a step works in place. */
void tg_add_copy(tg_scheduler *s, const tg_view *to, const tg_view *from);

/* The steps of a region, given where its arguments are and where its results must go. A result
 * whose view has no buffer is not wanted. No result's buffer may be an argument's. */
tg_steps tg_schedule_region(tg_scheduler *s, const tg_block *region, const tg_view *arguments,
                            const tg_view *results);

/* The planners. Each is given the ops that the table in schedule/planners.c lists for it. */
tg_planner tg_plan_matmul, tg_plan_attention, tg_plan_convolution, tg_plan_pooling, tg_plan_scan,
    tg_plan_argmax, tg_plan_sort, tg_plan_scatter, tg_plan_while, tg_plan_branch, tg_plan_host;
tg_planner tg_plan_fft, tg_plan_triangular, tg_plan_card, tg_plan_complex, tg_plan_scalar_loop;
