/* Ops that make or move elements without computing on them. */
#include "reference/call.h"
#include "reference/view.h"

static void copy_out(const tg_call *call, const tg_strided *from) {
  tg_strided to = tg_whole(call->out);
  tg_copy_strided(tg_dims(call->out->type), &to, from);
}

static void copy_in(const tg_strided *to, const tg_tensor *operand) {
  tg_strided from = tg_whole(operand);
  tg_copy_strided(tg_dims(operand->type), to, &from);
}

void tg_eval_constant(const tg_call *call) {
  const tg_tensor *value = tg_get_tensor(call->op, TG_KEY_VALUE);
  if (value->is_splat)
    tg_fill_tensor(call->out, value->data);
  else
    tg_copy_tensor(call->out, value);
}

void tg_eval_iota(const tg_call *call) {
  const tg_type *type = call->out->type;
  tg_lines lines = tg_lines_of(tg_dims(type), tg_get_int(call->op, TG_KEY_IOTA_DIMENSION));
  for (int64_t i = 0; i < lines.count * lines.length; i++) {
    tg_scalar position = {.integer = i / lines.stride % lines.length};
    tg_set_element(call->out, i, tg_convert_scalar(TG_I64, type->dtype, position));
  }
}

void tg_eval_zeros(const tg_call *call) { tg_fill_tensor(call->out, &(tg_scalar){}); }

void tg_eval_get_dimension_size(const tg_call *call) {
  int64_t size = call->in->type->dims[tg_get_int(call->op, TG_KEY_DIMENSION)];
  tg_set_element(call->out, 0, (tg_scalar){.integer = size});
}

void tg_eval_identity(const tg_call *call) {
  for (int i = 0; i < call->op->result_count; i++) tg_copy_tensor(&call->out[i], &call->in[i]);
}

void tg_eval_broadcast_in_dim(const tg_call *call) {
  tg_ints dims = tg_get_ints(call->op, TG_KEY_BROADCAST_DIMENSIONS);
  tg_strided whole = tg_whole(call->in), from = {.tensor = call->in};
  for (int d = 0; d < dims.count; d++)
    if (call->in->type->dims[d] != 1) from.strides[dims.at[d]] = whole.strides[d];
  copy_out(call, &from);
}

void tg_eval_transpose(const tg_call *call) {
  tg_ints order = tg_get_ints(call->op, TG_KEY_PERMUTATION);
  tg_strided whole = tg_whole(call->in), from = whole;
  for (int d = 0; d < order.count; d++) from.strides[d] = whole.strides[order.at[d]];
  copy_out(call, &from);
}

void tg_eval_reverse(const tg_call *call) {
  tg_ints dims = tg_get_ints(call->op, TG_KEY_DIMENSIONS);
  tg_strided from = tg_whole(call->in);
  for (int i = 0; i < dims.count; i++) {
    from.offset += (call->in->type->dims[dims.at[i]] - 1) * from.strides[dims.at[i]];
    from.strides[dims.at[i]] *= -1;
  }
  copy_out(call, &from);
}

void tg_eval_slice(const tg_call *call) {
  tg_ints starts = tg_get_ints(call->op, TG_KEY_START_INDICES);
  tg_ints steps = tg_get_ints(call->op, TG_KEY_STRIDES);
  tg_strided from = tg_whole(call->in);
  for (int d = 0; d < starts.count; d++) {
    from.offset += starts.at[d] * from.strides[d];
    if (call->out->type->dims[d] > 1) from.strides[d] *= steps.at[d];
  }
  copy_out(call, &from);
}

/* The part of `tensor` at `starts`, moved back inside if it sticks out. */
static tg_strided clamped_part(const tg_tensor *tensor, const tg_type *part,
                               const tg_tensor *starts) {
  tg_strided view = tg_whole(tensor);
  for (int d = 0; d < part->rank; d++) {
    int64_t start = tg_load_index(starts[d].type->dtype, starts[d].data, 0);
    view.offset += tg_clamp(start, 0, tensor->type->dims[d] - part->dims[d]) * view.strides[d];
  }
  return view;
}

void tg_eval_dynamic_slice(const tg_call *call) {
  tg_strided from = clamped_part(call->in, call->out->type, call->in + 1);
  copy_out(call, &from);
}

void tg_eval_dynamic_update_slice(const tg_call *call) {
  tg_strided to = clamped_part(call->out, call->in[1].type, call->in + 2);
  tg_copy_tensor(call->out, call->in);
  copy_in(&to, &call->in[1]);
}

void tg_eval_concatenate(const tg_call *call) {
  int64_t dimension = tg_get_int(call->op, TG_KEY_DIMENSION);
  tg_strided to = tg_whole(call->out);
  for (int i = 0; i < call->op->operand_count; i++) {
    copy_in(&to, &call->in[i]);
    to.offset += call->in[i].type->dims[dimension] * to.strides[dimension];
  }
}

void tg_eval_pad(const tg_call *call) {
  tg_ints low = tg_get_ints(call->op, TG_KEY_EDGE_PADDING_LOW);
  tg_ints interior = tg_get_ints(call->op, TG_KEY_INTERIOR_PADDING);
  tg_strided to = tg_whole(call->out), from = tg_whole(call->in);
  int64_t kept[TG_MAX_RANK];
  tg_fill_tensor(call->out, call->in[1].data);
  for (int d = 0; d < low.count; d++) {
    /* Negative padding cuts elements off either end. */
    __int128 step = (__int128)interior.at[d] + 1, edge = low.at[d];
    __int128 first = edge < 0 ? (step - 1 - edge) / step : 0, start = edge + first * step;
    int64_t size = call->in->type->dims[d], room = call->out->type->dims[d];
    if (first >= size || start >= room) return;
    kept[d] = tg_min(size - (int64_t)first, (int64_t)((room - 1 - start) / step) + 1);
    from.offset += (int64_t)first * from.strides[d];
    to.offset += (int64_t)start * to.strides[d];
    if (kept[d] > 1) to.strides[d] *= (int64_t)step;
  }
  tg_copy_strided((tg_ints){kept, low.count}, &to, &from);
}
