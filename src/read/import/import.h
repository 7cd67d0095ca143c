/* Syntax to graph. */
#pragma once

#include "ir/passes.h"
#include "read/syntax.h"

typedef struct tg_importer {
  tg_builder builder; /* its location is the current op's */
  tg_reader *reader;
  int64_t budget; /* of attribute items; aliases and splats could otherwise multiply them */
} tg_importer;

/* Emits what `raw` means on the imported `operands`, and returns its results. */
typedef tg_values tg_import_rule(tg_importer *m, const tg_raw_op *raw, tg_values operands);

typedef enum tg_role {
  TG_ROLE_OP,
  TG_ROLE_MODULE,
  TG_ROLE_FUNCTION,
  TG_ROLE_RETURN,
  TG_ROLE_IGNORED
} tg_role;

/* What an op's name means. */
typedef struct tg_form {
  const char *name;
  tg_opcode code;       /* what it becomes, or TG_OP_COUNT */
  tg_import_rule *rule; /* NULL when it is `code` as it stands */
  int operands;         /* how many the rule needs, or TG_ANY */
  tg_role role;
  int line, column; /* of a missing op's first use */
} tg_form;

/* forms.c */

tg_raw_op *tg_add_raw_op(tg_reader *reader, tg_raw_block *block, tg_span name, int line,
                         int column);
/* If any op so far is unknown, raises with all that are missing. */
void tg_refuse_unknown_ops(tg_reader *reader);

/* import.c */

tg_module *tg_import(tg_reader *reader, const tg_raw_block *top);
/* As an op of `code`, with the attributes, regions and result types of `raw`. */
tg_op *tg_import_as(tg_importer *m, const tg_raw_op *raw, tg_opcode code, tg_values operands);
/* Into the current block. Returns what the region returns. */
tg_values tg_import_inline(tg_importer *m, const tg_raw_block *region);
/* Raises unless there is just one result, a tensor. */
const tg_type *tg_raw_result_type(tg_importer *m, const tg_raw_op *raw);
[[noreturn]] void tg_refuse(tg_importer *m, const char *format, ...) TG_PRINTF(2, 3);

/* attributes.c */

void tg_import_attributes(tg_importer *m, tg_op *op, tg_nodes attrs);
/* False if the node is of another kind. */
bool tg_import_ints(tg_importer *m, const tg_node *node, tg_ints *ints);
/* A number becomes a scalar of `dtype`, and a list a vector of i64. */
bool tg_import_tensor(tg_importer *m, const tg_node *node, tg_dtype dtype, tg_tensor *tensor);

/* rules.c */

tg_import_rule tg_import_missing, tg_import_identity, tg_import_body, tg_import_constant,
    tg_import_check, tg_import_custom_call, tg_import_sort, tg_import_dot, tg_import_broadcast,
    tg_import_first_operand, tg_import_filled;

/* The `value` attribute; a bare number is taken as a `dtype`. */
tg_tensor tg_import_value(tg_importer *m, const tg_raw_op *raw, tg_dtype dtype);
tg_value *tg_emit_read_constant(tg_importer *m, tg_tensor value);
/* The last `count` dimensions of `rank`. */
tg_ints tg_trailing_dims(tg_importer *m, int count, int rank);

/* shape_rules.c */

tg_import_rule tg_import_broadcasting, tg_import_constant_like, tg_import_shape_of, tg_import_dim,
    tg_import_from_elements, tg_import_extract, tg_import_broadcast_shapes, tg_import_num_elements,
    tg_import_arith_compare, tg_import_witness;
