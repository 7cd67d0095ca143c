#include "schedule/scalar/translator.h"

static tg_view dense_view_of(const tg_value *value) {
  return tg_dense_view(nullptr, value->type->dtype, tg_dims(value->type));
}

void tg_translate_source(tg_translator *t, const tg_op *op) {
  tg_dtype dtype = tg_result_type(op)->dtype;
  tg_cell *cells = tg_put_in_cells(t, op->results[0]);
  const tg_tensor *data =
      tg_get_tensor(op, op->code == TG_OP_TTNN_FULL ? TG_KEY_FILL_VALUE : TG_KEY_VALUE);
  for (int64_t i = 0; i < tg_element_count(tg_result_type(op)); i++) {
    uint64_t bits = 0;
    if (data) {
      bits = tg_load_bits(dtype, data->data, op->code == TG_OP_TTNN_FULL || data->is_splat ? 0 : i);
    } else {
      bits = (uint64_t)tg_get_int(op, TG_KEY_START) + (uint64_t)i * tg_get_int(op, TG_KEY_STEP);
      if (tg_is_float(dtype)) bits = tg_encode_float(dtype, (double)(int64_t)bits);
    }
    cells[i] = tg_constant_cell(t, dtype == TG_I32   ? (uint64_t)(int32_t)bits
                                   : dtype == TG_U32 ? (uint32_t)bits
                                                     : bits);
  }
}

void tg_translate_view(tg_translator *t, const tg_op *op) {
  const tg_value *operand = op->operands[0];
  tg_scalar_place place = *tg_place_of(t, operand);
  if (place.memory && tg_apply_view(op, &place.view)) {
    *tg_place_of(t, op->results[0]) = place;
    return;
  }
  const tg_cell *from = tg_cells_of(t, operand);
  tg_cell *cells = tg_put_in_cells(t, op->results[0]);
  tg_view view = dense_view_of(operand);
  tg_apply_view(op, &view);
  for (int64_t i = 0; i < tg_view_count(&view); i++) cells[i] = from[tg_element_offset(&view, i)];
}

void tg_translate_concat(tg_translator *t, const tg_op *op) {
  tg_cell *cells = tg_put_in_cells(t, op->results[0]);
  tg_view part = dense_view_of(op->results[0]);
  int64_t dim = tg_get_int(op, TG_KEY_DIM);
  for (int k = 0; k < op->operand_count; k++) {
    const tg_cell *from = tg_cells_of(t, op->operands[k]);
    part.dims[dim] = tg_operand_type(op, k)->dims[dim];
    for (int64_t i = 0; i < tg_view_count(&part); i++) cells[tg_element_offset(&part, i)] = from[i];
    part.offset += part.dims[dim] * part.strides[dim];
  }
}

/* A value at an address that can be indexed: in its memory, or in a run of cells. */
typedef struct addressed {
  tg_view view;
  tg_cell address;
} addressed;

static addressed copy_to_run(tg_translator *t, const tg_value *value) {
  const tg_cell *from = tg_cells_of(t, value);
  addressed run = {dense_view_of(value), TG_CELL_OF_CELLS};
  run.view.dtype = TG_U64;
  run.view.offset = t->cells.count;
  for (int64_t i = 0; i < tg_view_count(&run.view); i++)
    tg_compute(t, TG_SCALAR_MOVE, from[i], 0, 0);
  return run;
}

static addressed address_of(tg_translator *t, const tg_value *value) {
  const tg_memory *memory = tg_memory_of(t, value);
  return memory ? (addressed){tg_place_of(t, value)->view, memory->address} : copy_to_run(t, value);
}

/* Narrows one dimension to `size` elements, from an index that is clamped. */
static void narrow(tg_translator *t, addressed *a, int dim, int64_t size, tg_dtype index_dtype,
                   tg_cell index) {
  tg_cell limit = tg_constant_cell(t, a->view.dims[dim] - size);
  a->view.dims[dim] = size;
  if (!limit || !index) return;
  if (index_dtype == TG_U64)
    index = tg_compute(t, TG_SCALAR_SELECT, tg_compute(t, TG_SCALAR_BELOW, index, limit, 0), index,
                       limit);
  tg_cell stride = tg_constant_cell(t, a->view.strides[dim] * tg_bytes_of(a->view.dtype));
  a->address = tg_compute(t, TG_SCALAR_INDEX, a->address, index, limit);
  t->code.items[t->code.count - 1].in[3] = stride;
}

static void narrow_all(tg_translator *t, addressed *a, const tg_type *part,
                       tg_value *const *indices) {
  for (int d = 0; d < part->rank; d++)
    narrow(t, a, d, part->dims[d], indices[d]->type->dtype, *tg_cells_of(t, indices[d]));
}

static void load_all(tg_translator *t, const addressed *a, tg_cell *cells) {
  for (int64_t i = 0; i < tg_view_count(&a->view); i++)
    cells[i] = tg_load_cell(t, a->view.dtype, a->address, tg_element_offset(&a->view, i));
}

void tg_translate_lookup(tg_translator *t, const tg_op *op) {
  const tg_cell *indices = tg_cells_of(t, op->operands[0]);
  const addressed table = address_of(t, op->operands[1]);
  tg_cell *cells = tg_put_in_cells(t, op->results[0]);
  for (int64_t i = 0; i < tg_element_count(tg_operand_type(op, 0)); i++) {
    addressed row = table;
    narrow(t, &row, 0, 1, tg_operand_type(op, 0)->dtype, indices[i]);
    load_all(t, &row, cells + i * table.view.dims[1]);
  }
}

void tg_translate_dynamic_slice(tg_translator *t, const tg_op *op) {
  addressed part = address_of(t, op->operands[0]);
  narrow_all(t, &part, tg_result_type(op), op->operands + 1);
  load_all(t, &part, tg_put_in_cells(t, op->results[0]));
}

void tg_translate_dynamic_update(tg_translator *t, const tg_op *op) {
  const tg_value *operand = op->operands[0];
  const tg_cell *update = tg_cells_of(t, op->operands[1]);
  tg_memory *memory = tg_memory_of(t, operand);
  if (memory && (!memory->result || !tg_is_dense(&tg_place_of(t, operand)->view))) tg_give_up(t);
  addressed part = address_of(t, operand);
  const int64_t first = part.view.offset;
  narrow_all(t, &part, tg_operand_type(op, 1), op->operands + 2);
  for (int64_t i = 0; i < tg_view_count(&part.view); i++)
    tg_store_cell(t, part.view.dtype, part.address, tg_element_offset(&part.view, i), update[i]);
  if (memory) {
    tg_scalar_place place = *tg_place_of(t, operand);
    place.version = memory->version = ++t->versions;
    *tg_place_of(t, op->results[0]) = place;
    return;
  }
  tg_cell *cells = tg_put_in_cells(t, op->results[0]);
  for (int64_t i = 0; i < tg_element_count(operand->type); i++) cells[i] = (tg_cell)(first + i);
}
