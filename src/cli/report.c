#include "cli/job.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tegula/report.h>
#include <unistd.h>

static void show_progress(void *path, int done, int total) {
  if (done < total)
    fprintf(stderr, "\r%s: op %d of %d", (const char *)path, done, total);
  else
    fputs("\r\033[K", stderr);
}

static int op_to_reproduce(const command_line *line, const char *text) {
  if (!strcmp(text, "first-bad")) return TG_FIRST_BAD_OP;
  char *end;
  long index = strtol(text, &end, 10);
  if (end == text || *end || index < 0 || index > INT_MAX)
    fail_usage(line->command, "--reproduce takes an op's index or first-bad, not '%s'", text);
  return (int)index;
}

static tg_report_options read_report_options(const command_line *line) {
  tg_report_options options = tg_report_defaults();
  options.min_pcc = option_number(line, "min-pcc", options.min_pcc, -1, 1);
  options.max_atol = option_number(line, "max-atol", options.max_atol, 0, INFINITY);
  options.shapes_only = option_count(line, "shapes-only") > 0;
  options.reproducer_folder = option_text(line, "reproducers", nullptr);
  options.reproduce_count = option_count(line, "reproduce");
  int *indices = allocate(options.reproduce_count, sizeof *indices);
  for (int i = 0; i < options.reproduce_count; i++)
    indices[i] = op_to_reproduce(line, option_at(line, "reproduce", i));
  options.reproduce = indices;
  options.progress = isatty(STDERR_FILENO) ? show_progress : nullptr;
  return options;
}

static void write_report(const command_line *line, const tg_report *report) {
  const char *path = option_text(line, "output", nullptr);
  if (path) {
    require(tg_report_save(report, option_text(line, "format", nullptr), path));
    return;
  }
  char *text;
  require(tg_report_format(report, option_text(line, "format", "text"), &text));
  fputs(text, stdout);
  tg_string_free(text);
}

static int report_on(const command_line *line) {
  bool is_gate = option_count(line, "min-pcc") || option_count(line, "max-atol");
  if (is_gate && option_count(line, "shapes-only"))
    fail_usage(line->command,
               "--shapes-only measures nothing for --min-pcc or --max-atol to check");
  tg_report_options options = read_report_options(line);
  job work = load_job(line);
  tg_report *report;
  require(tg_report_create(&report));
  for (int i = 0; i < line->file_count; i++) {
    tg_program *program;
    options.context = line->files[i];
    require(tg_program_load(line->files[i], &program));
    require(tg_report_add(report, nullptr, program, &work.options, &options, work.inputs,
                          work.input_count));
    tg_program_release(program);
  }
  write_report(line, report);
  bool failed = is_gate && !tg_report_passed(report);
  if (failed) fputs("error: an op failed or missed a threshold; see \"First bad op\"\n", stderr);
  tg_report_release(report);
  free_job(&work);
  free((void *)options.reproduce);
  return failed ? EXIT_BAD_INPUT : EXIT_SUCCESS;
}

const command report_command = {
    .name = "report",
    .summary = "Say op by op what programs become in TTNN, and how accurate that is",
    .example = "tegula report model.mlir --weights weights.safetensors --input x.npy "
               "--target wormhole --output report.html",
    .takes_many_files = true,
    .takes_inputs = true,
    .options =
        (const option_spec[]){
            {"format", "FORMAT", "default: by the output's extension, or text",
             "text|markdown|json|html|csv|csv:ttnn|csv:steps|csv:models"},
            {"output", "PATH", "a file, or for markdown a folder with a page for each op", nullptr},
            {"min-pcc", "P", "exit with 1 if an op falls under this PCC (0.99 for statuses)",
             nullptr},
            {"max-atol", "A", "exit with 1 if an op's largest difference is over this", nullptr},
            {"shapes-only", nullptr, "give ops, layouts and memory, and run nothing", nullptr},
            {"reproduce", "OP", "save the op with this index, or first-bad, as a program", nullptr},
            {"reproducers", "FOLDER", "where those programs go (default: here)", nullptr},
            {0}},
    .run = report_on,
};
