#include "cli/job.h"

#include <stdio.h>
#include <stdlib.h>

static void print_outputs(const tg_array *outputs, int count) {
  for (int i = 0; i < count; i++) {
    char *text;
    require(tg_array_to_string(&outputs[i], &text));
    puts(text);
    tg_string_free(text);
  }
}

static void save_outputs(const command_line *line, const tg_array *outputs, int count) {
  const char **paths = allocate(count, sizeof *paths);
  for (int i = 0; i < count; i++) paths[i] = option_at(line, "output", i);
  require(tg_npy_save(paths, outputs, count));
  free(paths);
}

static int run(const command_line *line) {
  job work = load_job(line);
  tg_executable *executable = compile_file(line->files[0], &work);
  int count = tg_executable_signature(executable)->output_count;
  int path_count = option_count(line, "output");
  if (path_count && path_count != count)
    fail_usage(line->command, "the program has %d output%s, but --output names %d", count,
               count == 1 ? "" : "s", path_count);
  tg_array *outputs = allocate(count, sizeof *outputs);
  require(tg_run(executable, work.inputs, work.input_count, outputs, count));
  if (path_count)
    save_outputs(line, outputs, count);
  else
    print_outputs(outputs, count);
  free_arrays(outputs, count);
  tg_executable_release(executable);
  free_job(&work);
  return EXIT_SUCCESS;
}

const command run_command = {
    .name = "run",
    .summary = "Run a program, and print or save its outputs",
    .example = "tegula run model.mlir --weights weights.safetensors --input x.npy --output y.npy",
    .takes_inputs = true,
    .options =
        (const option_spec[]){
            {"output", "Y.npy", "where the next output goes; give one for each, or none", nullptr},
            {"reference", nullptr, "use the slow reference evaluator", nullptr},
            {0}},
    .run = run,
};
