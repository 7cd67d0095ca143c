#include "ir/detach.h"

#include "base/map.h"
#include "ir/rewrite.h"

#include <string.h>

enum { SMALLEST_SHARED_BYTES = 256 };

typedef struct detacher {
  tg_scope *scope, *scratch;
  tg_map types, locations, strings, data; /* from an old address to the one to use */
} detacher;

static void **slot_for(detacher *d, tg_map *map, const void *old) {
  return tg_map_slot(d->scratch, map, &old, sizeof old);
}

static const char *copy_string(detacher *d, const char *string) {
  if (!string) return nullptr;
  void **slot = slot_for(d, &d->strings, string);
  if (!*slot) *slot = tg_duplicate(d->scope, string, strlen(string) + 1, 1);
  return *slot;
}

static const tg_location *copy_location(detacher *d, const tg_location *old) {
  if (!old) return nullptr;
  void **slot = slot_for(d, &d->locations, old);
  if (*slot) return *slot;
  tg_location *location = *slot = tg_duplicate(d->scope, old, 1, sizeof *old);
  location->file = copy_string(d, old->file);
  location->name = copy_string(d, old->name);
  location->source = copy_string(d, old->source);
  return location;
}

/* A normalised module has no tuples or quantized types. */
static const tg_type *copy_type(detacher *d, const tg_type *old) {
  void **slot = slot_for(d, &d->types, old);
  if (*slot) return *slot;
  tg_type *type = *slot = tg_duplicate(d->scope, old, 1, sizeof *old);
  type->dims = tg_ints_copy(d->scope, tg_dims(old)).at;
  return type;
}

static int64_t stored_bytes(const tg_tensor *tensor) {
  return tensor->is_splat ? tg_bytes_of(tensor->type->dtype) : tg_byte_count(tensor->type);
}

static void copy_tensor(detacher *d, tg_tensor *tensor) {
  int64_t bytes = stored_bytes(tensor);
  void *shared = tg_map_get(&d->data, &tensor->data, sizeof tensor->data);
  void *data = shared ? shared : tg_allocate_data(d->scope, bytes);
  if (!shared && bytes) memcpy(data, tensor->data, bytes);
  *tensor = (tg_tensor){copy_type(d, tensor->type), data, tensor->is_splat};
}

static void copy_dictionary(detacher *d, tg_dictionary *entries) {
  entries->items = tg_duplicate(d->scope, entries->items, entries->count, sizeof(tg_entry));
  entries->capacity = entries->count;
  TG_EACH(entry, *entries) {
    entry->name = copy_string(d, entry->name);
    entry->string = copy_string(d, entry->string);
  }
}

static void copy_attr(detacher *d, tg_attr *attr) {
  switch (tg_keys[attr->key].kind) {
  case TG_ATTR_INTS: attr->ints = tg_ints_copy(d->scope, attr->ints); break;
  case TG_ATTR_STRING: attr->string = copy_string(d, attr->string); break;
  case TG_ATTR_TENSOR: copy_tensor(d, &attr->tensor); break;
  case TG_ATTR_DICTIONARY: copy_dictionary(d, &attr->dictionary); break;
  default: break;
  }
}

static void detach_block(detacher *d, tg_block *block) {
  TG_EACH(argument, block->arguments) (*argument)->type = copy_type(d, (*argument)->type);
  TG_EACH(each, block->ops) {
    tg_op *op = *each;
    op->location = copy_location(d, op->location);
    for (int i = 0; i < op->result_count; i++)
      op->results[i]->type = copy_type(d, op->results[i]->type);
    TG_EACH(attr, op->attrs) copy_attr(d, attr);
    TG_EACH(region, op->regions) detach_block(d, *region);
  }
}

static void share_constants(detacher *d, const tg_block *block) {
  TG_EACH(op, block->ops) {
    TG_EACH(attr, (*op)->attrs)
      if (tg_keys[attr->key].kind == TG_ATTR_TENSOR &&
          stored_bytes(&attr->tensor) >= SMALLEST_SHARED_BYTES)
        *slot_for(d, &d->data, attr->tensor.data) = attr->tensor.data;
    TG_EACH(region, (*op)->regions) share_constants(d, *region);
  }
}

tg_module *tg_detach(tg_scope *scope, tg_scope *scratch, const tg_module *module,
                     const tg_module *source) {
  detacher d = {.scope = scope, .scratch = scratch};
  TG_EACH(function, source->functions) share_constants(&d, (*function)->body);
  tg_module *copy = tg_rewrite(scope, module, nullptr, nullptr);
  TG_EACH(each, copy->functions) {
    tg_function *function = *each;
    int count = function->body->arguments.count;
    function->name = copy_string(&d, function->name);
    function->location = copy_location(&d, function->location);
    function->parameters = tg_duplicate(scope, function->parameters, count, sizeof(tg_parameter));
    for (int i = 0; i < count; i++)
      function->parameters[i].name = copy_string(&d, function->parameters[i].name);
    detach_block(&d, function->body);
  }
  return copy;
}
