#include "base/map.h"
#include "ir/print.h"
#include "report/emit.h"

#include <string.h>

typedef struct aliases {
  const tg_card_program *program;
  tg_text *definitions;
  tg_map names; /* by encoding */
} aliases;

static const char *alias_of(void *context, const tg_value *value) {
  aliases *a = context;
  tg_scope *scope = a->definitions->scope;
  const char *encoding =
      tg_layout_encoding(scope, a->program->target, value->type, tg_layout_of(a->program, value));
  void **name = tg_map_slot(scope, &a->names, encoding, strlen(encoding));
  if (!*name) {
    *name = tg_format(scope, "#ttnn_layout%zu", a->names.count);
    tg_print(a->definitions, "%s = %s\n", (char *)*name, encoding);
  }
  return *name;
}

void tg_emit_ttnn(tg_text *text, const tg_card_program *program) {
  tg_describe_card_program(text, program, "//");
  tg_print(text,
           "#dram = #ttnn.buffer_type<dram>\n#system_memory = #ttnn.buffer_type<system_memory>\n");
  tg_text module = {.scope = text->scope};
  tg_print_encoded_module(&module, program->module, alias_of,
                          &(aliases){.program = program, .definitions = text});
  tg_write(text, module.data, module.length);
}
