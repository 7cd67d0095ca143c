/* Random valid programs with their inputs, for comparing one way of running them with another. */
#pragma once

#include "ir/graph.h"

typedef TG_LIST(tg_tensor) tensor_list;

typedef struct test_program {
  tg_module *module; /* of one function */
  tensor_list arguments;
} test_program;

/* A portable program keeps to arithmetic that leaves other compilers no room to differ: whole
 * numbers, and no division, subnormals or approximated functions. */
test_program random_program(tg_scope *scope, uint64_t seed, bool portable);

static inline const tg_function *main_of(const test_program *program) {
  return program->module->functions.items[0];
}

/* What is wrong with the program's results, or NULL. */
typedef const char *program_judge(tg_scope *scope, const test_program *program);

/* A smaller program that `judge` still finds fault with. */
test_program shrink_program(tg_scope *scope, test_program program, program_judge *judge);

/* The program, and a function for `tegula check` that calls it and expects the reference's results.
 */
const char *reproducer_text(tg_scope *scope, const test_program *program);
