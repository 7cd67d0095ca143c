/* Ops that put tensors inside others. Producers write straight into their part of the result. */
#include "ir/ttnn_builder.h"
#include "plan/window.h"
#include "schedule/fusion/fusion.h"

enum { MOST_STACKED = 8, LEAST_OVERLAID_BYTES = 128 << 10, MOST_OVERLAID_BYTES = 8 << 20 };

static tg_view slice_of(const tg_view *view, int dim, int64_t begin, int64_t end) {
  tg_view slice = *view;
  slice.offset += begin * view->strides[dim];
  slice.dims[dim] = end - begin;
  return slice;
}

static tg_view box_of(const tg_view *view, const int64_t *begins, const int64_t *sizes) {
  tg_view box = *view;
  for (int d = 0; d < view->rank; d++) box = slice_of(&box, d, begins[d], begins[d] + sizes[d]);
  return box;
}

/* What lies outside a box is two slabs for each dimension. This gives number `slab`. */
static tg_view slab_around(const tg_view *view, const int64_t *begins, const int64_t *sizes,
                           int slab) {
  tg_view rest = *view;
  int dim = slab / 2;
  for (int d = 0; d < dim; d++) rest = slice_of(&rest, d, begins[d], begins[d] + sizes[d]);
  return slab % 2 ? slice_of(&rest, dim, begins[dim] + sizes[dim], view->dims[dim])
                  : slice_of(&rest, dim, 0, begins[dim]);
}

static void deliver_part(tg_scheduler *s, const tg_op *op, int operand, const tg_view *part) {
  tg_deliver(s, op->operands[operand], part, tg_state_of(s, op->results[0])->is_overwritten);
}

/* A few elementwise results of one shape, such as the components of a vector. */
static bool is_stack(const tg_scheduler *s, const tg_op *op) {
  if (op->operand_count > MOST_STACKED) return false;
  for (int i = 0; i < op->operand_count; i++) {
    const tg_facts *facts = tg_facts_of(s, op->operands[i]);
    if (!tg_types_equal(tg_operand_type(op, i), tg_operand_type(op, 0)) || !facts->viewed->op ||
        tg_role_of(facts->viewed->op) != TG_POINTWISE || facts->reduced_count)
      return false;
  }
  return true;
}

/* The pieces take turns element by element, so a tile of them is best written as one transpose. */
static bool interleaves(const tg_op *op) {
  const tg_type *type = tg_result_type(op);
  int dim = (int)tg_get_int(op, TG_KEY_DIM);
  return op->operand_count <= MOST_STACKED && tg_is_movable(type->dtype) &&
         tg_ints_product((tg_ints){type->dims + dim, type->rank - dim}) == op->operand_count;
}

/* None can be computed straight into the result. */
static bool has_only_given_pieces(const tg_scheduler *s, const tg_op *op) {
  for (int i = 0; i < op->operand_count; i++)
    if (op->operands[i]->op && !tg_state_of(s, op->operands[i])->home) return false;
  return true;
}

bool tg_plan_concat(tg_scheduler *s, const tg_op *op) {
  tg_view result = tg_result_view(s, op->results[0]), stacked[MOST_STACKED];
  int dim = (int)tg_get_int(op, TG_KEY_DIM);
  /* A copy for each piece would start the threads again and again for little work. */
  int64_t bytes = tg_byte_count(tg_result_type(op));
  bool is_worth_a_nest = interleaves(op) || (bytes <= MOST_OVERLAID_BYTES && tg_can_overlay(s, op));
  if (bytes >= LEAST_OVERLAID_BYTES && is_worth_a_nest && has_only_given_pieces(s, op)) {
    tg_write_overlaid(s, &result, op);
    return true;
  }
  bool is_one_nest = is_stack(s, op);
  int64_t at = 0;
  for (int i = 0; i < op->operand_count; i++) {
    tg_view part = slice_of(&result, dim, at, at + tg_operand_type(op, i)->dims[dim]);
    if (is_one_nest)
      stacked[i] = part;
    else
      deliver_part(s, op, i, &part);
    at += part.dims[dim];
  }
  if (is_one_nest) tg_write_values(s, stacked, tg_operands(op));
  return true;
}

static bool plan_edge_pad(tg_scheduler *s, const tg_op *op) {
  tg_view result = tg_result_view(s, op->results[0]);
  const int64_t *sizes = tg_operand_type(op, 0)->dims;
  int64_t begins[TG_MAX_RANK] = {};
  for (int64_t d = 0; d < result.rank; d++) begins[d] = tg_get_ints(op, TG_KEY_PADDING).at[2 * d];
  for (int slab = 0; slab < 2 * result.rank; slab++) {
    tg_view edge = slab_around(&result, begins, sizes, slab);
    tg_write_fill(s, &edge, tg_get_tensor(op, TG_KEY_FILL_VALUE));
  }
  tg_view inside = box_of(&result, begins, sizes);
  deliver_part(s, op, 0, &inside);
  return true;
}

bool tg_plan_pad(tg_scheduler *s, const tg_op *op) {
  if (op->code == TG_OP_TTNN_PAD) return plan_edge_pad(s, op);
  tg_ints low = tg_get_ints(op, TG_KEY_EDGE_PADDING_LOW),
          high = tg_get_ints(op, TG_KEY_EDGE_PADDING_HIGH);
  for (int d = 0; d < low.count; d++)
    if (low.at[d] < 0 || high.at[d] < 0) return false;
  if (!tg_is_movable(tg_result_type(op)->dtype)) return false;
  tg_view result = tg_result_view(s, op->results[0]);
  tg_view spread = box_of(&result, low.at, tg_operand_type(op, 0)->dims);
  for (int d = 0; d < spread.rank; d++)
    if (spread.dims[d] > 1) spread.strides[d] *= tg_get_ints(op, TG_KEY_INTERIOR_PADDING).at[d] + 1;
  tg_write_value(s, &result, op->operands[1]);
  tg_write_value(s, &spread, op->operands[0]);
  return true;
}

/* Fills `starts` with the clamped start indices that are constant, and zero for the others.
 * Returns whether all of them are. */
static bool constant_starts(tg_value *const *indices, const tg_view *whole, const int64_t *sizes,
                            int64_t *starts) {
  bool all = true;
  for (int d = 0; d < whole->rank; d++) {
    const tg_tensor *fill = tg_ttnn_fill_of(indices[d]);
    int64_t limit = whole->dims[d] - sizes[d];
    starts[d] = fill ? tg_clamp(tg_load_index(fill->type->dtype, fill->data, 0), 0, limit) : 0;
    all &= fill || !limit;
  }
  return all;
}

/* The part of `whole` that the indices pick, in a window buffer of its own if they vary. */
static tg_view window_view(tg_scheduler *s, const tg_view *whole, const int64_t *sizes,
                           tg_value *const *indices) {
  int64_t starts[TG_MAX_RANK] = {}, span = 1;
  bool is_fixed = constant_starts(indices, whole, sizes, starts);
  tg_view part = box_of(whole, starts, sizes);
  if (is_fixed) return part;
  for (int d = 0; d < part.rank; d++) span += tg_max(0, (part.dims[d] - 1) * part.strides[d]);
  part.buffer = tg_add_buffer(s, TG_BUFFER_WINDOW, span * tg_bytes_of(part.dtype));
  part.buffer->parent = whole->buffer;
  part.offset = 0;
  return part;
}

static void aim_window(tg_scheduler *s, const tg_view *part, const tg_view *whole,
                       tg_value *const *indices) {
  if (part->buffer == whole->buffer) return;
  int64_t starts[TG_MAX_RANK] = {}, bytes = tg_bytes_of(part->dtype);
  constant_starts(indices, whole, part->dims, starts);
  tg_window *window = TG_NEW(s->scope, tg_window);
  window->window = part->buffer;
  window->offset = box_of(whole, starts, part->dims).offset * bytes;
  for (int d = 0; d < part->rank; d++) {
    int64_t limit = whole->dims[d] - part->dims[d];
    if (!limit || tg_ttnn_fill_of(indices[d])) continue;
    tg_window_term term = {tg_operand_view(s, indices[d]), limit, whole->strides[d] * bytes};
    TG_PUSH(s->scope, window->terms, term);
  }
  tg_step *step = tg_add_step(s, TG_STEP_WINDOW, window);
  TG_EACH(term, window->terms) tg_step_reads(s, step, &term->index);
}

tg_view tg_open_window(tg_scheduler *s, const tg_op *op) {
  tg_view whole = tg_operand_view(s, op->operands[0]);
  tg_value_state *state = tg_state_of(s, op->results[0]);
  state->window_on = tg_duplicate(s->work, &whole, 1, sizeof whole);
  return window_view(s, &whole, tg_result_type(op)->dims, op->operands + 1);
}

bool tg_plan_dynamic_slice(tg_scheduler *s, const tg_op *op) {
  const tg_value_state *state = tg_state_of(s, op->results[0]);
  bool is_read_in_place = state->window_on;
  tg_view part = is_read_in_place ? *state->home : tg_open_window(s, op);
  tg_operand_view(s, op->operands[0]); /* it is needed as early as this */
  aim_window(s, &part, state->window_on, op->operands + 1);
  if (!is_read_in_place) tg_add_copy(s, state->home, &part);
  return true;
}

/* Copying what is around a large update costs less than keeping the operand from being read. */
static void plan_large_update(tg_scheduler *s, const tg_op *op, const tg_view *result,
                              const int64_t *starts) {
  const int64_t *sizes = tg_operand_type(op, 1)->dims;
  tg_view inside = box_of(result, starts, sizes), old = tg_operand_view(s, op->operands[0]);
  deliver_part(s, op, 1, &inside);
  for (int slab = 0; slab < 2 * result->rank; slab++) {
    tg_view to = slab_around(result, starts, sizes, slab),
            from = slab_around(&old, starts, sizes, slab);
    tg_add_copy(s, &to, &from);
  }
}

bool tg_plan_dynamic_update(tg_scheduler *s, const tg_op *op) {
  const tg_value *operand = op->operands[0], *update = op->operands[1];
  if (!tg_is_movable(operand->type->dtype)) return false;
  tg_view result = tg_result_view(s, op->results[0]);
  int64_t starts[TG_MAX_RANK] = {};
  if (constant_starts(op->operands + 2, &result, update->type->dims, starts) &&
      4 * tg_element_count(update->type) > tg_view_count(&result)) {
    plan_large_update(s, op, &result, starts);
    return true;
  }
  tg_deliver(s, operand, &result, true);
  if (!tg_element_count(update->type)) return true;
  tg_view part = window_view(s, &result, update->type->dims, op->operands + 2);
  aim_window(s, &part, &result, op->operands + 2);
  tg_write_value(s, &part, update);
  return true;
}
