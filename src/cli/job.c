#include "cli/job.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool is_target_setting(const char *name) {
  return !strcmp(name, "tiling") || !strcmp(name, "dtype") || !strcmp(name, "fidelity") ||
         !strcmp(name, "accumulate");
}

static tg_options read_options(const command_line *line) {
  tg_setting *settings = allocate(line->given_count, sizeof *settings);
  tg_options options = {.entry = option_text(line, "entry", NULL),
                        .threads = (int)option_number(line, "threads", 0, 1, 1024),
                        .target = option_text(line, "target", NULL),
                        .settings = settings,
                        .reference = option_count(line, "reference") > 0};
  for (int i = 0; i < line->given_count; i++)
    if (is_target_setting(line->given[i].name)) settings[options.setting_count++] = line->given[i];
  return options;
}

job load_job(const command_line *line) {
  job work = {.options = read_options(line)};
  return work;
}

void free_arrays(tg_array *arrays, int count) {
  for (int i = 0; i < count; i++) tg_array_free(&arrays[i]);
  free(arrays);
}

void free_job(job *work) {
  free_arrays(work->inputs, work->input_count);
  free((void *)work->options.settings);
}

tg_executable *compile_file(const char *path, const job *work) {
  tg_program *program;
  tg_executable *executable;
  require(tg_program_load(path, &program));
  require(tg_compile(program, &work->options, &executable));
  tg_program_release(program);
  return executable;
}
