#include "read/syntax.h"

const tg_type tg_device_type = {.kind = TG_TYPE_TUPLE};
const tg_type tg_unstated_type = {.kind = TG_TYPE_TUPLE};

tg_raw_value *tg_add_raw_value(tg_reader *reader, tg_raw_values *list, const tg_type *type) {
  tg_raw_value *value = TG_NEW(reader->scratch, tg_raw_value);
  value->type = type;
  TG_PUSH(reader->scratch, *list, value);
  return value;
}

tg_raw_block *tg_add_raw_region(tg_reader *reader, tg_raw_op *op) {
  tg_raw_block *block = TG_NEW(reader->scratch, tg_raw_block);
  TG_PUSH(reader->scratch, op->regions, block);
  return block;
}

/* Aliases let a short program describe a vast tuple, which every later walk would pay for. */
enum { MOST_TUPLE_PARTS = 1 << 16 };

static void count_parts(tg_scope *scope, const tg_type *type, int depth, int *parts) {
  if (++*parts > MOST_TUPLE_PARTS || depth > TG_MAX_NESTING)
    tg_raise(scope, TG_OVER_LIMIT, nullptr, "a tuple has over %d parts, or nests over %d deep",
             MOST_TUPLE_PARTS, TG_MAX_NESTING);
  for (int i = 0; i < type->member_count; i++)
    count_parts(scope, type->members[i], depth + 1, parts);
}

const tg_type *tg_make_tuple_type(tg_reader *reader, tg_type_list members) {
  tg_type *type = TG_NEW(reader->scope, tg_type);
  type->kind = TG_TYPE_TUPLE;
  type->member_count = members.count;
  type->members = tg_duplicate(reader->scope, members.items, members.count, sizeof(tg_type *));
  count_parts(reader->scope, type, 0, &(int){});
  return type;
}

void tg_add_node(tg_reader *reader, tg_nodes *nodes, const char *name, tg_node node) {
  node.name = tg_span_of(name);
  TG_PUSH(reader->scratch, *nodes, node);
}

const tg_node *tg_find_node(tg_nodes nodes, const char *name) {
  TG_EACH(node, nodes)
    if (tg_span_is(node->name, name)) return node;
  return nullptr;
}

const tg_type *tg_make_tensor_type(tg_reader *reader, const tg_type *element, tg_ints dims) {
  tg_type *type = (tg_type *)tg_tensor_type(reader->scope, element->dtype, dims);
  type->quantization = element->quantization;
  return type;
}

enum { LONGEST_NAME = 4096 };

const char *tg_name_text(tg_reader *reader, tg_span name) {
  return tg_copy_string(reader->scope, name.at, tg_min((int64_t)name.length, LONGEST_NAME));
}

const char *tg_source_text(tg_reader *reader, tg_span file, int64_t line, int64_t column) {
  return tg_format(reader->scope, "%.*s:%lld:%lld", (int)tg_min((int64_t)file.length, LONGEST_NAME),
                   file.at, (long long)line, (long long)column);
}

void tg_parse_with_places(tg_reader *reader, void (*parse)(tg_scope *, void *),
                          tg_location (*place)(void *), void *context) {
  static const char unplaced[] = "error: ";
  tg_scope *scope = reader->scope;
  if (tg_try(scope, parse, context) == TG_OK) return;
  if (!tg_span_starts(tg_span_of(scope->message), unplaced)) tg_raise_from(scope, scope);
  tg_location at = place(context);
  tg_raise(scope, scope->status, &at, "%s", scope->message + strlen(unplaced));
}
