/* Ops, regions and blocks. */
#include "read/bytecode/decoder.h"
#include "read/import/import.h"

enum {
  HAS_ATTRIBUTES = 0x01,
  HAS_RESULTS = 0x02,
  HAS_OPERANDS = 0x04,
  HAS_SUCCESSORS = 0x08,
  HAS_REGIONS = 0x10,
  HAS_USE_ORDERS = 0x20,
  HAS_PROPERTIES = 0x40,
};

/* Where a block's values lie in the decoder's stack. */
typedef struct numbering {
  int first, next;
} numbering;

static tg_raw_value *define(tg_decoder *d, numbering *numbers, tg_raw_values *list,
                            const tg_type *type) {
  int index = tg_checked_index(d, numbers->next++, d->values.count);
  return d->values.items[index] = tg_add_raw_value(d->reader, list, type);
}

static void skip_use_orders(tg_decoder *d, tg_span *in, int value_count) {
  for (int orders = value_count > 1 ? tg_take_count(d, in) : 1; orders; orders--) {
    if (value_count > 1) tg_take_varint(d, in);
    for (uint64_t uses = tg_take_flagged(d, in, &(bool){}); uses; uses--) tg_take_varint(d, in);
  }
}

/* Of the attributes that are no properties, only a custom call's mean anything. */
static void take_attributes(tg_decoder *d, tg_span *in, tg_raw_op *op) {
  static const char *const wanted[] = {"error_message", "mhlo.backend_config"};
  if (op->form->code != TG_OP_CUSTOM_CALL) {
    tg_take_varint(d, in);
    return;
  }
  tg_node all = tg_take_attribute(d, in);
  if (all.kind != TG_NODE_DICTIONARY || all.children.count > 1024)
    tg_corrupt(d, "an op's attributes are no dictionary");
  for (size_t i = 0; i < TG_COUNT_OF(wanted); i++) {
    const tg_node *node = tg_find_node(all.children, wanted[i]);
    if (node) TG_PUSH(d->reader->scratch, op->attrs, *node);
  }
}

static void read_properties(tg_decoder *d, tg_span in, const char *names, tg_raw_op *op) {
  for (const char *end; (end = strchr(names, ' ')); names = end + 1) {
    if (*names == '-') {
      tg_take_varint(d, &in);
      continue;
    }
    tg_node node = tg_take_attribute(d, &in);
    node.name = (tg_span){names, end - names};
    TG_PUSH(d->reader->scratch, op->attrs, node);
  }
}

static void take_region(tg_decoder *d, tg_span *in, tg_raw_block *block, int first_value) {
  uint64_t block_count = tg_take_varint(d, in);
  if (!block_count) return;
  if (block_count > 1) tg_corrupt(d, "a region has several blocks");
  int start = d->values.count, count = tg_take_count(d, in);
  for (int i = 0; i < count; i++) TG_PUSH(d->reader->scratch, d->values, nullptr);
  tg_enter_nested(d);
  tg_take_block(d, in, block, first_value, start);
  d->depth--;
  if (count && !d->values.items[start + count - 1])
    tg_corrupt(d, "a region lacks some of its values");
  d->values.count = start;
}

static void take_regions(tg_decoder *d, tg_span *in, tg_raw_op *op, int first_value) {
  bool is_isolated;
  uint64_t count = tg_take_flagged(d, in, &is_isolated);
  tg_span section;
  if (is_isolated) {
    section = tg_take_section(d, in, &(int){});
    in = &section;
    first_value = d->values.count;
  }
  for (; count; count--) take_region(d, in, tg_add_raw_region(d->reader, op), first_value);
}

static void take_operands(tg_decoder *d, tg_span *in, tg_raw_op *op, int first_value) {
  for (int count = tg_take_count(d, in); count; count--) {
    int index = tg_checked_index(d, tg_take_varint(d, in), d->values.count - first_value);
    tg_raw_value *value = d->values.items[first_value + index];
    if (!value) tg_corrupt(d, "a value is used before it is defined");
    TG_PUSH(d->reader->scratch, op->operands, value);
  }
}

static void take_op(tg_decoder *d, tg_span *in, tg_raw_block *block, numbering *numbers) {
  tg_op_name name = TG_TAKE_ITEM(d, in, d->op_names);
  tg_raw_op *op = tg_add_raw_op(d->reader, block, name.name, 0, 0);
  uint8_t parts = tg_take_byte(d, in);
  op->origin = tg_take_origin(d, in);
  if (parts & HAS_ATTRIBUTES) take_attributes(d, in, op);
  read_properties(d, parts & HAS_PROPERTIES ? TG_TAKE_ITEM(d, in, d->properties) : (tg_span){},
                  name.properties, op);
  if (parts & HAS_RESULTS)
    for (int count = tg_take_count(d, in); count; count--)
      define(d, numbers, &op->results, tg_take_type(d, in));
  if (parts & HAS_OPERANDS) take_operands(d, in, op, numbers->first);
  if (parts & HAS_SUCCESSORS) tg_corrupt(d, "an op branches to another block");
  if (parts & HAS_USE_ORDERS) skip_use_orders(d, in, op->results.count);
  /* A function sees nothing from outside, whatever its flag says. */
  if (parts & HAS_REGIONS)
    take_regions(d, in, op, op->form->role == TG_ROLE_FUNCTION ? d->values.count : numbers->first);
}

static void take_arguments(tg_decoder *d, tg_span *in, tg_raw_block *block, numbering *numbers) {
  for (int count = tg_take_count(d, in); count; count--) {
    bool has_origin;
    int index = tg_checked_index(d, tg_take_flagged(d, in, &has_origin), d->types.count);
    tg_raw_value *argument =
        define(d, numbers, &block->arguments, tg_decode_type(d, &d->types.items[index]));
    if (has_origin) argument->origin = tg_take_origin(d, in);
  }
  if (tg_take_byte(d, in)) skip_use_orders(d, in, block->arguments.count);
}

void tg_take_block(tg_decoder *d, tg_span *in, tg_raw_block *block, int first_value,
                   int next_value) {
  numbering numbers = {first_value, next_value};
  bool has_arguments;
  uint64_t op_count = tg_take_flagged(d, in, &has_arguments);
  if (has_arguments) take_arguments(d, in, block, &numbers);
  for (; op_count; op_count--) take_op(d, in, block, &numbers);
}
