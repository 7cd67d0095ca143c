/* A scope is an arena with an error exit.
 *
 * Everything that reads, checks or compiles a program allocates from a scope and raises into it.
 * Raising jumps back to the nearest tg_try, and releasing the scope frees all that was made, so
 * those layers have no error paths and cannot leak. A scope belongs to one thread at a time.
 * Kernels and parallel loops never allocate and never raise. */
#pragma once

#include "base/common.h"

#include <setjmp.h>

constexpr int TG_MESSAGE_BYTES = 2048;

/* A place in the program's own text, and what the exporter said about it. Any part may be absent.
 */
typedef struct tg_location {
  const char *file;
  int line, column;
  const char *name;   /* from loc("name"): the source op, module path or argument name */
  const char *source; /* from loc("file":line:column): the line of the user's model */
} tg_location;

/* All zeros is an empty scope. Where time counts, leave `message` uninitialised. */
typedef struct tg_scope {
  struct tg_chunk *chunks;
  struct tg_cleanup *cleanups;
  char *next, *end;
  size_t grown;
  struct tg_scope *parent;
  jmp_buf *exit;
  tg_status status;
  char message[TG_MESSAGE_BYTES]; /* "file:line:column: error: cause", after a raise */
} tg_scope;

/* Runs `body`, and returns what it raised, or TG_OK. Calls may nest. */
tg_status tg_try(tg_scope *scope, void (*body)(tg_scope *, void *), void *context);

/* `at` may be NULL. */
[[noreturn]] void tg_raise(tg_scope *scope, tg_status status, const tg_location *at,
                           const char *format, ...) TG_PRINTF(4, 5);

/* Raises the last failure of `failed`, which may be `scope` itself. */
[[noreturn]] void tg_raise_from(tg_scope *scope, const tg_scope *failed);

/* Runs the cleanups, newest first, and frees the memory. The status and message remain. */
void tg_scope_release(tg_scope *scope);

/* Has `cleanup(resource)` run on release, or at once if there is no memory to remember it. */
void tg_defer(tg_scope *scope, void (*cleanup)(void *), void *resource);

/* An empty scope for memory that is needed for less long than `parent`, which releases it at the
 * latest. It can be released and used again. Outside a tg_try of its own, it raises into `parent`.
 */
tg_scope *tg_child_scope(tg_scope *parent);

/* Zeroed, and aligned for any scalar. Never NULL: these raise TG_NO_MEMORY. */
[[gnu::returns_nonnull]] void *tg_allocate(tg_scope *scope, size_t count, size_t size);
[[gnu::returns_nonnull]] void *tg_duplicate(tg_scope *scope, const void *items, size_t count,
                                            size_t size);
/* For tensor data: uninitialised, and aligned to TG_ALIGNMENT. */
[[gnu::returns_nonnull]] void *tg_allocate_data(tg_scope *scope, size_t bytes);

#define TG_NEW(scope, type) ((type *)tg_allocate(scope, 1, sizeof(type)))
#define TG_NEW_ARRAY(scope, type, count) ((type *)tg_allocate(scope, count, sizeof(type)))
