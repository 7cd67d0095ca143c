#include "pjrt/plugin.h"

#include <stdlib.h>
#include <string.h>

struct pjrt_error {
  const void *functions; /* the ABI reserves this, and takes NULL */
  enum pjrt_error_code code;
  const char *message;
};

pjrt_error tg_pjrt_no_memory = {nullptr, PJRT_RESOURCE_EXHAUSTED, "out of memory"};

pjrt_error *tg_pjrt_error(enum pjrt_error_code code, const char *message) {
  size_t bytes = strlen(message) + 1;
  pjrt_error *error = malloc(sizeof *error + bytes);
  if (!error) return &tg_pjrt_no_memory;
  *error = (pjrt_error){nullptr, code, memcpy(error + 1, message, bytes)};
  return error;
}

pjrt_error *tg_pjrt_error_of(tg_status status) {
  switch (status) {
  case TG_OK: return nullptr;
  case TG_UNSUPPORTED: return tg_pjrt_error(PJRT_UNIMPLEMENTED, tg_last_error());
  case TG_OVER_LIMIT:
  case TG_NO_MEMORY: return tg_pjrt_error(PJRT_RESOURCE_EXHAUSTED, tg_last_error());
  case TG_CHECK_FAILED: return tg_pjrt_error(PJRT_INTERNAL, tg_last_error());
  case TG_INTERRUPTED: return tg_pjrt_error(PJRT_CANCELLED, tg_last_error());
  default: return tg_pjrt_error(PJRT_INVALID_ARGUMENT, tg_last_error());
  }
}

PJRT_FUNCTION(error_destroy, pjrt_query) {
  if (args->self != &tg_pjrt_no_memory) free(args->self);
  return nullptr;
}

PJRT_FUNCTION(error_message, pjrt_query) {
  args->items = ((pjrt_error *)args->self)->message;
  args->count = strlen(args->items);
  return nullptr;
}

PJRT_FUNCTION(error_code, pjrt_query) {
  args->number = ((pjrt_error *)args->self)->code;
  return nullptr;
}
