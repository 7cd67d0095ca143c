/* A host step hands a StableHLO op to the reference evaluator. */
#pragma once

#include "ir/graph.h"
#include "plan/step.h"

typedef struct tg_host_tensor {
  const tg_type *type;
  tg_view view; /* dense */
} tg_host_tensor;

typedef struct tg_host {
  const tg_op *op;
  TG_LIST(tg_host_tensor) tensors; /* the operands, the captures, then the results */
  int input_count;
} tg_host;
