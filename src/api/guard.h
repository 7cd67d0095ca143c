/* The boundary between callers, who get statuses, and the library, which raises. */
#pragma once

#include "base/scope.h"

#include <tegula/tegula.h>

typedef void tg_guarded(tg_scope *scope, void *context);

/* Runs `body` in a scope that ends with it, in the "C" locale and the default floating-point mode.
 * What it raises becomes the status and the thread's last error. */
tg_status tg_guard(tg_guarded *body, void *context);

/* The same without the change of locale, for the calls where nanoseconds count. */
tg_status tg_guard_lightly(tg_guarded *body, void *context);

/* Moves all that `scope` holds into `heir`, which may lie in that memory, and leaves it empty.
 * Its child scopes must not be used again. This is how a body's work becomes a handle. */
void tg_bequeath(tg_scope *scope, tg_scope *heir);

/* Releases a scope that lies in its own memory. */
void tg_release_heir(tg_scope *heir);

/* A copy that the caller frees with tg_string_free. */
char *tg_export_string(tg_scope *scope, const char *text);
