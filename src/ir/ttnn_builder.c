#include "ir/ttnn_builder.h"

static tg_value *emit_view(tg_builder *b, tg_opcode code, tg_value *x, tg_ints dims, tg_key key,
                           tg_ints attribute) {
  tg_value *y = tg_emit(b, code, tg_tensor_type(b->scope, x->type->dtype, dims), TG_VALUES(x));
  tg_set_ints(b, y->op, key, attribute);
  return y;
}

tg_value *tg_ttnn_reshape(tg_builder *b, tg_value *x, tg_ints dims) {
  if (tg_made_by(x, TG_OP_TTNN_RESHAPE)) x = x->op->operands[0];
  if (tg_ints_equal(tg_dims(x->type), dims)) return x;
  return emit_view(b, TG_OP_TTNN_RESHAPE, x, dims, TG_KEY_SHAPE, dims);
}

tg_value *tg_ttnn_permute(tg_builder *b, tg_value *x, tg_ints permutation) {
  const tg_op *earlier = tg_made_by(x, TG_OP_TTNN_PERMUTE);
  int64_t order[TG_MAX_RANK], dims[TG_MAX_RANK];
  bool moves = false;
  for (int d = 0; d < permutation.count; d++) {
    int64_t from = permutation.at[d];
    dims[d] = x->type->dims[from];
    order[d] = earlier ? tg_get_ints(earlier, TG_KEY_PERMUTATION).at[from] : from;
    moves |= order[d] != d;
  }
  if (earlier) x = earlier->operands[0];
  if (!moves) return x;
  return emit_view(b, TG_OP_TTNN_PERMUTE, x, (tg_ints){dims, permutation.count}, TG_KEY_PERMUTATION,
                   (tg_ints){order, permutation.count});
}

/* The size of dimension `d` when `type` is padded in front to `rank`. */
static int64_t aligned_size(const tg_type *type, int rank, int d) {
  return d < rank - type->rank ? 1 : type->dims[d - (rank - type->rank)];
}

tg_value *tg_ttnn_broadcast(tg_builder *b, tg_value *x, tg_ints dims) {
  int64_t sizes[TG_MAX_RANK], repeats[TG_MAX_RANK];
  for (int d = 0; d < dims.count; d++) {
    sizes[d] = aligned_size(x->type, dims.count, d);
    repeats[d] = sizes[d] == dims.at[d] ? 1 : dims.at[d];
  }
  x = tg_ttnn_reshape(b, x, (tg_ints){sizes, dims.count});
  if (tg_ints_equal(tg_dims(x->type), dims)) return x;
  return emit_view(b, TG_OP_TTNN_REPEAT, x, dims, TG_KEY_REPEAT_DIMS,
                   (tg_ints){repeats, dims.count});
}

tg_value *tg_ttnn_slice(tg_builder *b, tg_value *x, int dim, int64_t begin, int64_t end) {
  int rank = x->type->rank;
  if (begin == 0 && end == x->type->dims[dim]) return x;
  int64_t begins[TG_MAX_RANK], ends[TG_MAX_RANK], steps[TG_MAX_RANK], dims[TG_MAX_RANK];
  for (int d = 0; d < rank; d++) {
    begins[d] = d == dim ? begin : 0;
    ends[d] = d == dim ? end : x->type->dims[d];
    steps[d] = 1;
    dims[d] = ends[d] - begins[d];
  }
  tg_value *y = emit_view(b, TG_OP_TTNN_SLICE_STATIC, x, (tg_ints){dims, rank}, TG_KEY_BEGINS,
                          (tg_ints){begins, rank});
  tg_set_ints(b, y->op, TG_KEY_ENDS, (tg_ints){ends, rank});
  tg_set_ints(b, y->op, TG_KEY_STEPS, (tg_ints){steps, rank});
  return y;
}

tg_value *tg_ttnn_typecast(tg_builder *b, tg_value *x, tg_dtype dtype) {
  if (x->type->dtype == dtype) return x;
  return tg_ttnn_elementwise(b, TG_OP_TTNN_TYPECAST, dtype, TG_VALUES(x));
}

tg_value *tg_ttnn_full(tg_builder *b, const tg_type *type, uint64_t bits) {
  tg_tensor fill = {.type = tg_scalar_type(b->scope, type->dtype),
                    .data = TG_NEW(b->scope, uint64_t)};
  tg_store_bits(type->dtype, fill.data, 0, bits);
  tg_value *y = tg_emit(b, TG_OP_TTNN_FULL, type, (tg_values){0});
  tg_set_tensor(b, y->op, TG_KEY_FILL_VALUE, fill);
  return y;
}

tg_value *tg_ttnn_elementwise(tg_builder *b, tg_opcode code, tg_dtype dtype, tg_values operands) {
  int rank = 0;
  TG_EACH(x, operands) rank = (int)tg_max(rank, (*x)->type->rank);
  int64_t dims[TG_MAX_RANK];
  for (int d = 0; d < rank; d++) {
    dims[d] = 1;
    TG_EACH(x, operands)
      if (aligned_size((*x)->type, rank, d) != 1) dims[d] = aligned_size((*x)->type, rank, d);
  }
  return tg_emit(b, code, tg_tensor_type(b->scope, dtype, (tg_ints){dims, rank}), operands);
}
