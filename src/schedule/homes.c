/* Where values live. A view op has no home unless strides cannot serve one of its readers. */
#include "schedule/fusion/fusion.h"

enum { ANY_LAYOUT = -1, DENSE = -2 };

/* The view ops from a value down to the first that has, or must get, a home of its own. */
typedef struct view_path {
  const tg_op *ops[TG_LONGEST_VIEW_PATH];
  int count;
  const tg_value *root;
} view_path;

tg_buffer *tg_add_buffer(tg_scheduler *s, tg_buffer_kind kind, int64_t bytes) {
  tg_buffer *buffer = TG_NEW(s->scope, tg_buffer);
  *buffer = (tg_buffer){.kind = kind, .id = s->plan->buffers.count, .bytes = bytes};
  TG_PUSH(s->scope, s->plan->buffers, buffer);
  return buffer;
}

tg_view tg_temporary(tg_scheduler *s, tg_dtype dtype, tg_ints dims) {
  int64_t bytes = tg_byte_count(tg_tensor_type(s->work, dtype, dims));
  return tg_dense_view(tg_add_buffer(s, TG_BUFFER_TEMPORARY, bytes), dtype, dims);
}

/* With no gaps, and no buffer yet. */
static tg_view view_ranked_by(const tg_type *type, const int64_t *ranks) {
  tg_view view = tg_dense_view(nullptr, type->dtype, tg_dims(type));
  for (int d = 0; ranks && d < view.rank; d++) {
    view.strides[d] = 1;
    for (int other = 0; other < view.rank; other++)
      if (ranks[other] < ranks[d] || (ranks[other] == ranks[d] && other > d))
        view.strides[d] *= view.dims[other];
  }
  return view;
}

static void set_home(tg_scheduler *s, const tg_value *value, const tg_view *view) {
  tg_state_of(s, value)->home = tg_duplicate(s->work, view, 1, sizeof *view);
}

void tg_give_home(tg_scheduler *s, const tg_value *value, const int64_t *ranks) {
  tg_view view = view_ranked_by(value->type, ranks);
  view.buffer = tg_add_buffer(s, TG_BUFFER_TEMPORARY, tg_byte_count(value->type));
  set_home(s, value, &view);
}

static void note_need(tg_scheduler *s, const tg_value *value) {
  tg_value_state *state = tg_state_of(s, value);
  state->needed_at = tg_min(state->needed_at, s->op_position);
}

static view_path path_to_root(const tg_scheduler *s, const tg_value *value) {
  view_path path = {.root = value};
  while (!tg_state_of(s, path.root)->home && tg_is_open_view(s, path.root)) {
    path.ops[path.count++] = path.root->op;
    path.root = path.root->op->operands[0];
  }
  return path;
}

bool tg_apply_view(const tg_op *op, tg_view *view) {
  const tg_type *type = tg_result_type(op);
  view->dtype = type->dtype;
  if (op->code == TG_OP_TTNN_RESHAPE) return tg_reshape_view(view, tg_dims(type), view);
  if (op->code == TG_OP_TTNN_PERMUTE)
    *view = tg_permute_view(view, tg_get_ints(op, TG_KEY_PERMUTATION));
  for (int d = 0; d < view->rank; d++) {
    if (op->code == TG_OP_TTNN_REPEAT && view->dims[d] == 1) view->strides[d] = 0;
    if (op->code == TG_OP_TTNN_SLICE_STATIC) {
      view->offset += tg_get_ints(op, TG_KEY_BEGINS).at[d] * view->strides[d];
      if (type->dims[d] > 1) view->strides[d] *= tg_get_ints(op, TG_KEY_STEPS).at[d];
    }
    if (op->code == TG_OP_REVERSE && tg_ints_contain(tg_get_ints(op, TG_KEY_DIMENSIONS), d)) {
      view->offset += (view->dims[d] - 1) * view->strides[d];
      view->strides[d] *= -1;
    }
    view->dims[d] = type->dims[d];
  }
  return true;
}

/* The reverse, which is exact only for ops that keep every element. For the others, the strides
 * still show the order of the dimensions. */
static bool undo_view(const tg_op *op, tg_view *view) {
  const tg_type *type = tg_operand_type(op, 0);
  view->dtype = type->dtype;
  if (op->code == TG_OP_TTNN_RESHAPE) {
    if (tg_reshape_view(view, tg_dims(type), view)) return true;
    *view = view_ranked_by(type, nullptr);
    return false;
  }
  if (op->code == TG_OP_TTNN_PERMUTE) {
    int64_t inverse[TG_MAX_RANK];
    for (int d = 0; d < view->rank; d++) inverse[tg_get_ints(op, TG_KEY_PERMUTATION).at[d]] = d;
    *view = tg_permute_view(view, (tg_ints){inverse, view->rank});
    return true;
  }
  if (op->code == TG_OP_TTNN_BITCAST) return true;
  *view = view_ranked_by(type, view->strides);
  return false;
}

static bool has_layout(const tg_view *view, int layout) {
  if (layout == DENSE) return tg_is_dense(view);
  return layout == ANY_LAYOUT || view->dims[layout] == 1 || view->strides[layout] == 1;
}

static tg_view view_with_layout(const tg_type *type, int layout) {
  int64_t ranks[TG_MAX_RANK];
  for (int d = 0; d < type->rank; d++) ranks[d] = d != layout;
  return view_ranked_by(type, ranks);
}

static tg_view constant_view(tg_scheduler *s, const tg_op *op) {
  bool is_fill = op->code == TG_OP_TTNN_FULL;
  const tg_tensor *tensor = tg_get_tensor(op, is_fill ? TG_KEY_FILL_VALUE : TG_KEY_VALUE);
  tg_view view = view_ranked_by(tg_result_type(op), nullptr);
  bool repeats = is_fill || tensor->is_splat;
  for (int d = 0; repeats && d < view.rank; d++) view.strides[d] = 0;
  view.buffer = tg_add_buffer(s, TG_BUFFER_CONSTANT,
                              repeats ? tg_bytes_of(view.dtype) : tg_byte_count(tensor->type));
  view.buffer->data = tensor->data;
  view.buffer->is_frozen = true;
  return view;
}

/* Finds the root of a path if it is somewhere already, or will be at no cost. */
static bool find_root(tg_scheduler *s, const tg_value *root, tg_view *view) {
  tg_value_state *state = tg_state_of(s, root);
  if (!state->home &&
      (tg_made_by(root, TG_OP_TTNN_CONSTANT) || tg_made_by(root, TG_OP_TTNN_FULL))) {
    *view = constant_view(s, root->op);
    set_home(s, root, view);
  } else if (!state->home && tg_made_by(root, TG_OP_DYNAMIC_SLICE) && !tg_is_snapshot(s, root)) {
    *view = tg_open_window(s, root->op);
    set_home(s, root, view);
  }
  if (state->home) *view = *state->home;
  return state->home;
}

/* Sees the value as strides on its root, which is given the order of dimensions that suits. */
static bool alias(tg_scheduler *s, const tg_value *value, int layout, tg_view *view) {
  view_path path = path_to_root(s, value);
  tg_view root;
  if (!find_root(s, path.root, &root)) {
    tg_view wanted = view_with_layout(value->type, layout);
    for (int i = 0; i < path.count; i++) undo_view(path.ops[i], &wanted);
    root = view_ranked_by(path.root->type, wanted.strides);
  }
  *view = root;
  for (int i = path.count - 1; i >= 0; i--)
    if (!tg_apply_view(path.ops[i], view)) return false;
  if (!has_layout(view, layout)) return false;
  if (!root.buffer) tg_give_home(s, path.root, root.strides);
  view->buffer = tg_state_of(s, path.root)->home->buffer;
  note_need(s, path.root);
  return true;
}

static tg_view new_view(tg_scheduler *s, const tg_type *type, int layout) {
  tg_view view = view_with_layout(type, layout);
  view.buffer = tg_add_buffer(s, TG_BUFFER_TEMPORARY, tg_byte_count(type));
  return view;
}

static void add_copy_to(tg_scheduler *s, tg_steps *list, const tg_view *to, const tg_view *from) {
  tg_steps *open = s->current->open;
  s->current->open = list;
  tg_add_copy(s, to, from);
  s->current->open = open;
}

static tg_view locate(tg_scheduler *s, const tg_value *value, int layout) {
  tg_view view;
  if (tg_element_count(value->type) && alias(s, value, layout, &view)) return view;
  view = new_view(s, value->type, layout);
  if (!tg_element_count(value->type)) return view;
  const tg_view *home = tg_state_of(s, value)->home;
  if (home)
    add_copy_to(s, &s->current->before, &view, home);
  else
    set_home(s, value, &view);
  note_need(s, value);
  return view;
}

tg_view tg_operand_view(tg_scheduler *s, const tg_value *value) {
  return locate(s, value, ANY_LAYOUT);
}
tg_view tg_operand_along(tg_scheduler *s, const tg_value *value, int dim) {
  return locate(s, value, dim);
}
tg_view tg_dense_operand(tg_scheduler *s, const tg_value *value) { return locate(s, value, DENSE); }

tg_view tg_result_view(tg_scheduler *s, const tg_value *value) {
  const tg_view *home = tg_state_of(s, value)->home;
  return home ? *home : new_view(s, value->type, DENSE);
}

tg_view tg_dense_result(tg_scheduler *s, const tg_value *value) {
  tg_view home = tg_result_view(s, value);
  if (tg_is_dense(&home)) return home;
  tg_view dense = new_view(s, value->type, DENSE);
  add_copy_to(s, &s->current->after, &home, &dense);
  return dense;
}

bool tg_is_needed(tg_scheduler *s, const tg_value *value) { return tg_state_of(s, value)->home; }

/* Makes `destination` the home of what the value is a rearrangement of. */
static bool move_in(tg_scheduler *s, const tg_value *value, tg_view destination,
                    bool is_overwritten) {
  view_path path = path_to_root(s, value);
  const tg_value *root = path.root;
  if (tg_state_of(s, root)->home || tg_facts_of(s, root)->block != s->block ||
      tg_role_of(root->op) == TG_SOURCE || tg_facts_of(s, root)->has_weights)
    return false;
  for (int i = 0; i < path.count; i++)
    if (!undo_view(path.ops[i], &destination) ||
        (is_overwritten && tg_facts_of(s, path.ops[i]->results[0])->uses > 1))
      return false;
  if (is_overwritten && tg_facts_of(s, root)->uses > 1) return false;
  tg_state_of(s, root)->is_overwritten = is_overwritten;
  set_home(s, root, &destination);
  note_need(s, root);
  return true;
}

void tg_deliver(tg_scheduler *s, const tg_value *value, const tg_view *destination,
                bool is_overwritten) {
  if (tg_view_count(destination) && !move_in(s, value, *destination, is_overwritten))
    tg_write_value(s, destination, value);
}
