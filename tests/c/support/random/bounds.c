/* Carries bounds through a program, beside the reference evaluator's values. */
#include "support/random/bounds.h"

#include "reference/reference.h"
#include "reference/scalar/scalar.h"
#include "support/random/generator.h"

#include <inttypes.h>

interval point_at(const tg_tensor *tensor, int64_t index) {
  double x = tg_is_float(tensor->type->dtype) ? tg_element(tensor, index).real : 0;
  return (interval){x, x};
}

static bounded new_bounded(tg_scope *scope, const tg_type *type) {
  return (bounded){{type, tg_allocate_data(scope, tg_byte_count(type)), false},
                   tg_allocate_data(scope, tg_element_count(type) * sizeof(interval))};
}

static void set_all(const bounded *x, bool open) {
  for (int64_t i = 0, count = tg_element_count(x->reference.type); i < count; i++)
    x->bounds[i] = open ? OPEN : point_at(&x->reference, i);
}

/* A NaN's sign and payload are not pinned down, and some ops can tell. */
static bool is_certain(const bounded *x) {
  for (int64_t i = 0, count = tg_element_count(x->reference.type); i < count; i++)
    if (!is_point(x->bounds[i]) || isnan(x->bounds[i].low)) return false;
  return true;
}

bool is_index_operand(const tg_op *op, int operand) {
  switch (op->code) {
  case TG_OP_GATHER:
  case TG_OP_SCATTER: return operand == 1;
  case TG_OP_DYNAMIC_SLICE: return operand >= 1;
  case TG_OP_DYNAMIC_UPDATE_SLICE: return operand >= 2;
  default: return false;
  }
}

void *evaluate_as(tg_scope *scope, const tg_op *op, const bounded *in, tg_dtype dtype,
                  void *const *data, tg_opcode combiner) {
  tg_builder b = {scope, TG_NEW(scope, tg_module), TG_NEW(scope, tg_block), nullptr};
  tg_tensor *inputs = TG_NEW_ARRAY(scope, tg_tensor, op->operand_count);
  for (int i = 0; i < op->operand_count; i++) {
    inputs[i] = in[i].reference;
    if (data[i])
      inputs[i] = (tg_tensor){tg_with_dtype(scope, inputs[i].type, dtype), data[i], false};
    tg_add_argument(&b, b.block, inputs[i].type);
  }
  const tg_type *type = tg_with_dtype(scope, tg_result_type(op), dtype);
  tg_op *copy = tg_emit_like(&b, op, b.block->arguments, 1, &type);
  if (op->regions.count) add_combiner(&b, copy, combiner, dtype);
  tg_tensor result = {type, tg_allocate_data(scope, tg_byte_count(type)), false};
  tg_evaluate_op(scope, copy, inputs, &result);
  return result.data;
}

/* An interval is as large as a complex128, so the op itself can move the bounds. */
static void bound_movement(tg_scope *scope, const tg_op *op, const bounded *in, bounded *out) {
  void **data = TG_NEW_ARRAY(scope, void *, op->operand_count);
  for (int i = 0; i < op->operand_count; i++)
    if (!is_index_operand(op, i)) data[i] = in[i].bounds;
  out->bounds = evaluate_as(scope, op, in, TG_C128, data, TG_OP_COUNT);
}

static void bound_op(tg_scope *scope, const tg_op *op, const bounded *in, bounded *out) {
  bool all_or_nothing = op->code == TG_OP_SORT || op->result_count > 1 || !op->operand_count;
  bool certain = true;
  for (int i = 0; i < op->operand_count; i++)
    if (all_or_nothing || is_index_operand(op, i)) certain &= is_certain(&in[i]);
  if (op->code == TG_OP_IOTA && tg_is_float(out->reference.type->dtype)) {
    const double *exact = evaluate_as(scope, op, in, TG_F64, nullptr, TG_OP_COUNT);
    for (int64_t i = 0; i < tg_element_count(out->reference.type); i++)
      out->bounds[i] = with_rounding((interval){exact[i], exact[i]}, out->reference.type->dtype);
  } else if (all_or_nothing || !certain) {
    for (int i = 0; i < op->result_count; i++) set_all(&out[i], !certain);
  } else if (tg_ops[op->code].traits & TG_ELEMENTWISE || op->code == TG_OP_BITCAST_CONVERT) {
    bound_elementwise(op, in, out);
  } else if (op->code == TG_OP_DOT_GENERAL || op->code == TG_OP_CONVOLUTION ||
             (op->regions.count && op->regions.items[0]->ops.count)) {
    bound_accumulation(scope, op, in, out);
  } else {
    bound_movement(scope, op, in, out);
  }
}

static bounded *look_up(tg_scope *scope, const bounded *values, tg_values list) {
  bounded *found = TG_NEW_ARRAY(scope, bounded, list.count);
  for (int i = 0; i < list.count; i++) found[i] = values[list.items[i]->id];
  return found;
}

static bounded *run_block(tg_scope *scope, bounded *values, const tg_block *block,
                          const bounded *arguments);

/* Follows the reference's path. If that was a close call, the results are open. */
static bounded *run_control(tg_scope *scope, bounded *values, const tg_op *op, bounded *in) {
  tg_block *const *regions = op->regions.items;
  bool certain = true;
  bounded *out = in;
  if (op->code == TG_OP_WHILE) {
    for (;; out = run_block(scope, values, regions[1], out)) {
      const bounded *proceed = run_block(scope, values, regions[0], out);
      certain &= is_certain(proceed);
      if (!tg_element(&proceed->reference, 0).bits) break;
    }
  } else {
    uint64_t index = tg_element(&in->reference, 0).bits, last = op->regions.count - 1;
    if (op->code == TG_OP_IF) index = !index;
    certain = is_certain(in);
    out = run_block(scope, values, regions[index > last ? last : index], nullptr);
  }
  for (int i = 0; !certain && i < op->result_count; i++) {
    out[i].bounds = new_bounded(scope, out[i].reference.type).bounds;
    set_all(&out[i], true);
  }
  return out;
}

static bounded *run_op(tg_scope *scope, const tg_op *op, const bounded *in) {
  bounded *out = TG_NEW_ARRAY(scope, bounded, op->result_count);
  tg_tensor *tensors = TG_NEW_ARRAY(scope, tg_tensor, op->operand_count + op->result_count);
  for (int i = 0; i < op->operand_count; i++) tensors[i] = in[i].reference;
  for (int i = 0; i < op->result_count; i++) {
    out[i] = new_bounded(scope, op->results[i]->type);
    tensors[op->operand_count + i] = out[i].reference;
  }
  tg_evaluate_op(scope, op, tensors, tensors + op->operand_count);
  bound_op(scope, op, in, out);
  return out;
}

static bounded *run_block(tg_scope *scope, bounded *values, const tg_block *block,
                          const bounded *arguments) {
  for (int i = 0; i < block->arguments.count; i++)
    values[block->arguments.items[i]->id] = arguments[i];
  TG_EACH(item, block->ops) {
    const tg_op *op = *item;
    bounded *in = look_up(scope, values, tg_operands(op));
    bool is_control = op->code == TG_OP_WHILE || op->code == TG_OP_IF || op->code == TG_OP_CASE;
    const bounded *out = is_control ? run_control(scope, values, op, in) : run_op(scope, op, in);
    for (int i = 0; i < op->result_count; i++) values[op->results[i]->id] = out[i];
  }
  return look_up(scope, values, block->results);
}

bounded *bound_values(tg_scope *scope, const test_program *program) {
  bounded *values = TG_NEW_ARRAY(scope, bounded, program->module->value_count);
  bounded *arguments = TG_NEW_ARRAY(scope, bounded, program->arguments.count);
  for (int i = 0; i < program->arguments.count; i++) {
    tg_tensor argument = program->arguments.items[i];
    arguments[i] =
        (bounded){argument, TG_NEW_ARRAY(scope, interval, tg_element_count(argument.type))};
    set_all(&arguments[i], false);
  }
  run_block(scope, values, main_of(program)->body, arguments);
  return values;
}

static bool is_within(interval bounds, double x) {
  if (isnan(x) || isnan(bounds.low)) return isnan(x) && isnan(bounds.low);
  const double ends[] = {bounds.low, x, bounds.high};
  return tg_order_key(TG_F64, ends, 0) <= tg_order_key(TG_F64, ends, 1) &&
         tg_order_key(TG_F64, ends, 1) <= tg_order_key(TG_F64, ends, 2);
}

const char *find_violation(tg_scope *scope, const bounded *expected, const void *data) {
  const tg_tensor *reference = &expected->reference;
  tg_dtype dtype = reference->type->dtype;
  for (int64_t i = 0, count = tg_element_count(reference->type); i < count; i++) {
    interval bounds = expected->bounds[i];
    tg_scalar got = tg_load_scalar(dtype, data, i), wanted = tg_element(reference, i);
    if (dtype == TG_I1) got.bits = ((const uint8_t *)data)[i];
    if (is_open(bounds)) continue;
    if (tg_is_float(dtype) && !is_within(bounds, got.real))
      return tg_format(scope, "element %" PRId64 " is %.17g, outside [%.17g, %.17g]", i, got.real,
                       bounds.low, bounds.high);
    if (!tg_is_float(dtype) && got.bits != wanted.bits)
      return tg_format(scope, "element %" PRId64 " is %" PRId64 ", not %" PRId64, i, got.integer,
                       wanted.integer);
  }
  return nullptr;
}
