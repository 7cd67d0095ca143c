#include "ir/builder.h"

static tg_value *new_value(tg_builder *b, const tg_type *type, tg_op *op, int index) {
  tg_value *value = TG_NEW(b->scope, tg_value);
  *value = (tg_value){type, op, index, b->module->value_count++};
  return value;
}

tg_op *tg_add_op(tg_builder *b, tg_opcode code, tg_values operands, int result_count,
                 const tg_type *const *result_types) {
  tg_op *op = TG_NEW(b->scope, tg_op);
  op->code = code;
  op->location = b->location;
  op->operand_count = operands.count;
  op->operands = tg_duplicate(b->scope, operands.items, operands.count, sizeof(tg_value *));
  op->result_count = result_count;
  op->results = TG_NEW_ARRAY(b->scope, tg_value *, result_count);
  for (int i = 0; i < result_count; i++) op->results[i] = new_value(b, result_types[i], op, i);
  TG_PUSH(b->scope, b->block->ops, op);
  return op;
}

tg_value *tg_emit(tg_builder *b, tg_opcode code, const tg_type *type, tg_values operands) {
  return tg_add_op(b, code, operands, 1, &type)->results[0];
}

tg_value *tg_add_argument(tg_builder *b, tg_block *block, const tg_type *type) {
  tg_value *argument = new_value(b, type, nullptr, block->arguments.count);
  TG_PUSH(b->scope, block->arguments, argument);
  return argument;
}

tg_block *tg_add_region(tg_builder *b, tg_op *op) {
  tg_block *region = TG_NEW(b->scope, tg_block);
  TG_PUSH(b->scope, op->regions, region);
  return region;
}

void tg_set_attr(tg_builder *b, tg_op *op, tg_attr attr) {
  TG_EACH(existing, op->attrs)
    if (existing->key == attr.key) {
      *existing = attr;
      return;
    }
  TG_PUSH(b->scope, op->attrs, attr);
}

void tg_set_int(tg_builder *b, tg_op *op, tg_key key, int64_t value) {
  tg_set_attr(b, op, (tg_attr){.key = key, .integer = value});
}

void tg_set_real(tg_builder *b, tg_op *op, tg_key key, double value) {
  tg_set_attr(b, op, (tg_attr){.key = key, .real = value});
}

void tg_set_ints(tg_builder *b, tg_op *op, tg_key key, tg_ints value) {
  tg_set_attr(b, op, (tg_attr){.key = key, .ints = tg_ints_copy(b->scope, value)});
}

void tg_set_string(tg_builder *b, tg_op *op, tg_key key, const char *value) {
  tg_set_attr(b, op, (tg_attr){.key = key, .string = value});
}

void tg_set_tensor(tg_builder *b, tg_op *op, tg_key key, tg_tensor value) {
  tg_set_attr(b, op, (tg_attr){.key = key, .tensor = value});
}
