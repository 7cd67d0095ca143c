#include "api/guard.h"

#include "base/heap.h"
#include "runtime/float_mode.h"

#include <fenv.h>
#include <locale.h>
#include <string.h>

static thread_local char last_error[TG_MESSAGE_BYTES];

const char *tg_last_error(void) { return last_error; }

tg_status tg_guard_lightly(tg_guarded *body, void *context) {
  tg_scope scope;
  memset(&scope, 0, offsetof(tg_scope, message));
  uint64_t callers_mode = tg_enter_ieee_mode();
  tg_status status = tg_try(&scope, body, context);
  tg_leave_ieee_mode(callers_mode);
  tg_scope_release(&scope);
  if (status != TG_OK) memcpy(last_error, scope.message, strlen(scope.message) + 1);
  return status;
}

tg_status tg_guard(tg_guarded *body, void *context) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* static, so it cannot fail */
  locale_t callers_locale = uselocale(plain);
  /* On x86-64, reading decimals also follows the x87 unit's rounding, which runs never use. */
  int callers_rounding = fegetround();
  if (callers_rounding != FE_TONEAREST) fesetround(FE_TONEAREST);
  tg_status status = tg_guard_lightly(body, context);
  if (callers_rounding != FE_TONEAREST) fesetround(callers_rounding);
  uselocale(callers_locale);
  freelocale(plain);
  return status;
}

void tg_bequeath(tg_scope *scope, tg_scope *heir) {
  heir->chunks = scope->chunks;
  heir->cleanups = scope->cleanups;
  *scope = (tg_scope){.parent = scope->parent, .exit = scope->exit};
}

void tg_release_heir(tg_scope *heir) {
  tg_scope outside = {.chunks = heir->chunks, .cleanups = heir->cleanups};
  tg_scope_release(&outside);
}

/* The caller may shorten the text, so its block's size lies before it. */
char *tg_export_string(tg_scope *scope, const char *text) {
  if (!text) text = "";
  size_t text_bytes = strlen(text) + 1, bytes = sizeof bytes + text_bytes;
  size_t *block = tg_heap_allocate(bytes);
  if (!block) tg_raise(scope, TG_NO_MEMORY, nullptr, "out of memory: %zu bytes were needed", bytes);
  *block = bytes;
  return memcpy(block + 1, text, text_bytes);
}

void tg_string_free(char *text) {
  if (!text) return;
  size_t *block = (size_t *)text - 1;
  tg_heap_free(block, *block);
}
