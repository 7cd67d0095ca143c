/* Appending ops to a block. Nothing here checks an op: that is the verifier's job. */
#pragma once

#include "ir/graph.h"

typedef struct tg_builder {
  tg_scope *scope;
  tg_module *module;
  tg_block *block;             /* where ops go */
  const tg_location *location; /* what they are given */
} tg_builder;

/* Appends an op with copies of the lists. Its attributes and regions are added afterwards. */
tg_op *tg_add_op(tg_builder *b, tg_opcode code, tg_values operands, int result_count,
                 const tg_type *const *result_types);

/* The same, for one result. */
tg_value *tg_emit(tg_builder *b, tg_opcode code, const tg_type *type, tg_values operands);

tg_value *tg_add_argument(tg_builder *b, tg_block *block, const tg_type *type);

/* A new, empty region of `op`. */
tg_block *tg_add_region(tg_builder *b, tg_op *op);

/* These replace any earlier value. Lists are copied; strings and tensor data are not. */
void tg_set_attr(tg_builder *b, tg_op *op, tg_attr attr);
void tg_set_int(tg_builder *b, tg_op *op, tg_key key, int64_t value);
void tg_set_real(tg_builder *b, tg_op *op, tg_key key, double value);
void tg_set_ints(tg_builder *b, tg_op *op, tg_key key, tg_ints value);
void tg_set_string(tg_builder *b, tg_op *op, tg_key key, const char *value);
void tg_set_tensor(tg_builder *b, tg_op *op, tg_key key, tg_tensor value);
