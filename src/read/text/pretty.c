/* The ops' own syntaxes. Most are a run of operands and "keyword = value" clauses, then types, so
 * one loop reads them all; the verifier judges whether the parts suit the op. */
#include "read/import/import.h"
#include "read/text/parser.h"

/* Keywords that stand for an attribute of another name. The first match counts. */
static const struct {
  const char *keyword;
  tg_key key;
  tg_opcode only_in; /* or TG_OP_COUNT */
} keywords[] = {
    {"dims", TG_KEY_PERMUTATION, TG_OP_TRANSPOSE},
    {"dims", TG_KEY_DIMENSIONS, TG_OP_REVERSE},
    {"dims", TG_KEY_BROADCAST_DIMENSIONS, TG_OP_COUNT},
    {"dim", TG_KEY_IOTA_DIMENSION, TG_OP_IOTA},
    {"dim", TG_KEY_IOTA_DIMENSION, TG_OP_DYNAMIC_IOTA},
    {"dim", TG_KEY_DIMENSION, TG_OP_COUNT},
    {"sizes", TG_KEY_SLICE_SIZES, TG_OP_DYNAMIC_SLICE},
    {"low", TG_KEY_EDGE_PADDING_LOW, TG_OP_PAD},
    {"high", TG_KEY_EDGE_PADDING_HIGH, TG_OP_PAD},
    {"interior", TG_KEY_INTERIOR_PADDING, TG_OP_PAD},
    {"type", TG_KEY_FFT_TYPE, TG_OP_FFT},
    {"length", TG_KEY_FFT_LENGTH, TG_OP_FFT},
    {"algorithm", TG_KEY_RNG_ALGORITHM, TG_OP_RNG_BIT_GENERATOR},
    {"distribution", TG_KEY_RNG_DISTRIBUTION, TG_OP_RNG},
    {"stride", TG_KEY_WINDOW_STRIDES, TG_OP_CONVOLUTION},
    {"pad", TG_KEY_PADDING, TG_OP_CONVOLUTION},
    {"lhs_dilate", TG_KEY_LHS_DILATION, TG_OP_CONVOLUTION},
    {"rhs_dilate", TG_KEY_RHS_DILATION, TG_OP_CONVOLUTION},
    {"reverse", TG_KEY_WINDOW_REVERSAL, TG_OP_CONVOLUTION},
};

static void set(tg_parser *p, tg_raw_op *op, tg_key key, tg_node value) {
  tg_add_node(p->reader, &op->attrs, tg_keys[key].name, value);
}

static void set_by_keyword(tg_parser *p, tg_raw_op *op, tg_span keyword, tg_node value) {
  value.name = keyword;
  for (size_t i = 0; i < TG_COUNT_OF(keywords); i++)
    if ((keywords[i].only_in == op->form->code || keywords[i].only_in == TG_OP_COUNT) &&
        tg_span_is(keyword, keywords[i].keyword)) {
      value.name = tg_span_of(tg_keys[keywords[i].key].name);
      break;
    }
  TG_PUSH(p->reader->scratch, op->attrs, value);
}

static void parse_pair(tg_parser *p, tg_raw_op *op, tg_key lhs, tg_key rhs) {
  set(p, op, lhs, tg_parse_attribute(p, false));
  tg_expect(p, 'x');
  set(p, op, rhs, tg_parse_attribute(p, false));
}

/* What follows "keyword =". */
static void parse_clause(tg_parser *p, tg_raw_op *op, tg_span keyword) {
  if (tg_span_is(keyword, "batching_dims")) {
    parse_pair(p, op, TG_KEY_LHS_BATCHING_DIMENSIONS, TG_KEY_RHS_BATCHING_DIMENSIONS);
  } else if (tg_span_is(keyword, "contracting_dims")) {
    parse_pair(p, op, TG_KEY_LHS_CONTRACTING_DIMENSIONS, TG_KEY_RHS_CONTRACTING_DIMENSIONS);
  } else if (tg_span_is(keyword, "dim_numbers")) {
    tg_add_node(p->reader, &op->attrs, "dimension_numbers", tg_parse_convolution_layout(p));
  } else if (tg_span_is(keyword, "window")) {
    tg_nodes clauses = {};
    tg_parse_dictionary(p, &clauses);
    TG_EACH(clause, clauses) set_by_keyword(p, op, clause->name, *clause);
  } else if (tg_span_is(keyword, "format")) {
    tg_expect(p, 'e');
    set(p, op, TG_KEY_EXPONENT_BITS, tg_integer_node(tg_parse_integer(p)));
    tg_expect(p, 'm');
    set(p, op, TG_KEY_MANTISSA_BITS, tg_integer_node(tg_parse_integer(p)));
  } else {
    set_by_keyword(p, op, keyword, tg_parse_attribute(p, false));
  }
}

/* "[start:limit:stride, ...]" */
static void parse_ranges(tg_parser *p, tg_raw_op *op) {
  static const tg_key keys[] = {TG_KEY_START_INDICES, TG_KEY_LIMIT_INDICES, TG_KEY_STRIDES};
  tg_nodes lists[3] = {};
  while (tg_next_item(p, ']', lists[0].count))
    for (int i = 0; i < 3; i++) {
      if (i == 1) tg_expect(p, ':');
      bool is_given = i < 2 || tg_accept(p, ':');
      TG_PUSH(p->reader->scratch, lists[i], tg_integer_node(is_given ? tg_parse_integer(p) : 1));
    }
  for (int i = 0; i < 3; i++)
    set(p, op, keys[i], (tg_node){.kind = TG_NODE_LIST, .children = lists[i]});
}

static void parse_bracket(tg_parser *p, tg_raw_op *op) {
  if (op->form->code == TG_OP_CONSTANT) {
    set(p, op, TG_KEY_VALUE, tg_parse_attribute(p, false));
    return;
  }
  tg_expect(p, '[');
  if (op->form->code == TG_OP_SLICE) {
    parse_ranges(p, op);
  } else if (op->form->code == TG_OP_GET_TUPLE_ELEMENT) {
    set(p, op, TG_KEY_INDEX, tg_integer_node(tg_parse_integer(p)));
    tg_expect(p, ']');
  } else {
    for (int i = 0; tg_next_item(p, ']', i); i = 1) tg_parse_operand(p, op);
  }
}

static void parse_worded(tg_parser *p, tg_raw_op *op) {
  tg_span word = tg_peek_word(p);
  if (tg_span_starts(word, "dense") || tg_span_is(word, "true") || tg_span_is(word, "false")) {
    set(p, op, TG_KEY_VALUE, tg_parse_attribute(p, false));
    return;
  }
  tg_parse_word(p);
  if (tg_accept(p, '='))
    parse_clause(p, op, word);
  else if (op->form->code == TG_OP_COMPARE && tg_peek(p) != '<')
    set(p, op, op->operands.count ? TG_KEY_COMPARE_TYPE : TG_KEY_COMPARISON_DIRECTION,
        tg_string_node(word));
  else if (tg_peek(p) != '<')
    p->at = word.at, tg_fail_expecting(p, "an operand, an attribute or ':'");
}

/* Whether "%name:" comes next, inside parentheses. */
static bool is_at_arguments(tg_parser *p) {
  const char *start = p->at;
  bool found = tg_peek(p) == '%' && tg_parse_name(p, '%').length && tg_peek(p) == ':';
  p->at = start;
  return found;
}

static void parse_region_with_arguments(tg_parser *p, tg_raw_op *op) {
  tg_raw_block *block = tg_add_raw_region(p->reader, op);
  tg_names names = {};
  while (tg_next_item(p, ')', names.count)) tg_parse_argument(p, block, &names, nullptr);
  tg_parse_block(p, block, names);
}

/* An op with no types ends where a line starts as the next op would. */
static bool is_at_next_op(tg_parser *p) {
  char next = tg_peek(p);
  if (!next || next == '}' || tg_span_is(tg_peek_word(p), "loc")) return true;
  const char *before = p->at;
  while (before[-1] == ' ' || before[-1] == '\t') before--;
  if (before[-1] != '\n' && before[-1] != '\r') return false;
  tg_span word = tg_peek_word(p);
  return next == '%' || next == '"' || next == '#' || memchr(word.at, '.', word.length) ||
         tg_span_is(word, "return") || tg_span_is(word, "call") || tg_span_is(word, "module");
}

static void parse_parts(tg_parser *p, tg_raw_op *op) {
  for (int depth = 0; tg_accept(p, ',') || depth || !is_at_next_op(p);) {
    switch (tg_peek(p)) {
    case ':': return;
    case '%': tg_parse_operand(p, op); break;
    case '[': parse_bracket(p, op); break;
    case '{': tg_parse_dictionary(p, &op->attrs); break;
    case '<': tg_skip_group(p); break;
    case '=': p->at++; break;
    case '"': set(p, op, TG_KEY_NAME, tg_string_node(tg_parse_string(p))); break;
    case '@':
      set(p, op, op->form->code == TG_OP_CUSTOM_CALL ? TG_KEY_CALL_TARGET_NAME : TG_KEY_CALLEE,
          tg_parse_attribute(p, false));
      break;
    case '(':
      p->at++;
      if (is_at_arguments(p))
        parse_region_with_arguments(p, op);
      else if (tg_peek(p) == '{')
        tg_skip_group(p), depth++; /* a composite's regions, which its decomposition replaces */
      else
        depth++;
      break;
    case ')':
      if (!depth--) tg_fail_expecting(p, "':'");
      p->at++;
      break;
    default:
      if (tg_is_letter(tg_peek(p)))
        parse_worded(p, op);
      else if (op->form->code == TG_OP_CONSTANT)
        set(p, op, TG_KEY_VALUE, tg_parse_attribute(p, false));
      else
        tg_fail_expecting(p, "an operand, an attribute or ':'");
    }
  }
}

/* After the colon: a signature, "operands -> results", or a list that ends with the results. */
static void parse_op_types(tg_parser *p, tg_raw_op *op, int result_count) {
  if (tg_peek(p) == '(') {
    tg_parse_signature(p, op);
    return;
  }
  tg_type_list types = tg_parse_types(p);
  if (op->form->role == TG_ROLE_RETURN) op->stated_types = types;
  if (tg_accept_text(p, "->") || tg_accept_word(p, "to")) {
    types = tg_parse_types(p);
    result_count = types.count;
  } else if (!result_count && op->form->code != TG_OP_COUNT) {
    result_count = tg_ops[op->form->code].results == 1;
  }
  for (int i = (int)tg_max(types.count - result_count, 0); i < types.count; i++)
    tg_add_raw_value(p->reader, &op->results, types.items[i]);
}

static void parse_usual(tg_parser *p, tg_raw_op *op, int result_count) {
  parse_parts(p, op);
  if (tg_accept(p, ':')) {
    parse_op_types(p, op, result_count);
    return;
  }
  const tg_node *value = tg_find_node(op->attrs, "value");
  if (op->form->code == TG_OP_CONSTANT && value) {
    const tg_type *type = value->kind == TG_NODE_TENSOR ? value->tensor.type
                          : value->kind == TG_NODE_BLOB ? value->type
                                                        : tg_scalar_type(p->reader->scope, TG_I1);
    tg_add_raw_value(p->reader, &op->results, type);
  } else if (result_count) {
    tg_fail_expecting(p, "':' and the op's types");
  }
}

static void parse_optional_attributes(tg_parser *p, tg_raw_op *op) {
  if (tg_accept_word(p, "attributes")) tg_parse_dictionary(p, &op->attrs);
}

static void parse_module(tg_parser *p, tg_raw_op *op) {
  if (tg_peek(p) == '@') tg_parse_name(p, '@');
  parse_optional_attributes(p, op);
  tg_parse_block(p, tg_add_raw_region(p->reader, op), (tg_names){});
}

static void parse_function(tg_parser *p, tg_raw_op *op) {
  if (tg_peek(p) != '@')
    tg_add_node(p->reader, &op->attrs, "sym_visibility", tg_string_node(tg_parse_word(p)));
  tg_add_node(p->reader, &op->attrs, "sym_name", tg_string_node(tg_parse_name(p, '@')));
  tg_raw_block *body = tg_add_raw_region(p->reader, op);
  tg_names names = {};
  tg_node all_attrs = {.kind = TG_NODE_LIST, .children = {}};
  tg_expect(p, '(');
  for (int i = 0; tg_next_item(p, ')', i); i = 1) {
    tg_node attrs = {.kind = TG_NODE_DICTIONARY, .children = {}};
    if (tg_peek(p) == '%')
      tg_parse_argument(p, body, &names, &attrs.children);
    else
      tg_parse_type(p); /* a declaration's */
    TG_PUSH(p->reader->scratch, all_attrs.children, attrs);
  }
  tg_add_node(p->reader, &op->attrs, "arg_attrs", all_attrs);
  if (tg_accept_text(p, "->")) op->stated_types = tg_parse_types(p);
  parse_optional_attributes(p, op);
  if (tg_peek(p) == '{' || names.count || p->at == p->end) tg_parse_block(p, body, names);
}

/* (%argument = %initial, ...) : types cond {...} do {...} */
static void parse_while(tg_parser *p, tg_raw_op *op) {
  tg_names names = {};
  tg_expect(p, '(');
  while (tg_next_item(p, ')', names.count)) {
    TG_PUSH(p->reader->scratch, names, tg_parse_name(p, '%'));
    tg_expect(p, '=');
    tg_parse_operand(p, op);
  }
  if (tg_accept(p, ':')) op->stated_types = tg_parse_types(p);
  if (op->stated_types.count != names.count)
    tg_fail(p, "a loop needs a type for each value that it carries");
  parse_optional_attributes(p, op);
  TG_EACH(type, op->stated_types) tg_add_raw_value(p->reader, &op->results, *type);
  for (int i = 0; i < 2; i++) {
    tg_expect_text(p, i ? "do" : "cond");
    tg_raw_block *block = tg_add_raw_region(p->reader, op);
    TG_EACH(type, op->stated_types) tg_add_raw_value(p->reader, &block->arguments, *type);
    tg_parse_block(p, block, names);
  }
}

/* The text pairs each input with its initial value; the op lists all the inputs first. */
static void unzip(tg_parser *p, void *items, int count, size_t size) {
  const char *zipped = tg_duplicate(p->reader->scratch, items, count, size);
  for (int i = 0; i < count; i++)
    memcpy((char *)items + (i / 2 + i % 2 * (count / 2)) * size, zipped + i * size, size);
}

static void build_reducer(tg_parser *p, tg_raw_op *op, tg_span applied) {
  if (op->operands.count != 2) tg_fail(p, "a reduce that applies an op must have one input");
  const tg_type *type = op->stated_types.items[1];
  tg_raw_block *body = tg_add_raw_region(p->reader, op);
  tg_raw_op *combine = tg_add_raw_op(p->reader, body, applied, op->line, op->column);
  tg_raw_op *end =
      tg_add_raw_op(p->reader, body, tg_span_of("stablehlo.return"), op->line, op->column);
  for (int i = 0; i < 2; i++) tg_add_raw_value(p->reader, &body->arguments, type);
  combine->operands = body->arguments;
  tg_add_raw_value(p->reader, &combine->results, type);
  end->operands = combine->results;
}

static void parse_reducer(tg_parser *p, tg_raw_op *op) {
  tg_raw_block *body = tg_add_raw_region(p->reader, op);
  tg_names names = {};
  tg_expect_text(p, "reducer");
  while (tg_accept(p, '(')) {
    tg_parse_argument(p, body, &names, nullptr);
    tg_expect(p, ',');
    tg_parse_argument(p, body, &names, nullptr);
    tg_expect(p, ')');
  }
  unzip(p, names.items, names.count, sizeof(tg_span));
  unzip(p, body->arguments.items, names.count, sizeof(tg_raw_value *));
  tg_parse_block(p, body, names);
}

static void parse_reduce(tg_parser *p, tg_raw_op *op) {
  do {
    tg_expect(p, '(');
    tg_parse_operand(p, op);
    tg_expect_text(p, "init");
    tg_expect(p, ':');
    tg_parse_operand(p, op);
    tg_expect(p, ')');
  } while (tg_accept(p, ','));
  unzip(p, op->operands.items, op->operands.count, sizeof(tg_raw_value *));
  tg_span applied = tg_accept_word(p, "applies") ? tg_parse_word(p) : (tg_span){};
  tg_expect_text(p, "across");
  parse_parts(p, op);
  tg_expect(p, ':');
  tg_parse_signature(p, op);
  if (applied.length)
    build_reducer(p, op, applied);
  else
    parse_reducer(p, op);
}

/* %witness -> (types) {...} */
static void parse_assuming(tg_parser *p, tg_raw_op *op) {
  tg_parse_operand(p, op);
  tg_type_list types = tg_accept_text(p, "->") ? tg_parse_types(p) : (tg_type_list){};
  TG_EACH(type, types) tg_add_raw_value(p->reader, &op->results, *type);
  tg_parse_block(p, tg_add_raw_region(p->reader, op), (tg_names){});
}

void tg_parse_pretty_op(tg_parser *p, tg_raw_op *op, int result_count) {
  const tg_form *form = op->form;
  if (form->role == TG_ROLE_MODULE)
    parse_module(p, op);
  else if (form->role == TG_ROLE_FUNCTION)
    parse_function(p, op);
  else if (form->code == TG_OP_WHILE)
    parse_while(p, op);
  else if (form->code == TG_OP_REDUCE)
    parse_reduce(p, op);
  else if (form->code == TG_OP_CONSTANT && tg_peek(p) == '(')
    tg_parse_generic_op(p, op);
  else if (!strcmp(form->name, "shape.assuming"))
    parse_assuming(p, op);
  else
    parse_usual(p, op, result_count);
}
