/* Tuples exist only while the walk lasts. The verifier has bounded their depth and size. */
#include "simplify/normalise/normaliser.h"

tg_value *tg_group_members(tg_scope *scope, tg_values members) {
  static const tg_type any_tuple = {.kind = TG_TYPE_TUPLE};
  tg_op *op = TG_NEW(scope, tg_op);
  *op = (tg_op){.code = TG_OP_TUPLE, .operand_count = members.count, .operands = members.items};
  tg_value *group = TG_NEW(scope, tg_value);
  *group = (tg_value){.type = &any_tuple, .op = op};
  return group;
}

static void append_leaves(tg_scope *scope, tg_values *leaves, tg_values values) {
  TG_EACH(value, values)
    if ((*value)->type->kind == TG_TYPE_TUPLE)
      append_leaves(scope, leaves, tg_operands((*value)->op));
    else
      TG_PUSH(scope, *leaves, *value);
}

tg_values tg_flatten_values(tg_scope *scope, tg_values values) {
  bool is_flat = true;
  TG_EACH(value, values) is_flat &= (*value)->type->kind != TG_TYPE_TUPLE;
  if (is_flat) return values;
  tg_values leaves = {};
  append_leaves(scope, &leaves, values);
  return leaves;
}

static void append_leaf_types(tg_scope *scope, tg_types *leaves, const tg_type *type) {
  if (type->kind != TG_TYPE_TUPLE) TG_PUSH(scope, *leaves, type);
  for (int i = 0; i < type->member_count; i++) append_leaf_types(scope, leaves, type->members[i]);
}

tg_types tg_flatten_types(tg_scope *scope, tg_values values) {
  tg_types leaves = {TG_NEW_ARRAY(scope, const tg_type *, values.count), 0, values.count};
  TG_EACH(value, values) append_leaf_types(scope, &leaves, (*value)->type);
  return leaves;
}

static tg_value *take_leaves(tg_scope *scope, const tg_type *type, tg_value *const *leaves,
                             int *taken) {
  if (type->kind != TG_TYPE_TUPLE) return leaves[(*taken)++];
  tg_values members = {};
  for (int i = 0; i < type->member_count; i++) {
    tg_value *member = take_leaves(scope, type->members[i], leaves, taken);
    TG_PUSH(scope, members, member);
  }
  return tg_group_members(scope, members);
}

void tg_map_leaves(tg_rewriter *r, tg_values old, tg_value *const *leaves) {
  int taken = 0;
  TG_EACH(value, old)
    tg_map_value(r, *value, take_leaves(r->builder.scope, (*value)->type, leaves, &taken));
}
