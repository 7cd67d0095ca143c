/* Recognising regions that put elements in order: a sort's comparator, and an argmax's body. */
#pragma once

#include "ir/graph.h"

enum { TG_MOST_SORT_KEYS = 16 };

typedef struct tg_ordering {
  int operand;
  bool is_descending;
  /* Floats are in IEEE's total order. Otherwise zeros are equal, and so are NaNs, which are
   * greater than all else. */
  bool is_total;
} tg_ordering;

/* The keys of a stablehlo.sort, most significant first, and how many there are: none if its
 * comparator is not understood. */
int tg_match_comparator(const tg_op *sort, tg_ordering keys[TG_MOST_SORT_KEYS]);

/* Whether the region of a reduce of values and indices picks the first of the largest values, or
 * of the smallest, with its index. A NaN beats any number. */
bool tg_match_arg_extreme(const tg_op *reduce, bool *is_largest);
