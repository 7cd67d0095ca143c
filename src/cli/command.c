#include "cli/command.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 48, HELP_COLUMN = 24 };

static const option_spec input_options[] = {
    {"input", "X.npy", "the next input; give one for each", nullptr},
    {"weights", "W.safetensors", "weights, bound to arguments by name; may be repeated", nullptr},
    {"entry", "NAME", "the function to use (default: main)", nullptr},
    {0},
};

static const option_spec common_options[] = {
    {"threads", "N", "how many threads to use (default: the CPUs available)", nullptr},
    {"memory-limit", "MB", "fail rather than hold more than this", nullptr},
    {"target", "NAME", "the machine to model", "cpu|wormhole|blackhole"},
    {"tiling", "RULE", "how a card tiles tensors", "padded|collapsed"},
    {"dtype", "[MODULE=]TYPE", "a card's weights: bf16, bfloat8_b or bfloat4_b", nullptr},
    {"fidelity", "[MODULE=]F", "a card's matmuls: lofi, hifi2, hifi3 or hifi4", nullptr},
    {"accumulate", "[MODULE=]T", "a card's sums: bf16 or f32", nullptr},
    {"help", nullptr, "show this help", nullptr},
    {0},
};

void require(tg_status status) {
  if (status == TG_OK) return;
  fprintf(stderr, "%s\n", tg_last_error());
  exit(EXIT_BAD_INPUT);
}

void *allocate(size_t count, size_t size) {
  void *block = calloc(count + 1, size);
  if (block) return block;
  fputs("error: out of memory\n", stderr);
  exit(EXIT_BAD_INPUT);
}

void fail_usage(const command *chosen, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("error: ", stderr);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fprintf(stderr, "\nSee 'tegula %s --help'.\n", chosen->name);
  exit(EXIT_BAD_USAGE);
}

static int list_options(const command *chosen, option_spec *all) {
  const option_spec *groups[] = {chosen->takes_inputs ? input_options : nullptr, chosen->options,
                                 common_options};
  int count = 0;
  for (size_t g = 0; g < sizeof groups / sizeof groups[0]; g++)
    for (const option_spec *spec = groups[g]; spec && spec->name; spec++) all[count++] = *spec;
  return count;
}

[[noreturn]] static void show_help(const command *chosen, const option_spec *specs, int count) {
  printf("Usage: tegula %s FILE%s [options]\n\n%s.\n", chosen->name,
         chosen->takes_many_files ? "..." : "", chosen->summary);
  puts("FILE is StableHLO or TTNN text, StableHLO bytecode, or - for standard input.\n\nOptions:");
  for (const option_spec *spec = specs; spec < specs + count; spec++) {
    int padding = HELP_COLUMN - (int)strlen(spec->name);
    printf("  --%s %-*s %s", spec->name, padding, spec->value ? spec->value : "", spec->help);
    printf(spec->choices ? ": %s\n" : "\n", spec->choices);
  }
  printf("\nExample:\n  %s\n", chosen->example);
  exit(EXIT_SUCCESS);
}

static bool is_among(const char *choices, const char *value) {
  for (const char *choice = choices;; choice++) {
    size_t length = strcspn(choice, "|");
    if (length == strlen(value) && !strncmp(choice, value, length)) return true;
    choice += length;
    if (!*choice) return false;
  }
}

command_line parse_command_line(const command *chosen, int count, char **words) {
  option_spec specs[MOST_OPTIONS];
  struct option table[MOST_OPTIONS + 1] = {};
  int spec_count = list_options(chosen, specs);
  for (int i = 0; i < spec_count; i++)
    table[i] = (struct option){.name = specs[i].name, .has_arg = specs[i].value != nullptr};
  command_line line = {.command = chosen, .given = allocate(count, sizeof(tg_setting))};
  for (int found, at = 0; (found = getopt_long(count, words, ":h", table, &at)) != -1;) {
    if (found == ':') fail_usage(chosen, "%s needs a value", words[optind - 1]);
    if (found == '?') fail_usage(chosen, "unknown option %s", words[optind - 1]);
    const option_spec *spec = &specs[at];
    if (found == 'h' || !strcmp(spec->name, "help")) show_help(chosen, specs, spec_count);
    const char *value = optarg ? optarg : "";
    if (spec->choices && !is_among(spec->choices, value))
      fail_usage(chosen, "--%s takes %s, not '%s'", spec->name, spec->choices, value);
    line.given[line.given_count++] = (tg_setting){spec->name, value};
  }
  line.files = words + optind;
  line.file_count = count - optind;
  if (!line.file_count) fail_usage(chosen, "no FILE was given");
  if (line.file_count > 1 && !chosen->takes_many_files)
    fail_usage(chosen, "expected one FILE, but got %d", line.file_count);
  return line;
}

int option_count(const command_line *line, const char *name) {
  int count = 0;
  for (int i = 0; i < line->given_count; i++) count += !strcmp(line->given[i].name, name);
  return count;
}

const char *option_at(const command_line *line, const char *name, int nth) {
  for (int i = 0; i < line->given_count; i++)
    if (!strcmp(line->given[i].name, name) && nth-- == 0) return line->given[i].value;
  return nullptr;
}

const char *option_text(const command_line *line, const char *name, const char *otherwise) {
  const char *last = option_at(line, name, option_count(line, name) - 1);
  return last ? last : otherwise;
}

double option_number(const command_line *line, const char *name, double otherwise, double least,
                     double most) {
  const char *text = option_text(line, name, nullptr);
  if (!text) return otherwise;
  char *end;
  double number = strtod(text, &end);
  if (end == text || *end || !(number >= least && number <= most))
    fail_usage(line->command, "--%s takes a number from %g to %g, not '%s'", name, least, most,
               text);
  return number;
}
