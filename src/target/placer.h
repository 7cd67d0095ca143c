/* The parts of tg_place_on_card. Each op asks for its operands in the type and layout that it
 * needs, and leaves its results as it makes them, so conversions appear only where they must. */
#pragma once

#include "base/map.h"
#include "ir/passes.h"
#include "target/target.h"

#define TG_HOST ((tg_layout){})
#define TG_ROWS ((tg_layout){.on_device = true})
#define TG_TILES ((tg_layout){.on_device = true, .is_tiled = true})

typedef struct tg_placer {
  tg_rewriter rewriter; /* first, so that a rule can cast its argument */
  const tg_target *target;
  TG_LIST(tg_residence) residences; /* by new id */
  tg_map conversions;
  const bool *ends_loop; /* from tg_find_loop_ends */
} tg_placer;

/* Valid until the next value is made. */
tg_residence *tg_residence_of(tg_placer *p, const tg_value *value);

/* A new value in another type or layout. */
tg_value *tg_converted(tg_placer *p, tg_value *value, tg_dtype dtype, tg_layout layout);

/* Emits the card's form of a TTNN op on types that the card has, and maps its results. */
void tg_place_card_op(tg_placer *p, const tg_op *op);

/* Whether the op has a form on a card. */
bool tg_runs_on_card(const tg_op *op);
