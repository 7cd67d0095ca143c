/* Merging buffers, one list of steps at a time and the innermost first.
 *
 * A buffer that lives wholly inside a list is local to it, and may be merged with any other. One
 * from outside is pinned: it is never merged with another pinned buffer there, and is not written
 * unless the list wrote it already. The loop, branch or call that owns the list then asks whether
 * its steps would still be right if an input and an output shared their bytes. */
#include "plan/loop.h"
#include "schedule/placement/placement.h"

enum { MOST_BYTES_KEPT_FOR_SLACK = 4096 };

/* By position in one list, counting from 1. */
typedef struct usage {
  int survey; /* the rest holds only if this is the latest survey */
  int first, last, last_write;
  bool is_read;
} usage;

typedef struct merger {
  tg_placement *p;
  usage *usages;        /* by id */
  tg_buffer **partners; /* by id: the input that an output would like to share with */
  bool *is_in_loop;     /* by id: whether a loop's steps touch it */
  int clock;            /* numbers the steps as `lives` does */
  /* The list that was last surveyed. */
  int survey;
  tg_steps *steps;
  tg_buffers touched;
} merger;

static usage *usage_of(merger *m, const tg_buffer *buffer) {
  usage *u = &m->usages[buffer->id];
  if (u->survey != m->survey) *u = (usage){.survey = m->survey};
  return u;
}

static usage *touch(merger *m, tg_buffer *buffer, int at) {
  buffer = tg_storage_of(m->p, buffer);
  usage *u = usage_of(m, buffer);
  if (!u->first) {
    u->first = at;
    TG_PUSH(m->p->temporary, m->touched, buffer);
  }
  u->last = at;
  return u;
}

static bool is_saved_copy(const tg_placement *p, const tg_step *step) {
  return step->is_whole_copy &&
         tg_merged_buffer(p, step->reads.items[0]) == tg_merged_buffer(p, step->writes.items[0]);
}

static void remove_saved_copies(const tg_placement *p, tg_steps *steps, bool nested_too) {
  int kept = 0;
  TG_EACH(step, *steps) {
    if (nested_too)
      TG_EACH_NESTED(nested, *step) remove_saved_copies(p, nested, true);
    if (!is_saved_copy(p, *step)) steps->items[kept++] = *step;
  }
  steps->count = kept;
}

static void survey(merger *m, tg_steps *steps) {
  remove_saved_copies(m->p, steps, false);
  m->survey++;
  m->steps = steps;
  m->touched.count = 0;
  for (int at = 1; at <= steps->count; at++) {
    TG_EACH(read, steps->items[at - 1]->reads) touch(m, *read, at)->is_read = true;
    TG_EACH(written, steps->items[at - 1]->writes) touch(m, *written, at)->last_write = at;
  }
}

static bool is_pinned(const merger *m, const tg_buffer *buffer, tg_interval list) {
  tg_interval life = m->p->lives[buffer->id];
  return buffer->kind != TG_BUFFER_TEMPORARY || life.first < list.first || life.last > list.last;
}

static bool lists_overlap(const tg_placement *p, const tg_step *step, const tg_buffer *read,
                          const tg_buffer *to) {
  if (step->is_whole_copy) return tg_merged_buffer(p, step->writes.items[0]) == to;
  TG_EACH(overlap, step->overlaps)
    if (overlap->read == read && tg_merged_buffer(p, overlap->written) == to) return true;
  return false;
}

/* A product is written before its epilogue reads anything. */
static bool holds_product(const tg_placement *p, const tg_step *step, const tg_buffer *buffer) {
  return step->product && tg_storage_of(p, step->product->buffer) == buffer;
}

/* Whether the step may write `to` over `from`, under whichever names it reads that. */
static bool may_overwrite(const tg_placement *p, const tg_step *step, const tg_buffer *from,
                          const tg_buffer *to) {
  TG_EACH(read, step->reads)
    if (tg_storage_of(p, *read) == from &&
        ((*read)->kind == TG_BUFFER_WINDOW || !lists_overlap(p, step, *read, to)))
      return false;
  return from->bytes == to->bytes && !holds_product(p, step, to);
}

/* Whether the surveyed list is right with its output at the address of its input. */
static bool may_share(merger *m, const tg_buffer *input, const tg_buffer *output) {
  const usage *in = usage_of(m, input), *out = usage_of(m, output);
  if (!out->first || in->last < out->first) return true;
  const tg_step *step = m->steps->items[out->first - 1];
  if (!may_overwrite(m->p, step, input, output)) return false;
  return in->last == out->first || (step->is_whole_copy && out->last_write == out->first &&
                                    tg_merged_buffer(m->p, step->reads.items[0]) == input);
}

static void try_merging(merger *m, tg_interval list, int at, tg_buffer *from, tg_buffer *to) {
  const tg_step *step = m->steps->items[at - 1];
  from = tg_merged_buffer(m->p, from);
  to = tg_merged_buffer(m->p, to);
  if (from == to || from->kind == TG_BUFFER_WINDOW || to->kind == TG_BUFFER_WINDOW) return;
  const usage source = *usage_of(m, from), target = *usage_of(m, to);
  bool from_is_pinned = is_pinned(m, from, list), to_is_pinned = is_pinned(m, to, list);
  bool is_finished = source.last_write < at || holds_product(m->p, step, from);
  if ((from_is_pinned && to_is_pinned) || target.first != at || !is_finished) return;

  bool stays_equal = step->is_whole_copy && target.last_write == at;
  bool source_dies = !from_is_pinned && source.last == at;
  if (!(stays_equal || source_dies) || !may_overwrite(m->p, step, from, to)) return;
  /* Saving a little memory is not worth keeping an output from sharing with its input. */
  const tg_buffer *partner = m->partners[to->id];
  if (step->kind == TG_STEP_NEST && partner && source.first <= usage_of(m, partner)->last) return;

  tg_buffer *survivor = to_is_pinned ? to : from, *other = to_is_pinned ? from : to;
  /* Without the arena's slack, each of a loop's small nests would copy what it reads. */
  bool loses_slack = survivor->kind != TG_BUFFER_TEMPORARY && survivor->kind != TG_BUFFER_KEPT;
  if (loses_slack && m->is_in_loop[other->id] && other->bytes <= MOST_BYTES_KEPT_FOR_SLACK) return;
  m->is_in_loop[survivor->id] |= m->is_in_loop[other->id];
  m->p->merged_into[other->id] = survivor;
  *usage_of(m, survivor) = (usage){m->survey, source.first, (int)tg_max(source.last, target.last),
                                   stays_equal ? source.last_write : target.last_write, true};
}

/* For the surveyed list. Positions that an earlier move has shuffled are left alone. */
static void sink_copies(merger *m) {
  for (int at = 1; at <= m->steps->count; at++) {
    tg_step **step = &m->steps->items[at - 1];
    if (!(*step)->is_whole_copy) continue;
    int last = usage_of(m, tg_storage_of(m->p, (*step)->reads.items[0]))->last;
    bool is_updated = usage_of(m, tg_storage_of(m->p, (*step)->writes.items[0]))->last_write > at;
    if (last > at && is_updated && tg_sink_copy(m->p, step, last - at + 1)) at = last;
  }
}

static void merge_in_list(merger *m, tg_steps *steps, tg_step *owner);

static void merge_in_loop(merger *m, tg_step *step) {
  tg_loop *loop = step->detail;
  TG_EACH(carried, loop->carried) m->partners[carried->next->id] = carried->current;
  merge_in_list(m, &loop->condition, step);
  merge_in_list(m, &loop->body, step);
  int swapped = 0;
  TG_EACH(carried, loop->carried) {
    if (may_share(m, carried->current, carried->next)) {
      m->p->merged_into[carried->current->id] = carried->home;
      m->p->merged_into[carried->next->id] = carried->home;
      continue;
    }
    carried->current->kind = carried->next->kind = TG_BUFFER_WINDOW;
    carried->current->parent = carried->home;
    carried->next->parent = carried->spare;
    m->p->homes[carried->spare->id] = carried->home;
    TG_PUSH(m->p->scope, step->writes, carried->spare);
    loop->carried.items[swapped++] = *carried;
  }
  loop->carried.count = swapped;
  TG_EACH(read, step->reads) m->is_in_loop[tg_storage_of(m->p, *read)->id] = true;
}

static void propose_overlap(merger *m, tg_step *branch, tg_buffer *from, tg_buffer *to) {
  struct tg_overlap pair = {tg_merged_buffer(m->p, from), tg_merged_buffer(m->p, to)};
  if (pair.read != pair.written) TG_PUSH(m->p->scope, branch->overlaps, pair);
}

/* A branch that hands on a value, updated or not, can work in place if all its cases allow it. */
static void merge_in_branch(merger *m, tg_step *step) {
  TG_EACH_NESTED(steps, step) {
    merge_in_list(m, steps, step);
    TG_EACH(inner, *steps) {
      if ((*inner)->is_whole_copy)
        propose_overlap(m, step, (*inner)->reads.items[0], (*inner)->writes.items[0]);
      if ((*inner)->kind == TG_STEP_BRANCH)
        TG_EACH(pair, (*inner)->overlaps) propose_overlap(m, step, pair->read, pair->written);
    }
  }
  TG_EACH_NESTED(steps, step) {
    survey(m, steps);
    int kept = 0;
    TG_EACH(pair, step->overlaps)
      if (may_share(m, pair->read, pair->written)) step->overlaps.items[kept++] = *pair;
    step->overlaps.count = kept;
  }
}

/* Leaves the list surveyed. */
static void merge_in_list(merger *m, tg_steps *steps, tg_step *owner) {
  tg_interval list = {.first = m->clock + 1};
  TG_EACH(step, *steps) {
    m->clock++;
    if ((*step)->kind == TG_STEP_LOOP) merge_in_loop(m, *step);
    if ((*step)->kind == TG_STEP_BRANCH) merge_in_branch(m, *step);
  }
  list.last = m->clock;

  /* Copies go first, as they save time and the others only memory. */
  survey(m, steps);
  sink_copies(m);
  survey(m, steps);
  for (int at = 1; at <= steps->count; at++) {
    const tg_step *step = steps->items[at - 1];
    if (step->is_whole_copy) try_merging(m, list, at, step->reads.items[0], step->writes.items[0]);
  }
  survey(m, steps);
  for (int at = 1; at <= steps->count; at++)
    TG_EACH(pair, steps->items[at - 1]->overlaps)
      try_merging(m, list, at, pair->read, pair->written);
  survey(m, steps);

  if (!owner) return;
  TG_EACH(buffer, m->touched) {
    if (!is_pinned(m, *buffer, list)) continue;
    if (usage_of(m, *buffer)->is_read) TG_PUSH(m->p->scope, owner->reads, *buffer);
    if (usage_of(m, *buffer)->last_write) TG_PUSH(m->p->scope, owner->writes, *buffer);
  }
}

void tg_merge_buffers(tg_placement *p) {
  tg_plan *plan = p->plan;
  merger m = {.p = p,
              .usages = TG_NEW_ARRAY(p->temporary, usage, plan->buffers.count),
              .is_in_loop = TG_NEW_ARRAY(p->temporary, bool, plan->buffers.count),
              .partners = TG_NEW_ARRAY(p->temporary, tg_buffer *, plan->buffers.count)};
  const tg_parameter *parameters = plan->function->parameters;
  for (int i = 0; i < plan->arguments.count; i++)
    if (parameters[i].aliased_result >= 0)
      m.partners[plan->results.items[parameters[i].aliased_result]->id] = plan->arguments.items[i];

  merge_in_list(&m, &plan->frozen_steps, nullptr);
  merge_in_list(&m, &plan->steps, nullptr);
  for (int i = 0; i < plan->arguments.count; i++) {
    int result = parameters[i].aliased_result;
    if (result >= 0 && !may_share(&m, plan->arguments.items[i], plan->results.items[result]))
      TG_PUSH(p->scope, plan->rescues, (tg_rescue){.argument = i, .result = result});
  }
  remove_saved_copies(p, &plan->steps, true);
}
