#include "schedule/scalar/translator.h"

enum { MOST_INSTRUCTIONS = 8192, MOST_CELLS = 16384 };

void tg_give_up(tg_translator *t) {
  tg_raise(t->scope, TG_UNSUPPORTED, nullptr, "not a scalar loop");
}

tg_cell tg_new_cell(tg_translator *t) {
  if (t->cells.count == MOST_CELLS) tg_give_up(t);
  TG_PUSH(t->scope, t->cells, 0);
  return (tg_cell)(t->cells.count - 1);
}

tg_cell tg_constant_cell(tg_translator *t, uint64_t bits) {
  if (!bits) return 0;
  void **slot = tg_map_slot(t->scope, &t->constants, &bits, sizeof bits);
  if (!*slot) {
    tg_cell cell = tg_new_cell(t);
    t->cells.items[cell] = bits;
    *slot = tg_duplicate(t->scope, &cell, 1, sizeof cell);
  }
  return *(tg_cell *)*slot;
}

int tg_add_instruction(tg_translator *t, tg_scalar_opcode code, tg_cell to, tg_cell a, tg_cell b,
                       tg_cell c) {
  if (t->code.count == MOST_INSTRUCTIONS) tg_give_up(t);
  t->cost++;
  TG_PUSH(t->scope, t->code, (tg_scalar_instruction){code, to, {a, b, c}});
  return t->code.count - 1;
}

tg_cell tg_compute(tg_translator *t, tg_scalar_opcode code, tg_cell a, tg_cell b, tg_cell c) {
  tg_cell to = tg_new_cell(t);
  tg_add_instruction(t, code, to, a, b, c);
  return to;
}

tg_cell tg_load_cell(tg_translator *t, tg_dtype dtype, tg_cell address, int64_t offset) {
  int bytes = tg_bytes_of(dtype);
  tg_scalar_opcode code = bytes == 8        ? TG_SCALAR_LOAD_64
                          : bytes == 1      ? TG_SCALAR_LOAD_8
                          : dtype == TG_I32 ? TG_SCALAR_LOAD_I32
                                            : TG_SCALAR_LOAD_U32;
  return tg_compute(t, code, address, tg_constant_cell(t, offset * bytes), 0);
}

void tg_store_cell(tg_translator *t, tg_dtype dtype, tg_cell address, int64_t offset,
                   tg_cell cell) {
  int bytes = tg_bytes_of(dtype);
  tg_scalar_opcode code = bytes == 8   ? TG_SCALAR_STORE_64
                          : bytes == 1 ? TG_SCALAR_STORE_8
                                       : TG_SCALAR_STORE_32;
  tg_add_instruction(t, code, 0, address, tg_constant_cell(t, offset * bytes), cell);
}

tg_scalar_place *tg_place_of(tg_translator *t, const tg_value *value) {
  tg_dtype dtype = value->type->dtype;
  bool has_type = dtype == TG_I1 || (tg_is_computable(dtype) && tg_bytes_of(dtype) >= 4);
  if (!has_type || !tg_element_count(value->type)) tg_give_up(t);
  void **slot = tg_map_slot(t->scope, &t->places, &value->id, sizeof value->id);
  if (!*slot) *slot = TG_NEW(t->scope, tg_scalar_place);
  return *slot;
}

static tg_cell *new_list(tg_translator *t, const tg_value *value) {
  if (tg_element_count(value->type) > TG_MOST_CELLS_A_VALUE) tg_give_up(t);
  return TG_NEW_ARRAY(t->scope, tg_cell, tg_element_count(value->type));
}

tg_cell *tg_put_in_cells(tg_translator *t, const tg_value *value) {
  tg_cell *cells = new_list(t, value);
  *tg_place_of(t, value) = (tg_scalar_place){.cells = cells};
  return cells;
}

void tg_put_in_memory(tg_translator *t, const tg_value *value, tg_memory *memory) {
  *tg_place_of(t, value) =
      (tg_scalar_place){nullptr, memory, memory->version,
                        tg_dense_view(nullptr, value->type->dtype, tg_dims(value->type))};
}

tg_memory *tg_memory_of(tg_translator *t, const tg_value *value) {
  const tg_scalar_place *place = tg_place_of(t, value);
  if (place->memory && place->version != place->memory->version) tg_give_up(t);
  return place->memory;
}

const tg_cell *tg_cells_of(tg_translator *t, const tg_value *value) {
  const tg_scalar_place *place = tg_place_of(t, value);
  const tg_memory *memory = tg_memory_of(t, value);
  if (!memory && !place->cells) tg_translate_elementwise(t, value->op);
  if (!memory) return place->cells;
  tg_cell *cells = new_list(t, value);
  for (int64_t i = 0; i < tg_element_count(value->type); i++)
    cells[i] =
        tg_load_cell(t, value->type->dtype, memory->address, tg_element_offset(&place->view, i));
  return cells;
}
