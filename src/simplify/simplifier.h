/* The parts of tg_simplify. One walk copies each op, applies the rules to it, and then places it:
 * in the outermost loop that it may leave, unless an equal op is in sight. A second walk drops what
 * nothing needs. Both take linear time. */
#pragma once

#include "base/map.h"
#include "ir/passes.h"

/* A function's body or a control-flow region, while it is being filled. */
typedef struct tg_frame {
  tg_block *block;
  struct tg_frame *outer;
  int depth;
  bool is_loop, is_closed;
} tg_frame;

/* What is known of a new value. */
typedef struct tg_facts {
  tg_value *replacement;
  tg_frame *home;
  tg_frame *origin; /* the outermost frame that could have it: `home`, unless it is a view */
  int view_depth;   /* how many views it is from stored data */
} tg_facts;

typedef struct tg_simplifier {
  tg_rewriter rewriter; /* first, so that a rule can cast its argument */
  tg_frame *frame;
  TG_LIST(tg_facts) facts; /* by id */
  tg_map placed;           /* ops by what they compute */
  tg_text key;
  const tg_value **sources; /* by old id: the value that a loop merely passes along */
  bool folds;
  int64_t fold_budget, unroll_budget;
} tg_simplifier;

/* placement.c */

/* Valid until the next value is made. */
tg_facts *tg_facts_of(tg_simplifier *s, const tg_value *value);
/* What stands for a new value, once its op has been through the rules and placed. */
tg_value *tg_resolved(tg_simplifier *s, tg_value *value);
/* Puts a new op into a block, or has an equal op replace it. */
void tg_place_op(tg_simplifier *s, tg_op *op);
/* A value as the current frame should use it: broadcasts are repeated there, not captured. */
tg_value *tg_localised(tg_simplifier *s, tg_value *value);

/* op_key.c */

/* Writes bytes that are equal for ops that compute the same. True if its regions capture values. */
bool tg_write_op_key(tg_text *key, const tg_op *op);

/* control_flow.c */

/* The loop's condition if it is `i < limit` for a carried integer `i`, and otherwise NULL. */
const tg_op *tg_counter_test(const tg_op *loop);
/* Fills `s->sources`. */
void tg_find_passed_values(tg_simplifier *s, const tg_block *block);
void tg_simplify_control_flow(tg_simplifier *s, const tg_op *op);
/* Simplifies an old block into the empty `into`, whose arguments the caller has made and mapped. */
void tg_simplify_block(tg_simplifier *s, const tg_block *block, tg_block *into, bool is_loop);
