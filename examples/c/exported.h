/* Loading what tegula.export wrote. Memory that lasts until the program ends is not freed. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <tegula/tegula.h>

static void check(tg_status status) {
  if (status == TG_OK) return;
  fprintf(stderr, "%s\n", tg_last_error());
  exit(1);
}

/* The weights are mapped into memory, and frozen. */
static tg_executable *load_exported(const char *program_path, const char *weights_path) {
  tg_program *program;
  tg_weights_file *file;
  tg_executable *executable;
  check(tg_program_load(program_path, &program));
  check(tg_weights_open(weights_path, &file));
  tg_options options = {.weights = file->weights, .weight_count = file->count};
  check(tg_compile(program, &options, &executable));
  tg_program_release(program);
  return executable;
}

static void *zeroed(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) abort();
  return memory;
}
