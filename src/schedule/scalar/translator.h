/* Translating a while for the scalar machine. A small tensor becomes a cell for each element, so
 * its views cost nothing and its ops are unrolled. A large one stays in memory, where it may be
 * sliced and, if the loop carries it, updated in place. Anything else gives up. */
#pragma once

#include "base/map.h"
#include "plan/scalar_loop.h"
#include "schedule/state.h"

enum { TG_MOST_CELLS_A_VALUE = 64, TG_MOST_CARRIED_IN_CELLS = 16 };

/* A tensor outside the machine. Each update gives it a new version, and ends the old. */
typedef struct tg_memory {
  const tg_value *source, *result; /* one is NULL unless the loop updates it */
  tg_cell address;
  int version;
} tg_memory;

/* Where a value is: in cells, or else in memory. A product that is in neither is put off, as its
 * only user may add to it in the same instruction. */
typedef struct tg_scalar_place {
  const tg_cell *cells;
  tg_memory *memory;
  int version;
  tg_view view; /* within the memory, and with no buffer */
} tg_scalar_place;

typedef struct tg_translator {
  tg_scheduler *s;
  tg_scope *scope;
  tg_map places, constants;
  TG_LIST(tg_scalar_instruction) code;
  TG_LIST(uint64_t) cells;
  TG_LIST(tg_memory *) memories;
  int versions;
  int64_t cost, cost_in_steps; /* rough times for an iteration, in instructions */
} tg_translator;

/* cells.c */
[[noreturn]] void tg_give_up(tg_translator *t);
tg_cell tg_new_cell(tg_translator *t);
tg_cell tg_constant_cell(tg_translator *t, uint64_t bits);
/* Returns the instruction's number. */
int tg_add_instruction(tg_translator *t, tg_scalar_opcode code, tg_cell to, tg_cell a, tg_cell b,
                       tg_cell c);
/* The same, into a new cell, which it returns. */
tg_cell tg_compute(tg_translator *t, tg_scalar_opcode code, tg_cell a, tg_cell b, tg_cell c);
/* These take an address in a cell, and an offset in elements. */
tg_cell tg_load_cell(tg_translator *t, tg_dtype dtype, tg_cell address, int64_t offset);
void tg_store_cell(tg_translator *t, tg_dtype dtype, tg_cell address, int64_t offset, tg_cell cell);

/* Gives up on a type that the machine does not have. */
tg_scalar_place *tg_place_of(tg_translator *t, const tg_value *value);
/* Gives the value a list of cells, for the caller to fill in. */
tg_cell *tg_put_in_cells(tg_translator *t, const tg_value *value);
void tg_put_in_memory(tg_translator *t, const tg_value *value, tg_memory *memory);
/* The value's elements, which are loaded or computed now if need be. */
const tg_cell *tg_cells_of(tg_translator *t, const tg_value *value);
/* Gives up if the memory has been updated since it held the value. NULL for a value in cells. */
tg_memory *tg_memory_of(tg_translator *t, const tg_value *value);

/* arithmetic.c */
void tg_translate_elementwise(tg_translator *t, const tg_op *op);
void tg_translate_reduction(tg_translator *t, const tg_op *op);
void tg_translate_matmul(tg_translator *t, const tg_op *op);

/* movement.c */
void tg_translate_source(tg_translator *t, const tg_op *op);
void tg_translate_view(tg_translator *t, const tg_op *op);
void tg_translate_concat(tg_translator *t, const tg_op *op);
void tg_translate_lookup(tg_translator *t, const tg_op *op);
void tg_translate_dynamic_slice(tg_translator *t, const tg_op *op);
void tg_translate_dynamic_update(tg_translator *t, const tg_op *op);

/* control.c. The loop's operands must have their places. */
void tg_translate_while(tg_translator *t, const tg_op *op);
