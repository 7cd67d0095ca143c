#include "api/binding.h"

#include "api/array.h"
#include "api/weight_names.h"
#include "base/limits.h"
#include "runtime/parallel.h"
#include "runtime/run.h"

#include <stdlib.h>
#include <string.h>

typedef TG_LIST(const tg_type *) type_list;

static bool fits(const tg_shape *expected, const tg_shape *shape) {
  if (expected->dtype != shape->dtype || expected->rank != shape->rank) return false;
  for (int d = 0; d < shape->rank; d++)
    if (expected->dims[d] != TG_DYNAMIC && expected->dims[d] != shape->dims[d]) return false;
  return true;
}

void tg_check_count(tg_scope *scope, const char *role, int expected, int count) {
  if (count != expected)
    tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "expected %d %s%s, but got %d", expected, role,
             expected == 1 ? "" : "s", count);
}

void tg_check_shape(tg_scope *scope, const char *role, int index, const tg_port *port,
                    const tg_shape *shape) {
  if (fits(&port->shape, shape)) return;
  tg_type expected = {
      .dtype = port->shape.dtype, .rank = port->shape.rank, .dims = port->shape.dims};
  tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "%s %d%s: expected %s, but got %s", role, index,
           port->name ? tg_format(scope, " (%s)", port->name) : "", tg_type_text(scope, &expected),
           tg_type_text(scope, tg_type_of(scope, shape)));
}

[[noreturn]] static void refuse_input_count(tg_scope *scope, const tg_signature *signature,
                                            int count) {
  enum { MOST_NAMED = 8 };
  tg_text names = {.scope = scope};
  int expected = signature->input_count;
  for (int i = 0; i < expected && i < MOST_NAMED && signature->inputs[i].name; i++)
    tg_print(&names, "%s%s", i ? ", " : " (", signature->inputs[i].name);
  if (names.length) tg_print(&names, expected > MOST_NAMED ? ", ...)" : ")");
  tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "expected %d input%s%s, but got %d", expected,
           expected == 1 ? "" : "s", names.length ? names.data : "", count);
}

void tg_check_inputs(tg_scope *scope, const tg_signature *signature, const tg_array *inputs,
                     int count) {
  if (count != signature->input_count) refuse_input_count(scope, signature, count);
  for (int i = 0; i < count; i++)
    tg_check_shape(scope, "input", i, &signature->inputs[i], &inputs[i].shape);
}

static void flatten(tg_scope *scope, const tg_type *type, type_list *leaves) {
  if (type->kind != TG_TYPE_TUPLE) TG_PUSH(scope, *leaves, type);
  for (int i = 0; i < type->member_count; i++) flatten(scope, type->members[i], leaves);
}

static tg_port port_of(const tg_type *type, int position) {
  return (tg_port){.shape = tg_shape_of(type), .position = position, .donated_to = -1};
}

static void describe_outputs(tg_scope *scope, tg_signature *signature,
                             const tg_function *function) {
  type_list types = {};
  TG_EACH(result, function->body->results) flatten(scope, (*result)->type, &types);
  tg_port *ports = TG_NEW_ARRAY(scope, tg_port, types.count);
  for (int i = 0; i < types.count; i++) ports[i] = port_of(types.items[i], i);
  signature->outputs = ports;
  signature->output_count = types.count;
}

void tg_describe_results(tg_scope *scope, tg_signature *signature, const tg_function *function) {
  describe_outputs(scope, signature, function);
  tg_port *inputs = tg_duplicate(scope, signature->inputs, signature->input_count, sizeof *inputs);
  for (int i = 0; i < signature->input_count; i++)
    inputs[i].donated_to = function->parameters[inputs[i].position].aliased_result;
  signature->inputs = inputs;
}

static tg_port *describe_arguments(tg_scope *scope, tg_binding *binding) {
  const tg_function *entry = binding->entry;
  type_list types = {};
  TG_EACH(argument, entry->body->arguments) flatten(scope, (*argument)->type, &types);
  tg_port *ports = TG_NEW_ARRAY(scope, tg_port, types.count);
  bool has_tuples = false;
  TG_EACH(argument, entry->body->arguments) has_tuples |= (*argument)->type->kind == TG_TYPE_TUPLE;
  for (int i = 0; i < types.count; i++) {
    ports[i] = port_of(types.items[i], i);
    if (has_tuples && !tg_is_static(types.items[i]))
      tg_raise(scope, TG_UNSUPPORTED, entry->location,
               "an entry function cannot take both tuples and dynamic dimensions");
    if (has_tuples) continue;
    ports[i].name = entry->parameters[i].name;
    ports[i].donated_to = entry->parameters[i].aliased_result;
  }
  binding->argument_types = types.items;
  binding->argument_count = types.count;
  return ports;
}

static const tg_type *with_shape(tg_scope *scope, const tg_type *type, const tg_shape *shape) {
  if (tg_is_static(type)) return type;
  tg_type *sized = tg_duplicate(scope, type, 1, sizeof *type);
  sized->dims = tg_type_of(scope, shape)->dims;
  return sized;
}

static void freeze(tg_scope *scope, tg_binding *binding, const tg_port *port,
                   const tg_array *array) {
  int at = port->position;
  tg_check_shape(scope, "the weight for argument", at, port, &array->shape);
  binding->argument_types[at] = with_shape(scope, binding->argument_types[at], &array->shape);
  binding->weight_bytes += (int64_t)tg_shape_bytes(&array->shape);
  bool is_empty = !tg_shape_count(&array->shape);
  if (!array->data && !is_empty)
    tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "the weight for argument %d has no data", at);
  binding->frozen_data[at] = is_empty ? tg_allocate_data(scope, 0) : tg_dense_data(scope, array);
}

static void bind_arguments(tg_scope *scope, tg_binding *binding, const tg_options *options) {
  tg_port *ports = describe_arguments(scope, binding);
  int count = binding->argument_count;
  const tg_weight **weights =
      tg_match_weights(scope, ports, count, options->weights, options->weight_count);
  binding->frozen_data = TG_NEW_ARRAY(scope, void *, count);
  tg_signature *signature = &binding->signature;
  for (int i = 0; i < count; i++) {
    if (weights[i])
      freeze(scope, binding, &ports[i], &weights[i]->array);
    else
      ports[signature->input_count++] = ports[i];
    signature->is_dynamic |= !tg_is_static(binding->argument_types[i]);
  }
  signature->inputs = ports;
  binding->may_repack_weights =
      !signature->is_dynamic || binding->weight_bytes <= TG_MAX_REPACKED_BYTES;
}

static const char *keep_string(tg_scope *scope, const char *text) {
  return tg_copy_string(scope, text, strlen(text));
}

static tg_options keep_options(tg_scope *scope, const tg_options *given) {
  if (given->threads < 0 || given->threads > TG_MAX_THREADS)
    tg_raise(scope, TG_BAD_ARGUMENT, nullptr, "threads must be from 1 to %d, but is %d",
             TG_MAX_THREADS, given->threads);
  tg_setting *settings = TG_NEW_ARRAY(scope, tg_setting, given->setting_count);
  for (int i = 0; i < given->setting_count; i++)
    settings[i] = (tg_setting){keep_string(scope, given->settings[i].name),
                               keep_string(scope, given->settings[i].value)};
  const char *verify = getenv("TEGULA_VERIFY");
  return (tg_options){.threads = given->threads ? given->threads : tg_default_threads(),
                      .target = given->target ? keep_string(scope, given->target) : "cpu",
                      .settings = settings,
                      .setting_count = given->setting_count,
                      .reference = given->reference,
                      .no_folding = given->no_folding,
                      .verify = given->verify || (verify && !strcmp(verify, "1"))};
}

tg_binding *tg_bind(tg_scope *scope, const tg_program *program, const tg_options *options) {
  static const tg_options defaults;
  if (!options) options = &defaults;
  tg_binding *binding = TG_NEW(scope, tg_binding);
  binding->program = program;
  binding->entry = tg_find_entry(scope, program, options->entry);
  binding->options = keep_options(scope, options);
  bind_arguments(scope, binding, options);
  describe_outputs(scope, &binding->signature, binding->entry);
  return binding;
}

tg_binding *tg_bind_shapes(tg_scope *scope, const tg_binding *binding, const tg_array *inputs,
                           int count) {
  if (binding->signature.is_dynamic && !count)
    tg_raise(scope, TG_BAD_ARGUMENT, binding->entry->location,
             "the program has dynamic dimensions, so it needs inputs to take their sizes from");
  tg_check_inputs(scope, &binding->signature, inputs, count);
  tg_binding *sized = tg_duplicate(scope, binding, 1, sizeof *binding);
  const tg_type **types =
      tg_duplicate(scope, binding->argument_types, binding->argument_count, sizeof(tg_type *));
  tg_port *ports = tg_duplicate(scope, binding->signature.inputs, count, sizeof *ports);
  for (int i = 0; i < count; i++) {
    ports[i].shape = inputs[i].shape;
    types[ports[i].position] = with_shape(scope, types[ports[i].position], &inputs[i].shape);
  }
  sized->argument_types = types;
  sized->signature.inputs = ports;
  sized->signature.is_dynamic = false;
  return sized;
}
