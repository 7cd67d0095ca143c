/* export_random_programs FOLDER COUNT: writes portable random programs for other compilers to run.
 *
 * Beside each SEED.mlir, SEED.data has every argument, and then every result with its bounds. */
#include "ir/print.h"
#include "support/random/bounds.h"

#include <stdio.h>
#include <stdlib.h>

static void close_file(void *file) { fclose(file); }

static FILE *create(tg_scope *scope, const char *folder, long seed, const char *extension) {
  const char *path = tg_format(scope, "%s/%ld.%s", folder, seed, extension);
  FILE *file = fopen(path, "wb");
  if (!file) tg_raise(scope, TG_BAD_FILE, nullptr, "cannot write %s", path);
  tg_defer(scope, close_file, file);
  return file;
}

static void write_tensor(tg_scope *scope, FILE *file, const char *role, const tg_tensor *tensor) {
  fprintf(file, "%s %s %s\n", role, tg_dtypes[tensor->type->dtype].name,
          tg_ints_text(scope, tg_dims(tensor->type)));
  fwrite(tensor->data, 1, tg_byte_count(tensor->type), file);
}

static void export_program(tg_scope *scope, const char *folder, long seed) {
  test_program program = random_program(scope, seed, true);
  tg_text text = {.scope = scope};
  tg_print_module(&text, program.module);
  fputs(text.data, create(scope, folder, seed, "mlir"));
  FILE *file = create(scope, folder, seed, "data");
  TG_EACH(argument, program.arguments) write_tensor(scope, file, "argument", argument);
  const bounded *values = bound_values(scope, &program);
  TG_EACH(result, main_of(&program)->body->results) {
    const bounded *expected = &values[(*result)->id];
    tg_tensor bounds = {tg_with_dtype(scope, (*result)->type, TG_C128), expected->bounds, false};
    write_tensor(scope, file, "result", &expected->reference);
    write_tensor(scope, file, "bounds", &bounds);
  }
}

static void export_programs(tg_scope *scope, void *context) {
  char **arguments = context;
  tg_scope *own = tg_child_scope(scope);
  for (long seed = 0; seed < strtol(arguments[2], nullptr, 10); seed++) {
    export_program(own, arguments[1], seed);
    tg_scope_release(own);
  }
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  tg_scope scope = {};
  tg_status status = tg_try(&scope, export_programs, arguments);
  tg_scope_release(&scope);
  if (status != TG_OK) fprintf(stderr, "%s\n", scope.message);
  return status != TG_OK;
}
