/* Subcommands and their command lines. To add one, define its `command` in a file of its own, and
 * list it in main.c. */
#pragma once

#include <tegula/tegula.h>

enum { EXIT_BAD_INPUT = 1, EXIT_BAD_USAGE = 2 };

typedef struct option_spec {
  const char *name;  /* without its dashes */
  const char *value; /* its placeholder in the help; NULL for a switch */
  const char *help;
  const char *choices; /* separated by '|'; NULL if any value will do */
} option_spec;

typedef struct command_line command_line;

typedef struct command {
  const char *name, *summary, *example;
  bool takes_many_files;
  bool takes_inputs;          /* --input, --weights and --entry */
  const option_spec *options; /* its own, ending with an empty one */
  int (*run)(const command_line *line);
} command;

struct command_line {
  const command *command;
  char **files;
  int file_count;
  tg_setting *given; /* the options, in order; a switch has the value "" */
  int given_count;
};

/* Ends the process after --help, or with EXIT_BAD_USAGE. */
command_line parse_command_line(const command *chosen, int count, char **words);

[[noreturn]] void fail_usage(const command *chosen, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

int option_count(const command_line *line, const char *name);
/* The value given the nth time, or NULL. */
const char *option_at(const command_line *line, const char *name, int nth);
/* The last value given, or `otherwise`. */
const char *option_text(const command_line *line, const char *name, const char *otherwise);
double option_number(const command_line *line, const char *name, double otherwise, double least,
                     double most);

/* Prints the library's last error and ends the process, unless `status` is TG_OK. */
void require(tg_status status);
/* Zeroed. Ends the process if there is no memory. */
[[gnu::returns_nonnull]] void *allocate(size_t count, size_t size);
