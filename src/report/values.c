#include "report/values.h"

#include "base/heap.h"
#include "ir/passes.h"

#include <string.h>

typedef struct held_values {
  tg_held *items;
  int count;
} held_values;

static void let_go(tg_held *held) {
  if (!held->is_owned) return;
  if (held->ours != held->reference) tg_heap_free(held->ours, held->bytes);
  tg_heap_free(held->reference, held->bytes);
  *held = (tg_held){};
}

static void let_all_go(void *context) {
  const held_values *values = context;
  for (int i = 0; i < values->count; i++) let_go(&values->items[i]);
}

tg_held *tg_new_held_values(tg_scope *scope, const tg_module *module) {
  const tg_block *body = module->functions.items[0]->body;
  held_values *values = TG_NEW(scope, held_values);
  *values = (held_values){TG_NEW_ARRAY(scope, tg_held, module->value_count), module->value_count};
  tg_defer(scope, let_all_go, values);
  TG_EACH(result, body->results) values->items[(*result)->id].uses_left++;
  TG_EACH(op, body->ops) {
    tg_values read = tg_inputs_of(scope, *op);
    TG_EACH(value, read) values->items[(*value)->id].uses_left++;
  }
  return values->items;
}

static void *copy_of(tg_scope *scope, const void *data, size_t bytes) {
  void *copy = tg_heap_allocate(bytes);
  if (!copy) tg_raise(scope, TG_NO_MEMORY, nullptr, "out of memory: %zu bytes were needed", bytes);
  return memcpy(copy, data, bytes);
}

void tg_hold(tg_scope *scope, tg_held *held, const tg_type *type, const void *reference,
             const void *ours) {
  if (!held->uses_left) return;
  held->bytes = tg_byte_count(type);
  held->is_owned = true;
  held->reference = copy_of(scope, reference, held->bytes);
  bool differs = ours != reference && memcmp(ours, reference, held->bytes) != 0;
  held->ours = differs ? copy_of(scope, ours, held->bytes) : held->reference;
}

void tg_use_held(tg_held *held) {
  if (--held->uses_left == 0) let_go(held);
}
