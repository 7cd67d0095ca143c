#include "custom/custom.h"

#include "base/heap.h"
#include "custom/lapack/lapack.h"

#include <stdatomic.h>
#include <string.h>

/* Entries are only ever added, at the front, so readers need no lock. */
typedef struct handler_entry {
  struct handler_entry *next;
  tg_custom_handler *handler;
  void *context;
  char target[];
} handler_entry;

static _Atomic(handler_entry *) handlers;

void tg_add_custom_handler(tg_scope *scope, const char *target, tg_custom_handler *handler,
                           void *context) {
  size_t bytes = strlen(target) + 1;
  handler_entry *entry = tg_heap_allocate(sizeof *entry + bytes);
  if (!entry) tg_raise(scope, TG_NO_MEMORY, nullptr, "out of memory");
  *entry = (handler_entry){handlers, handler, context};
  memcpy(entry->target, target, bytes);
  while (!atomic_compare_exchange_weak(&handlers, &entry->next, entry)) continue;
}

static const handler_entry *handler_of(const tg_op *op) {
  const handler_entry *entry = handlers;
  while (entry && strcmp(entry->target, tg_get_string(op, TG_KEY_CALL_TARGET_NAME)) != 0)
    entry = entry->next;
  return entry;
}

bool tg_can_run_custom_call(const tg_op *op) { return handler_of(op) || tg_is_lapack_call(op); }

static const tg_array *as_arrays(tg_scope *scope, const tg_tensor *tensors, int count) {
  tg_array *arrays = TG_NEW_ARRAY(scope, tg_array, count);
  for (int i = 0; i < count; i++) {
    const tg_type *type = tensors[i].type;
    arrays[i] =
        (tg_array){.data = tensors[i].data, .shape = {.dtype = type->dtype, .rank = type->rank}};
    for (int d = 0; d < type->rank; d++) arrays[i].shape.dims[d] = type->dims[d];
  }
  return arrays;
}

void tg_run_custom_call(tg_scope *scope, const tg_op *op, const tg_tensor *inputs,
                        const tg_tensor *outputs) {
  const handler_entry *entry = handler_of(op);
  if (!entry) {
    tg_run_lapack_call(scope, op, inputs, outputs);
    return;
  }
  char message[TG_MESSAGE_BYTES] = "";
  const char *config = tg_get_string(op, TG_KEY_BACKEND_CONFIG);
  tg_custom_call call = {.backend_config = config ? config : "",
                         .inputs = as_arrays(scope, inputs, op->operand_count),
                         .outputs = as_arrays(scope, outputs, op->result_count),
                         .input_count = op->operand_count,
                         .output_count = op->result_count,
                         .message = message,
                         .message_bytes = sizeof message - 1};
  if (!entry->handler(entry->context, &call))
    tg_raise(scope, TG_CHECK_FAILED, op->location, "@%s failed: %s", entry->target, message);
}
