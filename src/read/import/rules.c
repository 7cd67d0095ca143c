/* Ops that become others as they are read: checks, annotations and older forms. */
#include "read/import/import.h"

/* A custom call of the op's name, which compiling refuses if it is reached. */
tg_values tg_import_missing(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  tg_raw_op bare = {.form = raw->form, .results = raw->results};
  tg_op *op = tg_import_as(m, &bare, TG_OP_CUSTOM_CALL, operands);
  tg_set_string(&m->builder, op, TG_KEY_CALL_TARGET_NAME, raw->form->name);
  return tg_results_of(op);
}

tg_values tg_import_identity(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  for (int i = 0; i < operands.count && i < raw->results.count; i++) {
    const tg_type *from = operands.items[i]->type, *to = raw->results.items[i]->type;
    if (to == &tg_unstated_type || tg_types_equal(from, to) ||
        (from->dtype == to->dtype && !tg_is_static(to)))
      continue;
    tg_opcode code =
        tg_span_starts(tg_span_of(raw->form->name), "ttnn.") ? TG_OP_TTNN_TYPECAST : TG_OP_CONVERT;
    operands.items[i] = tg_emit(&m->builder, code, to, TG_VALUES(operands.items[i]));
  }
  return operands;
}

/* On one device, a region that runs once on each is just its ops. */
tg_values tg_import_body(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  if (raw->regions.count != 1 || raw->regions.items[0]->arguments.count > operands.count)
    tg_refuse(m, "%s needs one region, with an operand for each argument", raw->form->name);
  const tg_raw_block *body = raw->regions.items[0];
  for (int i = 0; i < body->arguments.count; i++) {
    const tg_type *type = body->arguments.items[i]->type;
    if (type != &tg_unstated_type && !tg_types_equal(type, operands.items[i]->type))
      tg_refuse(m, "%s spreads its work over several devices, and Tegula has one", raw->form->name);
    body->arguments.items[i]->imported = operands.items[i];
  }
  return tg_import_inline(m, body);
}

tg_tensor tg_import_value(tg_importer *m, const tg_raw_op *raw, tg_dtype dtype) {
  const tg_node *node = tg_find_node(raw->attrs, "value");
  if (!node) node = tg_find_node(raw->attrs, "shape");
  tg_tensor value;
  if (!node || !tg_import_tensor(m, node, dtype, &value))
    tg_refuse(m, "%s needs a dense value", raw->form->name);
  return value;
}

tg_value *tg_emit_read_constant(tg_importer *m, tg_tensor value) {
  tg_value *constant = tg_emit(&m->builder, TG_OP_CONSTANT, value.type, (tg_values){});
  tg_set_tensor(&m->builder, constant->op, TG_KEY_VALUE, value);
  return constant;
}

tg_values tg_import_constant(tg_importer *m, const tg_raw_op *raw, tg_values) {
  const tg_type *type = tg_raw_result_type(m, raw);
  tg_tensor value = tg_import_value(m, raw, type->dtype);
  /* A quantized constant's value is written in the storage type, with any signedness. */
  bool fits = tg_ints_equal(tg_dims(type), tg_dims(value.type)) &&
              (type->quantization ? tg_dtypes[type->dtype].bits == tg_dtypes[value.type->dtype].bits
                                  : type->dtype == value.type->dtype);
  if (fits)
    value.type = type;
  else if (tg_is_static(type))
    tg_refuse(m, "a constant of %s has a value of %s", tg_type_text(m->builder.scope, type),
              tg_type_text(m->builder.scope, value.type));
  return tg_results_of(tg_emit_read_constant(m, value)->op);
}

static void add_check(tg_importer *m, const tg_raw_op *raw, tg_opcode code, tg_values operands,
                      double tolerance, int ulps) {
  tg_op *op = tg_add_op(&m->builder, code, operands, 0, nullptr);
  if (code == TG_OP_CHECK_EXPECT_ALMOST_EQ)
    tg_set_real(&m->builder, op, TG_KEY_TOLERANCE, tolerance);
  if (code == TG_OP_CHECK_EXPECT_CLOSE) {
    tg_set_int(&m->builder, op, TG_KEY_MAX_ULP_DIFFERENCE, ulps);
    tg_set_int(&m->builder, op, TG_KEY_MIN_ULP_DIFFERENCE, 0);
  }
  for (const tg_key *key = (tg_key[]){TG_KEY_TOLERANCE, TG_KEY_MAX_ULP_DIFFERENCE,
                                      TG_KEY_MIN_ULP_DIFFERENCE, TG_KEY_COUNT};
       *key != TG_KEY_COUNT; key++) {
    tg_node *given = (tg_node *)tg_find_node(raw->attrs, tg_keys[*key].name);
    if (given) tg_import_attributes(m, op, (tg_nodes){.items = given, .count = 1});
  }
}

tg_values tg_import_check(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  if (operands.count == 1)
    TG_PUSH(m->reader->scratch, operands,
            tg_emit_read_constant(m, tg_import_value(m, raw, TG_F64)));
  add_check(m, raw, raw->form->code, operands, 1e-4, 1);
  return (tg_values){};
}

tg_values tg_import_custom_call(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  static const char *const annotations[] = {"Sharding",
                                            "SPMDFullToShardShape",
                                            "SPMDShardToFullShape",
                                            "annotate_device_placement",
                                            "LayoutConstraint",
                                            "xla.sdy.FuncResultSharding",
                                            "dce_sink"};
  const tg_node *target = tg_find_node(raw->attrs, "call_target_name");
  if (!target || target->kind != TG_NODE_STRING)
    tg_refuse(m, "a custom call needs a call_target_name");
  for (size_t i = 0; i < TG_COUNT_OF(annotations); i++)
    if (tg_span_is(target->string, annotations[i])) return tg_import_identity(m, raw, operands);
  for (tg_opcode code = TG_OP_CHECK_EXPECT_ALMOST_EQ; code <= TG_OP_CHECK_EXPECT_EQ; code++)
    if (tg_span_is(target->string, tg_ops[code].name)) {
      add_check(m, raw, code, operands, 1e-3, 3);
      return (tg_values){};
    }
  return tg_results_of(tg_import_as(m, raw, TG_OP_CUSTOM_CALL, operands));
}

/* Its dimension is the one attribute whose default is not zero. */
tg_values tg_import_sort(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  tg_op *op = tg_import_as(m, raw, TG_OP_SORT, operands);
  if (!tg_find_attr(op, TG_KEY_DIMENSION)) tg_set_int(&m->builder, op, TG_KEY_DIMENSION, -1);
  return tg_results_of(op);
}

tg_values tg_import_dot(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  tg_op *op = tg_import_as(m, raw, TG_OP_DOT_GENERAL, operands);
  tg_set_ints(&m->builder, op, TG_KEY_LHS_CONTRACTING_DIMENSIONS,
              TG_INTS(operands.items[0]->type->rank - 1));
  tg_set_ints(&m->builder, op, TG_KEY_RHS_CONTRACTING_DIMENSIONS, TG_INTS(0));
  return tg_results_of(op);
}

tg_ints tg_trailing_dims(tg_importer *m, int count, int rank) {
  int64_t *dims = TG_NEW_ARRAY(m->reader->scratch, int64_t, count);
  for (int d = 0; d < count; d++) dims[d] = rank - count + d;
  return (tg_ints){dims, count};
}

tg_values tg_import_broadcast(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  const tg_type *type = tg_raw_result_type(m, raw);
  tg_op *op = tg_emit(&m->builder, TG_OP_BROADCAST_IN_DIM, type, operands)->op;
  tg_set_ints(&m->builder, op, TG_KEY_BROADCAST_DIMENSIONS,
              tg_trailing_dims(m, operands.items[0]->type->rank, type->rank));
  return tg_results_of(op);
}

/* Older TTNN ops take their output buffer as a last operand. */
tg_values tg_import_first_operand(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  operands.count = (int)tg_min(operands.count, 1);
  return tg_results_of(tg_import_as(m, raw, raw->form->code, operands));
}

tg_values tg_import_filled(tg_importer *m, const tg_raw_op *raw, tg_values operands) {
  tg_raw_op full = {.form = raw->form, .results = raw->results};
  tg_add_node(m->reader, &full.attrs, "fill_value",
              tg_integer_node(!strcmp(raw->form->name, "ttnn.ones")));
  return tg_results_of(tg_import_as(m, &full, TG_OP_TTNN_FULL, operands));
}
