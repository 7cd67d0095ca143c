#include "schedule/placement/placement.h"

#include "plan/loop.h"
#include "plan/window.h"
#include "schedule/schedule.h"

tg_buffer *tg_merged_buffer(const tg_placement *p, tg_buffer *buffer) {
  tg_buffer *root = buffer;
  while (p->merged_into[root->id]) root = p->merged_into[root->id];
  for (tg_buffer *next; buffer != root; buffer = next) {
    next = p->merged_into[buffer->id];
    p->merged_into[buffer->id] = root;
  }
  return root;
}

tg_buffer *tg_storage_of(const tg_placement *p, tg_buffer *buffer) {
  buffer = tg_merged_buffer(p, buffer);
  while (buffer->kind == TG_BUFFER_WINDOW) buffer = tg_merged_buffer(p, buffer->parent);
  return buffer;
}

/* A window step only computes an address: it reads its indices, and touches nothing else. */
static void list_window_reads(tg_scope *scope, const tg_steps *steps) {
  TG_EACH(each, *steps) {
    tg_step *step = *each;
    TG_EACH_NESTED(nested, step) list_window_reads(scope, nested);
    if (step->kind != TG_STEP_WINDOW) continue;
    step->reads.count = step->writes.count = 0;
    step->bytes = 0;
    TG_EACH(term, ((const tg_window *)step->detail)->terms)
      TG_PUSH(scope, step->reads, term->index.buffer);
  }
}

static void extend_life(tg_placement *p, tg_buffer *buffer, tg_interval through) {
  tg_interval *life = &p->lives[tg_storage_of(p, buffer)->id];
  if (!life->first || through.first < life->first) life->first = through.first;
  if (through.last > life->last) life->last = through.last;
}

/* Numbers the steps from `clock` + 1, and returns the last number. What a loop or a branch lists
 * lives all through it. */
static int note_lives(tg_placement *p, const tg_steps *steps, int clock) {
  TG_EACH(each, *steps) {
    const tg_step *step = *each;
    tg_interval span = {.first = ++clock};
    TG_EACH_NESTED(nested, step) clock = note_lives(p, nested, clock);
    span.last = clock;
    TG_EACH(read, step->reads) extend_life(p, *read, span);
    TG_EACH(written, step->writes) extend_life(p, *written, span);
    if (step->kind != TG_STEP_LOOP) continue;
    TG_EACH(carried, ((const tg_loop *)step->detail)->carried) {
      extend_life(p, carried->current, span);
      extend_life(p, carried->next, span);
      extend_life(p, carried->spare, span);
    }
  }
  return clock;
}

/* Returns the numbers of the run's steps. Those of the frozen steps come before. */
static tg_interval find_lives(tg_placement *p) {
  p->lives = TG_NEW_ARRAY(p->temporary, tg_interval, p->plan->buffers.count);
  int frozen = note_lives(p, &p->plan->frozen_steps, 0);
  return (tg_interval){frozen + 1, note_lives(p, &p->plan->steps, frozen)};
}

static void keep_what_runs_read(tg_placement *p, tg_interval run) {
  TG_EACH(buffer, p->plan->buffers) {
    tg_interval life = p->lives[(*buffer)->id];
    if ((*buffer)->kind == TG_BUFFER_TEMPORARY && life.first < run.first && life.last >= run.first)
      (*buffer)->kind = TG_BUFFER_KEPT;
  }
}

static void give_slot(tg_plan *plan, tg_buffer *buffer) {
  switch (buffer->kind) {
  case TG_BUFFER_ARGUMENT: buffer->slot = TG_SLOT_FIRST_ARGUMENT + buffer->position; break;
  case TG_BUFFER_RESULT:
    buffer->slot = TG_SLOT_FIRST_ARGUMENT + plan->arguments.count + buffer->position;
    break;
  case TG_BUFFER_WINDOW: buffer->slot = plan->slot_count++; break;
  case TG_BUFFER_CONSTANT: buffer->offset = (uintptr_t)buffer->data; break;
  case TG_BUFFER_KEPT:
    buffer->slot = TG_SLOT_KEPT;
    buffer->offset = plan->kept_bytes;
    plan->kept_bytes += tg_padded_bytes(buffer);
    break;
  case TG_BUFFER_TEMPORARY: break;
  }
}

/* A loop's spare buffer takes turns with its home, so windows on it may point into either. */
static bool has_slack(const tg_placement *p, tg_buffer *buffer) {
  buffer = tg_storage_of(p, buffer);
  if (p->homes[buffer->id]) return has_slack(p, p->homes[buffer->id]);
  return buffer->kind == TG_BUFFER_TEMPORARY || buffer->kind == TG_BUFFER_KEPT;
}

static void give_addresses(tg_placement *p, tg_interval run) {
  tg_plan *plan = p->plan;
  plan->frozen_needs.arena_bytes = tg_lay_out_arena(p, (tg_interval){1, run.first - 1});
  plan->needs.arena_bytes = tg_lay_out_arena(p, run);
  TG_EACH(rescue, plan->rescues) {
    rescue->offset = plan->needs.arena_bytes;
    plan->needs.arena_bytes += tg_padded_bytes(plan->arguments.items[rescue->argument]);
  }
  plan->slot_count = TG_SLOT_FIRST_ARGUMENT + plan->arguments.count + plan->results.count;
  TG_EACH(buffer, plan->buffers) {
    give_slot(plan, *buffer);
    (*buffer)->has_slack = has_slack(p, *buffer);
  }
  for (int id = 0; id < plan->buffers.count; id++)
    if (p->merged_into[id]) *plan->buffers.items[id] = *tg_merged_buffer(p, p->merged_into[id]);
}

static void list_steps(tg_scope *scope, const tg_steps *steps, tg_steps *all) {
  TG_EACH(step, *steps) {
    (*step)->id = all->count;
    TG_PUSH(scope, *all, *step);
    TG_EACH_NESTED(nested, *step) list_steps(scope, nested, all);
  }
}

static int64_t most_scratch(const tg_steps *steps) {
  int64_t most = 0;
  TG_EACH(step, *steps) most = tg_max(most, (*step)->scratch_bytes);
  return tg_round_up(most, TG_ALIGNMENT);
}

void tg_place_buffers(tg_scope *scope, tg_plan *plan) {
  tg_placement p = {.scope = scope, .temporary = tg_child_scope(scope), .plan = plan};
  p.merged_into = TG_NEW_ARRAY(p.temporary, tg_buffer *, plan->buffers.count);
  p.homes = TG_NEW_ARRAY(p.temporary, tg_buffer *, plan->buffers.count);
  p.sinking.read = TG_NEW_ARRAY(p.temporary, int, plan->buffers.count);
  p.sinking.written = TG_NEW_ARRAY(p.temporary, int, plan->buffers.count);
  list_window_reads(scope, &plan->steps);
  tg_hoist_steps(&p);
  keep_what_runs_read(&p, find_lives(&p));
  tg_drop_unstored_products(&p, &plan->steps);
  find_lives(&p);
  tg_merge_buffers(&p);
  give_addresses(&p, find_lives(&p));
  list_steps(scope, &plan->steps, &plan->all_steps);
  plan->needs.step_scratch_bytes = most_scratch(&plan->all_steps);
  plan->frozen_needs.step_scratch_bytes = most_scratch(&plan->frozen_steps);
  tg_scope_release(p.temporary);
}
