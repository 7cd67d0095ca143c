#include "report/step_times.h"

#include "files/json.h"

#include <stdlib.h>

typedef struct timed_step {
  const tg_step *step;
  tg_step_time time;
} timed_step;

static int slowest_first(const void *a, const void *b) {
  const timed_step *x = a, *y = b;
  if (x->time.nanoseconds == y->time.nanoseconds) return x->step->id - y->step->id;
  return x->time.nanoseconds < y->time.nanoseconds ? 1 : -1;
}

static const char *source_of(tg_scope *scope, const tg_step *step) {
  const tg_location *at = step->location;
  tg_text text = {.scope = scope};
  tg_print(&text, "%s", step->source_op ? step->source_op : "");
  if (at && at->name) tg_print(&text, " %s", at->name);
  if (at && at->line) tg_print(&text, " (line %d)", at->line);
  return text.data;
}

void tg_print_step_times(tg_text *text, const tg_plan *plan, const tg_profile *profile, int runs) {
  int count = plan->all_steps.count;
  timed_step *rows = TG_NEW_ARRAY(text->scope, timed_step, count);
  for (int i = 0; i < count; i++)
    rows[i] = (timed_step){plan->all_steps.items[i], profile->times[i]};
  qsort(rows, count, sizeof *rows, slowest_first);
  tg_print(text, "%5s  %-11s %11s %6s %7s %8s %7s  %s\n", "step", "kind", "us", "share", "calls",
           "GFLOP/s", "GB/s", "source");
  for (const timed_step *row = rows; row < rows + count; row++) {
    if (!row->time.calls) continue;
    double nanoseconds = (double)tg_max(row->time.nanoseconds, 1), calls = (double)row->time.calls;
    tg_print(text, "%5d  %-11s %11.2f %5.1f%% %7.0f %8.1f %7.1f  %s\n", row->step->id,
             tg_step_kind_name(row->step->kind), nanoseconds / runs / 1e3,
             100 * nanoseconds / (double)tg_max(profile->timed, 1), calls / runs,
             row->step->flops * calls / nanoseconds, row->step->bytes * calls / nanoseconds,
             source_of(text->scope, row->step));
  }
}

static json_t *describe_event(tg_scope *scope, const tg_trace_event *event) {
  const tg_step *step = event->step;
  const char *kind = tg_step_kind_name(step->kind);
  json_t *source = json_string(source_of(scope, step)); /* NULL, and left out, unless UTF-8 */
  return json_pack("{s:s, s:s, s:s, s:i, s:i, s:f, s:f, s:{s:i, s:o*}}", "name",
                   step->source_op ? step->source_op : kind, "cat", kind, "ph", "X", "pid", 1,
                   "tid", 1, "ts", (double)event->start / 1e3, "dur", (double)event->duration / 1e3,
                   "args", "step", step->id, "source", source);
}

void tg_print_trace(tg_text *text, const tg_profile *profile) {
  json_t *trace = tg_own_json(text->scope, json_pack("{s:[]}", "traceEvents"));
  json_t *events = json_object_get(trace, "traceEvents");
  for (int64_t i = 0; i < profile->event_count; i++)
    if (json_array_append_new(events, describe_event(text->scope, &profile->events[i])))
      tg_raise(text->scope, TG_NO_MEMORY, nullptr, "out of memory");
  tg_write_json(text, trace);
}
