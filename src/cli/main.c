#include "cli/command.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const command run_command, check_command, bench_command, compile_command, report_command;

static const command *const commands[] = {&run_command,     &check_command,  &bench_command,
                                          &compile_command, &report_command, nullptr};

static void show_commands(FILE *stream) {
  fputs("Usage: tegula COMMAND FILE [options]\n\n"
        "Compiles StableHLO to TTNN ops, and runs them on the CPU.\n\nCommands:\n",
        stream);
  for (const command *const *each = commands; *each; each++)
    fprintf(stream, "  %-8s %s\n", (*each)->name, (*each)->summary);
  fputs("\n'tegula COMMAND --help' shows a command's options; 'tegula --version' the version.\n",
        stream);
}

static int run(const command *chosen, int count, char **words) {
  command_line line = parse_command_line(chosen, count, words);
  tg_set_memory_limit((size_t)(option_number(&line, "memory-limit", 0, 1, 1e9) * 1e6));
  int status = chosen->run(&line);
  free(line.given);
  return status;
}

static int dispatch(int count, char **words) {
  const char *name = count ? words[0] : "";
  for (const command *const *each = commands; *each; each++)
    if (!strcmp(name, (*each)->name)) return run(*each, count, words);
  if (!strcmp(name, "--version")) {
    printf("tegula %s (%s)\n", tg_version(), tg_instruction_set());
    return EXIT_SUCCESS;
  }
  if (!strcmp(name, "--help") || !strcmp(name, "-h")) {
    show_commands(stdout);
    return EXIT_SUCCESS;
  }
  if (count) fprintf(stderr, "error: unknown command '%s'\n\n", name);
  show_commands(stderr);
  return EXIT_BAD_USAGE;
}

int main(int count, char **words) {
  signal(SIGXFSZ, SIG_IGN); /* so that a file too large is an error, and is cleaned up */
  int status = dispatch(count - 1, words + 1);
  if (!fflush(stdout) && !ferror(stdout)) return status;
  fprintf(stderr, "error: cannot write to standard output: %s\n", strerror(errno));
  return EXIT_BAD_INPUT;
}
