/* Building a new module from an old one, op by op. */
#pragma once

#include "ir/builder.h"

typedef struct tg_rewriter tg_rewriter;

/* Emits what replaces the old `op` and maps its results, or returns false to have it copied. */
typedef bool tg_rule(tg_rewriter *r, const tg_op *op);

struct tg_rewriter {
  tg_builder builder; /* while a rule runs, its location is the old op's */
  tg_value **mapped;  /* the new value for each old id */
  tg_rule *rule;      /* NULL copies every op */
  void *context;
};

static inline tg_value *tg_mapped(const tg_rewriter *r, const tg_value *old) {
  return r->mapped[old->id];
}
static inline void tg_map_value(tg_rewriter *r, const tg_value *old, tg_value *replacement) {
  r->mapped[old->id] = replacement;
}
tg_values tg_mapped_values(tg_rewriter *r, tg_values old);

/* Copies an old op onto mapped operands, and maps its results. Its regions go through the rule. */
tg_op *tg_copy_op(tg_rewriter *r, const tg_op *op);

/* Sends the old block's ops through the rule, into the current block. Its arguments must be mapped
 * already. Returns its mapped results. */
tg_values tg_rewrite_ops(tg_rewriter *r, const tg_block *block);

/* Fills the empty block `into` with the old block's arguments, rewritten ops and results. */
void tg_rewrite_block(tg_rewriter *r, const tg_block *block, tg_block *into);

/* Rewrites every function. */
tg_module *tg_rewrite(tg_scope *scope, const tg_module *module, tg_rule *rule, void *context);

/* The same, and then drops what has no effect and is not used. */
tg_module *tg_rewrite_and_prune(tg_scope *scope, const tg_module *module, tg_rule *rule,
                                void *context);
