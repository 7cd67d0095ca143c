#include "cli/job.h"

#include <stdlib.h>
#include <string.h>

static bool is_target_setting(const char *name) {
  return !strcmp(name, "tiling") || !strcmp(name, "dtype") || !strcmp(name, "fidelity") ||
         !strcmp(name, "accumulate");
}

static tg_options read_options(const command_line *line) {
  double threads = option_number(line, "threads", 0, 1, 256);
  if (threads != (int)threads) fail_usage(line->command, "--threads takes a whole number");
  tg_setting *settings = allocate(line->given_count, sizeof *settings);
  tg_options options = {.entry = option_text(line, "entry", nullptr),
                        .threads = (int)threads,
                        .target = option_text(line, "target", nullptr),
                        .settings = settings,
                        .reference = option_count(line, "reference") > 0};
  for (int i = 0; i < line->given_count; i++)
    if (is_target_setting(line->given[i].name)) settings[options.setting_count++] = line->given[i];
  return options;
}

static void load_inputs(const command_line *line, job *work) {
  work->input_count = option_count(line, "input");
  work->inputs = allocate(work->input_count, sizeof(tg_array));
  for (int i = 0; i < work->input_count; i++)
    require(tg_npy_load(option_at(line, "input", i), &work->inputs[i]));
}

static void load_weights(const command_line *line, job *work) {
  int file_count = work->weights_file_count = option_count(line, "weights"), total = 0;
  tg_weights_file **files = work->weights_files = allocate(file_count, sizeof(tg_weights_file *));
  for (int i = 0; i < file_count; i++) {
    require(tg_weights_open(option_at(line, "weights", i), &files[i]));
    total += files[i]->count;
  }
  tg_weight *weights = allocate(total, sizeof *weights);
  for (int i = 0; i < file_count; i++)
    for (int w = 0; w < files[i]->count; w++)
      weights[work->options.weight_count++] = files[i]->weights[w];
  work->options.weights = weights;
}

job load_job(const command_line *line) {
  job work = {.options = read_options(line)};
  load_inputs(line, &work);
  load_weights(line, &work);
  return work;
}

void free_arrays(tg_array *arrays, int count) {
  for (int i = 0; i < count; i++) tg_array_free(&arrays[i]);
  free(arrays);
}

void free_job(job *work) {
  free_arrays(work->inputs, work->input_count);
  for (int i = 0; i < work->weights_file_count; i++) tg_weights_close(work->weights_files[i]);
  free(work->weights_files);
  free((void *)work->options.weights);
  free((void *)work->options.settings);
}

static void name_raw_bytes(job *work, const tg_signature *signature) {
  for (int i = 0; i < work->input_count && i < signature->input_count; i++) {
    tg_dtype wanted = signature->inputs[i].shape.dtype, *given = &work->inputs[i].shape.dtype;
    if (*given == TG_U8 && tg_dtype_size(wanted) == 1 && wanted != TG_I1 && wanted != TG_I8)
      *given = wanted;
  }
}

tg_executable *compile_file(const char *path, job *work) {
  tg_program *program;
  tg_executable *executable;
  require(tg_program_load(path, &program));
  require(tg_compile(program, &work->options, &executable));
  tg_program_release(program);
  name_raw_bytes(work, tg_executable_signature(executable));
  return executable;
}
