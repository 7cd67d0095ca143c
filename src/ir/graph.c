#include "ir/graph.h"

#include "base/map.h"

#include <string.h>

const tg_attr *tg_find_attr(const tg_op *op, tg_key key) {
  TG_EACH(attr, op->attrs)
    if (attr->key == key) return attr;
  return nullptr;
}

int64_t tg_get_int(const tg_op *op, tg_key key) {
  const tg_attr *attr = tg_find_attr(op, key);
  return attr ? attr->integer : 0;
}

double tg_get_real(const tg_op *op, tg_key key) {
  const tg_attr *attr = tg_find_attr(op, key);
  return attr ? attr->real : 0;
}

tg_ints tg_get_ints(const tg_op *op, tg_key key) {
  const tg_attr *attr = tg_find_attr(op, key);
  return attr ? attr->ints : (tg_ints){};
}

const char *tg_get_string(const tg_op *op, tg_key key) {
  const tg_attr *attr = tg_find_attr(op, key);
  return attr ? attr->string : nullptr;
}

const tg_tensor *tg_get_tensor(const tg_op *op, tg_key key) {
  const tg_attr *attr = tg_find_attr(op, key);
  return attr ? &attr->tensor : nullptr;
}

const tg_function *tg_find_function(const tg_module *module, const char *name) {
  TG_EACH(function, module->functions)
    if (!strcmp((*function)->name, name)) return *function;
  return nullptr;
}

bool tg_has_effect(const tg_op *op) {
  TG_EACH(region, op->regions)
    TG_EACH(inner, (*region)->ops)
      if (tg_has_effect(*inner)) return true;
  return tg_ops[op->code].traits & TG_HAS_EFFECT;
}

typedef struct capture_search {
  tg_scope *scope;
  tg_map seen;
  tg_values captures;
} capture_search;

static bool is_first_sight(capture_search *search, tg_value *value) {
  void **slot = tg_map_slot(search->scope, &search->seen, &value->id, sizeof value->id);
  bool first = !*slot;
  *slot = value;
  return first;
}

/* A value that is used before it is seen being defined comes from outside. */
static void note_uses(capture_search *search, tg_values used) {
  TG_EACH(value, used)
    if (is_first_sight(search, *value)) TG_PUSH(search->scope, search->captures, *value);
}

static void search_regions(capture_search *search, const tg_op *op) {
  TG_EACH(region, op->regions) {
    TG_EACH(argument, (*region)->arguments) is_first_sight(search, *argument);
    TG_EACH(inner, (*region)->ops) {
      note_uses(search, tg_operands(*inner));
      search_regions(search, *inner);
      for (int i = 0; i < (*inner)->result_count; i++) is_first_sight(search, (*inner)->results[i]);
    }
    note_uses(search, (*region)->results);
  }
}

tg_values tg_captures(tg_scope *scope, const tg_op *op) {
  capture_search search = {.scope = scope};
  search_regions(&search, op);
  return search.captures;
}

static void count_block_uses(const tg_block *block, int *uses) {
  TG_EACH(op, block->ops) {
    for (int i = 0; i < (*op)->operand_count; i++) uses[(*op)->operands[i]->id]++;
    TG_EACH(region, (*op)->regions) count_block_uses(*region, uses);
  }
  TG_EACH(result, block->results) uses[(*result)->id]++;
}

int *tg_count_uses(tg_scope *scope, const tg_module *module) {
  int *uses = TG_NEW_ARRAY(scope, int, module->value_count);
  TG_EACH(function, module->functions) count_block_uses((*function)->body, uses);
  return uses;
}
