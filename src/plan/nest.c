#include "plan/nest.h"

#include <ctype.h>

static void print_access(tg_text *text, const tg_nest *nest, int index) {
  const tg_access *access = &nest->accesses.items[index];
  if (access->buffer)
    tg_print(text, " b%d", access->buffer->id);
  else if (access->is_scratch && index != TG_ACCESS_SLOTS)
    tg_print(text, " t%d", index);
}

static void print_chain(tg_text *text, const tg_nest *nest, const tg_chain *chain) {
#define NAME(id) #id,
  static const char *const names[] = {TG_LANE_OPS(NAME)};
#undef NAME
  for (const tg_stage *stage = chain->stages; stage->op != TG_LANE_END; stage++) {
    if (stage != chain->stages) tg_print(text, ", ");
    for (const char *c = names[stage->op]; *c; c++) tg_print(text, "%c", tolower(*c));
    print_access(text, nest, stage->x.stream);
    print_access(text, nest, stage->y.stream);
  }
}

static void print_instructions(tg_text *text, const tg_nest *nest, const char *label,
                               const tg_instructions *instructions) {
  static const char *const kinds[] = {"", "copy", "overlay", "gather", "reduce"};
  TG_EACH(instruction, *instructions) {
    tg_print(text, " %s{%s", label, kinds[instruction->kind]);
    if (instruction->kind == TG_RUN_CHAIN) {
      print_chain(text, nest, &instruction->chain);
    } else {
      print_access(text, nest, instruction->from);
      if (instruction->kind == TG_RUN_GATHER) tg_print(text, " at");
      print_access(text, nest, instruction->indices);
      tg_print(text, " to");
      print_access(text, nest, instruction->to);
    }
    tg_print(text, "}");
  }
}

void tg_print_loop_nest(tg_text *text, const tg_nest *nest) {
  tg_print(text, "[");
  const char *separator = "";
  for (int l = 0; l < nest->loop_count; l++) {
    const tg_nest_loop *loop = &nest->loops[l];
    if (loop->extent == 1) continue;
    tg_print(text, "%s%s%lld", separator, l < nest->first_swept ? "" : "swept ",
             (long long)loop->extent);
    if (l == nest->row_loop || l == nest->column_loop)
      tg_print(text, " in %lld %s", (long long)loop->tile,
               l == nest->row_loop ? "rows" : "columns");
    separator = ", ";
  }
  tg_print(text, "]");
  if (nest->partials) tg_print(text, " in %lld segments", (long long)nest->segments);
  print_instructions(text, nest, "once", &nest->setup);
  TG_EACH(pass, nest->passes)
    print_instructions(text, nest, pass->is_sweep ? "sweep" : "", &pass->instructions);
}

void tg_print_nest(tg_text *text, const tg_step *step) { tg_print_loop_nest(text, step->detail); }
