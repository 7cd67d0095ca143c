/* From what a region computes to the kernels' name for it. */
#pragma once

#include "ir/regions.h"
#include "kernels/reduce.h"

/* False if the region is not a sum, a product or an extreme. */
static inline bool tg_combiner_for(tg_region_kind kind, tg_combiner *combiner) {
  switch (kind) {
  case TG_REGION_ADD: *combiner = TG_COMBINE_ADD; return true;
  case TG_REGION_MULTIPLY: *combiner = TG_COMBINE_MULTIPLY; return true;
  case TG_REGION_MAX: *combiner = TG_COMBINE_MAX; return true;
  case TG_REGION_MIN: *combiner = TG_COMBINE_MIN; return true;
  default: return false;
  }
}

static inline const char *tg_region_name(tg_region_kind kind) {
  static const char *const names[] = {
      [TG_REGION_ADD] = "add", [TG_REGION_MULTIPLY] = "multiply",   [TG_REGION_MAX] = "max",
      [TG_REGION_MIN] = "min", [TG_REGION_LOGADDEXP] = "logaddexp", [TG_REGION_SECOND] = "replace"};
  return names[kind];
}
