/* The names that ops go by, beyond those of the op table. */
#include "read/import/import.h"

#define NONE TG_OP_COUNT
#define ROLE(text, id) {.name = (text), .code = NONE, .role = TG_ROLE_##id}
#define RULE(text, opcode, id, count) \
  {.name = (text), .code = (opcode), .rule = tg_import_##id, .operands = (count)}
#define SAME(text, id) {.name = (text), .code = TG_OP_##id}
#define BROADCASTING(text, id) RULE("chlo.broadcast_" text, TG_OP_##id, broadcasting, 2)
#define IDENTITY(text) RULE(text, NONE, identity, TG_ANY)
#define UNSUPPORTED(text) RULE("stablehlo." text, NONE, missing, TG_ANY)

static const tg_form forms[] = {
    ROLE("builtin.module", MODULE),
    ROLE("func.func", FUNCTION),
    ROLE("func.return", RETURN),
    ROLE("stablehlo.return", RETURN),
    RULE("stablehlo.constant", TG_OP_CONSTANT, constant, 0),
    RULE("stablehlo.custom_call", TG_OP_CUSTOM_CALL, custom_call, TG_ANY),
    RULE("stablehlo.sort", TG_OP_SORT, sort, TG_ANY),
    RULE("stablehlo.dot", TG_OP_DOT_GENERAL, dot, 2),
    RULE("stablehlo.broadcast", TG_OP_BROADCAST_IN_DIM, broadcast, 1),
    IDENTITY("stablehlo.cross-replica-sum"),

    /* These are refused only if the function that is compiled reaches them. */
    UNSUPPORTED("async_start"),
    UNSUPPORTED("async_done"),
    UNSUPPORTED("collective_reduce"),
    UNSUPPORTED("einsum"),
    UNSUPPORTED("unary_einsum"),
    UNSUPPORTED("infeed"),
    UNSUPPORTED("outfeed"),
    UNSUPPORTED("send"),
    UNSUPPORTED("recv"),
    UNSUPPORTED("set_dimension_size"),
    UNSUPPORTED("torch_index_select"),

    RULE("check.expect_eq", TG_OP_CHECK_EXPECT_EQ, check, 2),
    RULE("check.expect_eq_const", TG_OP_CHECK_EXPECT_EQ, check, 1),
    RULE("check.expect_almost_eq", TG_OP_CHECK_EXPECT_ALMOST_EQ, check, 2),
    RULE("check.expect_almost_eq_const", TG_OP_CHECK_EXPECT_ALMOST_EQ, check, 1),
    RULE("check.expect_close", TG_OP_CHECK_EXPECT_CLOSE, check, 2),

    SAME("chlo.tan", TAN),
    RULE("chlo.constant", TG_OP_CONSTANT, constant, 0),
    RULE("chlo.constant_like", NONE, constant_like, 1),
    RULE("chlo.broadcast_select", TG_OP_SELECT, broadcasting, 3),
    BROADCASTING("add", ADD),
    BROADCASTING("and", AND),
    BROADCASTING("atan2", ATAN2),
    BROADCASTING("compare", COMPARE),
    BROADCASTING("complex", COMPLEX),
    BROADCASTING("divide", DIVIDE),
    BROADCASTING("maximum", MAXIMUM),
    BROADCASTING("minimum", MINIMUM),
    BROADCASTING("multiply", MULTIPLY),
    BROADCASTING("next_after", CHLO_NEXT_AFTER),
    BROADCASTING("or", OR),
    BROADCASTING("polygamma", CHLO_POLYGAMMA),
    BROADCASTING("power", POWER),
    BROADCASTING("remainder", REMAINDER),
    BROADCASTING("shift_left", SHIFT_LEFT),
    BROADCASTING("shift_right_arithmetic", SHIFT_RIGHT_ARITHMETIC),
    BROADCASTING("shift_right_logical", SHIFT_RIGHT_LOGICAL),
    BROADCASTING("subtract", SUBTRACT),
    BROADCASTING("xor", XOR),
    BROADCASTING("zeta", CHLO_ZETA),

    ROLE("sdy.mesh", IGNORED),
    ROLE("sdy.sharding_group", IGNORED),
    ROLE("sdy.return", RETURN),
    RULE("sdy.constant", TG_OP_CONSTANT, constant, 0),
    RULE("sdy.manual_computation", NONE, body, TG_ANY),
    RULE("sdy.named_computation", NONE, body, TG_ANY),
    IDENTITY("sdy.sharding_constraint"),
    IDENTITY("sdy.reshard"),
    IDENTITY("sdy.propagation_barrier"),
    IDENTITY("builtin.unrealized_conversion_cast"),

    RULE("arith.constant", TG_OP_CONSTANT, constant, 0),
    RULE("arith.cmpi", TG_OP_COMPARE, arith_compare, 2),
    SAME("arith.addi", ADD),
    SAME("arith.subi", SUBTRACT),
    SAME("arith.muli", MULTIPLY),
    SAME("arith.divsi", DIVIDE),
    SAME("arith.remsi", REMAINDER),
    SAME("arith.maxsi", MAXIMUM),
    SAME("arith.minsi", MINIMUM),
    SAME("arith.andi", AND),
    SAME("arith.ori", OR),
    SAME("arith.xori", XOR),
    SAME("arith.addf", ADD),
    SAME("arith.subf", SUBTRACT),
    SAME("arith.mulf", MULTIPLY),
    SAME("arith.divf", DIVIDE),
    SAME("arith.negf", NEGATE),
    SAME("arith.select", SELECT),
    IDENTITY("arith.index_cast"),
    IDENTITY("arith.extsi"),
    IDENTITY("arith.trunci"),
    IDENTITY("arith.extf"),
    IDENTITY("arith.truncf"),
    IDENTITY("arith.sitofp"),
    IDENTITY("arith.fptosi"),
    IDENTITY("tensor.cast"),
    RULE("tensor.dim", NONE, dim, 2),
    RULE("tensor.extract", NONE, extract, TG_ANY),
    RULE("tensor.from_elements", NONE, from_elements, TG_ANY),
    RULE("shape.const_shape", TG_OP_CONSTANT, constant, 0),
    RULE("shape.shape_of", NONE, shape_of, 1),
    RULE("shape.broadcast", NONE, broadcast_shapes, TG_ANY),
    RULE("shape.num_elements", NONE, num_elements, 1),
    IDENTITY("shape.to_extent_tensor"),
    /* Broadcasts check their own shapes once these are known. */
    RULE("shape.cstr_broadcastable", NONE, witness, TG_ANY),
    RULE("shape.assuming", NONE, body, 1),
    ROLE("shape.assuming_yield", RETURN),

    ROLE("ttcore.device_module", MODULE),
    ROLE("ttcore.device", IGNORED),
    ROLE("ttnn.get_device", IGNORED),
    ROLE("ttnn.deallocate", IGNORED),
    IDENTITY("ttnn.to_device"),
    IDENTITY("ttnn.from_device"),
    IDENTITY("ttnn.to_layout"),
    IDENTITY("ttnn.to_memory_config"),
    RULE("ttnn.moreh_cumsum", TG_OP_TTNN_CUMSUM, first_operand, TG_ANY),
    RULE("ttnn.empty", TG_OP_TTNN_FULL, filled, 0),
    RULE("ttnn.zeros", TG_OP_TTNN_FULL, filled, 0),
    RULE("ttnn.ones", TG_OP_TTNN_FULL, filled, 0),
};

static tg_form look_up(tg_reader *reader, const char *name) {
  for (size_t i = 0; i < TG_COUNT_OF(forms); i++)
    if (!strcmp(forms[i].name, name)) return forms[i];
  for (int code = 0; code < TG_OP_COUNT; code++)
    if (!strcmp(tg_ops[code].name, name)) return (tg_form){.name = tg_ops[code].name, .code = code};
  reader->has_unknown_op = true;
  return (tg_form)RULE(name, NONE, missing, TG_ANY);
}

tg_raw_op *tg_add_raw_op(tg_reader *reader, tg_raw_block *block, tg_span name, int line,
                         int column) {
  if (++reader->op_count > TG_MAX_OPS)
    tg_raise(reader->scope, TG_OVER_LIMIT, nullptr, "the program has more ops than the limit of %d",
             TG_MAX_OPS);
  void **slot = tg_map_slot(reader->scratch, &reader->forms, name.at, name.length);
  if (!*slot) {
    tg_form *form = *slot = TG_NEW(reader->scratch, tg_form);
    *form = look_up(reader, tg_copy_string(reader->scratch, name.at, name.length));
    form->line = line;
    form->column = column;
    if (form->rule == tg_import_missing) TG_PUSH(reader->scratch, reader->missing, form);
  }
  tg_raw_op *op = TG_NEW(reader->scratch, tg_raw_op);
  *op = (tg_raw_op){.form = *slot, .line = line, .column = column};
  TG_PUSH(reader->scratch, block->ops, op);
  return op;
}

void tg_refuse_unknown_ops(tg_reader *reader) {
  if (!reader->has_unknown_op) return;
  tg_text list = {.scope = reader->scratch};
  TG_EACH(form, reader->missing) {
    tg_print(&list, "%s%.100s", list.length ? ", " : "", (*form)->name);
    if ((*form)->line) tg_print(&list, " (line %d)", (*form)->line);
  }
  const tg_form *first = reader->missing.items[0];
  tg_raise(reader->scope, TG_UNSUPPORTED,
           &(tg_location){.file = reader->file, .line = first->line, .column = first->column},
           "unknown op%s: %s", reader->missing.count > 1 ? "s" : "", list.data);
}
