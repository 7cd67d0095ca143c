/* A verified module, and the memory that it lives in. */
#pragma once

#include "api/guard.h"
#include "ir/graph.h"

#include <stdatomic.h>

struct tg_program {
  atomic_int references;
  const char *name;
  const tg_module *module;
  tg_scope scope;
};

/* Keeps the program alive for as long as `scope`. */
void tg_hold_program(tg_scope *scope, tg_program *program);

/* The function called `name` or, if that is NULL, "main" or the only public one. */
const tg_function *tg_find_entry(tg_scope *scope, const tg_program *program, const char *name);
