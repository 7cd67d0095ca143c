/* Modules, functions, blocks and ops. */
#include "read/import/import.h"

#include <stdarg.h>
#include <stdio.h>

void tg_refuse(tg_importer *m, const char *format, ...) {
  char cause[TG_MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  tg_raise(m->builder.scope, TG_BAD_PROGRAM, m->builder.location, "%s", cause);
}

/* The bound on steps ends a cycle of aliases. */
static tg_origin resolve(const tg_origin *origin) {
  tg_origin found = {};
  for (int steps = 0; origin && !found.source && steps < TG_MAX_NESTING; steps++) {
    if (!found.name) found.name = origin->name;
    found.source = origin->source;
    origin = origin->inner;
  }
  return found;
}

static void enter(tg_importer *m, const tg_raw_op *raw) {
  tg_origin origin = resolve(raw->origin);
  tg_location *location = TG_NEW(m->builder.scope, tg_location);
  *location = (tg_location){m->reader->file, raw->line, raw->column, origin.name, origin.source};
  m->builder.location = location;
}

static bool is_dropped(const tg_raw_value *value) { return value->type == &tg_device_type; }

/* Shapes computed by the shape dialect are known better than their stated types say. */
static void check_stated_type(tg_importer *m, const char *what, int index, const tg_type *stated,
                              const tg_type *actual) {
  if (tg_types_equal(stated, actual) || !tg_is_static(stated) || !tg_is_static(actual)) return;
  tg_refuse(m, "%s %d is %s, but is written as %s", what, index,
            tg_type_text(m->builder.scope, actual), tg_type_text(m->builder.scope, stated));
}

static tg_values import_operands(tg_importer *m, const tg_raw_op *raw) {
  tg_values operands = {};
  for (int i = 0; i < raw->operands.count; i++) {
    const tg_raw_value *operand = raw->operands.items[i];
    if (is_dropped(operand)) continue;
    if (!operand->imported) tg_refuse(m, "operand %d of %s has no value", i, raw->form->name);
    if (i < raw->stated_types.count)
      check_stated_type(m, "operand", i, raw->stated_types.items[i], operand->imported->type);
    TG_PUSH(m->reader->scratch, operands, operand->imported);
  }
  return operands;
}

static void import_op(tg_importer *m, const tg_raw_op *raw) {
  const tg_form *form = raw->form;
  if (form->role == TG_ROLE_IGNORED) return;
  if (form->role != TG_ROLE_OP) tg_refuse(m, "%s cannot stand here", form->name);
  tg_values operands = import_operands(m, raw);
  if (form->rule && form->operands != TG_ANY && form->operands != operands.count)
    tg_refuse(m, "%s takes %d operands, not %d", form->name, form->operands, operands.count);
  tg_values results = form->rule ? form->rule(m, raw, operands)
                                 : tg_results_of(tg_import_as(m, raw, form->code, operands));
  if (raw->results.count && results.count != raw->results.count)
    tg_refuse(m, "%s has %d results, not %d", form->name, results.count, raw->results.count);
  for (int i = 0; i < raw->results.count; i++) raw->results.items[i]->imported = results.items[i];
}

tg_values tg_import_inline(tg_importer *m, const tg_raw_block *region) {
  const tg_location *outer = m->builder.location;
  const tg_raw_op *last = region->ops.count ? region->ops.items[region->ops.count - 1] : nullptr;
  if (!last || last->form->role != TG_ROLE_RETURN)
    tg_refuse(m, "a function or region must end with a return");
  TG_EACH(raw, region->ops) {
    enter(m, *raw);
    if (*raw != last) import_op(m, *raw);
  }
  tg_values results = import_operands(m, last);
  m->builder.location = outer;
  return results;
}

static void import_block(tg_importer *m, const tg_raw_block *raw, tg_block *block) {
  tg_block *outer = m->builder.block;
  m->builder.block = block;
  TG_EACH(argument, raw->arguments)
    if (!is_dropped(*argument))
      (*argument)->imported = tg_add_argument(&m->builder, block, (*argument)->type);
  tg_values results = tg_import_inline(m, raw);
  TG_EACH(result, results) TG_PUSH(m->builder.scope, block->results, *result);
  m->builder.block = outer;
}

tg_op *tg_import_as(tg_importer *m, const tg_raw_op *raw, tg_opcode code, tg_values operands) {
  const tg_type **types = TG_NEW_ARRAY(m->reader->scratch, const tg_type *, raw->results.count);
  for (int i = 0; i < raw->results.count; i++) types[i] = raw->results.items[i]->type;
  tg_op *op = tg_add_op(&m->builder, code, operands, raw->results.count, types);
  tg_import_attributes(m, op, raw->attrs);
  if (code != TG_OP_COMPOSITE) /* whose decomposition says the same */
    TG_EACH(region, raw->regions) import_block(m, *region, tg_add_region(&m->builder, op));
  return op;
}

const tg_type *tg_raw_result_type(tg_importer *m, const tg_raw_op *raw) {
  if (raw->results.count != 1 || raw->results.items[0]->type->kind != TG_TYPE_TENSOR)
    tg_refuse(m, "%s must give one tensor", raw->form->name);
  return raw->results.items[0]->type;
}

static const tg_node *find_kind(tg_nodes nodes, const char *name, tg_node_kind kind) {
  const tg_node *node = tg_find_node(nodes, name);
  return node && node->kind == kind ? node : nullptr;
}

static tg_parameter import_parameter(const tg_raw_op *function, int index) {
  const tg_raw_value *argument = function->regions.items[0]->arguments.items[index];
  tg_parameter parameter = {.name = resolve(argument->origin).name, .aliased_result = -1};
  const tg_node *all = find_kind(function->attrs, "arg_attrs", TG_NODE_LIST);
  if (!all || index >= all->children.count || all->children.items[index].kind != TG_NODE_DICTIONARY)
    return parameter;
  const tg_node *alias =
      find_kind(all->children.items[index].children, "tf.aliasing_output", TG_NODE_INTEGER);
  if (alias) parameter.aliased_result = (int)tg_clamp(alias->integer, -1, INT32_MAX);
  return parameter;
}

static void check_results(tg_importer *m, const tg_raw_op *raw, const tg_function *function) {
  tg_values results = function->body->results;
  if (raw->stated_types.count && raw->stated_types.count != results.count)
    tg_refuse(m, "@%s returns %d values, but declares %d", function->name, results.count,
              raw->stated_types.count);
  for (int i = 0; i < raw->stated_types.count; i++)
    check_stated_type(m, "the function's result", i, raw->stated_types.items[i],
                      results.items[i]->type);
  for (int i = 0; i < function->body->arguments.count; i++)
    if (function->parameters[i].aliased_result >= results.count)
      tg_refuse(m, "argument %d of @%s aliases a result that does not exist", i, function->name);
}

static void import_function(tg_importer *m, const tg_raw_op *raw) {
  tg_scope *scope = m->builder.scope;
  const tg_node *name = find_kind(raw->attrs, "sym_name", TG_NODE_STRING);
  const tg_node *visibility = find_kind(raw->attrs, "sym_visibility", TG_NODE_STRING);
  if (!name || raw->regions.count != 1) tg_refuse(m, "a function needs a name and a body");
  const tg_raw_block *body = raw->regions.items[0];
  tg_function *function = TG_NEW(scope, tg_function);
  *function = (tg_function){.name = tg_copy_string(scope, name->string.at, name->string.length),
                            .is_public = !visibility || !visibility->string.length ||
                                         tg_span_is(visibility->string, "public"),
                            .body = TG_NEW(scope, tg_block),
                            .parameters = TG_NEW_ARRAY(scope, tg_parameter, body->arguments.count),
                            .location = m->builder.location};
  if (!body->ops.count && !function->is_public) return; /* a declaration */
  import_block(m, body, function->body);
  for (int i = 0, kept = 0; i < body->arguments.count; i++)
    if (!is_dropped(body->arguments.items[i]))
      function->parameters[kept++] = import_parameter(raw, i);
  check_results(m, raw, function);
  TG_PUSH(scope, m->builder.module->functions, function);
}

static void import_module(tg_importer *m, const tg_raw_block *block) {
  TG_EACH(each, block->ops) {
    const tg_raw_op *raw = *each;
    enter(m, raw);
    if (raw->form->role == TG_ROLE_FUNCTION)
      import_function(m, raw);
    else if (raw->form->role == TG_ROLE_MODULE && raw->regions.count == 1)
      import_module(m, raw->regions.items[0]);
    else if (raw->form->role != TG_ROLE_IGNORED)
      tg_refuse(m, "%s must be inside a function", raw->form->name);
  }
}

tg_module *tg_import(tg_reader *reader, const tg_raw_block *top) {
  enum { ITEMS_FOR_ANY_PROGRAM = 1 << 22, ITEMS_PER_OP = 256 };
  tg_refuse_unknown_ops(reader);
  tg_importer m = {{.scope = reader->scope, .module = TG_NEW(reader->scope, tg_module)},
                   reader,
                   ITEMS_FOR_ANY_PROGRAM + (int64_t)ITEMS_PER_OP * reader->op_count};
  import_module(&m, top);
  return m.builder.module;
}
