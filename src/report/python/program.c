/* The module written has `prepare`, which puts the weights on the card once, and `forward`. */
#include "ir/print.h"
#include "report/python/writer.h"

#include <inttypes.h>
#include <string.h>

typedef struct writer {
  tg_python python;
  tg_text prepare, forward;
  const char **sources; /* by id: the name of the weight that a value comes from */
  int *uses_left;       /* by id, among the ops of the entry's body */
  tg_value **mapped;    /* for copying host ops */
  int variables, depth;
  bool has_host_ops;
  const char *label; /* of the last comment */
} writer;

static bool is_weight(const writer *w, const tg_value *value) {
  return w->python.program->residences[value->id].is_weight;
}

static bool is_on_card(const writer *w, const tg_value *value) {
  return tg_layout_of(w->python.program, value).on_device;
}

/* The name's runs of letters and digits, joined by underscores. */
static const char *identifier(tg_scope *scope, const char *name) {
  static const char plain[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  tg_text word = {.scope = scope};
  for (size_t run = 0; *(name += strcspn(name, plain)) && word.length < 80; name += run) {
    run = strspn(name, plain);
    tg_print(&word, "%s%.*s",
             word.length    ? "_"
             : *name <= '9' ? "w"
                            : "",
             (int)tg_min(run, 80), name);
  }
  return word.length ? word.data : "weight";
}

static void name_values(writer *w, tg_values values) {
  tg_scope *scope = w->python.scope;
  TG_EACH(value, values) {
    int id = (*value)->id;
    const tg_op *op = (*value)->op;
    if (op && is_weight(w, *value))
      w->sources[id] = op->operand_count ? w->sources[op->operands[0]->id] : "constant";
    w->python.names[id] = is_weight(w, *value)
                              ? tg_format(scope, "w.%s_%d", w->sources[id], w->variables++)
                              : tg_format(scope, "v%d", w->variables++);
  }
}

/* "a, b", or "(a,)" for a tuple of one. */
static const char *list(const writer *w, tg_values values, bool is_tuple) {
  tg_text text = {.scope = w->python.scope};
  tg_print(&text, "%s", is_tuple && values.count < 2 ? "(" : "");
  for (int i = 0; i < values.count; i++)
    tg_print(&text, "%s%s", i ? ", " : "", w->python.names[values.items[i]->id]);
  if (is_tuple && values.count < 2) tg_print(&text, values.count ? ",)" : ")");
  return text.data;
}

static tg_text *line(writer *w) {
  tg_print(&w->forward, "%*s", 4 * w->depth, "");
  return &w->forward;
}

static void assign(writer *w, tg_values to, tg_values from) {
  bool is_tuple = to.count != 1;
  tg_print(line(w), "%s = %s\n", list(w, to, is_tuple), list(w, from, is_tuple));
}

static const char *torch_slice(tg_scope *scope, const tg_op *op, const char *x) {
  tg_text text = {.scope = scope};
  tg_print(&text, "%s[...", x);
  for (int d = 0; d < tg_result_type(op)->rank; d++)
    tg_print(&text, ", %" PRId64 ":%" PRId64 ":%" PRId64, tg_get_ints(op, TG_KEY_BEGINS).at[d],
             tg_get_ints(op, TG_KEY_ENDS).at[d], tg_get_ints(op, TG_KEY_STEPS).at[d]);
  tg_print(&text, "]");
  return text.data;
}

/* NULL for an op that is more than a constant, a view or a cast. */
static const char *torch_expression(writer *w, const tg_op *op) {
  tg_scope *scope = w->python.scope;
  const char *x = op->operand_count ? w->python.names[op->operands[0]->id] : nullptr;
  switch (op->code) {
  case TG_OP_TTNN_CONSTANT:
  case TG_OP_TTNN_FULL: return tg_python_constant(scope, op);
  case TG_OP_TTNN_SLICE_STATIC: return torch_slice(scope, op, x);
  case TG_OP_REVERSE:
    return tg_format(scope, "%s.flip(%s)", x,
                     tg_ints_text(scope, tg_get_ints(op, TG_KEY_DIMENSIONS)));
  case TG_OP_TTNN_TYPECAST:
    return tg_format(scope, "%s.to(%s)", x, tg_torch_dtype(scope, op->results[0]));
  case TG_OP_TTNN_RESHAPE:
    return tg_format(scope, "%s.reshape(%s)", x, tg_ints_text(scope, tg_dims(tg_result_type(op))));
  case TG_OP_TTNN_PERMUTE:
    return tg_format(scope, "%s.permute(%s)", x,
                     tg_ints_text(scope, tg_get_ints(op, TG_KEY_PERMUTATION)));
  default: return nullptr;
  }
}

/* A program of the one op, whose arguments are `inputs`. */
static const char *program_of(tg_scope *scope, const tg_op *op, tg_values inputs,
                              tg_value **mapped) {
  tg_function *function = TG_NEW(scope, tg_function);
  *function = (tg_function){"main", true, TG_NEW(scope, tg_block), nullptr, nullptr};
  tg_rewriter r = {.builder = {scope, TG_NEW(scope, tg_module), function->body, nullptr},
                   .mapped = mapped};
  TG_EACH(input, inputs)
    tg_map_value(&r, *input, tg_add_argument(&r.builder, function->body, (*input)->type));
  function->body->results = tg_results_of(tg_copy_op(&r, op));
  TG_PUSH(scope, r.builder.module->functions, function);
  tg_text text = {.scope = scope};
  tg_print_module(&text, r.builder.module);
  return text.data;
}

static void write_host_op(writer *w, const tg_op *op) {
  tg_scope *scope = w->python.scope;
  tg_values inputs = tg_inputs_of(scope, op);
  TG_EACH(result, tg_results_of(op)) tg_torch_dtype(scope, *result);
  w->has_host_ops = true;
  tg_print(line(w), "%s = run_on_host(%s, %s)\n", list(w, tg_results_of(op), true),
           tg_python_string(scope, program_of(scope, op, inputs, w->mapped)),
           list(w, inputs, false));
}

static void write_ops(writer *w, const tg_block *block);

static void write_loop(writer *w, const tg_op *op) {
  const tg_block *condition = op->regions.items[0], *body = op->regions.items[1];
  for (int i = 0; i < op->result_count; i++)
    w->python.names[condition->arguments.items[i]->id] =
        w->python.names[body->arguments.items[i]->id] = w->python.names[op->results[i]->id];
  assign(w, tg_results_of(op), tg_operands(op));
  tg_print(line(w), "while True:\n");
  w->depth++;
  write_ops(w, condition);
  tg_print(line(w), "if not %s:\n", list(w, condition->results, false));
  tg_print(line(w), "    break\n");
  write_ops(w, body);
  assign(w, tg_results_of(op), body->results);
  w->depth--;
}

static void write_branches(writer *w, const tg_op *op) {
  for (int i = 0; i < op->regions.count; i++) {
    if (i == op->regions.count - 1)
      tg_print(line(w), i ? "else:\n" : "if True:\n");
    else
      tg_print(line(w), "%s %s == %d:\n", i ? "elif" : "if", list(w, tg_operands(op), false),
               op->code == TG_OP_IF ? 1 : i);
    w->depth++;
    write_ops(w, op->regions.items[i]);
    assign(w, tg_results_of(op), op->regions.items[i]->results);
    w->depth--;
  }
}

static void write_label(writer *w, const tg_op *op) {
  const char *label = op->location ? op->location->name : nullptr;
  if (!label || (w->label && !strcmp(label, w->label))) return;
  w->label = label;
  tg_print(line(w), "# %s\n", tg_plain_name(w->python.scope, label));
}

static void write_op(writer *w, const tg_op *op) {
  tg_values results = tg_results_of(op);
  bool uses_card =
      op->code == TG_OP_TTNN_TO_LAYOUT || (results.count && is_on_card(w, results.items[0]));
  const char *expression = uses_card ? tg_ttnn_call(&w->python, op) : torch_expression(w, op);
  if (op->code == TG_OP_TTNN_FULL) { /* written where it is used, often as a plain number */
    w->python.names[results.items[0]->id] = expression;
    return;
  }
  name_values(w, results);
  if (expression && is_weight(w, results.items[0])) {
    tg_print(&w->prepare, "    %s = %s\n", list(w, results, false), expression);
    return;
  }
  write_label(w, op);
  if (expression)
    tg_print(line(w), "%s = %s\n", list(w, results, false), expression);
  else if (op->code == TG_OP_WHILE)
    write_loop(w, op);
  else if (tg_is_control_flow(op))
    write_branches(w, op);
  else
    write_host_op(w, op);
}

/* ttnn frees a tensor when its last name goes. One that a region uses stays to the end. */
static void write_deletions(writer *w, const tg_op *op) {
  tg_values finished = {};
  TG_EACH(x, tg_operands(op))
    if (!--w->uses_left[(*x)->id] && is_on_card(w, *x) && !is_weight(w, *x) &&
        !tg_made_by(*x, TG_OP_TTNN_FULL))
      TG_PUSH(w->python.scope, finished, *x);
  if (finished.count) tg_print(line(w), "del %s\n", list(w, finished, false));
}

static void write_ops(writer *w, const tg_block *block) {
  TG_EACH(op, block->ops) {
    write_op(w, *op);
    if (w->depth == 1) write_deletions(w, *op);
  }
}

/* Names the arguments, and returns those that are inputs. */
static tg_values name_arguments(writer *w, const tg_function *function) {
  tg_scope *scope = w->python.scope;
  tg_values inputs = {};
  TG_EACH(argument, function->body->arguments) {
    int position = (*argument)->index, id = (*argument)->id;
    const char *name = function->parameters[position].name;
    if (is_weight(w, *argument)) {
      w->sources[id] = identifier(scope, name ? name : "");
      name_values(w, TG_VALUES(*argument));
      tg_print(&w->prepare, "    %s = weights[%s]\n", w->python.names[id],
               name ? tg_python_string(scope, name) : tg_format(scope, "%d", position));
    } else {
      w->python.names[id] = tg_format(scope, "x%d", inputs.count);
      TG_PUSH(scope, inputs, *argument);
    }
  }
  return inputs;
}

static void write_configs(tg_text *text, unsigned configs) {
  static const char *const fidelities[] = {"LoFi", "HiFi2", "HiFi3", "HiFi4"};
  for (int config = tg_compute_config(1, false); config <= tg_compute_config(4, true); config++)
    if (configs >> config & 1)
      tg_print(text,
               "    %s = ttnn.init_device_compute_kernel_config(device.arch(), "
               "math_fidelity=ttnn.MathFidelity.%s, fp32_dest_acc_en=%s)\n",
               tg_config_name(text->scope, config), fidelities[tg_passes_of(config) - 1],
               tg_sums_in_f32(config) ? "True" : "False");
}

void tg_emit_python(tg_text *text, const tg_card_program *program) {
  tg_scope *scope = text->scope;
  const tg_function *function = program->module->functions.items[0];
  int count = program->module->value_count;
  writer w = {.python = {scope, program, TG_NEW_ARRAY(scope, const char *, count), 0},
              .prepare = {.scope = scope},
              .forward = {.scope = scope},
              .sources = TG_NEW_ARRAY(scope, const char *, count),
              .mapped = TG_NEW_ARRAY(scope, tg_value *, count),
              .uses_left = tg_count_uses(scope, program->module),
              .depth = 1};
  tg_values inputs = name_arguments(&w, function);
  write_ops(&w, function->body);
  tg_print(line(&w), "return %s\n", list(&w, function->body->results, true));

  tg_print(text, "\"\"\"Written by Tegula. Call `prepare` once, and then `forward` with what it "
                 "returns.\"\"\"\n\n");
  tg_describe_card_program(text, program, "#");
  tg_print(text, "\nfrom types import SimpleNamespace\n\nimport torch\nimport ttnn\n%s",
           w.has_host_ops ? "from tegula.ttnn import run_on_host\n" : "");
  tg_print(text,
           "\n\ndef prepare(device, weights):\n"
           "    \"\"\"Puts the weights, a mapping from names to torch tensors, on the card.\"\"\"\n"
           "    w = SimpleNamespace()\n");
  if (w.prepare.length) tg_write(text, w.prepare.data, w.prepare.length);
  tg_print(text,
           "    return w\n\n\ndef forward(device, w%s%s):\n"
           "    \"\"\"Takes torch tensors, and returns a tuple of them.\"\"\"\n",
           inputs.count ? ", " : "", list(&w, inputs, false));
  TG_EACH(input, inputs)
    tg_print(text, "    # %s: %s\n", w.python.names[(*input)->id],
             tg_type_text(scope, (*input)->type));
  write_configs(text, w.python.configs);
  tg_write(text, w.forward.data, w.forward.length);
}
