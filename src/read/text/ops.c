/* The structure that all ops share: results, operands, blocks and the generic form. */
#include "read/import/import.h"
#include "read/text/parser.h"
#include "read/text/text.h"

/* A block's names stay in the map after it ends, and are then out of sight. */
struct tg_name_scope {
  bool has_ended;
};

typedef struct binding {
  const struct tg_name_scope *scope;
  tg_raw_value **values;
  int count;
} binding;

typedef struct result_group {
  tg_span name;
  int count;
} result_group;

typedef TG_LIST(result_group) result_groups;

static bool is_visible(const binding *bound) { return bound && !bound->scope->has_ended; }

static void bind(tg_parser *p, tg_span name, tg_raw_value **values, int count) {
  binding **slot = (binding **)tg_map_slot(p->reader->scratch, &p->values, name.at, name.length);
  if (is_visible(*slot)) {
    tg_point_at(p, name.at - 1);
    tg_fail(p, "%%%.*s is defined twice", TG_SHOWN(name));
  }
  if (!*slot) *slot = TG_NEW(p->reader->scratch, binding);
  **slot = (binding){p->names, values, count};
}

void tg_parse_operand(tg_parser *p, tg_raw_op *op) {
  tg_span name = tg_parse_name(p, '%');
  int64_t index = tg_accept(p, '#') ? tg_parse_integer(p) : 0;
  const binding *bound = tg_map_get(&p->values, name.at, name.length);
  if (is_visible(bound) && index >= 0 && index < bound->count) {
    TG_PUSH(p->reader->scratch, op->operands, bound->values[index]);
    return;
  }
  if (p->at < p->end) tg_point_at(p, name.at - 1);
  if (!is_visible(bound)) tg_fail(p, "%%%.*s is not defined", TG_SHOWN(name));
  tg_fail(p, "%%%.*s has no result #%lld", TG_SHOWN(name), (long long)index);
}

void tg_parse_argument(tg_parser *p, tg_raw_block *block, tg_names *names, tg_nodes *attrs) {
  TG_PUSH(p->reader->scratch, *names, tg_parse_name(p, '%'));
  tg_expect(p, ':');
  tg_raw_value *argument = tg_add_raw_value(p->reader, &block->arguments, tg_parse_type(p));
  if (attrs && tg_peek(p) == '{') tg_parse_dictionary(p, attrs);
  argument->origin = tg_parse_origin(p);
}

void tg_parse_signature(tg_parser *p, tg_raw_op *op) {
  if (tg_peek(p) != '(') tg_fail_expecting(p, "'('");
  op->stated_types = tg_parse_types(p);
  if (op->stated_types.count != op->operands.count)
    tg_fail(p, "%s has %d operands, but %d operand types", op->form->name, op->operands.count,
            op->stated_types.count);
  tg_expect_text(p, "->");
  tg_type_list results = tg_parse_types(p);
  TG_EACH(type, results) tg_add_raw_value(p->reader, &op->results, *type);
}

void tg_parse_generic_op(tg_parser *p, tg_raw_op *op) {
  tg_expect(p, '(');
  while (tg_next_item(p, ')', op->operands.count)) tg_parse_operand(p, op);
  if (tg_accept(p, '<')) {
    tg_parse_dictionary(p, &op->attrs);
    tg_expect(p, '>');
  }
  if (tg_accept(p, '('))
    while (tg_next_item(p, ')', op->regions.count))
      tg_parse_block(p, tg_add_raw_region(p->reader, op), (tg_names){});
  if (tg_peek(p) == '{') tg_parse_dictionary(p, &op->attrs);
  tg_expect(p, ':');
  tg_parse_signature(p, op);
}

/* "%a, %b:2 =". Returns how many results that is. */
static int parse_result_names(tg_parser *p, result_groups *groups) {
  int64_t total = 0;
  if (tg_peek(p) != '%') return 0;
  do {
    tg_span name = tg_parse_name(p, '%');
    int64_t count = tg_accept(p, ':') ? tg_parse_integer(p) : 1;
    if (count < 1 || count > TG_MAX_OPS - total) tg_fail(p, "an op cannot have that many results");
    total += count;
    TG_PUSH(p->reader->scratch, *groups, (result_group){name, (int)count});
  } while (tg_accept(p, ','));
  tg_expect(p, '=');
  return (int)total;
}

static tg_span parse_op_name(tg_parser *p) {
  if (tg_peek(p) == '"') return tg_parse_string(p);
  tg_span name = tg_peek_word(p);
  if (tg_accept_word(p, "module")) return tg_span_of("builtin.module");
  if (tg_accept_word(p, "return")) return tg_span_of("func.return");
  if (tg_accept_word(p, "call")) return tg_span_of("func.call");
  if (tg_accept_word(p, "unrealized_conversion_cast"))
    return tg_span_of("builtin.unrealized_conversion_cast");
  if (!memchr(name.at, '.', name.length) || name.at + name.length == p->end)
    tg_fail_expecting(p,
                      p->reader->op_count ? "an op" : "MLIR text, such as a module or a func.func");
  return tg_parse_word(p);
}

/* Its syntax is unknown too, so its results get a stand-in, and reading goes on to find others. */
static void skip_unknown_op(tg_parser *p, tg_raw_op *op, int result_count) {
  tg_skip_statement(p);
  enum { MOST_STAND_INS = 64 };
  if (result_count > MOST_STAND_INS) tg_refuse_unknown_ops(p->reader);
  for (int i = 0; i < result_count; i++) tg_add_raw_value(p->reader, &op->results, tg_token_type());
}

static void parse_op(tg_parser *p, tg_raw_block *block) {
  result_groups groups = {};
  const char *start = p->at;
  int result_count = parse_result_names(p, &groups);
  bool is_generic = tg_peek(p) == '"';
  tg_location place = tg_place(p);
  tg_raw_op *op = tg_add_raw_op(p->reader, block, parse_op_name(p), place.line, place.column);
  if (is_generic)
    tg_parse_generic_op(p, op);
  else if (op->form->rule == tg_import_missing)
    skip_unknown_op(p, op, result_count);
  else
    tg_parse_pretty_op(p, op, result_count);
  op->origin = tg_parse_origin(p);
  if (result_count && result_count != op->results.count) {
    if (p->at < p->end) tg_point_at(p, start);
    tg_fail(p, "%s has types for %d results, but names for %d", op->form->name, op->results.count,
            result_count);
  }
  tg_raw_value **next = op->results.items;
  TG_EACH(group, groups) {
    bind(p, group->name, next, group->count);
    next += group->count;
  }
}

void tg_parse_block(tg_parser *p, tg_raw_block *block, tg_names names) {
  tg_expect(p, '{');
  tg_descend(p);
  struct tg_name_scope *outer = p->names;
  p->names = TG_NEW(p->reader->scratch, struct tg_name_scope);
  if (tg_peek(p) == '^' && !names.count) {
    tg_parse_name(p, '^');
    if (tg_accept(p, '('))
      while (tg_next_item(p, ')', names.count)) tg_parse_argument(p, block, &names, nullptr);
    tg_expect(p, ':');
  }
  for (int i = 0; i < names.count; i++) bind(p, names.items[i], &block->arguments.items[i], 1);
  while (!tg_accept(p, '}')) {
    if (tg_peek(p) == '^') tg_fail(p, "a region may have only one block");
    parse_op(p, block);
  }
  p->names->has_ended = true;
  p->names = outer;
  p->depth--;
}

static void parse_type_alias(tg_parser *p) {
  const char *start = p->at;
  tg_parse_name(p, '!');
  size_t length = p->at - start;
  tg_expect(p, '=');
  const tg_type *type = tg_parse_type(p);
  *tg_map_slot(p->reader->scratch, &p->types, start, length) = (void *)type;
}

static void parse_file(tg_scope *, void *parser) {
  tg_parser *p = parser;
  for (tg_peek(p); p->at < p->end; tg_peek(p)) {
    if (*p->at == '#')
      tg_parse_attribute_alias(p);
    else if (*p->at == '!')
      parse_type_alias(p);
    else if (tg_span_starts((tg_span){p->at, p->end - p->at}, "{-"))
      tg_parse_resources(p);
    else
      parse_op(p, p->top);
  }
}

static tg_location place_of(void *parser) { return tg_place(parser); }

tg_raw_block *tg_parse_text(tg_reader *reader, tg_source source) {
  tg_raw_block *top = TG_NEW(reader->scratch, tg_raw_block);

  const char *start = source.bytes;
  if (tg_span_starts((tg_span){start, source.length}, "\xef\xbb\xbf")) start += 3;
  tg_parser p = {.reader = reader,
                 .top = top,
                 .start = start,
                 .at = start,
                 .end = source.bytes + source.length,
                 .counted = start,
                 .line_start = start,
                 .first_line = source.lines_before + 1,
                 .line = source.lines_before + 1,
                 .names = TG_NEW(reader->scratch, struct tg_name_scope)};
  tg_parse_with_places(reader, parse_file, place_of, &p);
  return top;
}
