/* A compiled program: a prepared plan, a function for the reference evaluator, or, if it has
 * dynamic dimensions, a cache of executables that are one of those. */
#pragma once

#include "api/binding.h"
#include "runtime/run.h"

struct tg_executable {
  atomic_int references;
  tg_binding binding;
  const tg_function *function;
  const tg_plan *plan;
  const tg_prepared *prepared;
  struct tg_shape_cache *cache;
  tg_statistics statistics;
  /* What a specialised executable was made from, and points into. Each reference to it counts as
   * one to its origin too, except the cache's own. */
  tg_executable *origin;
  tg_scope scope;
};

/* Compiles `binding`, which lies in `kept`. The executable takes over all that `kept` holds, and
 * `scope` is for what is needed only meanwhile. */
tg_executable *tg_make_executable(tg_scope *scope, tg_scope *kept, const tg_binding *binding);

/* Drops one reference, but none to its origin. */
void tg_drop_executable(tg_executable *executable);

/* Every argument's data by position, given the inputs'. `on_stack` has room for TG_FEW_POINTERS. */
enum { TG_FEW_POINTERS = 256 };
void *const *tg_all_arguments(tg_scope *scope, const tg_executable *executable, void *const *inputs,
                              void **on_stack);

/* The executable for these inputs, which are checked. It lives at least as long as `scope`. */
tg_executable *tg_executable_for(tg_scope *scope, tg_executable *executable, const tg_array *inputs,
                                 int count);
