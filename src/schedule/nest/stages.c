/* Ordering a chain's lanes for a machine with one accumulator. A value that must wait, or that is
 * used twice, is spilled to a slot: one block of scratch. */
#include "schedule/nest/builder.h"

/* An output of this size would only push other data out of the caches. */
enum { STREAMED_BYTES = 16 << 20 };
enum { STAGES_PER_CALL = 128 };

typedef struct assembler {
  tg_nest_builder *b;
  int shape;
  const tg_lane *held; /* by the accumulator */
  TG_LIST(tg_stage) stages;
  TG_LIST(tg_stream) streams;
  TG_LIST(int64_t) free_slots;
  int64_t slot_count;
  bool is_flat;
} assembler;

typedef struct operand {
  tg_stage_operand at;
  bool is_scalar;
} operand;

/* The op that does the same with its input number `position` in the accumulator; or END. */
static tg_lane_op with_input_held(tg_lane_op op, int position) {
  static const tg_lane_op others[TG_LANE_OP_COUNT][2] = {
      [TG_LANE_ADD] = {TG_LANE_ADD},
      [TG_LANE_MULTIPLY] = {TG_LANE_MULTIPLY},
      [TG_LANE_MINIMUM] = {TG_LANE_MINIMUM},
      [TG_LANE_MAXIMUM] = {TG_LANE_MAXIMUM},
      [TG_LANE_MINIMUM_UNSIGNED] = {TG_LANE_MINIMUM_UNSIGNED},
      [TG_LANE_MAXIMUM_UNSIGNED] = {TG_LANE_MAXIMUM_UNSIGNED},
      [TG_LANE_EQ] = {TG_LANE_EQ},
      [TG_LANE_NE] = {TG_LANE_NE},
      [TG_LANE_AND] = {TG_LANE_AND},
      [TG_LANE_OR] = {TG_LANE_OR},
      [TG_LANE_XOR] = {TG_LANE_XOR},
      [TG_LANE_SUBTRACT] = {TG_LANE_SUBTRACT_FROM},
      [TG_LANE_DIVIDE] = {TG_LANE_DIVIDE_INTO},
      [TG_LANE_LT] = {TG_LANE_GT},
      [TG_LANE_LE] = {TG_LANE_GE},
      [TG_LANE_GT] = {TG_LANE_LT},
      [TG_LANE_GE] = {TG_LANE_LE},
      [TG_LANE_BELOW] = {TG_LANE_ABOVE},
      [TG_LANE_NOT_ABOVE] = {TG_LANE_NOT_BELOW},
      [TG_LANE_ABOVE] = {TG_LANE_BELOW},
      [TG_LANE_NOT_BELOW] = {TG_LANE_NOT_ABOVE},
      [TG_LANE_SELECT] = {TG_LANE_KEEP_IF, TG_LANE_KEEP_UNLESS},
      [TG_LANE_MULTIPLY_ADD] = {TG_LANE_MULTIPLY_ADD, TG_LANE_ADD_PRODUCT},
      [TG_LANE_MULTIPLY_SUBTRACT] = {TG_LANE_MULTIPLY_SUBTRACT, TG_LANE_PRODUCT_LESS},
      [TG_LANE_NEGATED_MULTIPLY_ADD] = {TG_LANE_NEGATED_MULTIPLY_ADD, TG_LANE_SUBTRACT_PRODUCT},
  };
  return position ? others[op][position - 1] : op;
}

static tg_lane_op load_op(tg_dtype dtype) {
  switch (dtype) {
  case TG_I1: return TG_LANE_LOAD_I1;
  case TG_I8: return TG_LANE_LOAD_I8;
  case TG_U8: return TG_LANE_LOAD_U8;
  case TG_I16: return TG_LANE_LOAD_I16;
  case TG_U16: return TG_LANE_LOAD_U16;
  case TG_BF16: return TG_LANE_LOAD_BF16;
  case TG_F16: return TG_LANE_LOAD_F16;
  default: return TG_LANE_LOAD;
  }
}

static tg_lane_op store_op(const tg_target *target) {
  tg_dtype dtype = target->place.dtype;
  if (dtype == TG_I1) return TG_LANE_STORE_I1;
  if (dtype == TG_BF16 || dtype == TG_F16)
    return dtype == TG_BF16 ? TG_LANE_STORE_BF16 : TG_LANE_STORE_F16;
  if (tg_bytes_of(dtype) < 4) return tg_bytes_of(dtype) == 1 ? TG_LANE_STORE_8 : TG_LANE_STORE_16;
  bool is_streamed =
      target->output && target->output->buffer->bytes >= STREAMED_BYTES && target->lane->uses == 1;
  return is_streamed ? TG_LANE_STORE_STREAMING : TG_LANE_STORE;
}

static tg_lane_type bits_of(const tg_lane *lane) {
  return tg_lane_bytes(lane->type) == 8 ? TG_LANES_I64 : TG_LANES_I32;
}

static void add_stage(assembler *a, tg_lane_op op, tg_lane_type type, operand x, operand y) {
  int form = (x.is_scalar ? TG_SCALAR_X : 0) | (y.is_scalar ? TG_SCALAR_Y : 0);
  tg_stage stage = {(*a->b->nest->chain_kernels->stages[type])[op][form], x.at, y.at, op};
  if (!stage.code)
    tg_raise(a->b->s->scope, TG_UNSUPPORTED, a->b->location,
             "no kernel runs this op on its element type");
  TG_PUSH(a->b->s->work, a->stages, stage);
}

/* A stage costs about as much as its arithmetic, so common pairs are merged. */
static void add_arithmetic(assembler *a, tg_lane_op op, tg_lane_type type,
                           const operand *operands) {
  const tg_stage *last = &a->stages.items[a->stages.count - 1];
  tg_lane_op merged = op == TG_LANE_ADD        ? TG_LANE_SUM
                      : op == TG_LANE_MULTIPLY ? TG_LANE_PRODUCT
                                               : TG_LANE_DIFFERENCE;
  if (last->op != TG_LANE_LOAD || op < TG_LANE_ADD || op > TG_LANE_MULTIPLY ||
      type < TG_LANES_F32) {
    add_stage(a, op, type, operands[0], operands[1]);
    return;
  }
  operand loaded = {last->x, last->x.stream != TG_ACCESS_SLOTS && !last->x.scale};
  a->stages.count--;
  if (op == TG_LANE_SUBTRACT_FROM)
    add_stage(a, merged, type, operands[0], loaded);
  else
    add_stage(a, merged, type, loaded, operands[0]);
}

static operand stream_operand(assembler *a, tg_place place, int64_t bytes, bool is_read) {
  int64_t stride = tg_inner_stride(place, a->shape);
  int64_t row_stride = a->shape == TG_WHOLE_TILE ? place.strides.row : 0;
  a->is_flat &= a->shape != TG_WHOLE_TILE || row_stride == stride * a->b->columns;
  bool may_overrun = is_read && stride && a->b->nest->accesses.items[place.access].buffer;
  tg_stream stream = {place.access, may_overrun ? (int)bytes : 0, row_stride * bytes};
  bool is_needed = may_overrun || row_stride;
  TG_EACH(other, a->streams) is_needed &= other->index != place.access;
  if (is_needed) TG_PUSH(a->b->s->work, a->streams, stream);
  if (is_read) tg_note_read(a->b, place);
  return (operand){{.scale = stride * bytes, .stream = place.access}, is_read && !stride};
}

static operand slot_operand(const assembler *a, const tg_lane *lane) {
  return (operand){{.offset = (lane->slot - 1) * a->b->nest->chain_kernels->block_bytes,
                    .stream = TG_ACCESS_SLOTS},
                   false};
}

static operand operand_of(assembler *a, const tg_lane *lane) {
  if (lane->slot) return slot_operand(a, lane);
  if (lane->kind != TG_FROM_CONSTANT)
    return stream_operand(a, lane->operand, tg_bytes_of(lane->operand.dtype), true);
  uint64_t *constant = TG_NEW(a->b->s->scope, uint64_t);
  tg_store_bits(tg_holding_dtype(lane), constant, 0, lane->bits);
  return (operand){{.offset = (int64_t)(uintptr_t)constant, .stream = TG_ACCESS_ABSOLUTE}, true};
}

/* Whether a stage can take it as an operand. */
static bool is_ready(const tg_lane *lane) {
  return lane->slot || lane->kind == TG_FROM_CONSTANT ||
         (lane->operand.access && tg_bytes_of(lane->operand.dtype) >= 4);
}

static void spill(assembler *a, tg_lane *lane) {
  lane->slot = a->free_slots.count ? a->free_slots.items[--a->free_slots.count] : ++a->slot_count;
  add_stage(a, TG_LANE_SPILL, TG_LANES_I32, slot_operand(a, lane), (operand){});
}

static void release(assembler *a, tg_lane *lane) {
  if (--lane->chain_uses || !lane->slot) return;
  TG_PUSH(a->b->s->work, a->free_slots, lane->slot);
  lane->slot = 0;
}

static void store_targets(assembler *a, tg_lane *lane) {
  for (tg_target *t = lane->targets; t; t = t->next_in_chain) {
    tg_lane_op op = t->fold ? t->fold : store_op(t);
    if (op == TG_LANE_FOLD_ADD && lane->uses == 1 &&
        a->stages.items[a->stages.count - 1].op == TG_LANE_SQUARE) {
      a->stages.count--;
      op = TG_LANE_FOLD_SQUARES;
    }
    a->b->nest->streams_results |= op == TG_LANE_STORE_STREAMING;
    add_stage(a, op, t->fold ? tg_lane_type_of(t->place.dtype) : bits_of(lane),
              stream_operand(a, t->place, tg_bytes_of(t->place.dtype), false), (operand){});
    t->stored_at = ++a->b->clock;
  }
  lane->targets = nullptr;
}

/* The input to have in the accumulator: one that must be computed anyway, if it can be. */
static int choose_held_input(const assembler *a, const tg_lane *lane) {
  int best = 0, best_score = -1;
  for (int i = 0; i < 3 && lane->inputs[i]; i++) {
    const tg_lane *input = lane->inputs[i];
    if (!with_input_held(lane->op, i)) continue;
    int score = !is_ready(input)   ? (input->chain_uses == 1 ? 4 : 3) + !!input->operand.access * 2
                : input == a->held ? 2
                                   : input->kind != TG_FROM_CONSTANT;
    if (score <= best_score) continue;
    best = i;
    best_score = score;
  }
  return best;
}

static void hold(assembler *a, tg_lane *lane);

static bool is_computed_as(const tg_lane *lane, tg_lane_op op) {
  return lane->kind == TG_FROM_OP && lane->op == op && !lane->operand.access && !lane->targets;
}

/* Finds rotate(y, constant) ^ (x + y). One stage does it all, and so uses y once, not twice. */
static void mark_mix(tg_lane *lane) {
  for (int i = 0; i < 2 && lane->op == TG_LANE_XOR; i++) {
    tg_lane *rotated = lane->inputs[i], *sum = lane->inputs[1 - i];
    if (!is_computed_as(rotated, TG_LANE_ROTATE) || rotated->chain_uses != 1 ||
        rotated->inputs[1]->kind != TG_FROM_CONSTANT || !is_computed_as(sum, TG_LANE_ADD) ||
        sum->op_type != lane->op_type || sum->mix)
      continue;
    tg_lane *y = rotated->inputs[0];
    if ((sum->inputs[0] == y) == (sum->inputs[1] == y)) continue;
    y->chain_uses--;
    sum->mix = lane;
    return;
  }
}

static void compute_mix(assembler *a, tg_lane *lane, tg_lane *sum) {
  const tg_lane *rotated = lane->inputs[lane->inputs[0] == sum];
  tg_lane *y = rotated->inputs[0], *x = sum->inputs[sum->inputs[0] == y];
  hold(a, y); /* in a run of rounds, this leaves x in a slot */
  if (x->slot && x->chain_uses == 1) {
    sum->slot = x->slot;
    x->slot = 0;
  } else {
    if (!is_ready(y)) spill(a, y);
    hold(a, x);
    spill(a, sum);
    hold(a, y);
  }
  operand by = operand_of(a, rotated->inputs[1]);
  by.is_scalar = false; /* the stage has one form */
  add_stage(a, TG_LANE_MIX, lane->op_type, slot_operand(a, sum), by);
  release(a, x);
  release(a, y);
  release(a, sum);
}

static void compute(assembler *a, tg_lane *lane) {
  for (int i = 0; i < 2 && lane->op == TG_LANE_XOR; i++)
    if (lane->inputs[i]->mix == lane) {
      compute_mix(a, lane, lane->inputs[i]);
      return;
    }
  operand operands[2] = {};
  if (lane->op == TG_LANE_COUNT) {
    operands[0] = stream_operand(a, tg_memory_place(a->b, nullptr, TG_I8, lane->address), 1, false);
    add_stage(a, lane->op, lane->op_type, operands[0], operands[1]);
    return;
  }
  int held = choose_held_input(a, lane), count = 0;
  for (int i = 0; i < 3 && lane->inputs[i]; i++) {
    if (i == held || is_ready(lane->inputs[i])) continue;
    hold(a, lane->inputs[i]);
    if (!is_ready(lane->inputs[i])) spill(a, lane->inputs[i]);
  }
  hold(a, lane->inputs[held]);
  for (int i = 0; i < 3 && lane->inputs[i]; i++)
    if (i != held) operands[count++] = operand_of(a, lane->inputs[i]);
  add_arithmetic(a, with_input_held(lane->op, held), lane->op_type, operands);
  for (int i = 0; i < 3 && lane->inputs[i]; i++) release(a, lane->inputs[i]);
}

/* Gets the lane into the accumulator. */
static void hold(assembler *a, tg_lane *lane) {
  if (lane->mix && !lane->slot) {
    hold(a, lane->mix);
    if (!lane->mix->slot && lane->mix->chain_uses) spill(a, lane->mix);
  }
  bool is_new = !is_ready(lane) && !lane->operand.access;
  if (a->held != lane && is_new)
    compute(a, lane);
  else if (a->held != lane)
    add_stage(a, is_ready(lane) ? TG_LANE_LOAD : load_op(lane->operand.dtype), bits_of(lane),
              operand_of(a, lane), (operand){});
  a->held = lane;
  store_targets(a, lane);
  if (is_new && lane->chain_uses > 1) spill(a, lane);
}

static tg_stage_code f32_code(const assembler *a, tg_lane_op op, int form) {
  const tg_lane_type type = op == TG_LANE_STORE ? TG_LANES_I32 : TG_LANES_F32;
  return (*a->b->nest->chain_kernels->stages[type])[op][form];
}

/* The chains of a softmax and of a layer norm have kernels of their own. */
static void use_row_loop(const assembler *a) {
  static const struct {
    tg_lane_op loop;
    int count;
    tg_lane_op rest[3];
  } loops[] = {
      {TG_LANE_SUM_EXPS, 2, {TG_LANE_EXP, TG_LANE_FOLD_ADD}},
      {TG_LANE_KEEP_AND_SUM_EXPS, 3, {TG_LANE_EXP, TG_LANE_STORE, TG_LANE_FOLD_ADD}},
      {TG_LANE_SUM_DEVIATIONS, 1, {TG_LANE_FOLD_SQUARES}},
      {TG_LANE_NORMALISE, 3, {TG_LANE_MULTIPLY, TG_LANE_MULTIPLY_ADD, TG_LANE_STORE}},
  };
  tg_stage *stages = a->stages.items;
  if (stages[0].code != f32_code(a, TG_LANE_DIFFERENCE, TG_SCALAR_Y)) return;
  for (size_t l = 0; l < TG_COUNT_OF(loops); l++) {
    bool matches = a->stages.count == 1 + loops[l].count;
    for (int i = 0; matches && i < loops[l].count; i++) {
      const tg_lane_op op = loops[l].rest[i];
      matches = stages[1 + i].code == f32_code(a, op, op == TG_LANE_MULTIPLY ? TG_SCALAR_X : 0);
    }
    if (matches) stages[0].code = f32_code(a, loops[l].loop, 0);
  }
}

tg_chain tg_order_stages(tg_nest_builder *b, tg_lanes computed, tg_targets targets, int shape,
                         bool has_wide_lanes) {
  assembler a = {.b = b, .shape = shape, .is_flat = true};
  TG_EACH(target, targets) {
    (*target)->next_in_chain = (*target)->lane->targets;
    (*target)->lane->targets = *target;
  }
  TG_EACH(lane, computed) mark_mix(*lane);
  /* Targets that other lanes use are stored on the way to those. */
  TG_EACH(target, targets)
    if (!(*target)->stored_at && !(*target)->lane->chain_uses) hold(&a, (*target)->lane);
  TG_EACH(target, targets)
    if (!(*target)->stored_at) hold(&a, (*target)->lane);
  use_row_loop(&a);
  int block = b->nest->chain_kernels->block_bytes / (has_wide_lanes ? 8 : 4);
  add_stage(&a, TG_LANE_END, TG_LANES_I32, (operand){.at = {a.stages.count, block, 0}},
            (operand){});

  b->most_slots = tg_max(b->most_slots, a.slot_count);
  b->most_streams = tg_max(b->most_streams, a.streams.count);
  return (tg_chain){
      .stages = tg_duplicate(b->s->scope, a.stages.items, a.stages.count, sizeof(tg_stage)),
      .streams = tg_duplicate(b->s->scope, a.streams.items, a.streams.count, sizeof(tg_stream)),
      .stream_count = a.streams.count,
      .block = block,
      .stretch = block * (int)tg_max(STAGES_PER_CALL / a.stages.count, 1),
      .flat_columns = shape == TG_ALONG_ROWS ? 1
                      : a.is_flat            ? b->columns
                                             : 0,
  };
}
