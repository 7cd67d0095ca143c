/* What the options that commands share ask for, loaded. Any failure ends the process. */
#pragma once

#include "cli/command.h"

typedef struct job {
  tg_options options;
  tg_array *inputs;
  int input_count;
  tg_weights_file **weights_files;
  int weights_file_count;
} job;

job load_job(const command_line *line);
void free_job(job *work);

/* Also gives each input of raw bytes the one-byte type that the program takes there. */
tg_executable *compile_file(const char *path, job *work);

/* Frees a list of arrays that the library made. */
void free_arrays(tg_array *arrays, int count);
