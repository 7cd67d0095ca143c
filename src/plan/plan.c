#include "plan/plan.h"

#include "plan/nest.h"

#define PRINTER(id, name) tg_print_##name,
static void (*const printers[])(tg_text *, const tg_step *) = {TG_STEP_KINDS(PRINTER)};
#undef PRINTER

static void print_steps(tg_text *text, const tg_steps *steps, int indent) {
  TG_EACH(each, *steps) {
    const tg_step *step = *each;
    tg_print(text, "%*s%s #%d ", indent, "", tg_step_kind_name(step->kind), step->id);
    printers[step->kind](text, step);
    if (step->epilogue) {
      tg_print(text, " then ");
      tg_print_loop_nest(text, step->epilogue);
    }
    tg_print(text, "\n");
    TG_EACH_NESTED(nested, step) {
      if (step->kind == TG_STEP_BRANCH)
        tg_print(text, "%*s  case %d:\n", indent, "", nested_index);
      else if (nested->count)
        tg_print(text, "%*s  %s:\n", indent, "", nested_index ? "body" : "condition");
      print_steps(text, nested, indent + 4);
    }
  }
}

static void print_buffer(tg_text *text, const tg_buffer *buffer) {
  tg_print(text, "  b%d: %lld bytes, ", buffer->id, (long long)buffer->bytes);
  switch (buffer->kind) {
  case TG_BUFFER_TEMPORARY: tg_print(text, "arena + %zu\n", (size_t)buffer->offset); break;
  case TG_BUFFER_KEPT: tg_print(text, "kept + %zu\n", (size_t)buffer->offset); break;
  case TG_BUFFER_ARGUMENT: tg_print(text, "argument %d\n", buffer->position); break;
  case TG_BUFFER_RESULT: tg_print(text, "result %d\n", buffer->position); break;
  case TG_BUFFER_CONSTANT: tg_print(text, "constant\n"); break;
  case TG_BUFFER_WINDOW: tg_print(text, "window on b%d\n", buffer->parent->id); break;
  }
}

void tg_print_plan(tg_text *text, const tg_plan *plan) {
  tg_print(text, "buffers (%lld bytes of arena, %lld kept):\n", (long long)plan->needs.arena_bytes,
           (long long)plan->kept_bytes);
  for (int id = 0; id < plan->buffers.count; id++) {
    const tg_buffer *buffer = plan->buffers.items[id];
    bool is_placed = buffer->kind != TG_BUFFER_TEMPORARY || buffer->slot == TG_SLOT_ARENA;
    if (buffer->id == id && is_placed) print_buffer(text, buffer);
  }
  TG_EACH(rescue, plan->rescues)
    tg_print(text, "  argument %d moves to arena + %lld if result %d is given its place\n",
             rescue->argument, (long long)rescue->offset, rescue->result);
  if (plan->frozen_steps.count) tg_print(text, "once:\n");
  print_steps(text, &plan->frozen_steps, 2);
  tg_print(text, "each run:\n");
  print_steps(text, &plan->steps, 2);
}
