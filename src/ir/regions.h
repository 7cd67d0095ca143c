/* Recognising what the regions of reductions, scatters and sorts compute, so that kernels can take
 * their place. Regions hold StableHLO ops, though the constants that they use may be TTNN's. */
#pragma once

#include "ir/graph.h"

/* The one element of a constant that has no other, or NULL. */
const tg_tensor *tg_scalar_constant(const tg_value *value);

/* Whether each element is its own index along `dim`, in a type that holds any such index. */
bool tg_is_iota_along(const tg_value *value, int64_t dim);

typedef enum tg_region_kind {
  TG_REGION_OTHER,
  TG_REGION_ADD,
  TG_REGION_MULTIPLY,
  TG_REGION_MAX, /* on i1, "or" and add too */
  TG_REGION_MIN, /* on i1, "and" and multiply too */
  TG_REGION_LOGADDEXP,
  TG_REGION_SECOND, /* gives its second argument */
} tg_region_kind;

/* For the region of an op with one result. */
tg_region_kind tg_region_kind_of(const tg_op *op);

/* The element that changes no other when combined with it. A sum's is +0. */
uint64_t tg_identity_bits(tg_region_kind kind, tg_dtype dtype);
bool tg_is_identity(tg_region_kind kind, const tg_value *value);

typedef struct tg_prefix_window {
  int dim;
  bool is_reversed;
} tg_prefix_window;

/* Whether a reduce_window of one input covers each prefix, or each suffix, of one dimension. A
 * window of all ones does so for the first dimension of size 1. */
bool tg_match_prefix_window(const tg_op *op, tg_prefix_window *window);
