/* What the scheduler's own files share. Planners see only schedule/scheduler.h. */
#pragma once

#include "plan/plan.h"
#include "schedule/scheduler.h"

/* What can be told of a value before any step is made. */
typedef struct tg_facts {
  const tg_block *block;  /* that defines it */
  const tg_value *viewed; /* what it is a view of, through any number of views; or itself */
  int view_depth;
  int uses;
  bool is_frozen;
  bool has_weights; /* frozen, and made from stored data rather than from iotas and fills */
  bool is_updated;  /* a step will want to write into its buffer */
  /* Roughly how many stored elements it is computed from, and with how many simple ops. */
  int64_t source_count, cost;
  /* If it is a reduction, or follows from one element by element: the elements behind each. */
  int64_t reduced_count;
  /* If it is sorted: the static slices among its uses. */
  TG_LIST(const tg_op *) slices;
} tg_facts;

typedef struct tg_value_state {
  tg_facts facts;
  tg_view *home; /* where it is written; NULL while no step needs it in memory */
  /* For a dynamic slice that is read where it lies: the view of its operand. */
  tg_view *window_on;
  bool is_overwritten; /* by an update in place, so that its home serves no other reader */
  bool feeds_weights;  /* frozen work that is done once reads it */
  int64_t needed_at;   /* the position of the first step that reads the home */
  TG_LIST(struct tg_node *) demands; /* from loop nests, not yet met */
} tg_value_state;

/* The steps of the op being planned, with the copies that its planner's wishes call for. */
typedef struct tg_op_steps {
  const tg_op *op;
  tg_steps before, own, after, *open;
} tg_op_steps;

struct tg_scheduler {
  tg_scope *scope, *work; /* for the plan, and for what only scheduling needs */
  tg_plan *plan;
  tg_value_state *values; /* by id */
  const tg_block *block;
  tg_op_steps *current;
  /* Falls from op to op, as blocks are walked backwards, and rises among one op's nests. */
  int64_t op_position, nest_position;
};

static inline tg_value_state *tg_state_of(const tg_scheduler *s, const tg_value *value) {
  return &s->values[value->id];
}
static inline const tg_facts *tg_facts_of(const tg_scheduler *s, const tg_value *value) {
  return &s->values[value->id].facts;
}

/* facts.c */
typedef enum tg_role {
  TG_PLANNED,
  TG_VIEW,
  TG_POINTWISE,
  TG_REDUCTION,
  TG_LOOKUP,
  TG_SOURCE
} tg_role;
/* What an op is to a loop nest. TG_PLANNED ops have steps of their own. */
tg_role tg_role_of(const tg_op *op);
/* Of an elementwise op, in simple ones. */
int64_t tg_op_cost(tg_opcode code);
void tg_gather_facts(tg_scheduler *s, const tg_module *module);
/* A small part of a value that is updated in place. It is read out at once, as reading it late
 * would make the update copy the whole. Long runs of views are cut by snapshots too. */
constexpr int TG_LONGEST_VIEW_PATH = 32;
bool tg_is_snapshot(const tg_scheduler *s, const tg_value *value);

static inline bool tg_is_open_view(const tg_scheduler *s, const tg_value *value) {
  return tg_facts_of(s, value)->view_depth && !tg_is_snapshot(s, value);
}

/* homes.c */
/* Turns a view of a view op's operand into one of its result. False if strides cannot. */
bool tg_apply_view(const tg_op *op, tg_view *view);
tg_buffer *tg_add_buffer(tg_scheduler *s, tg_buffer_kind kind, int64_t bytes);
/* Gives the value a new buffer, in which dimensions with larger `ranks` are further out. */
void tg_give_home(tg_scheduler *s, const tg_value *value, const int64_t *ranks);
/* Has the value written at `destination` by the time that the current op runs. Nothing else may
 * touch those bytes before then, nor afterwards unless `is_overwritten`. */
void tg_deliver(tg_scheduler *s, const tg_value *value, const tg_view *destination,
                bool is_overwritten);

/* slices.c */
tg_planner tg_plan_concat, tg_plan_pad, tg_plan_dynamic_slice, tg_plan_dynamic_update;
/* A view of the dynamic slice inside its operand, for tg_plan_dynamic_slice to aim. */
tg_view tg_open_window(tg_scheduler *s, const tg_op *op);

/* planners.c */
void tg_plan_op(tg_scheduler *s, const tg_op *op);
