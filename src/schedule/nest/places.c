/* Tiles in memory and in scratch, and adding instructions to a nest. */
#include "schedule/nest/builder.h"

void tg_emit_instruction(tg_nest_builder *b, tg_rate rate, tg_instruction instruction) {
  tg_nest *nest = b->nest;
  tg_instructions *list =
      rate.is_invariant
          ? &nest->setup
          : &nest->passes.items[b->swept ? 2 * b->sweep + rate.is_swept : 0].instructions;
  instruction.shape = rate.shape;
  TG_PUSH(b->s->scope, *list, instruction);
}

int tg_add_access(tg_nest_builder *b, tg_access access) {
  TG_PUSH(b->s->scope, b->nest->accesses, access);
  TG_PUSH(b->s->work, b->uses, (tg_access_use){});
  return b->nest->accesses.count - 1;
}

tg_place tg_memory_place(tg_nest_builder *b, const tg_buffer *buffer, tg_dtype dtype,
                         const tg_index_map *address) {
  int64_t bytes = buffer ? tg_bytes_of(dtype) : 1;
  int64_t *strides = TG_NEW_ARRAY(b->s->scope, int64_t, b->nest->loop_count);
  for (int l = 0; l < b->nest->loop_count; l++)
    strides[l] = tg_step_along(address, b->fused_loop[l]) * bytes;
  bool moves = tg_moving_loops(b->fusion, address);
  tg_access access = {
      .buffer = buffer, .offset = address->offset[0] * bytes, .strides = moves ? strides : nullptr};
  tg_tile_strides in_tile = {b->rows > 1 ? tg_step_along(address, b->row) : 0,
                             tg_step_along(address, b->column)};
  return (tg_place){tg_add_access(b, access), dtype, in_tile};
}

int tg_add_scratch(tg_nest_builder *b, int64_t bytes) {
  int64_t offset = b->scratch_bytes;
  b->scratch_bytes += tg_round_up(bytes, TG_ALIGNMENT);
  return tg_add_access(b, (tg_access){.is_scratch = true, .offset = offset});
}

tg_place tg_scratch_place(tg_nest_builder *b, tg_dtype dtype, int shape) {
  int64_t rows = shape & TG_ALONG_ROWS ? b->rows : 1,
          columns = shape & TG_ALONG_COLUMNS ? b->columns : 1;
  int access = tg_add_scratch(b, rows * columns * tg_bytes_of(dtype));
  return (tg_place){
      access, dtype, {shape & TG_ALONG_ROWS ? columns : 0, shape & TG_ALONG_COLUMNS ? 1 : 0}};
}

void tg_note_read(tg_nest_builder *b, tg_place place) {
  b->uses.items[place.access].read_at = ++b->clock;
}

tg_instruction tg_copy_instruction(tg_nest_builder *b, int shape, tg_place to, tg_place from) {
  tg_instruction copy = {.kind = TG_RUN_COPY, .to = to.access, .from = from.access};
  int64_t columns = shape & TG_ALONG_COLUMNS ? b->columns : 1;
  copy.copy.to = to.strides;
  copy.copy.from = from.strides;
  /* One column of many rows goes as one row. */
  if (shape == TG_ALONG_ROWS) {
    copy.copy.is_turned = true;
    copy.copy.to = (tg_tile_strides){0, to.strides.row};
    copy.copy.from = (tg_tile_strides){0, from.strides.row};
    columns = b->rows;
  }
  copy.copy.kernel = TG_KERNELS(tg_copy_kernels)
                         ->choose(tg_bytes_of(to.dtype), columns, copy.copy.to, copy.copy.from);
  tg_note_read(b, from);
  return copy;
}

void tg_emit_copy(tg_nest_builder *b, tg_rate rate, tg_place to, tg_place from) {
  tg_emit_instruction(b, rate, tg_copy_instruction(b, rate.shape, to, from));
}

bool tg_is_flat(const tg_nest_builder *b, tg_place place, int shape) {
  return (!shape || tg_inner_stride(place, shape) == 1) &&
         (shape != TG_WHOLE_TILE || place.strides.row == b->columns);
}
