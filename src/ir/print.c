#include "ir/print.h"

#include "ir/print_attrs.h"

#include <string.h>

typedef struct printer {
  tg_text *text;
  tg_encoding_of *encoding_of;
  void *context;
  int *numbers; /* of values, by id */
  int next_number;
  bool marks_sign;
} printer;

static void put(printer *p, const char *string) { tg_write(p->text, string, strlen(string)); }

static void start_line(printer *p, int depth) { tg_print(p->text, "\n%*s", 2 * depth, ""); }

static void print_names(printer *p, tg_values values) {
  for (int i = 0; i < values.count; i++)
    tg_print(p->text, "%s%%%d", i ? ", " : "", p->numbers[values.items[i]->id]);
}

static void define(printer *p, tg_values values) {
  TG_EACH(value, values) p->numbers[(*value)->id] = p->next_number++;
  print_names(p, values);
}

static void print_types(printer *p, tg_values values) {
  for (int i = 0; i < values.count; i++) {
    const tg_value *value = values.items[i];
    bool is_encoded = p->encoding_of && value->type->kind == TG_TYPE_TENSOR;
    if (i) put(p, ", ");
    tg_print_type(p->text, value->type, p->marks_sign,
                  is_encoded ? p->encoding_of(p->context, value) : nullptr);
  }
}

static void print_result_types(printer *p, tg_values results) {
  put(p, results.count == 1 ? " -> " : " -> (");
  print_types(p, results);
  if (results.count != 1) put(p, ")");
}

/* The length of the path in "path:line:column". */
static size_t path_length(const char *source) {
  size_t length = strlen(source);
  for (int colons = 0; length && colons < 2;) colons += source[--length] == ':';
  return length;
}

static void print_location(printer *p, const char *name, const char *source) {
  if (!name && !source) return;
  put(p, " loc(");
  if (name) tg_print_quoted(p->text, name, strlen(name));
  if (source) {
    if (name) put(p, "(");
    tg_print_quoted(p->text, source, path_length(source));
    put(p, source + path_length(source));
    if (name) put(p, ")");
  }
  put(p, ")");
}

static void print_arguments(printer *p, const tg_block *block, const tg_parameter *parameters) {
  put(p, "(");
  for (int i = 0; i < block->arguments.count; i++) {
    if (i) put(p, ", ");
    define(p, TG_VALUES(block->arguments.items[i]));
    put(p, ": ");
    print_types(p, TG_VALUES(block->arguments.items[i]));
    if (!parameters) continue;
    if (parameters[i].aliased_result >= 0)
      tg_print(p->text, " {tf.aliasing_output = %d : i32}", parameters[i].aliased_result);
    print_location(p, parameters[i].name, nullptr);
  }
  put(p, ")");
}

static void print_op(printer *p, const tg_op *op, int depth);

static void print_body(printer *p, const tg_block *block, const char *terminator, int depth) {
  TG_EACH(op, block->ops) {
    start_line(p, depth + 1);
    print_op(p, *op, depth + 1);
  }
  start_line(p, depth + 1);
  put(p, terminator);
  if (block->results.count) {
    put(p, " ");
    print_names(p, block->results);
    put(p, " : ");
    print_types(p, block->results);
  }
  start_line(p, depth);
  put(p, "}");
}

static void print_regions(printer *p, const tg_op *op, int depth) {
  TG_EACH(region, op->regions) {
    put(p, region == op->regions.items ? " ({" : ", {");
    if ((*region)->arguments.count) {
      start_line(p, depth);
      put(p, "^bb0");
      print_arguments(p, *region, nullptr);
      put(p, ":");
    }
    print_body(p, *region, "stablehlo.return", depth);
  }
  if (op->regions.count) put(p, ")");
}

static void print_attributes(printer *p, const tg_op *op) {
  tg_text *text = p->text;
  size_t before = text->length;
  put(p, tg_is_ttnn(op->code) ? " <{" : " {");
  size_t start = text->length;
  tg_print_attrs(text, op, p->marks_sign);
  if (text->length == start)
    text->length = before;
  else
    put(p, tg_is_ttnn(op->code) ? "}>" : "}");
}

static void print_op(printer *p, const tg_op *op, int depth) {
  tg_values results = {.items = op->results, .count = op->result_count};
  define(p, results);
  tg_print(p->text, "%s\"%s\"(", results.count ? " = " : "", tg_ops[op->code].name);
  print_names(p, tg_operands(op));
  put(p, ")");
  print_regions(p, op, depth);
  print_attributes(p, op);
  put(p, " : (");
  print_types(p, tg_operands(op));
  put(p, ")");
  print_result_types(p, results);
  if (op->location) print_location(p, op->location->name, op->location->source);
}

static void print_function(printer *p, const tg_function *function) {
  p->next_number = 0;
  start_line(p, 1);
  put(p, function->is_public ? "func.func public " : "func.func private ");
  tg_print_symbol(p->text, function->name);
  print_arguments(p, function->body, function->parameters);
  if (function->body->results.count) print_result_types(p, function->body->results);
  put(p, " {");
  print_body(p, function->body, "return", 1);
}

static bool has_ttnn_op(const tg_block *block) {
  TG_EACH(op, block->ops) {
    if (tg_is_ttnn((*op)->code)) return true;
    TG_EACH(region, (*op)->regions)
      if (has_ttnn_op(*region)) return true;
  }
  return false;
}

void tg_print_encoded_module(tg_text *text, const tg_module *module, tg_encoding_of *encoding_of,
                             void *context) {
  printer p = {text, encoding_of, context,
               .numbers = TG_NEW_ARRAY(text->scope, int, module->value_count)};
  TG_EACH(function, module->functions) p.marks_sign |= has_ttnn_op((*function)->body);
  put(&p, "module {");
  TG_EACH(function, module->functions) print_function(&p, *function);
  put(&p, "\n}\n");
}

void tg_print_module(tg_text *text, const tg_module *module) {
  tg_print_encoded_module(text, module, nullptr, nullptr);
}
