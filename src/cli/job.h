/* What the options that commands share ask for, loaded. Any failure ends the process. */
#pragma once

#include "cli/command.h"

typedef struct job {
  tg_options options;
  tg_array *inputs;
  int input_count;
} job;

job load_job(const command_line *line);
void free_job(job *work);

tg_executable *compile_file(const char *path, const job *work);

/* Frees a list of arrays that the library made. */
void free_arrays(tg_array *arrays, int count);
