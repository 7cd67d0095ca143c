/* A nest's instructions. Each lane is computed once, when something first needs it in memory. */
#include "schedule/nest/builder.h"

static tg_rate rate_over(const tg_nest_builder *b, tg_loops loops) {
  bool has_rows = b->rows > 1 && (loops & tg_loop_bit(b->row));
  bool has_columns = b->column >= 0 && (loops & tg_loop_bit(b->column));
  return (tg_rate){.shape = (has_rows ? TG_ALONG_ROWS : 0) | (has_columns ? TG_ALONG_COLUMNS : 0),
                   .is_swept = loops & b->swept};
}

tg_rate tg_rate_of(const tg_nest_builder *b, const tg_lane *lane) {
  tg_rate rate = rate_over(b, lane->loops);
  rate.is_invariant = b->turning && lane->is_pure && !(lane->loops & b->turning) && !rate.is_swept;
  return rate;
}

/* Where an instruction other than a chain writes: straight to an output if one can take it. */
static tg_place destination(tg_nest_builder *b, tg_lane *lane, tg_dtype dtype, bool must_be_flat) {
  tg_rate rate = tg_rate_of(b, lane);
  for (tg_target *t = lane->outputs; t && b->nest->segments == 1; t = t->next) {
    bool fits = must_be_flat ? tg_is_flat(b, t->place, rate.shape)
                             : !rate.shape || tg_inner_stride(t->place, rate.shape) == 1;
    if (!fits || t->stored_at || t->place.dtype != dtype || !tg_same_rate(t->rate, rate)) continue;
    t->stored_at = 1; /* before any read, so that it overlaps none */
    return t->place;
  }
  return tg_scratch_place(b, dtype, rate.shape);
}

static tg_place compute_into_scratch(tg_nest_builder *b, tg_lane *lane, tg_dtype dtype,
                                     tg_rate rate) {
  tg_target *target = TG_NEW(b->s->work, tg_target);
  *target =
      (tg_target){.lane = lane, .place = tg_scratch_place(b, dtype, rate.shape), .rate = rate};
  tg_emit_chain(b, &target, 1);
  return target->place;
}

/* The lane in memory, with elements as large as those of `dtype`. */
static tg_place locate_as(tg_nest_builder *b, tg_lane *lane, tg_dtype dtype) {
  tg_place place = tg_locate_lane(b, lane);
  return tg_bytes_of(place.dtype) == tg_bytes_of(dtype)
             ? place
             : compute_into_scratch(b, lane, dtype, tg_rate_of(b, lane));
}

static tg_tile_strides in_bytes(tg_place place) {
  int bytes = tg_bytes_of(place.dtype);
  return (tg_tile_strides){place.strides.row * bytes, place.strides.column * bytes};
}

static tg_place emit_gather(tg_nest_builder *b, tg_lane *lane) {
  const tg_node *node = lane->node;
  tg_place indices = locate_as(b, lane->inputs[0], tg_holding_dtype(lane->inputs[0]));
  tg_place table = tg_memory_place(b, node->buffer, lane->stored, node->map);
  tg_place result = destination(b, lane, lane->stored, false);
  tg_gather gather = {.element_bytes = tg_bytes_of(lane->stored),
                      .index_bytes = tg_bytes_of(indices.dtype),
                      .components = node->components,
                      .table = in_bytes(table),
                      .indices = in_bytes(indices),
                      .result_row_stride = in_bytes(result).row};
  for (int k = 0; k < node->components; k++) {
    gather.limits[k] = node->limits[k];
    gather.strides[k] = node->strides[k] * gather.element_bytes;
  }
  tg_note_read(b, indices);
  b->uses.items[table.access].is_table = true;
  if (node->components > 1) b->uses.items[indices.access].address = nullptr;
  tg_emit_instruction(b, tg_rate_of(b, lane),
                      (tg_instruction){.kind = TG_RUN_GATHER,
                                       .to = result.access,
                                       .from = table.access,
                                       .indices = indices.access,
                                       .gather = gather});
  return result;
}

static tg_place emit_overlay(tg_nest_builder *b, const tg_lane *lane, tg_place tile) {
  tg_rate rate = tg_rate_of(b, lane);
  if (lane->inputs[2]) emit_overlay(b, lane->inputs[2], tile);
  tg_place index = tg_memory_place(b, nullptr, TG_I8, lane->inputs[1]->address);
  tg_instruction copy =
      tg_copy_instruction(b, rate.shape, tile, tg_locate_lane(b, lane->inputs[0]));
  copy.kind = TG_RUN_OVERLAY;
  copy.indices = index.access;
  copy.copy.index = copy.copy.is_turned ? (tg_tile_strides){0, index.strides.row} : index.strides;
  copy.copy.begin = lane->node->limits[0];
  copy.copy.end = lane->node->limits[1];
  copy.copy.element_bytes = tg_bytes_of(lane->stored);
  tg_emit_instruction(b, rate, copy);
  return tile;
}

/* A reduction's input, varying along the whole tile as far as its kernel can tell. */
static tg_place reduction_input(tg_nest_builder *b, const tg_lane *lane, tg_rate rate,
                                bool is_flat) {
  tg_place source = locate_as(b, lane->inputs[0], lane->stored);
  if (is_flat ? tg_is_flat(b, source, rate.shape) : source.strides.column == 1) return source;
  tg_place spread = tg_scratch_place(b, source.dtype, rate.shape);
  tg_emit_copy(b, rate, spread, source);
  return spread;
}

/* The stage with which the chain that computes a reduction's input can begin to reduce it. */
static tg_lane_op fold_for(const tg_nest_builder *b, const tg_lane *lane, tg_rate rate,
                           int reduced) {
  static const tg_lane_op folds[] = {[TG_COMBINE_ADD] = TG_LANE_FOLD_ADD,
                                     [TG_COMBINE_MAX] = TG_LANE_FOLD_MAXIMUM,
                                     [TG_COMBINE_MIN] = TG_LANE_FOLD_MINIMUM};
  const tg_lane *input = lane->inputs[0];
  bool can_fold = (reduced & TG_ALONG_COLUMNS) && b->columns >= TG_SHORT_ROW &&
                  input->kind == TG_FROM_OP && !input->place.access &&
                  tg_same_rate(tg_rate_of(b, input), rate) &&
                  (lane->stored == TG_F32 || lane->stored == TG_F64);
  return can_fold ? folds[lane->node->combiner] : TG_LANE_END;
}

/* Leaves a vector for each row. */
static tg_place folded_input(tg_nest_builder *b, const tg_lane *lane, tg_rate rate,
                             tg_lane_op fold) {
  int64_t lanes =
      b->nest->chain_kernels->block_bytes / TG_CHAIN_REGISTERS / tg_bytes_of(lane->stored);
  tg_target *target = TG_NEW(b->s->work, tg_target);
  *target = (tg_target){.lane = lane->inputs[0], .fold = fold, .rate = rate};
  target->place = (tg_place){
      tg_add_scratch(b, b->rows * lanes * tg_bytes_of(lane->stored)), lane->stored, {lanes, 0}};
  tg_emit_chain(b, &target, 1);
  return target->place;
}

static tg_place emit_reduce(tg_nest_builder *b, tg_lane *lane) {
  const struct tg_reduce_kernels *kernels = TG_KERNELS(tg_reduce_kernels);
  tg_rate rate = rate_over(b, tg_live_loops(b->fusion));
  int reduced = rate_over(b, b->fusion->swept).shape;
  bool is_flat = rate.shape != TG_WHOLE_TILE || reduced == TG_WHOLE_TILE || !reduced;
  tg_lane_op fold = fold_for(b, lane, rate, reduced);
  tg_place source =
      fold ? folded_input(b, lane, rate, fold) : reduction_input(b, lane, rate, is_flat);
  tg_dtype total = lane->stored == TG_BF16 || lane->stored == TG_F16 ? TG_F32 : lane->stored;
  tg_place result = destination(b, lane, total, true);

  tg_combiner combiner = lane->node->combiner;
  tg_instruction reduce = {.kind = TG_RUN_REDUCE, .to = result.access, .from = source.access};
  reduce.reduce.kernel = (reduced & TG_ALONG_COLUMNS ? kernels->each_row : kernels->each_column)(
      combiner, lane->stored);
  reduce.reduce.row_stride = source.strides.row;
  reduce.reduce.folded_columns = fold ? source.strides.row : 0;
  reduce.reduce.is_flat = is_flat;
  reduce.reduce.merge = kernels->each_column(combiner, total);
  reduce.reduce.result_shape = rate.shape & ~reduced;
  reduce.reduce.result_bytes = tg_bytes_of(total);
  reduce.reduce.partial_offset = b->nest->segment_bytes;
  int64_t results =
      (reduced & TG_ALONG_ROWS ? 1 : b->rows) * (reduced & TG_ALONG_COLUMNS ? 1 : b->columns);
  b->nest->segment_bytes += tg_round_up(results * tg_bytes_of(total), TG_ALIGNMENT);
  tg_note_read(b, source);
  tg_emit_instruction(b, rate, reduce);
  return result;
}

static tg_place stored_place(tg_nest_builder *b, const tg_lane *lane) {
  tg_place place = tg_memory_place(b, lane->buffer, lane->stored, lane->address);
  b->uses.items[place.access] =
      (tg_access_use){.address = lane->address, .element_bytes = tg_bytes_of(lane->stored)};
  return place;
}

tg_place tg_locate_lane(tg_nest_builder *b, tg_lane *lane) {
  if (lane->place.access) return lane->place;
  tg_place place = lane->kind == TG_FROM_MEMORY   ? stored_place(b, lane)
                   : lane->kind == TG_FROM_GATHER ? emit_gather(b, lane)
                   : lane->kind == TG_FROM_OVERLAY
                       ? emit_overlay(b, lane, destination(b, lane, lane->stored, false))
                   : lane->kind == TG_FROM_REDUCE
                       ? emit_reduce(b, lane)
                       : compute_into_scratch(b, lane, tg_holding_dtype(lane), tg_rate_of(b, lane));
  return lane->place = place;
}

static void count_uses(tg_lane *lane) {
  if (lane->uses++) return;
  for (int i = 0; i < 3 && lane->inputs[i]; i++) count_uses(lane->inputs[i]);
}

static void add_output(tg_nest_builder *b, const tg_output *output) {
  tg_target *target = TG_NEW(b->s->work, tg_target);
  target->output = output;
  target->lane = tg_output_lane(b, output->node, output->node->phase);
  target->place = tg_memory_place(b, output->buffer, output->node->dtype, output->address);
  target->rate = rate_over(b, tg_moving_loops(b->fusion, output->address));
  count_uses(target->lane);
  /* What comes before a sweep in segments is run once for each. */
  if (b->nest->segments == 1 || target->rate.is_swept) {
    target->next = target->lane->outputs;
    target->lane->outputs = target;
  }
  TG_PUSH(b->s->work, b->outputs, target);
}

static bool is_due(const tg_nest_builder *b, const tg_target *target) {
  if (target->stored_at) return false;
  return target->rate.is_swept ? target->output->node->phase == b->sweep : b->sweep == b->phases;
}

/* What a gather or an overlay assembles needs no chain. */
static void move_to_output(tg_nest_builder *b, tg_target *target) {
  tg_place place = tg_locate_lane(b, target->lane);
  if (target->stored_at || place.dtype != target->place.dtype) return;
  tg_emit_copy(b, target->rate, target->place, place);
  target->stored_at = ++b->clock;
}

/* The outputs that were not stored on the way to something else: a chain for each rate. */
static void emit_outputs(tg_nest_builder *b) {
  TG_EACH(target, b->outputs)
    if (is_due(b, *target) &&
        ((*target)->lane->kind == TG_FROM_GATHER || (*target)->lane->kind == TG_FROM_OVERLAY))
      move_to_output(b, *target);
  TG_EACH(first, b->outputs) {
    if (!is_due(b, *first)) continue;
    tg_targets group = {};
    TG_EACH(target, b->outputs)
      if (is_due(b, *target) && tg_same_rate((*target)->rate, (*first)->rate))
        TG_PUSH(b->s->work, group, *target);
    tg_emit_chain(b, group.items, group.count);
  }
}

/* The reduction beneath any ops that bring a narrow integer back into range. */
static tg_lane *reduction_in(tg_lane *lane) {
  while (lane->kind != TG_FROM_REDUCE) lane = lane->inputs[0];
  return lane;
}

void tg_emit_program(tg_nest_builder *b) {
  for (int pass = 0; pass < (b->swept ? 2 * b->phases + 2 : 1); pass++)
    TG_PUSH(b->s->scope, b->nest->passes, (tg_pass){.is_sweep = pass % 2});
  TG_EACH(output, b->fusion->outputs) add_output(b, output);
  for (b->sweep = 0; b->sweep <= b->phases; b->sweep++) {
    TG_EACH(node, b->fusion->nodes)
      if ((*node)->kind == TG_NODE_REDUCE && (*node)->phase == b->sweep + 1)
        tg_locate_lane(b, reduction_in((*node)->lane));
    emit_outputs(b);
  }
  int kept = 0;
  TG_EACH(pass, b->nest->passes)
    if (pass->instructions.count || b->nest->segments > 1) b->nest->passes.items[kept++] = *pass;
  b->nest->passes.count = kept;
}
