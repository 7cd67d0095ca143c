/* Quantized ops as the spec defines them: dequantize, compute on floats, and quantize again. */
#include "simplify/emit.h"
#include "simplify/normalise/normaliser.h"

static const tg_type *stored_type(tg_scope *scope, const tg_type *type) {
  return type->quantization ? tg_with_dtype(scope, type, type->dtype) : type;
}

/* The scales or the zero points of `type`, spread over its shape. */
static tg_value *parameters(tg_builder *b, const tg_type *type, tg_dtype dtype, bool scales) {
  const tg_quantization *q = type->quantization;
  void *data = tg_allocate_data(b->scope, (size_t)q->count * tg_bytes_of(dtype));
  for (int i = 0; i < q->count; i++) {
    double value = scales ? q->scales[i] : (double)q->zero_points[i];
    tg_store_bits(dtype, data, i,
                  tg_is_float(dtype) ? tg_encode_float(dtype, value) : (uint64_t)q->zero_points[i]);
  }
  if (q->dimension < 0)
    return tg_emit_constant(b, (tg_tensor){tg_with_dtype(b->scope, type, dtype), data, true});
  const tg_type *list = tg_tensor_type(b->scope, dtype, TG_INTS(q->count));
  return tg_emit_broadcast(b, tg_emit_constant(b, (tg_tensor){list, data, false}), tg_dims(type),
                           TG_INTS(q->dimension));
}

static tg_value *dequantize(tg_builder *b, tg_value *stored, const tg_type *type) {
  if (!type->quantization) return stored;
  tg_dtype expressed = type->quantization->expressed;
  tg_dtype wide = tg_dtypes[type->dtype].bits < 32 ? TG_I32 : TG_I64;
  tg_value *steps = tg_emit_convert(b, stored, wide);
  steps = tg_emit_binary(b, TG_OP_SUBTRACT, steps, parameters(b, type, wide, false));
  steps = tg_emit_convert(b, steps, expressed);
  return tg_emit_binary(b, TG_OP_MULTIPLY, steps, parameters(b, type, expressed, true));
}

static tg_value *quantize(tg_builder *b, tg_value *x, const tg_type *type) {
  const tg_quantization *q = type->quantization;
  if (!q) return x;
  x = tg_emit_convert(b, x, q->expressed);
  x = tg_emit_binary(b, TG_OP_DIVIDE, x, parameters(b, type, q->expressed, true));
  x = tg_emit_binary(b, TG_OP_ADD, x, parameters(b, type, q->expressed, false));
  tg_value *low = tg_emit_number(b, x->type, (double)q->storage_min);
  tg_value *high = tg_emit_number(b, x->type, (double)q->storage_max);
  x = tg_emit(b, TG_OP_CLAMP, x->type, TG_VALUES(low, x, high));
  return tg_emit_convert(b, tg_emit_unary(b, TG_OP_ROUND_NEAREST_EVEN, x), type->dtype);
}

/* Whether the op means the same on the stored integers. */
static bool works_on_storage(const tg_op *op) {
  switch (op->code) {
  case TG_OP_CONSTANT:
  case TG_OP_BITCAST_CONVERT:
  case TG_OP_BROADCAST_IN_DIM:
  case TG_OP_CONCATENATE:
  case TG_OP_DYNAMIC_SLICE:
  case TG_OP_DYNAMIC_UPDATE_SLICE:
  case TG_OP_GATHER:
  case TG_OP_PAD:
  case TG_OP_RESHAPE:
  case TG_OP_REVERSE:
  case TG_OP_SLICE:
  case TG_OP_TRANSPOSE:
  case TG_OP_CUSTOM_CALL:
  case TG_OP_CHECK_EXPECT_EQ: return true;
  default: return op->regions.count > 0; /* the ops inside dequantize for themselves */
  }
}

static bool is_quantized(const tg_op *op) {
  for (int i = 0; i < op->operand_count; i++)
    if (tg_operand_type(op, i)->quantization) return true;
  for (int i = 0; i < op->result_count; i++)
    if (op->results[i]->type->quantization) return true;
  return false;
}

static void compute_on_floats(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  tg_values values = tg_mapped_values(r, tg_operands(op));
  for (int i = 0; i < values.count; i++)
    values.items[i] = dequantize(b, values.items[i], tg_operand_type(op, i));
  if (op->code != TG_OP_UNIFORM_QUANTIZE && op->code != TG_OP_UNIFORM_DEQUANTIZE) {
    tg_types types = tg_flatten_types(b->scope, tg_results_of(op));
    TG_EACH(type, types)
      if ((*type)->quantization)
        *type = tg_with_dtype(b->scope, *type, (*type)->quantization->expressed);
    tg_op *plain = tg_emit_like(b, op, values, types.count, types.items);
    if (op->code == TG_OP_COMPARE) tg_set_int(b, plain, TG_KEY_COMPARE_TYPE, TG_COMPARE_FLOAT);
    values = tg_results_of(plain);
  }
  for (int i = 0; i < op->result_count; i++)
    tg_map_value(r, op->results[i], quantize(b, values.items[i], op->results[i]->type));
}

static bool dequantize_op(tg_rewriter *r, const tg_op *op) {
  if (!is_quantized(op) || works_on_storage(op)) return false;
  compute_on_floats(r, op);
  return true;
}

static void use_stored_types(tg_scope *scope, tg_block *block) {
  TG_EACH(argument, block->arguments) (*argument)->type = stored_type(scope, (*argument)->type);
  TG_EACH(op, block->ops) {
    for (int i = 0; i < (*op)->result_count; i++)
      (*op)->results[i]->type = stored_type(scope, (*op)->results[i]->type);
    TG_EACH(attr, (*op)->attrs)
      if (attr->key == TG_KEY_VALUE) attr->tensor.type = stored_type(scope, attr->tensor.type);
    TG_EACH(region, (*op)->regions) use_stored_types(scope, *region);
  }
}

tg_module *tg_remove_quantization(tg_scope *scope, const tg_module *module) {
  tg_module *plain = tg_rewrite(scope, module, dequantize_op, nullptr);
  TG_EACH(function, plain->functions) use_stored_types(scope, (*function)->body);
  return plain;
}
