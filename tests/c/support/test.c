#include "support/test.h"

void run_in_scope(void (*body)(tg_scope *, void *), void *context) {
  tg_scope scope = {};
  tg_status status = tg_try(&scope, body, context);
  tg_scope_release(&scope);
  if (status != TG_OK) fail_msg("%s", scope.message);
}
