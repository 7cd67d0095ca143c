/* Control flow, calls, tuples and tokens: the ops whose values need not be tensors. */
#include "ir/verify.h"
#include "ir/verify/checker.h"

#include <string.h>

/* `what` names the values, as in "the body's result". */
static void require_types(const tg_checker *c, const char *what, tg_values values,
                          tg_values wanted) {
  TG_REQUIRE(c, values.count == wanted.count, "%ss number %d, but must number %d", what,
             values.count, wanted.count);
  for (int i = 0; i < values.count; i++)
    TG_REQUIRE(c, tg_types_agree(values.items[i]->type, wanted.items[i]->type),
               "%s %d is %s, but must be %s", what, i,
               tg_type_text(c->scope, values.items[i]->type),
               tg_type_text(c->scope, wanted.items[i]->type));
}

static void expect_types(const tg_checker *c, tg_values values) {
  tg_require_results(c, values.count);
  for (int i = 0; i < values.count; i++) tg_expect_type(c, i, values.items[i]->type);
}

static void require_scalar(const tg_checker *c, const char *what, tg_values values,
                           tg_dtype dtype) {
  TG_REQUIRE(c,
             values.count == 1 && tg_types_agree(values.items[0]->type, &(tg_type){.dtype = dtype}),
             "%s must be one tensor<%s>", what, tg_dtypes[dtype].name);
}

static void check_while(const tg_checker *c) {
  const tg_block *condition = c->op->regions.items[0], *body = c->op->regions.items[1];
  tg_values carried = tg_operands(c->op);
  require_types(c, "the condition's argument", condition->arguments, carried);
  require_scalar(c, "the condition's result", condition->results, TG_I1);
  require_types(c, "the body's argument", body->arguments, carried);
  require_types(c, "the body's result", body->results, carried);
  expect_types(c, carried);
}

static void check_branches(const tg_checker *c) {
  require_scalar(c, "the operand", tg_operands(c->op), c->op->code == TG_OP_IF ? TG_I1 : TG_I32);
  TG_REQUIRE(c, c->op->regions.count, "it needs a branch");
  TG_EACH(branch, c->op->regions) {
    TG_REQUIRE(c, !(*branch)->arguments.count, "a branch takes no arguments");
    expect_types(c, (*branch)->results);
  }
}

static const char *require_string(const tg_checker *c, tg_key key) {
  const char *string = tg_get_string(c->op, key);
  TG_REQUIRE(c, string, "it has no %s", tg_keys[key].name);
  return string;
}

static void check_call(const tg_checker *c) {
  const char *name = require_string(c, TG_KEY_CALLEE);
  const tg_function *callee = tg_map_get(c->functions, name, strlen(name));
  TG_REQUIRE(c, callee, "there is no function @%s", name);
  if (c->op->code == TG_OP_COMPOSITE) require_string(c, TG_KEY_NAME);
  require_types(c, "the operand", tg_operands(c->op), callee->body->arguments);
  expect_types(c, callee->body->results);
}

static void check_tuple(const tg_checker *c) {
  const tg_type *tuple = tg_result_type(c->op);
  bool agrees = tuple->kind == TG_TYPE_TUPLE && tuple->member_count == c->op->operand_count;
  for (int i = 0; agrees && i < tuple->member_count; i++)
    agrees = tg_types_agree(tuple->members[i], tg_input(c, i));
  TG_REQUIRE(c, agrees, "%s is not a tuple of the operands", tg_type_text(c->scope, tuple));
}

static void check_get_tuple_element(const tg_checker *c) {
  const tg_type *tuple = tg_input(c, 0);
  TG_REQUIRE(c, tuple->kind == TG_TYPE_TUPLE, "the operand must be a tuple");
  tg_expect_type(c, 0, tuple->members[tg_require_int(c, TG_KEY_INDEX, 0, tuple->member_count - 1)]);
}

bool tg_check_control(const tg_checker *c) {
  switch (c->op->code) {
  case TG_OP_WHILE: check_while(c); break;
  case TG_OP_IF:
  case TG_OP_CASE: check_branches(c); break;
  case TG_OP_CALL:
  case TG_OP_COMPOSITE: check_call(c); break;
  case TG_OP_CUSTOM_CALL: require_string(c, TG_KEY_CALL_TARGET_NAME); break;
  case TG_OP_OPTIMIZATION_BARRIER: expect_types(c, tg_operands(c->op)); break;
  case TG_OP_TUPLE: check_tuple(c); break;
  case TG_OP_GET_TUPLE_ELEMENT: check_get_tuple_element(c); break;
  case TG_OP_AFTER_ALL:
  case TG_OP_CREATE_TOKEN:
    for (int i = 0; i < c->op->operand_count; i++)
      TG_REQUIRE(c, tg_input(c, i)->kind == TG_TYPE_TOKEN, "operand %d must be a token", i);
    tg_expect_type(c, 0, tg_token_type());
    break;
  default: return false;
  }
  return true;
}
