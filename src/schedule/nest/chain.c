/* Gathering a chain: the lanes that it computes, the memory that it reads, and what it stores. */
#include "schedule/nest/builder.h"

enum { LONGEST_FLATTENED_ROW = 512, MOST_HALF_FILLED_STAGES = 10 };

typedef struct chain {
  tg_nest_builder *b;
  tg_rate rate;
  tg_lanes computed, read;
  tg_targets targets;
  bool has_wide_lanes;
  int only_bytes;    /* if not zero, ops of the other width are left to chains of their own */
  bool is_flattened; /* short rows are laid end to end, so that blocks are full */
} chain;

static int widest_bytes(const tg_lane *lane) {
  return (int)tg_max(tg_lane_bytes(lane->type), tg_lane_bytes(lane->op_type));
}

static bool is_computed_here(const chain *c, const tg_lane *lane) {
  return lane->kind == TG_FROM_OP && (!c->only_bytes || widest_bytes(lane) == c->only_bytes) &&
         !lane->place.access && tg_same_rate(tg_rate_of(c->b, lane), c->rate);
}

static void visit(chain *c, tg_lane *lane) {
  if (lane->visit == c->b->visit) return;
  lane->visit = c->b->visit;
  lane->chain_uses = 0;
  lane->slot = 0;
  lane->targets = nullptr;
  lane->mix = nullptr;
  lane->operand = (tg_place){};
  c->has_wide_lanes |= tg_lane_bytes(lane->type) == 8;
  if (!is_computed_here(c, lane)) {
    if (lane->kind != TG_FROM_CONSTANT) TG_PUSH(c->b->s->work, c->read, lane);
    return;
  }
  for (int i = 0; i < 3 && lane->inputs[i]; i++) {
    visit(c, lane->inputs[i]);
    lane->inputs[i]->chain_uses++;
  }
  TG_PUSH(c->b->s->work, c->computed, lane);
}

static void survey(chain *c, tg_target *const *targets, int count) {
  c->b->visit++;
  c->computed = c->read = (tg_lanes){};
  c->has_wide_lanes = false;
  for (int i = 0; i < count; i++)
    if (!targets[i]->stored_at) visit(c, targets[i]->lane);
}

/* One 64-bit lane halves the block for all the 32-bit ones. */
static bool wastes_blocks(const chain *c) {
  int narrow = 0;
  TG_EACH(lane, c->computed) narrow += widest_bytes(*lane) == 4;
  return c->has_wide_lanes && narrow > MOST_HALF_FILLED_STAGES && c->rate.shape &&
         c->b->rows * c->b->columns > TG_SHORT_ROW;
}

static bool is_scalar(tg_place place) { return !place.strides.row && !place.strides.column; }

/* Weighs, in cycles for each row, part-filled blocks against copies that fill them. */
static bool is_worth_flattening(const chain *c, tg_target *const *targets, int count) {
  const tg_nest_builder *b = c->b;
  int64_t columns = b->columns,
          block = b->nest->chain_kernels->block_bytes / (c->has_wide_lanes ? 8 : 4);
  if (c->rate.shape != TG_WHOLE_TILE || targets[0]->fold || columns > LONGEST_FLATTENED_ROW ||
      columns < b->fusion->extents[b->column])
    return false;
  int copies = 0;
  TG_EACH(lane, c->read)
    copies += !is_scalar((*lane)->place) && !tg_is_flat(b, (*lane)->place, TG_WHOLE_TILE) &&
              !tg_rate_of(b, *lane).is_invariant;
  for (int i = 0; i < count; i++) copies += !tg_is_flat(b, targets[i]->place, TG_WHOLE_TILE);
  double each_block = 4.0 * (c->computed.count + 2) + 8;
  double by_rows = (double)tg_ceil_div(columns, block) * each_block + 10 + 2 * c->read.count;
  double flat = (double)columns / (double)block * (each_block + 12 * copies) + 2 * copies;
  return flat < by_rows;
}

static tg_place copied(tg_nest_builder *b, tg_place from, tg_rate rate) {
  tg_place to = tg_scratch_place(b, from.dtype, rate.shape);
  tg_emit_copy(b, rate, to, from);
  return to;
}

/* Stages read elements that are contiguous, or one that repeats. */
static tg_place readable_place(const chain *c, tg_lane *lane) {
  tg_rate rate = tg_rate_of(c->b, lane);
  if (c->is_flattened && !is_scalar(lane->place) && !tg_is_flat(c->b, lane->place, TG_WHOLE_TILE)) {
    rate.shape = TG_WHOLE_TILE;
    if (!lane->spread.access) lane->spread = copied(c->b, lane->place, rate);
    return lane->spread;
  }
  int64_t stride = tg_inner_stride(lane->place, c->rate.shape);
  if (stride != 0 && stride != 1) lane->place = copied(c->b, lane->place, rate);
  return lane->place;
}

static bool is_writable(const chain *c, tg_place place) {
  int shape = c->rate.shape;
  return c->is_flattened ? tg_is_flat(c->b, place, shape)
                         : !shape || tg_inner_stride(place, shape) == 1;
}

static bool is_listed(const chain *c, const tg_target *target) {
  TG_EACH(listed, c->targets)
    if (*listed == target) return true;
  return false;
}

static void add_target(chain *c, tg_target *target) {
  if (!target->stored_at && !is_listed(c, target)) TG_PUSH(c->b->s->work, c->targets, target);
}

/* One simple op on what is in memory anyway, with at most one tile's worth of it to read. */
static bool is_quicker_to_redo(const chain *c, const tg_lane *lane) {
  int tiles = 0;
  for (int i = 0; i < 3 && lane->inputs[i]; i++) {
    const tg_lane *input = lane->inputs[i];
    if (input->kind != TG_FROM_CONSTANT && (!input->operand.access || c->is_flattened))
      return false;
    tiles += tg_inner_stride(input->operand, c->rate.shape) != 0;
  }
  return !tg_is_costly(lane->op) && tiles <= 1 && (c->rate.shape & TG_ALONG_COLUMNS);
}

/* Stores the lane's outputs while it is at hand, and keeps it if a later instruction needs it. */
static void add_targets_of(chain *c, tg_lane *lane) {
  for (tg_target *output = lane->outputs; output; output = output->next)
    if (tg_same_rate(output->rate, c->rate)) add_target(c, output);
  int uses_left = lane->uses - lane->chain_uses;
  tg_place kept = {};
  TG_EACH(target, c->targets) {
    if ((*target)->lane != lane) continue;
    uses_left -= (*target)->output || (*target)->fold;
    tg_place place = (*target)->place;
    if (!(*target)->fold && tg_bytes_of(place.dtype) == tg_lane_bytes(lane->type) &&
        is_writable(c, place))
      kept = place;
  }
  if (uses_left <= 0 || (!kept.access && is_quicker_to_redo(c, lane))) return;
  if (!kept.access) {
    tg_target *temporary = TG_NEW(c->b->s->work, tg_target);
    kept = tg_scratch_place(c->b, tg_holding_dtype(lane), c->rate.shape);
    *temporary = (tg_target){.lane = lane, .place = kept, .rate = c->rate};
    add_target(c, temporary);
  }
  lane->place = kept;
}

/* A target that stages cannot write is written to scratch, and copied from there. */
static void emit_stores(chain *c) {
  tg_nest_builder *b = c->b;
  tg_targets written = {};
  TG_EACH(target, c->targets) {
    tg_target *first_stop = *target;
    if (!first_stop->fold && !is_writable(c, first_stop->place)) {
      first_stop = tg_duplicate(b->s->work, *target, 1, sizeof **target);
      first_stop->place = tg_scratch_place(b, first_stop->place.dtype, c->rate.shape);
      first_stop->output = nullptr;
    }
    TG_PUSH(b->s->work, written, first_stop);
  }
  tg_chain stages = tg_order_stages(b, c->computed, written, c->rate.shape, c->has_wide_lanes);
  tg_emit_instruction(b, c->rate, (tg_instruction){.kind = TG_RUN_CHAIN, .chain = stages});
  for (int i = 0; i < written.count; i++) {
    tg_target *target = c->targets.items[i];
    if (written.items[i] == target) continue;
    tg_emit_copy(b, c->rate, target->place, written.items[i]->place);
    target->stored_at = ++b->clock;
  }
}

void tg_emit_chain(tg_nest_builder *b, tg_target *const *targets, int count) {
  chain c = {.b = b, .rate = targets[0]->rate};
  survey(&c, targets, count);
  if (wastes_blocks(&c) && targets[0]->lane->kind == TG_FROM_OP) {
    c.only_bytes = widest_bytes(targets[0]->lane);
    survey(&c, targets, count);
  }
  TG_EACH(lane, c.read) tg_locate_lane(b, *lane);
  /* The instructions that those took may have computed some of this chain's lanes. */
  survey(&c, targets, count);
  for (int i = 0; i < count; i++) add_target(&c, targets[i]);
  if (!c.targets.count) return;
  c.is_flattened = is_worth_flattening(&c, targets, count);
  TG_EACH(lane, c.read) (*lane)->operand = readable_place(&c, *lane);
  TG_EACH(lane, c.computed) add_targets_of(&c, *lane);
  emit_stores(&c);
}
