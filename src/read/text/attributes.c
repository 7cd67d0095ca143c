/* Attributes and locations. What Tegula has no use for is skipped by its brackets. */
#include "read/text/parser.h"

static void parse_entries(tg_parser *p, char closer, tg_nodes *entries) {
  for (int i = 0; tg_next_item(p, closer, i); i = 1) {
    tg_span name = tg_peek(p) == '"' ? tg_parse_string(p) : tg_parse_word(p);
    tg_node entry = tg_accept(p, '=') ? tg_parse_attribute(p, true) : tg_integer_node(1);
    entry.name = name;
    TG_PUSH(p->reader->scratch, *entries, entry);
  }
}

void tg_parse_dictionary(tg_parser *p, tg_nodes *entries) {
  tg_expect(p, '{');
  parse_entries(p, '}', entries);
}

static tg_node parse_list(tg_parser *p, char closer, bool typed) {
  tg_node list = {.kind = TG_NODE_LIST, .children = {}};
  while (tg_next_item(p, closer, list.children.count))
    TG_PUSH(p->reader->scratch, list.children, tg_parse_attribute(p, typed));
  return list;
}

static void skip_type(tg_parser *p) {
  if (tg_peek(p) == '(') {
    tg_skip_group(p);
    if (!tg_accept_text(p, "->")) return;
  }
  if (tg_peek(p) != '(') tg_accept(p, '!'), tg_parse_word(p);
  if (tg_peek(p) == '(' || tg_peek(p) == '<') tg_skip_group(p);
}

static tg_node parse_number(tg_parser *p, bool typed) {
  tg_number number = tg_parse_number(p);
  tg_dtype dtype = number.is_real ? TG_F64 : TG_I64;
  if (typed && tg_accept(p, ':')) {
    if (tg_peek(p) == 'f' || tg_peek(p) == 'b')
      dtype = tg_parse_type(p)->dtype;
    else
      skip_type(p);
  }
  uint64_t bits = tg_number_bits(p, number, dtype);
  if (!tg_is_float(dtype)) return tg_integer_node((int64_t)bits);
  return (tg_node){.kind = TG_NODE_REAL, .real = tg_decode_float(dtype, bits)};
}

/* One bracket of a convolution's layout. `fields` names its two letters, then its digits. */
static void parse_layout_part(tg_parser *p, tg_nodes *into, const char letters[2],
                              const char *const fields[3]) {
  int64_t positions[TG_MAX_RANK + 2];
  for (size_t i = 0; i < TG_COUNT_OF(positions); i++) positions[i] = -1;
  int rank = 0;
  for (tg_expect(p, '['); tg_next_item(p, ']', rank); rank++) {
    int64_t role = tg_accept(p, letters[0])   ? 0
                   : tg_accept(p, letters[1]) ? 1
                                              : tg_clamp(tg_parse_integer(p), -3, TG_MAX_RANK) + 2;
    if (role < 0 || role >= TG_MAX_RANK || positions[role] >= 0)
      tg_fail(p, "a convolution's layout has a bad or repeated dimension");
    positions[role] = rank;
  }
  tg_node spatial = {.kind = TG_NODE_LIST, .children = {}};
  for (int role = 0; role < tg_max(rank, 2); role++) {
    if (positions[role] < 0) tg_fail(p, "a convolution's layout lacks a dimension");
    tg_add_node(p->reader, role < 2 ? into : &spatial.children, fields[tg_min(role, 2)],
                tg_integer_node(positions[role]));
  }
  tg_add_node(p->reader, into, fields[2], spatial);
}

tg_node tg_parse_convolution_layout(tg_parser *p) {
  static const char *const fields[3][3] = {
      {"input_batch_dimension", "input_feature_dimension", "input_spatial_dimensions"},
      {"kernel_input_feature_dimension", "kernel_output_feature_dimension",
       "kernel_spatial_dimensions"},
      {"output_batch_dimension", "output_feature_dimension", "output_spatial_dimensions"}};
  tg_node layout = {.kind = TG_NODE_FIELDS, .children = {}};
  parse_layout_part(p, &layout.children, "bf", fields[0]);
  tg_expect(p, 'x');
  parse_layout_part(p, &layout.children, "io", fields[1]);
  tg_expect_text(p, "->");
  parse_layout_part(p, &layout.children, "bf", fields[2]);
  return layout;
}

static tg_node parse_dimension_numbers(tg_parser *p) {
  tg_node fields = {.kind = TG_NODE_FIELDS, .children = {}};
  tg_expect(p, '<');
  if (tg_peek(p) == '[') {
    fields = tg_parse_convolution_layout(p);
    tg_expect(p, '>');
  } else {
    tg_accept_word(p, "raw");
    parse_entries(p, '>', &fields.children);
  }
  return fields;
}

/* <2x3> */
static tg_node parse_shape(tg_parser *p) {
  tg_node list = {.kind = TG_NODE_LIST, .children = {}};
  for (tg_expect(p, '<'); tg_is_digit(tg_peek(p)); tg_accept(p, 'x'))
    TG_PUSH(p->reader->scratch, list.children, tg_integer_node(tg_parse_size(p)));
  tg_expect(p, '>');
  return list;
}

static tg_node parse_dialect_attribute(tg_parser *p) {
  static const char *const with_fields[] = {"stablehlo.gather", "stablehlo.scatter",
                                            "stablehlo.dot", "stablehlo.conv", "chlo.ragged_dot"};
  tg_span name = tg_parse_name(p, '#');
  if (p->at == p->end || *p->at != '<') {
    const tg_node *alias = tg_map_get(&p->attributes, name.at, name.length);
    return alias ? *alias : (tg_node){};
  }
  for (size_t i = 0; i < TG_COUNT_OF(with_fields); i++)
    if (tg_span_is(name, with_fields[i])) return parse_dimension_numbers(p);
  if (tg_span_is(name, "ttnn.shape")) return parse_shape(p);
  const char *bracket = p->at;
  if (tg_span_is(name, "stablehlo") || tg_span_is(name, "chlo")) {
    tg_expect(p, '<');
    tg_parse_word(p);
    tg_span value = tg_peek_word(p);
    p->at += value.length;
    if (tg_accept(p, '>')) return tg_string_node(value);
  }
  p->at = bracket;
  tg_skip_group(p);
  return (tg_node){};
}

static tg_node parse_worded(tg_parser *p) {
  if (tg_accept_word(p, "dense")) return tg_parse_dense(p);
  if (tg_accept_word(p, "dense_resource")) return tg_parse_dense_resource(p);
  if (tg_accept_word(p, "true")) return tg_integer_node(1);
  if (tg_accept_word(p, "false")) return tg_integer_node(0);
  if (tg_accept_text(p, "array<")) {
    tg_parse_word(p);
    tg_accept(p, ':');
    return parse_list(p, '>', false);
  }
  tg_span word = tg_parse_word(p);
  if (p->at == p->end || (*p->at != '<' && *p->at != '(')) return tg_string_node(word);
  tg_skip_group(p);
  return (tg_node){};
}

static tg_node parse_symbol(tg_parser *p) {
  tg_span name = tg_parse_name(p, '@');
  while (tg_accept_text(p, "::")) name = tg_parse_name(p, '@');
  return tg_string_node(name);
}

static tg_node parse_value(tg_parser *p, bool typed) {
  tg_node node = {.kind = TG_NODE_OPAQUE, .children = {}};
  char first = tg_peek(p);
  switch (first) {
  case '"': return tg_string_node(tg_parse_string(p));
  case '@': return parse_symbol(p);
  case '#': return parse_dialect_attribute(p);
  case '[': p->at++; return parse_list(p, ']', true);
  case '{':
    node.kind = TG_NODE_DICTIONARY;
    tg_parse_dictionary(p, &node.children);
    return node;
  case '<': tg_skip_group(p); return node;
  case '(':
  case '!': skip_type(p); return node;
  default:
    if (first == '-' || tg_is_digit(first)) return parse_number(p, typed);
    if (!tg_is_letter(first)) tg_fail_expecting(p, "an attribute");
    return parse_worded(p);
  }
}

tg_node tg_parse_attribute(tg_parser *p, bool typed) {
  tg_descend(p);
  tg_node node = parse_value(p, typed);
  bool may_have_type = node.kind == TG_NODE_OPAQUE || node.kind == TG_NODE_STRING;
  if (typed && may_have_type && tg_accept(p, ':')) skip_type(p);
  p->depth--;
  return node;
}

static tg_origin *named_origin(tg_parser *p, tg_span name) {
  void **slot = tg_map_slot(p->reader->scratch, &p->origins, name.at, name.length);
  if (!*slot) *slot = TG_NEW(p->reader->scratch, tg_origin);
  return *slot;
}

static const tg_origin *parse_location(tg_parser *p);

/* "name", "name"(inner), or "file":line:column with an optional end. */
static const tg_origin *parse_quoted_location(tg_parser *p) {
  tg_origin *origin = TG_NEW(p->reader->scratch, tg_origin);
  tg_span text = tg_parse_string(p);
  if (!tg_accept(p, ':')) {
    origin->name = tg_name_text(p->reader, text);
    if (tg_accept(p, '(')) origin->inner = parse_location(p), tg_expect(p, ')');
    return origin;
  }
  int64_t line = tg_parse_integer(p), column = tg_accept(p, ':') ? tg_parse_integer(p) : 0;
  origin->source = tg_source_text(p->reader, text, line, column);
  if (tg_accept_word(p, "to")) {
    if (tg_peek(p) != ':') tg_parse_integer(p);
    if (tg_accept(p, ':')) tg_parse_integer(p);
  }
  return origin;
}

/* Of a call site or a fused location, the first part is kept. */
static const tg_origin *parse_location(tg_parser *p) {
  if (tg_peek(p) == '#') return named_origin(p, tg_parse_name(p, '#'));
  const tg_origin *origin = nullptr;
  tg_descend(p);
  if (tg_peek(p) == '"') {
    origin = parse_quoted_location(p);
  } else if (tg_accept_word(p, "callsite")) {
    tg_expect(p, '(');
    origin = parse_location(p);
    tg_expect_text(p, "at");
    parse_location(p);
    tg_expect(p, ')');
  } else if (tg_accept_word(p, "fused")) {
    if (tg_peek(p) == '<') tg_skip_group(p);
    tg_expect(p, '[');
    for (int i = 0; tg_next_item(p, ']', i); i = 1) {
      const tg_origin *part = parse_location(p);
      if (!origin) origin = part;
    }
  } else if (!tg_accept_word(p, "unknown")) {
    tg_fail_expecting(p, "a location");
  }
  p->depth--;
  return origin;
}

const tg_origin *tg_parse_origin(tg_parser *p) {
  if (!tg_accept_word(p, "loc")) return nullptr;
  tg_expect(p, '(');
  const tg_origin *origin = parse_location(p);
  tg_expect(p, ')');
  return origin;
}

void tg_parse_attribute_alias(tg_parser *p) {
  tg_span name = tg_parse_name(p, '#');
  tg_expect(p, '=');
  if (tg_span_is(tg_peek_word(p), "loc")) {
    const tg_origin *origin = tg_parse_origin(p);
    named_origin(p, name)->inner = origin;
    return;
  }
  tg_node node = tg_parse_attribute(p, true);
  *tg_map_slot(p->reader->scratch, &p->attributes, name.at, name.length) =
      tg_duplicate(p->reader->scratch, &node, 1, sizeof node);
}
