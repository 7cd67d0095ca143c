#include "cli/job.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct tally {
  tg_options options;
  const char *path;
  bool lists_host_ops;
  long passed, failed, ops, host_ops;
} tally;

static tg_status run_without_inputs(tg_executable *executable) {
  int count = tg_executable_signature(executable)->output_count;
  tg_array *outputs = allocate(count, sizeof *outputs);
  tg_status status = tg_run(executable, nullptr, 0, outputs, count);
  free_arrays(outputs, count);
  return status;
}

static void count_ops(tally *total, const tg_executable *executable) {
  tg_statistics statistics = tg_executable_statistics(executable);
  total->ops += statistics.ops;
  total->host_ops += statistics.host_ops;
  if (total->lists_host_ops && statistics.host_ops)
    printf("%s: @%s: %d host ops\n", total->path, total->options.entry, statistics.host_ops);
}

static void check_function(tally *total, tg_program *program, const char *name) {
  total->options.entry = name;
  tg_executable *executable;
  tg_status status = tg_compile(program, &total->options, &executable);
  if (status == TG_OK) {
    count_ops(total, executable);
    status = run_without_inputs(executable);
  }
  tg_executable_release(executable);
  if (status == TG_OK) {
    total->passed++;
  } else {
    total->failed++;
    fprintf(stderr, "%s\n%s: @%s failed\n", tg_last_error(), total->path, name);
  }
}

static void fail(tally *total) {
  total->failed++;
  fprintf(stderr, "%s\n", tg_last_error());
}

static void check_section(void *context, tg_program *program) {
  if (!program) {
    fail(context);
    return;
  }
  for (int i = 0; i < tg_program_function_count(program); i++) {
    tg_function_summary function = tg_program_function(program, i);
    if (function.is_public && !function.argument_count)
      check_function(context, program, function.name);
  }
}

static void check_file(tally *total, const char *path) {
  long before = total->passed + total->failed;
  total->path = path;
  if (tg_program_load_sections(path, check_section, total) != TG_OK) fail(total);
  if (total->passed + total->failed > before) return;
  total->failed++;
  fprintf(stderr, "%s: error: it has no public function without arguments to run\n", path);
}

static int check(const command_line *line) {
  job work = load_job(line);
  tally total = {.options = work.options, .lists_host_ops = option_count(line, "host-ops") > 0};
  total.options.no_folding = true; /* or else no op of these programs would reach a kernel */
  for (int i = 0; i < line->file_count; i++) check_file(&total, line->files[i]);
  if (!work.options.reference)
    printf("%ld of %ld ops ran as host ops\n", total.host_ops, total.ops);
  printf("%ld passed, %ld failed\n", total.passed, total.failed);
  free_job(&work);
  return total.failed ? EXIT_BAD_INPUT : EXIT_SUCCESS;
}

const command check_command = {
    .name = "check",
    .summary = "Run each public function that takes no arguments, and its check.expect_* ops",
    .example = "tegula check add.mlir gather.mlir",
    .takes_many_files = true,
    .options =
        (const option_spec[]){
            {"reference", nullptr, "use the slow reference evaluator", nullptr},
            {"host-ops", nullptr, "list the functions that have host ops", nullptr},
            {0}},
    .run = check,
};
