/* The parts of tg_normalise. One walk from the entry inlines, flattens and specialises together,
 * since a callee's shapes depend on its caller's. */
#pragma once

#include "base/map.h"
#include "ir/passes.h"

typedef struct tg_normaliser {
  tg_rewriter rewriter; /* first, so that a rule can cast its argument */
  tg_map callees;       /* by name */
  tg_map evaluated;     /* the data of new values that shapes depend on, by id */

  bool has_quantized;
  /* From the first dynamic type on, each new op is checked and its shapes are inferred. */
  bool has_dynamic;
} tg_normaliser;

/* normalise.c */

/* Copies an op with its first `operand_count` operands and without its regions, tuples flattened,
 * and maps its results. */
tg_op *tg_copy_flat(tg_normaliser *n, const tg_op *op, int operand_count);

/* shape_values.c */

/* The data of a new value, or NULL if it is large or is not known until the program runs. */
const void *tg_evaluate_now(tg_normaliser *n, tg_value *value);
/* The integers in an operand of an old op. Raises if they are not known. */
tg_ints tg_evaluate_sizes(tg_normaliser *n, const tg_op *op, int operand);

/* dynamic.c */

/* False for an op that does not work with shapes. */
bool tg_replace_dynamic_op(tg_normaliser *n, const tg_op *op);

/* calls.c */

/* Refuses recursion, and programs that would be over the limits once inlined. */
void tg_survey_calls(tg_normaliser *n, const tg_module *module, const tg_function *entry);
const tg_function *tg_callee_of(const tg_normaliser *n, const tg_op *op);
/* Emits a function's ops into the current block, and returns its results. */
tg_values tg_inline_function(tg_normaliser *n, const tg_function *function, tg_values arguments);
/* Fills a new region of `op` with a function. */
void tg_inline_as_region(tg_normaliser *n, const tg_function *function, tg_op *op);

/* tuples.c. An old tuple maps to a value whose op is in no block, and holds the members. */

tg_value *tg_group_members(tg_scope *scope, tg_values members);
/* The tensors and tokens in `values`, depth first. */
tg_values tg_flatten_values(tg_scope *scope, tg_values values);
typedef TG_LIST(const tg_type *) tg_types;
tg_types tg_flatten_types(tg_scope *scope, tg_values values);
/* Maps the `old` values, tuples among them, onto as many of `leaves` as they hold. */
void tg_map_leaves(tg_rewriter *r, tg_values old, tg_value *const *leaves);

/* custom_calls.c */

/* Emits the CHLO op that a composite or a custom call is named after. False if there is none. */
bool tg_replace_with_chlo(tg_normaliser *n, const tg_op *op, const char *name);
/* False if the call stays one. */
bool tg_replace_custom_call(tg_normaliser *n, const tg_op *op);

/* collectives.c */

void tg_replace_collective(tg_rewriter *r, const tg_op *op);

/* quantized.c */

/* Quantized values become their stored integers. */
tg_module *tg_remove_quantization(tg_scope *scope, const tg_module *module);
