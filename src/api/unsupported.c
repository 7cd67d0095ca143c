#include "api/unsupported.h"

#include "base/map.h"
#include "reference/reference.h"

#include <string.h>

typedef struct search {
  tg_map seen;
  tg_text list;
  const tg_location *first;
} search;

static void note(search *s, const tg_op *op) {
  tg_scope *scope = s->list.scope;
  const char *target = tg_get_string(op, TG_KEY_CALL_TARGET_NAME);
  const char *name = target ? tg_format(scope, "custom call @%s", target) : tg_ops[op->code].name;
  void **slot = tg_map_slot(scope, &s->seen, name, strlen(name));
  if (*slot) return;
  *slot = (void *)op;
  if (!s->list.length) s->first = op->location;
  tg_print(&s->list, "%s%s", s->list.length ? ", " : "", name);
  if (op->location && op->location->line) tg_print(&s->list, " (line %d)", op->location->line);
}

static void search_block(search *s, const tg_block *block) {
  TG_EACH(op, block->ops) {
    if (!tg_is_ttnn((*op)->code) && !tg_can_evaluate(*op)) note(s, *op);
    TG_EACH(region, (*op)->regions) search_block(s, *region);
  }
}

void tg_refuse_unsupported(tg_scope *scope, const tg_module *module) {
  search s = {.list = {.scope = scope}};
  search_block(&s, module->functions.items[0]->body);
  if (s.list.length) tg_raise(scope, TG_UNSUPPORTED, s.first, "not supported: %s", s.list.data);
}
