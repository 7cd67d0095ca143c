#include "api/program.h"

#include "files/file.h"
#include "ir/verify.h"
#include "read/read.h"

#include <string.h>

typedef struct reading {
  const char *path; /* when the source is yet to be loaded */
  tg_source source;
  tg_program *program;
} reading;

static tg_source load_source(tg_scope *scope, const char *path) {
  tg_bytes bytes = tg_read_file(scope, path);
  return (tg_source){.name = tg_file_name(path), .bytes = bytes.data, .length = bytes.length};
}

static void read_program(tg_scope *scope, void *context) {
  reading *call = context;
  tg_scope *kept = tg_child_scope(scope);
  tg_source source = call->path ? load_source(scope, call->path) : call->source;
  tg_program *program = TG_NEW(kept, tg_program);
  program->references = 1;
  program->name = source.name = tg_copy_string(kept, source.name, strlen(source.name));
  program->module = tg_read(kept, source);
  tg_verify(scope, program->module);
  tg_bequeath(kept, &program->scope);
  call->program = program;
}

static tg_status make_program(reading call, tg_program **program) {
  tg_status status = tg_guard(read_program, &call);
  *program = call.program;
  return status;
}

tg_status tg_program_read(const char *name, const void *bytes, size_t length,
                          tg_program **program) {
  tg_source source = {.name = name ? name : "<program>", .bytes = bytes, .length = length};
  return make_program((reading){.source = source}, program);
}

tg_status tg_program_load(const char *path, tg_program **program) {
  return make_program((reading){.path = path}, program);
}

typedef struct section_walk {
  const char *path;
  void (*visit)(void *, tg_program *);
  void *context;
} section_walk;

static void visit_sections(tg_scope *scope, void *context) {
  const section_walk *walk = context;
  tg_sources sections = tg_split_sections(scope, load_source(scope, walk->path));
  TG_EACH(section, sections) {
    tg_program *program;
    make_program((reading){.source = *section}, &program);
    walk->visit(walk->context, program);
    tg_program_release(program);
  }
}

tg_status tg_program_load_sections(const char *path, void (*visit)(void *, tg_program *),
                                   void *context) {
  return tg_guard(visit_sections, &(section_walk){path, visit, context});
}

void tg_program_release(tg_program *program) {
  if (program && --program->references == 0) tg_release_heir(&program->scope);
}

static void release_program(void *program) { tg_program_release(program); }

void tg_hold_program(tg_scope *scope, tg_program *program) {
  program->references++;
  tg_defer(scope, release_program, program);
}

int tg_program_function_count(const tg_program *program) {
  return program->module->functions.count;
}

tg_function_summary tg_program_function(const tg_program *program, int index) {
  const tg_function *function = program->module->functions.items[index];
  return (tg_function_summary){function->name, function->is_public,
                               function->body->arguments.count};
}

const tg_function *tg_find_entry(tg_scope *scope, const tg_program *program, const char *name) {
  const tg_function *found = tg_find_function(program->module, name ? name : "main");
  if (found) return found;
  tg_text names = {.scope = scope};
  int public_count = 0;
  TG_EACH(function, program->module->functions) {
    if (!(*function)->is_public) continue;
    tg_print(&names, "%s@%s", public_count++ ? ", " : "", (*function)->name);
    found = *function;
  }
  if (!name && public_count == 1) return found;
  tg_location at = {.file = program->name};
  if (!public_count) tg_raise(scope, TG_BAD_PROGRAM, &at, "the program has no public function");
  tg_raise(scope, TG_BAD_ARGUMENT, &at, "there is no function @%s; choose an entry among %s",
           name ? name : "main", names.data);
}
