/* Running a program's text through the public API, and holding it to the reference evaluator. */
#pragma once

#include "base/dtype.h"
#include "support/test.h"

#include <tegula/tegula.h>

/* Replaces each "$X" with the string that follows the letter 'X' among the arguments. */
#define FILL(scope, template, ...) fill_template(scope, template, __VA_ARGS__, 0)
const char *fill_template(tg_scope *scope, const char *template, ...);

enum { MOST_TRIAL_ARRAYS = 8 };

typedef struct trial {
  tg_scope *scope;
  const char *text;
  tg_program *program;
  int input_count, output_count;
  tg_array inputs[MOST_TRIAL_ARRAYS];
} trial;

/* Inputs are seeded whole numbers from `low` to `high`, so that float sums are exact. */
trial start_trial(tg_scope *scope, const char *text, int64_t low, int64_t high);
/* Makes one in eight of a float input's elements a NaN of either sign, an infinity or -0. */
void add_special_values(trial *t, int input);
/* Gives an input seeded bits. */
void randomise_bits(trial *t, int input);

/* Released with the scope. */
tg_executable *compile_trial(const trial *t, tg_options options);
tg_array *run_trial(const trial *t, tg_options options);
const char *plan_of(const trial *t, tg_options options);
/* How many steps of a kind there are from that place in a printed plan on. */
int count_steps(const char *plan, const char *kind);

/* Bit for bit, but that any NaN matches any other, and floats may be `tolerance` apart. */
void expect_same(const trial *t, const tg_array *got, const tg_array *wanted, double tolerance);
/* Checks one thread and three against the reference. The plan must have no host step, and one of
 * `kind` unless that is NULL. */
void expect_reference(const trial *t, const char *kind, double tolerance);
