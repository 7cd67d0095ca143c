#include "cli/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_SAMPLES = 10000, FEWEST_SAMPLES = 3 };
/* Calls shorter than this are timed in batches, so that reading the clock does not count. */
static const double SHORTEST_SAMPLE_SECONDS = 5e-5;
static const double PROFILE_SECONDS = 0.1;

typedef struct bench {
  tg_executable *executable;
  job work;
  tg_array *outputs;
  int output_count;
} bench;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void print_time(const char *label, double seconds, const char *ending) {
  if (seconds >= 1)
    printf("%s %.2f s%s", label, seconds, ending);
  else if (seconds >= 1e-3)
    printf("%s %.2f ms%s", label, seconds * 1e3, ending);
  else
    printf("%s %.2f us%s", label, seconds * 1e6, ending);
}

static void make_inputs(const command_line *line, bench *b) {
  const tg_signature *signature = tg_executable_signature(b->executable);
  if (signature->is_dynamic)
    fail_usage(line->command, "the program has dynamic dimensions, so it needs --input");
  printf("%d seeded input%s\n", signature->input_count, signature->input_count == 1 ? "" : "s");
  free(b->work.inputs);
  b->work.input_count = signature->input_count;
  b->work.inputs = allocate(signature->input_count, sizeof(tg_array));
  for (int i = 0; i < signature->input_count; i++)
    require(tg_array_random(&signature->inputs[i].shape, i, &b->work.inputs[i]));
}

static double time_calls(const bench *b, long count) {
  double start = now();
  for (long i = 0; i < count; i++)
    require(
        tg_run(b->executable, b->work.inputs, b->work.input_count, b->outputs, b->output_count));
  return (now() - start) / (double)count;
}

static int compare_times(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

/* Returns the median time. */
static double measure(const bench *b, double seconds) {
  static double samples[MOST_SAMPLES];
  double end = now() + seconds;
  long batch = 1 + (long)(SHORTEST_SAMPLE_SECONDS / (time_calls(b, 1) + 1e-8));
  int count = 0;
  while (count < FEWEST_SAMPLES || (count < MOST_SAMPLES && now() < end))
    samples[count++] = time_calls(b, batch);
  qsort(samples, count, sizeof *samples, compare_times);
  print_time("median", samples[count / 2], ", ");
  print_time("fastest", samples[0], "");
  int threads = tg_executable_statistics(b->executable).threads;
  printf(" (%ld runs, %s, %d thread%s)\n", count * batch, tg_instruction_set(), threads,
         threads == 1 ? "" : "s");
  return samples[count / 2];
}

static void profile(const command_line *line, const bench *b, double seconds_a_run) {
  const char *trace_path = option_text(line, "trace", nullptr);
  int runs = 1 + (int)(PROFILE_SECONDS / (seconds_a_run + 1e-4));
  char *table, *trace = nullptr;
  require(tg_executable_profile(b->executable, b->work.inputs, b->work.input_count, runs, &table,
                                trace_path ? &trace : nullptr));
  if (option_count(line, "profile")) printf("\n%s", table);
  if (trace) require(tg_file_save(trace_path, trace, strlen(trace)));
  tg_string_free(table);
  tg_string_free(trace);
}

static int run_bench(const command_line *line) {
  double seconds = option_number(line, "seconds", 1, 0, 3600);
  bench b = {.work = load_job(line)};
  double start = now();
  b.executable = compile_file(line->files[0], &b.work);
  double compile_time = now() - start;
  if (!b.work.input_count) make_inputs(line, &b);
  b.output_count = tg_executable_signature(b.executable)->output_count;
  b.outputs = allocate(b.output_count, sizeof(tg_array));
  double first_time = time_calls(&b, 1);
  print_time("compile", compile_time, ", ");
  print_time("first run", first_time, "\n");
  double median = measure(&b, seconds);
  if (option_count(line, "profile") || option_count(line, "trace")) profile(line, &b, median);
  free_arrays(b.outputs, b.output_count);
  tg_executable_release(b.executable);
  free_job(&b.work);
  return EXIT_SUCCESS;
}

const command bench_command = {
    .name = "bench",
    .summary = "Time a program, on seeded inputs unless some are given",
    .example = "tegula bench model.mlir --weights weights.safetensors --profile",
    .takes_inputs = true,
    .options =
        (const option_spec[]){
            {"profile", nullptr, "list each step's time, GFLOP/s, GB/s and source op", nullptr},
            {"trace", "T.json", "write a trace that Perfetto opens", nullptr},
            {"seconds", "S", "how long to measure (default: 1)", nullptr},
            {0}},
    .run = run_bench,
};
