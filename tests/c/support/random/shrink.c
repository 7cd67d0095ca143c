/* Making a failing program small, and writing it down. */
#include "ir/print.h"
#include "ir/rewrite.h"
#include "simplify/emit.h"
#include "support/random/bounds.h"

/* One way to simplify a program: to return less, or to take a value as an argument. */
typedef struct change {
  tg_values results;
  const tg_value *cut;
  tg_tensor cut_data;
} change;

/* Also drops the ops and arguments that are no longer used. */
static test_program changed(tg_scope *scope, const test_program *program, change c) {
  const tg_function *old = main_of(program);
  tg_function *function = tg_duplicate(scope, old, 1, sizeof *old);
  function->body = TG_NEW(scope, tg_block);
  tg_rewriter r = {.builder = {scope, TG_NEW(scope, tg_module), function->body, nullptr},
                   .mapped = TG_NEW_ARRAY(scope, tg_value *, program->module->value_count)};
  TG_PUSH(scope, r.builder.module->functions, function);
  tensor_list arguments = {};
  const int *uses = tg_count_uses(scope, program->module);
  for (int i = 0; i < old->body->arguments.count; i++) {
    const tg_value *argument = old->body->arguments.items[i];
    if (!uses[argument->id]) continue;
    tg_map_value(&r, argument, tg_add_argument(&r.builder, function->body, argument->type));
    TG_PUSH(scope, arguments, program->arguments.items[i]);
  }
  TG_EACH(op, old->body->ops) {
    tg_copy_op(&r, *op);
    if (!c.cut || c.cut->op != *op) continue;
    tg_map_value(&r, c.cut, tg_add_argument(&r.builder, function->body, c.cut->type));
    TG_PUSH(scope, arguments, c.cut_data);
  }
  function->body->results = tg_mapped_values(&r, c.results);
  function->parameters = TG_NEW_ARRAY(scope, tg_parameter, arguments.count);
  for (int i = 0; i < arguments.count; i++) function->parameters[i].aliased_result = -1;
  return (test_program){tg_rewrite_and_prune(scope, r.builder.module, nullptr, nullptr), arguments};
}

static bool try_change(tg_scope *scope, test_program *program, change c, program_judge *judge) {
  test_program candidate = changed(scope, program, c);
  tg_scope *scratch = tg_child_scope(scope);
  bool fails = judge(scratch, &candidate) != nullptr;
  tg_scope_release(scratch);
  if (fails) *program = candidate;
  return fails;
}

static bool return_less(tg_scope *scope, test_program *program, program_judge *judge) {
  const tg_block *body = main_of(program)->body;
  for (int at = 0; at < body->ops.count - (body->results.count == 1); at++)
    for (int i = 0; i < body->ops.items[at]->result_count; i++) {
      change c = {.results = TG_VALUES(body->ops.items[at]->results[i])};
      if (try_change(scope, program, c, judge)) return true;
    }
  for (int dropped = 0; body->results.count > 1 && dropped < body->results.count; dropped++) {
    change c = {};
    for (int i = 0; i < body->results.count; i++)
      if (i != dropped) TG_PUSH(scope, c.results, body->results.items[i]);
    if (try_change(scope, program, c, judge)) return true;
  }
  return false;
}

static bool compute_less(tg_scope *scope, test_program *program, program_judge *judge) {
  const tg_block *body = main_of(program)->body;
  const bounded *values = bound_values(scope, program);
  const int *uses = tg_count_uses(scope, program->module);
  for (int at = body->ops.count - 1; at >= 0; at--)
    for (int i = 0; i < body->ops.items[at]->result_count; i++) {
      const tg_value *cut = body->ops.items[at]->results[i];
      change c = {body->results, cut, values[cut->id].reference};
      if (uses[cut->id] && cut->op->operand_count && try_change(scope, program, c, judge))
        return true;
    }
  return false;
}

test_program shrink_program(tg_scope *scope, test_program program, program_judge *judge) {
  while (return_less(scope, &program, judge) || compute_less(scope, &program, judge)) continue;
  try_change(scope, &program, (change){.results = main_of(&program)->body->results}, judge);
  return program;
}

const char *reproducer_text(tg_scope *scope, const test_program *program) {
  const bounded *values = bound_values(scope, program);
  tg_values results = main_of(program)->body->results, arguments = {};
  tg_function *check = TG_NEW(scope, tg_function);
  *check = (tg_function){.name = "check", .is_public = true, .body = TG_NEW(scope, tg_block)};
  tg_builder b = {scope, tg_rewrite(scope, program->module, nullptr, nullptr), check->body,
                  nullptr};
  TG_PUSH(scope, b.module->functions, check);
  TG_EACH(argument, program->arguments) TG_PUSH(scope, arguments, tg_emit_constant(&b, *argument));
  const tg_type **types = TG_NEW_ARRAY(scope, const tg_type *, results.count);
  for (int i = 0; i < results.count; i++) types[i] = results.items[i]->type;
  tg_op *call = tg_add_op(&b, TG_OP_CALL, arguments, results.count, types);
  tg_set_string(&b, call, TG_KEY_CALLEE, main_of(program)->name);
  for (int i = 0; i < results.count; i++) {
    tg_value *expected = tg_emit_constant(&b, values[results.items[i]->id].reference);
    tg_add_op(&b, TG_OP_CHECK_EXPECT_EQ, TG_VALUES(call->results[i], expected), 0, nullptr);
  }
  tg_text text = {.scope = scope};
  tg_print_module(&text, b.module);
  return text.data;
}
