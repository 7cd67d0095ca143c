#include "api/array.h"

typedef struct copying {
  const tg_array *from;
  tg_array *to;
} copying;

static void copy_to_pool(tg_scope *scope, void *context) {
  const copying *c = context;
  void *data = tg_borrow(scope, tg_byte_count(tg_type_of(scope, &c->from->shape)));
  tg_copy_array(data, c->from);
  *c->to = (tg_array){.data = data, .shape = c->from->shape};
}

tg_status tg_array_copy(const tg_array *array, tg_array *copy) {
  return tg_guard_lightly(copy_to_pool, &(copying){array, copy});
}
