/* Implicit broadcasts and the shape, tensor and arith dialects, as StableHLO on tensors of i64. */
#include "read/import/import.h"

static const tg_type *vector_type(tg_importer *m, tg_dtype dtype, int64_t count) {
  return tg_tensor_type(m->builder.scope, dtype, TG_INTS(count));
}

static const tg_type *scalar_type(tg_importer *m, tg_dtype dtype) {
  return tg_scalar_type(m->builder.scope, dtype);
}

static tg_value *emit(tg_importer *m, tg_opcode code, const tg_type *type, tg_values operands) {
  return tg_emit(&m->builder, code, type, operands);
}

static tg_values only(tg_importer *m, tg_value *value) {
  return (tg_values){.items = tg_duplicate(m->reader->scratch, &value, 1, sizeof(tg_value *)),
                     .count = 1};
}

static tg_value *filled(tg_importer *m, const tg_type *type, int64_t value) {
  void *data = tg_allocate_data(m->builder.scope, sizeof value);
  tg_store_bits(type->dtype, data, 0, value);
  return tg_emit_read_constant(m, (tg_tensor){type, data, .is_splat = true});
}

static tg_value *joined(tg_importer *m, tg_values vectors, int64_t count) {
  if (!vectors.count) return filled(m, vector_type(m, TG_I64, 0), 0);
  tg_value *all =
      emit(m, TG_OP_CONCATENATE, vector_type(m, vectors.items[0]->type->dtype, count), vectors);
  tg_set_int(&m->builder, all->op, TG_KEY_DIMENSION, 0);
  return all;
}

static tg_value *vector_of(tg_importer *m, tg_values scalars) {
  tg_values parts = {};
  TG_EACH(scalar, scalars)
    TG_PUSH(m->reader->scratch, parts,
            emit(m, TG_OP_RESHAPE, vector_type(m, (*scalar)->type->dtype, 1), TG_VALUES(*scalar)));
  return joined(m, parts, parts.count);
}

static tg_value *size_of(tg_importer *m, tg_value *value, int d) {
  if (value->type->dims[d] != TG_DYNAMIC)
    return filled(m, scalar_type(m, TG_I64), value->type->dims[d]);
  tg_value *size = emit(m, TG_OP_GET_DIMENSION_SIZE, scalar_type(m, TG_I32), TG_VALUES(value));
  tg_set_int(&m->builder, size->op, TG_KEY_DIMENSION, d);
  return emit(m, TG_OP_CONVERT, scalar_type(m, TG_I64), TG_VALUES(size));
}

/* A shape of `rank` in which `value` takes the dimensions `dims`, and the rest are 1. */
static tg_value *placed_shape(tg_importer *m, tg_value *value, tg_ints dims, int rank) {
  tg_values sizes = {};
  for (int d = 0; d < rank; d++) {
    int from = tg_ints_find(dims, d);
    TG_PUSH(m->reader->scratch, sizes,
            from < 0 ? filled(m, scalar_type(m, TG_I64), 1) : size_of(m, value, from));
  }
  return vector_of(m, sizes);
}

static tg_value *shape_of(tg_importer *m, tg_value *value) {
  int rank = value->type->rank;
  return placed_shape(m, value, tg_trailing_dims(m, rank, rank), rank);
}

static tg_value *compared(tg_importer *m, tg_direction direction, tg_values operands) {
  tg_value *result = emit(
      m, TG_OP_COMPARE, tg_with_dtype(m->builder.scope, operands.items[0]->type, TG_I1), operands);
  tg_set_int(&m->builder, result->op, TG_KEY_COMPARISON_DIRECTION, direction);
  return result;
}

/* Of two shapes of one rank. `a` may be NULL. */
static tg_value *common_shape(tg_importer *m, tg_value *a, tg_value *b) {
  if (!a) return b;
  return emit(m, TG_OP_SELECT, a->type,
              TG_VALUES(compared(m, TG_EQ, TG_VALUES(a, filled(m, a->type, 1))), b, a));
}

/* To the dimensions of `like`, which `shape` holds if any is dynamic. */
static tg_value *expanded(tg_importer *m, tg_value *value, tg_ints dims, const tg_type *like,
                          tg_value *shape) {
  if (!shape && tg_ints_equal(tg_dims(like), tg_dims(value->type))) return value;
  const tg_type *type = tg_make_tensor_type(m->reader, value->type, tg_dims(like));
  tg_value *result = shape ? emit(m, TG_OP_DYNAMIC_BROADCAST_IN_DIM, type, TG_VALUES(value, shape))
                           : emit(m, TG_OP_BROADCAST_IN_DIM, type, TG_VALUES(value));
  tg_set_ints(&m->builder, result->op, TG_KEY_BROADCAST_DIMENSIONS, dims);
  return result;
}

static tg_ints broadcast_dims(tg_importer *m, const tg_raw_op *raw, int count, int rank) {
  const tg_node *given = tg_find_node(raw->attrs, "broadcast_dimensions");
  tg_ints dims;
  if (count < rank && given && tg_import_ints(m, given, &dims) && dims.count == count) return dims;
  return tg_trailing_dims(m, count, rank);
}

tg_values tg_import_broadcasting(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  const tg_type *type = tg_raw_result_type(m, raw);
  tg_value *shape = nullptr;
  if (!tg_is_static(type))
    TG_EACH(operand, operands) {
      tg_ints dims = broadcast_dims(m, raw, (*operand)->type->rank, type->rank);
      shape = common_shape(m, shape, placed_shape(m, *operand, dims, type->rank));
    }
  TG_EACH(operand, operands)
    *operand = expanded(m, *operand, broadcast_dims(m, raw, (*operand)->type->rank, type->rank),
                        type, shape);
  tg_raw_op plain = *raw;
  plain.attrs = (tg_nodes){};
  TG_EACH(attr, raw->attrs)
    if (tg_span_starts(attr->name, "compar")) TG_PUSH(m->reader->scratch, plain.attrs, *attr);
  return tg_results_of(tg_import_as(m, &plain, raw->form->code, operands));
}

tg_values tg_import_constant_like(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  const tg_type *type = tg_raw_result_type(m, raw);
  tg_value *scalar = tg_emit_read_constant(m, tg_import_value(m, raw, type->dtype));
  return only(m, expanded(m, scalar, (tg_ints){}, type,
                          tg_is_static(type) ? nullptr : shape_of(m, operands.items[0])));
}

tg_values tg_import_shape_of(tg_importer *m, const tg_raw_op *, tg_values operands) {
  return only(m, shape_of(m, operands.items[0]));
}

/* `operands` are a tensor and its indices. */
static tg_value *element_of(tg_importer *m, tg_values operands) {
  const tg_type *type = operands.items[0]->type;
  if (!type->rank) return operands.items[0];
  int64_t ones[TG_MAX_RANK];
  for (int d = 0; d < type->rank; d++) ones[d] = 1;
  tg_ints sizes = {ones, type->rank};
  tg_value *slice =
      emit(m, TG_OP_DYNAMIC_SLICE, tg_tensor_type(m->builder.scope, type->dtype, sizes), operands);
  tg_set_ints(&m->builder, slice->op, TG_KEY_SLICE_SIZES, sizes);
  return emit(m, TG_OP_RESHAPE, scalar_type(m, type->dtype), TG_VALUES(slice));
}

tg_values tg_import_dim(tg_importer *m, const tg_raw_op *, tg_values operands) {
  return only(m, element_of(m, TG_VALUES(shape_of(m, operands.items[0]), operands.items[1])));
}

tg_values tg_import_extract(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  if (!operands.count) tg_refuse(m, "%s needs a tensor", raw->form->name);
  return only(m, element_of(m, operands));
}

tg_values tg_import_from_elements(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  return only(
      m, emit(m, TG_OP_RESHAPE, tg_raw_result_type(m, raw), TG_VALUES(vector_of(m, operands))));
}

static int64_t rank_held_by(tg_importer *m, const tg_value *shape) {
  const tg_type *type = shape->type;
  if (type->rank != 1 || type->dtype != TG_I64 || type->dims[0] < 0 || type->dims[0] > TG_MAX_RANK)
    tg_refuse(m, "expected a shape of known rank, not %s", tg_type_text(m->builder.scope, type));
  return type->dims[0];
}

tg_values tg_import_broadcast_shapes(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  if (!operands.count) tg_refuse(m, "%s needs a shape", raw->form->name);
  int64_t rank = 0;
  TG_EACH(operand, operands) rank = tg_max(rank, rank_held_by(m, *operand));
  tg_value *shape = nullptr;
  TG_EACH(operand, operands) {
    tg_value *ones = filled(m, vector_type(m, TG_I64, rank - rank_held_by(m, *operand)), 1);
    shape = common_shape(m, shape, joined(m, TG_VALUES(ones, *operand), rank));
  }
  return only(m, shape);
}

tg_values tg_import_num_elements(tg_importer *m, const tg_raw_op *, tg_values operands) {
  const tg_type *type = scalar_type(m, TG_I64);
  tg_value *shape = operands.items[0], *product = filled(m, type, 1);
  for (int d = 0; d < rank_held_by(m, shape); d++)
    product = emit(m, TG_OP_MULTIPLY, type,
                   TG_VALUES(product, element_of(m, TG_VALUES(shape, filled(m, type, d)))));
  return only(m, product);
}

tg_values tg_import_arith_compare(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  /* In the order of their numbers, which the generic form gives. */
  static const struct {
    const char *name;
    tg_direction direction;
  } predicates[] = {{"eq", TG_EQ},  {"ne", TG_NE},  {"slt", TG_LT},
                    {"sle", TG_LE}, {"sgt", TG_GT}, {"sge", TG_GE}};
  const tg_node *word = tg_find_node(raw->attrs, "comparison_direction"),
                *number = tg_find_node(raw->attrs, "predicate");
  for (int i = 0; i < (int)TG_COUNT_OF(predicates); i++)
    if ((word && word->kind == TG_NODE_STRING && tg_span_is(word->string, predicates[i].name)) ||
        (number && number->kind == TG_NODE_INTEGER && number->integer == i))
      return only(m, compared(m, predicates[i].direction, operands));
  tg_refuse(m, "only the signed comparisons of arith.cmpi are supported");
}

tg_values tg_import_witness(tg_importer *m, const tg_raw_op *, tg_values) {
  return only(m, filled(m, scalar_type(m, TG_I1), 1));
}
