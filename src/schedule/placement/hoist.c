/* A step can be hoisted when nothing that it reads or writes varies. A buffer varies when any step
 * that stays writes it. */
#include "plan/host.h"
#include "plan/loop.h"
#include "plan/window.h"
#include "schedule/placement/placement.h"

typedef struct hoister {
  tg_scope *scope;
  int *marks; /* by id: a buffer varies when its mark is `round` */
  int round;
  bool out_of_run; /* and not out of one loop */
  bool changed;
} hoister;

static bool varies(const hoister *h, const tg_buffer *buffer) {
  for (; buffer; buffer = buffer->parent)
    if (h->marks[buffer->id] == h->round) return true;
  return false;
}

static void mark(hoister *h, const tg_buffer *buffer) {
  h->changed |= h->marks[buffer->id] != h->round;
  h->marks[buffer->id] = h->round;
}

static bool must_stay(const hoister *h, const tg_step *step) {
  if (step->kind == TG_STEP_WINDOW || tg_is_control_step(step)) return true;
  if (step->kind == TG_STEP_HOST && tg_has_effect(((const tg_host *)step->detail)->op)) return true;
  TG_EACH(read, step->reads)
    if (varies(h, *read)) return true;
  /* What is made from nothing, like an iota, is quicker to make again than to keep and read. */
  bool from_nothing = h->out_of_run && !step->reads.count;
  TG_EACH(written, step->writes)
    if (varies(h, *written) || (from_nothing && !(*written)->is_frozen)) return true;
  return false;
}

static void mark_writes(hoister *h, const tg_step *step) {
  TG_EACH(written, step->writes)
    for (const tg_buffer *buffer = *written; buffer; buffer = buffer->parent) mark(h, buffer);
  if (step->kind == TG_STEP_WINDOW) mark(h, ((const tg_window *)step->detail)->window);
  if (step->kind != TG_STEP_LOOP) return;
  TG_EACH(carried, ((const tg_loop *)step->detail)->carried) {
    mark(h, carried->current);
    mark(h, carried->next);
  }
}

static void spread(hoister *h, const tg_steps *steps) {
  TG_EACH(step, *steps) {
    if (must_stay(h, *step)) mark_writes(h, *step);
    if (h->out_of_run)
      TG_EACH_NESTED(nested, *step) spread(h, nested);
  }
}

static void extract(hoister *h, tg_steps *steps, tg_steps *into) {
  int kept = 0;
  TG_EACH(step, *steps) {
    if (h->out_of_run)
      TG_EACH_NESTED(nested, *step) extract(h, nested, into);
    if (must_stay(h, *step))
      steps->items[kept++] = *step;
    else
      TG_PUSH(h->scope, *into, *step);
  }
  steps->count = kept;
}

/* A buffer that is written piece by piece can be found to vary after its first writer is passed,
 * so this takes more than one pass. */
static void hoist(hoister *h, tg_steps *steps, tg_steps *into) {
  do {
    h->changed = false;
    spread(h, steps);
  } while (h->changed);
  extract(h, steps, into);
}

static void hoist_out_of_loops(hoister *h, tg_steps *steps) {
  tg_steps all = {};
  TG_EACH(step, *steps) {
    TG_EACH_NESTED(nested, *step) hoist_out_of_loops(h, nested);
    if ((*step)->kind == TG_STEP_LOOP) {
      h->round++;
      mark_writes(h, *step);
      TG_EACH_NESTED(nested, *step) hoist(h, nested, &all);
    }
    TG_PUSH(h->scope, all, *step);
  }
  *steps = all;
}

void tg_hoist_steps(tg_placement *p) {
  tg_plan *plan = p->plan;
  hoister h = {p->scope, TG_NEW_ARRAY(p->temporary, int, plan->buffers.count), .round = 1,
               .out_of_run = true};
  TG_EACH(result, plan->results) mark(&h, *result);
  TG_EACH(argument, plan->arguments)
    if (!(*argument)->is_frozen) mark(&h, *argument);
  hoist(&h, &plan->steps, &plan->frozen_steps);
  h.out_of_run = false;
  hoist_out_of_loops(&h, &plan->steps);
}
