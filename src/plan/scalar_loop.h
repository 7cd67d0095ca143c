/* A scalar loop step runs a while, with any loops and branches inside, on the scalar machine. */
#pragma once

#include "kernels/scalar.h"
#include "plan/step.h"

/* Cell 0 holds zero, and this one the address of the cells. */
enum { TG_CELL_OF_CELLS = 1 };

/* A dense tensor, and the cell that is given its address. */
typedef struct tg_bound_tensor {
  tg_view view;
  tg_cell cell;
} tg_bound_tensor;

typedef struct tg_scalar_loop {
  const tg_scalar_instruction *code;
  const uint64_t *cells; /* as they begin */
  int instruction_count, cell_count;
  TG_LIST(tg_bound_tensor) tensors;
} tg_scalar_loop;
