#include "api/guard.h"
#include "custom/custom.h"
#include "custom/lapack/lapack.h"

typedef struct registration {
  const char *target;
  tg_custom_handler *handler;
  void *context;
} registration;

static void add(tg_scope *scope, void *context) {
  const registration *r = context;
  if (!r->target || !r->handler)
    tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "a custom call needs a target and a handler");
  tg_add_custom_handler(scope, r->target, r->handler, r->context);
}

tg_status tg_register_custom_call(const char *target, tg_custom_handler *handler, void *context) {
  return tg_guard(add, &(registration){target, handler, context});
}

void tg_set_lapack_finder(tg_lapack_finder *find) { tg_use_lapack_finder(find); }
