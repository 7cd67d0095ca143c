/* The walk over a module, and the rules that hold for every op. */
#include "ir/verify.h"

#include "base/limits.h"
#include "ir/passes.h"
#include "ir/verify/checker.h"

#include <math.h>
#include <string.h>

/* Type aliases let a short text describe a huge tuple. */
constexpr int MAX_TUPLE_MEMBERS = 4096;

static const char *quantization_fault(const tg_type *type) {
  const tg_quantization *q = type->quantization;
  if (!tg_is_integer(type->dtype) || !tg_is_float(q->expressed))
    return "a quantized type must store integers and express floats";
  if (q->storage_min >= q->storage_max) return "a quantized type has an empty storage range";
  if (q->dimension >= type->rank) return "a quantized dimension is past the tensor's rank";
  if (!tg_sizes_agree(q->count, q->dimension < 0 ? 1 : type->dims[q->dimension]))
    return "a quantized type needs one scale, or one for each index of its dimension";
  for (int i = 0; i < q->count; i++)
    if (!(q->scales[i] > 0) || isinf(q->scales[i]))
      return "a quantization scale must be positive and finite";
  return nullptr;
}

static const char *type_fault(const tg_type *type, int depth, int *members_left) {
  if (type->quantization) return quantization_fault(type);
  *members_left -= type->member_count;
  if (depth > TG_MAX_NESTING || *members_left < 0) return "a tuple is too large or too deep";
  const char *fault = nullptr;
  for (int i = 0; i < type->member_count && !fault; i++)
    fault = type_fault(type->members[i], depth + 1, members_left);
  return fault;
}

static void check_type(tg_scope *scope, const tg_type *type, const tg_location *at) {
  int members_left = MAX_TUPLE_MEMBERS;
  const char *fault = type_fault(type, 0, &members_left);
  if (fault) tg_raise(scope, TG_BAD_PROGRAM, at, "%s", fault);
}

static void check_counts(const tg_checker *c) {
  const tg_op *op = c->op;
  const tg_op_info *info = &tg_ops[op->code];
  if (info->operands != TG_ANY) tg_require_operands(c, info->operands, info->operands);
  if (info->results != TG_ANY) tg_require_results(c, info->results);
  TG_REQUIRE(c, info->regions == TG_ANY || op->regions.count == info->regions,
             "it has %d regions, and takes %d", op->regions.count, info->regions);
  for (int i = 0; i < op->result_count; i++)
    check_type(c->scope, op->results[i]->type, op->location);
}

static void require_tensor(const tg_checker *c, const char *role, int i, const tg_type *type) {
  TG_REQUIRE(c, type->kind == TG_TYPE_TENSOR, "%s %d is %s, but must be a tensor", role, i,
             tg_type_text(c->scope, type));
}

static void check_op(const tg_checker *c) {
  const tg_op *op = c->op;
  check_counts(c);
  if (tg_check_control(c)) return;
  for (int i = 0; i < op->operand_count; i++) require_tensor(c, "operand", i, tg_input(c, i));
  for (int i = 0; i < op->result_count; i++) require_tensor(c, "result", i, op->results[i]->type);
  bool has_rule = tg_is_ttnn(op->code)
                      ? tg_check_ttnn(c)
                      : tg_check_elementwise(c) || tg_check_movement(c) || tg_check_indexing(c) ||
                            tg_check_linear_algebra(c) || tg_check_window(c) ||
                            tg_check_region_op(c) || tg_check_sized_by_operands(c);
  TG_REQUIRE(c, has_rule, "the verifier has no rule for this op");
}

void tg_refine_op(tg_scope *scope, tg_op *op) {
  check_op(&(tg_checker){.scope = scope, .op = op, .refines = true});
}

typedef struct walk {
  tg_scope *scope;
  tg_map functions;
  bool *is_visible;    /* by value id */
  int element_regions; /* how many of the enclosing regions are not control flow */
} walk;

static void require_visible(const walk *w, tg_values values, const tg_location *at) {
  TG_EACH(value, values)
    if (!w->is_visible[(*value)->id])
      tg_raise(w->scope, TG_BAD_PROGRAM, at, "a value is used where it is not defined");
}

static void show_results(walk *w, const tg_op *op, bool is_visible) {
  for (int i = 0; i < op->result_count; i++) w->is_visible[op->results[i]->id] = is_visible;
}

static void check_block(walk *w, const tg_block *block, const tg_location *at, int depth) {
  if (depth > TG_MAX_NESTING)
    tg_raise(w->scope, TG_OVER_LIMIT, at, "regions nest more than %d deep", TG_MAX_NESTING);
  TG_EACH(argument, block->arguments) {
    check_type(w->scope, (*argument)->type, at);
    w->is_visible[(*argument)->id] = true;
  }
  TG_EACH(op, block->ops) {
    require_visible(w, tg_operands(*op), (*op)->location);
    bool is_control_flow = tg_is_control_flow(*op);
    w->element_regions += !is_control_flow;
    TG_EACH(region, (*op)->regions) check_block(w, *region, (*op)->location, depth + 1);
    w->element_regions -= !is_control_flow;
    tg_checker c = {.scope = w->scope, .op = *op, .functions = &w->functions};
    TG_REQUIRE(&c, !w->element_regions || !tg_is_ttnn((*op)->code),
               "this region takes only StableHLO ops");
    check_op(&c);
    show_results(w, *op, true);
  }
  require_visible(w, block->results, at);
  TG_EACH(argument, block->arguments) w->is_visible[(*argument)->id] = false;
  TG_EACH(op, block->ops) show_results(w, *op, false);
}

void tg_verify(tg_scope *scope, const tg_module *module) {
  walk w = {.scope = scope, .is_visible = TG_NEW_ARRAY(scope, bool, module->value_count)};
  TG_EACH(at, module->functions) {
    tg_function *function = *at;
    void **slot = tg_map_slot(scope, &w.functions, function->name, strlen(function->name));
    if (*slot)
      tg_raise(scope, TG_BAD_PROGRAM, function->location, "@%s is defined twice", function->name);
    *slot = function;
    /* A call reads these types before the walk reaches them. */
    TG_EACH(value, function->body->arguments) check_type(scope, (*value)->type, function->location);
    TG_EACH(value, function->body->results) check_type(scope, (*value)->type, function->location);
  }
  TG_EACH(function, module->functions) check_block(&w, (*function)->body, (*function)->location, 0);
}
