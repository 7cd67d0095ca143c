/* "Copy, then update the copy" costs nothing only if the original is not read afterwards. Where it
 * is, the copy and all that hangs on it are moved after those reads, if they can be. */
#include "plan/window.h"
#include "schedule/placement/placement.h"

enum { FURTHEST_MOVE = 256, SMALLEST_COPY_BYTES = 1024 };

typedef struct sinker {
  tg_placement *p;
  tg_step *held[FURTHEST_MOVE]; /* the copy, and the later steps that must stay after it */
  int held_count;
} sinker;

/* A buffer's marks say whether a held step reads or writes it, and hold for one round. */
static bool has_mark(const tg_placement *p, const int *marks, const tg_buffer *buffer) {
  return marks[buffer->id] == p->sinking.round;
}

/* Whether a held step writes the buffer's bytes, or aims a window that it is seen through. */
static bool is_held_up(const tg_placement *p, tg_buffer *buffer) {
  for (; buffer; buffer = buffer->parent) {
    buffer = tg_merged_buffer(p, buffer);
    if (has_mark(p, p->sinking.written, buffer)) return true;
  }
  return false;
}

static bool must_follow(const tg_placement *p, const tg_step *step) {
  if (step->kind == TG_STEP_HOST || tg_nested_steps(step, 0)) return true; /* it may have effects */
  if (step->kind == TG_STEP_WINDOW && is_held_up(p, ((const tg_window *)step->detail)->window))
    return true;
  TG_EACH(read, step->reads)
    if (is_held_up(p, *read)) return true;
  TG_EACH(written, step->writes)
    if (is_held_up(p, *written) || has_mark(p, p->sinking.read, tg_storage_of(p, *written)))
      return true;
  return false;
}

static void hold(sinker *s, tg_step *step) {
  tg_placement *p = s->p;
  s->held[s->held_count++] = step;
  TG_EACH(read, step->reads) p->sinking.read[tg_storage_of(p, *read)->id] = p->sinking.round;
  TG_EACH(written, step->writes)
    p->sinking.written[tg_storage_of(p, *written)->id] = p->sinking.round;
  if (step->kind == TG_STEP_WINDOW)
    p->sinking.written[((const tg_window *)step->detail)->window->id] = p->sinking.round;
}

static bool reads(const tg_placement *p, const tg_step *step, const tg_buffer *storage) {
  TG_EACH(read, step->reads)
    if (tg_storage_of(p, *read) == storage) return true;
  return false;
}

bool tg_sink_copy(tg_placement *p, tg_step **steps, int count) {
  const tg_buffer *source = tg_storage_of(p, steps[0]->reads.items[0]);
  if (count > FURTHEST_MOVE || source->bytes < SMALLEST_COPY_BYTES) return false;
  p->sinking.round++;
  sinker s = {.p = p};
  hold(&s, steps[0]);
  tg_step *passing[FURTHEST_MOVE];
  int passing_count = 0;
  for (int i = 1; i < count; i++) {
    if (!must_follow(p, steps[i]))
      passing[passing_count++] = steps[i];
    else if (reads(p, steps[i], source))
      return false;
    else
      hold(&s, steps[i]);
  }
  for (int i = 0; i < count; i++)
    steps[i] = i < passing_count ? passing[i] : s.held[i - passing_count];
  return true;
}
