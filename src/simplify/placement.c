/* Where an op goes: repeated ops merge, and loop-invariant ones leave their loops.
 *
 * Views cost nothing where they are fused, and a copy where they are captured. So they stay where
 * they were written, and are repeated further out only for an op that leaves. */
#include "simplify/emit.h"
#include "simplify/simplifier.h"

constexpr int MAX_VIEW_DEPTH = 4;
/* An op that leaves a loop stores its result, which may grow this far past its inputs. */
constexpr int MAX_HOISTED_GROWTH = 64 << 10;

tg_facts *tg_facts_of(tg_simplifier *s, const tg_value *value) {
  while (s->facts.count <= value->id) TG_PUSH(s->rewriter.builder.scope, s->facts, (tg_facts){});
  return &s->facts.items[value->id];
}

tg_value *tg_resolved(tg_simplifier *s, tg_value *value) {
  tg_value *replacement = tg_facts_of(s, value)->replacement;
  return replacement ? replacement : value;
}

/* Its result is larger than the data that it needs. */
static bool expands(const tg_op *op) {
  return op->code == TG_OP_IOTA || op->code == TG_OP_BROADCAST_IN_DIM ||
         (op->code == TG_OP_CONSTANT &&
          (tg_constant_of(op->results[0])->is_splat || tg_element_count(tg_result_type(op)) == 1));
}

static int view_depth_of(tg_simplifier *s, const tg_op *op) {
  bool is_view = expands(op) || op->code == TG_OP_RESHAPE || op->code == TG_OP_TRANSPOSE ||
                 op->code == TG_OP_SLICE;
  if (!is_view) return 0;
  int depth = 1 + (op->operand_count ? tg_facts_of(s, op->operands[0])->view_depth : 0);
  return depth > MAX_VIEW_DEPTH ? 0 : depth;
}

static int64_t stored_bytes(tg_simplifier *s, const tg_value *value) {
  int64_t bytes = tg_byte_count(value->type);
  if (!tg_facts_of(s, value)->view_depth) return bytes;
  return value->op->operand_count ? tg_min(bytes, stored_bytes(s, value->op->operands[0])) : 0;
}

static bool is_worth_storing(tg_simplifier *s, const tg_op *op) {
  if (!(tg_ops[op->code].traits & TG_ELEMENTWISE)) return true;
  int64_t room = MAX_HOISTED_GROWTH;
  for (int i = 0; i < op->operand_count; i++) room += 2 * stored_bytes(s, op->operands[i]);
  return tg_byte_count(tg_result_type(op)) <= room;
}

/* Ops never leave a branch, which may not be taken. */
static tg_frame *outermost_frame(tg_simplifier *s, const tg_op *op, tg_frame *frame) {
  if (!frame->is_loop) return frame;
  int needed = 0;
  for (int i = 0; i < op->operand_count; i++)
    needed = (int)tg_max(needed, tg_facts_of(s, op->operands[i])->origin->depth);
  while (frame->is_loop && frame->depth > needed) frame = frame->outer;
  return frame;
}

static void append(tg_simplifier *s, tg_op *op, tg_frame *frame) {
  int view_depth = view_depth_of(s, op);
  tg_facts facts = {.home = frame,
                    .origin = view_depth ? outermost_frame(s, op, frame) : frame,
                    .view_depth = view_depth};
  for (int i = 0; i < op->result_count; i++) *tg_facts_of(s, op->results[i]) = facts;
  TG_PUSH(s->rewriter.builder.scope, frame->block->ops, op);
}

static bool write_key(tg_simplifier *s, const tg_op *op) {
  s->key.length = 0;
  return tg_write_op_key(&s->key, op);
}

/* Returns the op that is in the block: this one, or an equal one. */
static const tg_op *merge_or_append(tg_simplifier *s, tg_op *op, tg_frame *frame) {
  write_key(s, op);
  if (view_depth_of(s, op)) tg_write(&s->key, (const char *)&frame, sizeof(tg_frame *));
  void **slot = tg_map_slot(s->rewriter.builder.scope, &s->placed, s->key.data, s->key.length);
  const tg_op *equal = *slot;
  const tg_frame *home = equal ? tg_facts_of(s, equal->results[0])->home : nullptr;
  if (home && !home->is_closed && home->depth <= frame->depth) return equal;
  *slot = op;
  append(s, op, frame);
  return op;
}

static tg_value *in_frame(tg_simplifier *s, tg_value *value, tg_frame *frame);

static void bring_operands(tg_simplifier *s, tg_op *op, tg_frame *frame) {
  for (int i = 0; i < op->operand_count; i++) op->operands[i] = in_frame(s, op->operands[i], frame);
}

static tg_value *in_frame(tg_simplifier *s, tg_value *value, tg_frame *frame) {
  const tg_facts *facts = tg_facts_of(s, value);
  if (facts->home == frame || !facts->view_depth) return value;
  if (facts->home->depth < frame->depth && !expands(value->op)) return value;
  tg_block scratch = {};
  tg_builder b = s->rewriter.builder;
  b.block = &scratch;
  b.location = value->op->location;
  tg_op *copy = tg_emit_like(&b, value->op, tg_operands(value->op), 1, &value->type);
  bring_operands(s, copy, frame);
  return merge_or_append(s, copy, frame)->results[0];
}

tg_value *tg_localised(tg_simplifier *s, tg_value *value) { return in_frame(s, value, s->frame); }

void tg_place_op(tg_simplifier *s, tg_op *op) {
  tg_frame *frame = s->frame;
  if (!op->result_count || tg_is_control_flow(op) || tg_has_effect(op)) {
    bring_operands(s, op, frame);
    append(s, op, frame);
    return;
  }
  if (frame->is_loop && !view_depth_of(s, op) && is_worth_storing(s, op) &&
      !(op->regions.count && write_key(s, op)))
    frame = outermost_frame(s, op, frame);
  bring_operands(s, op, frame);
  const tg_op *placed = merge_or_append(s, op, frame);
  for (int i = 0; placed != op && i < op->result_count; i++)
    tg_facts_of(s, op->results[i])->replacement = placed->results[i];
}
