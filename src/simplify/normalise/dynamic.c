/* Ops that take their sizes as operands become their static forms. */
#include "ir/verify.h"
#include "simplify/emit.h"
#include "simplify/normalise/normaliser.h"

#include <inttypes.h>
#include <string.h>

constexpr int MAX_SIZE_OPERANDS = 5;

/* The op's last operands give the attributes `keys`, or else the shape of its last result. */
typedef struct static_form {
  tg_opcode from;
  const char *target; /* of a custom call */
  tg_opcode to;
  int key_count;
  tg_key keys[MAX_SIZE_OPERANDS];
} static_form;

static const static_form forms[] = {
    {.from = TG_OP_DYNAMIC_IOTA, .to = TG_OP_IOTA},
    {.from = TG_OP_DYNAMIC_RESHAPE, .to = TG_OP_RESHAPE},
    {.from = TG_OP_DYNAMIC_BROADCAST_IN_DIM, .to = TG_OP_BROADCAST_IN_DIM},
    {TG_OP_DYNAMIC_GATHER, nullptr, TG_OP_GATHER, 1, {TG_KEY_SLICE_SIZES}},
    {TG_OP_DYNAMIC_CONV, nullptr, TG_OP_CONVOLUTION, 1, {TG_KEY_PADDING}},
    {TG_OP_DYNAMIC_PAD,
     nullptr,
     TG_OP_PAD,
     3,
     {TG_KEY_EDGE_PADDING_LOW, TG_KEY_EDGE_PADDING_HIGH, TG_KEY_INTERIOR_PADDING}},
    {TG_OP_REAL_DYNAMIC_SLICE,
     nullptr,
     TG_OP_SLICE,
     3,
     {TG_KEY_START_INDICES, TG_KEY_LIMIT_INDICES, TG_KEY_STRIDES}},
    {.from = TG_OP_CUSTOM_CALL, "stablehlo.dynamic_rng_bit_generator", TG_OP_RNG_BIT_GENERATOR},
    {TG_OP_CUSTOM_CALL, "stablehlo.dynamic_top_k", TG_OP_CHLO_TOP_K, 1, {TG_KEY_K}},
    {TG_OP_CUSTOM_CALL,
     "stablehlo.dynamic_reduce_window",
     TG_OP_REDUCE_WINDOW,
     5,
     {TG_KEY_WINDOW_DIMENSIONS, TG_KEY_WINDOW_STRIDES, TG_KEY_BASE_DILATIONS,
      TG_KEY_WINDOW_DILATIONS, TG_KEY_PADDING}},
};

static const static_form *find_form(const tg_op *op) {
  for (size_t i = 0; i < TG_COUNT_OF(forms); i++)
    if (forms[i].from == op->code &&
        (!forms[i].target || !strcmp(forms[i].target, tg_get_string(op, TG_KEY_CALL_TARGET_NAME))))
      return &forms[i];
  return nullptr;
}

static void set_shape(tg_scope *scope, const tg_op *op, tg_value *result, tg_ints dims) {
  bool is_shape = true;
  for (int d = 0; d < dims.count; d++) is_shape &= dims.at[d] >= 0;
  tg_type *type = tg_duplicate(scope, result->type, 1, sizeof *type);
  if (is_shape && dims.count == type->rank)
    type->dims = tg_tensor_type(scope, type->dtype, dims)->dims;
  if (!tg_ints_equal(tg_dims(type), dims) || !is_shape || !tg_types_agree(type, result->type))
    tg_raise(scope, TG_BAD_PROGRAM, op->location, "%s: the result is %s, but is given the shape %s",
             tg_ops[op->code].name, tg_type_text(scope, result->type), tg_ints_text(scope, dims));
  result->type = type;
}

static void emit_static_form(tg_normaliser *n, const tg_op *op, const static_form *form) {
  tg_rewriter *r = &n->rewriter;
  tg_builder *b = &r->builder;
  int kept = op->operand_count - (int)tg_max(form->key_count, 1);
  tg_op *made = tg_copy_flat(n, op, kept);
  made->code = form->to;
  for (int i = 0; i < form->key_count; i++) {
    tg_ints sizes = tg_evaluate_sizes(n, op, kept + i);
    if (tg_keys[form->keys[i]].kind == TG_ATTR_INTS)
      tg_set_ints(b, made, form->keys[i], sizes);
    else
      tg_set_int(b, made, form->keys[i], sizes.count == 1 ? sizes.at[0] : -1);
  }
  if (!form->key_count && made->result_count)
    set_shape(b->scope, op, made->results[made->result_count - 1], tg_evaluate_sizes(n, op, kept));
  if (tg_callee_of(n, op)) tg_inline_as_region(n, tg_callee_of(n, op), made);
  tg_refine_op(b->scope, made);
}

/* JAX writes a dynamic_slice of symbolic size as the range from `start` to `start + sizes`. */
static bool slice_from_run_time_start(tg_normaliser *n, const tg_op *op) {
  tg_rewriter *r = &n->rewriter;
  tg_builder *b = &r->builder;
  const tg_op *sum = tg_made_by(op->operands[2], TG_OP_ADD);
  tg_value *starts = tg_mapped(r, op->operands[1]);
  if (tg_evaluate_now(n, starts) || !tg_ints_all(tg_evaluate_sizes(n, op, 3), 1)) return false;
  tg_ints sizes = tg_dims(tg_result_type(op));
  if (sum && (sum->operands[0] == op->operands[1] || sum->operands[1] == op->operands[1]))
    sizes = tg_evaluate_sizes(n, sum, sum->operands[0] == op->operands[1]);
  else if (!tg_is_static(tg_result_type(op)))
    return false;
  tg_values operands = {};
  TG_PUSH(b->scope, operands, tg_mapped(r, op->operands[0]));
  for (int d = 0; d < sizes.count; d++) {
    tg_value *start = tg_emit_slice(b, starts, TG_INTS(d), TG_INTS(d + 1), TG_INTS(1));
    TG_PUSH(b->scope, operands, tg_emit_reshape(b, start, (tg_ints){}));
  }
  tg_value *slice = tg_emit(b, TG_OP_DYNAMIC_SLICE, tg_result_type(op), operands);
  tg_set_ints(b, slice->op, TG_KEY_SLICE_SIZES, sizes);
  tg_refine_op(b->scope, slice->op);
  tg_map_value(r, op->results[0], slice);
  return true;
}

static void replace_dimension_size(tg_rewriter *r, const tg_op *op) {
  int64_t size = tg_mapped(r, op->operands[0])->type->dims[tg_get_int(op, TG_KEY_DIMENSION)];
  if (size > INT32_MAX)
    tg_raise(r->builder.scope, TG_OVER_LIMIT, op->location,
             "a dimension of size %" PRId64 " does not fit in i32", size);
  tg_map_value(r, op->results[0], tg_emit_number(&r->builder, tg_result_type(op), (double)size));
}

/* The message with each {0}, {1}, ... replaced by that operand after the first. */
static const char *assertion_message(tg_normaliser *n, const tg_op *op) {
  const char *at = tg_get_string(op, TG_KEY_ERROR_MESSAGE);
  tg_text text = {.scope = n->rewriter.builder.scope};
  for (; at && *at; at++) {
    size_t digits = *at == '{' ? strspn(at + 1, "0123456789") : 0;
    int operand = 1;
    for (size_t i = 1; i <= digits && digits < 6; i++)
      operand = 10 * (operand - 1) + at[i] - '0' + 1;
    if (digits && digits < 6 && at[digits + 1] == '}' && operand < op->operand_count) {
      tg_ints value = tg_evaluate_sizes(n, op, operand);
      tg_print(&text, "%" PRId64, value.count ? value.at[0] : 0);
      at += digits + 1;
    } else {
      tg_write(&text, at, 1);
    }
  }
  return text.length ? text.data : "a shape assertion failed";
}

static bool enforce_assertion(tg_normaliser *n, const tg_op *op) {
  if (op->code != TG_OP_CUSTOM_CALL || !op->operand_count || op->result_count ||
      strcmp(tg_get_string(op, TG_KEY_CALL_TARGET_NAME), "shape_assertion") != 0 ||
      !tg_types_equal(tg_operand_type(op, 0), &(tg_type){.dtype = TG_I1}))
    return false;
  const void *holds = tg_evaluate_now(n, tg_mapped(&n->rewriter, op->operands[0]));
  if (holds && !tg_load_bits(TG_I1, holds, 0))
    tg_raise(n->rewriter.builder.scope, TG_BAD_ARGUMENT, op->location, "%s",
             assertion_message(n, op));
  return holds != nullptr;
}

bool tg_replace_dynamic_op(tg_normaliser *n, const tg_op *op) {
  tg_rewriter *r = &n->rewriter;
  if (op->code == TG_OP_GET_DIMENSION_SIZE) {
    replace_dimension_size(r, op);
    return true;
  }
  if (op->code == TG_OP_RNG && !tg_is_static(tg_result_type(op))) {
    tg_op *rng = tg_copy_flat(n, op, op->operand_count);
    set_shape(r->builder.scope, op, rng->results[0], tg_evaluate_sizes(n, op, 2));
    return true;
  }
  if (op->code == TG_OP_REAL_DYNAMIC_SLICE && slice_from_run_time_start(n, op)) return true;
  const static_form *form = find_form(op);
  if (!form || op->operand_count < tg_max(form->key_count, 1)) return enforce_assertion(n, op);
  emit_static_form(n, op, form);
  return true;
}
