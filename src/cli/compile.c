#include "cli/job.h"

#include <stdio.h>
#include <stdlib.h>

static int compile(const command_line *line) {
  job work = load_job(line);
  work.options.no_folding = option_count(line, "no-folding") > 0;
  tg_program *program;
  char *text;
  require(tg_program_load(line->files[0], &program));
  require(tg_program_emit(program, &work.options, work.inputs, work.input_count,
                          option_text(line, "emit", "ttnn"), &text));
  fputs(text, stdout);
  tg_string_free(text);
  tg_program_release(program);
  free_job(&work);
  return EXIT_SUCCESS;
}

const command compile_command = {
    .name = "compile",
    .summary = "Print a program at a stage of compiling",
    .example = "tegula compile model.mlir --emit ttnn",
    .takes_inputs = true,
    .options = (const option_spec[]){{"emit", "STAGE", "what to print (default: ttnn)",
                                      "stablehlo|normalised|simplified|lowered|ttnn|plan|python"},
                                     {"no-folding", nullptr, "leave ops on constants as they are",
                                      nullptr},
                                     {0}},
    .run = compile,
};
