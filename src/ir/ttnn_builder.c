#include "ir/ttnn_builder.h"

static tg_value *emit_shaped(tg_builder *b, tg_opcode code, tg_value *x, tg_ints dims, tg_key key,
                             tg_ints attribute) {
  const tg_type *type = tg_tensor_type(b->scope, x->type->dtype, dims);
  tg_value *y = tg_emit(b, code, type, TG_VALUES(x));
  tg_set_ints(b, y->op, key, attribute);
  return y;
}

/* Any view of a `full` is another. */
static tg_value *refill(tg_builder *b, const tg_value *full, tg_ints dims) {
  tg_dtype dtype = full->type->dtype;
  return tg_ttnn_full(b, tg_tensor_type(b->scope, dtype, dims),
                      tg_load_bits(dtype, tg_ttnn_fill_of(full)->data, 0));
}

tg_value *tg_ttnn_reshape(tg_builder *b, tg_value *x, tg_ints dims) {
  if (tg_ints_equal(tg_dims(x->type), dims)) return x;
  if (tg_made_by(x, TG_OP_TTNN_RESHAPE)) x = x->op->operands[0];
  if (tg_ints_equal(tg_dims(x->type), dims)) return x;
  if (tg_ttnn_fill_of(x)) return refill(b, x, dims);
  return emit_shaped(b, TG_OP_TTNN_RESHAPE, x, dims, TG_KEY_SHAPE, dims);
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
  if (tg_ttnn_fill_of(x)) return refill(b, x, (tg_ints){dims, permutation.count});
  return emit_shaped(b, TG_OP_TTNN_PERMUTE, x, (tg_ints){dims, permutation.count},
                     TG_KEY_PERMUTATION, (tg_ints){order, permutation.count});
}

/* The size of dimension `d` when `type` is padded in front to `rank`. */
static int64_t aligned_size(const tg_type *type, int rank, int d) {
  return d < rank - type->rank ? 1 : type->dims[d - (rank - type->rank)];
}

tg_value *tg_ttnn_broadcast(tg_builder *b, tg_value *x, tg_ints dims) {
  if (tg_ints_equal(tg_dims(x->type), dims)) return x;
  if (tg_ttnn_fill_of(x)) return refill(b, x, dims);
  x = tg_ttnn_unrepeated(x);
  int64_t sizes[TG_MAX_RANK], repeats[TG_MAX_RANK];
  for (int d = 0; d < dims.count; d++) {
    sizes[d] = aligned_size(x->type, dims.count, d);
    repeats[d] = sizes[d] == dims.at[d] ? 1 : dims.at[d];
  }
  x = tg_ttnn_reshape(b, x, (tg_ints){sizes, dims.count});
  if (tg_ints_equal(tg_dims(x->type), dims)) return x;
  return emit_shaped(b, TG_OP_TTNN_REPEAT, x, dims, TG_KEY_REPEAT_DIMS,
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
  tg_value *y = emit_shaped(b, TG_OP_TTNN_SLICE_STATIC, x, (tg_ints){dims, rank}, TG_KEY_BEGINS,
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
  tg_value *y = tg_emit(b, TG_OP_TTNN_FULL, type, (tg_values){});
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

tg_value *tg_ttnn_unary(tg_builder *b, tg_opcode code, tg_value *x) {
  return tg_ttnn_elementwise(b, code, x->type->dtype, TG_VALUES(x));
}

tg_value *tg_ttnn_binary(tg_builder *b, tg_opcode code, tg_value *x, tg_value *y) {
  return tg_ttnn_elementwise(b, code, x->type->dtype, TG_VALUES(x, y));
}

tg_value *tg_ttnn_real(tg_builder *b, tg_dtype dtype, double value) {
  return tg_ttnn_full(b, tg_scalar_type(b->scope, dtype), tg_encode_float(dtype, value));
}

tg_value *tg_ttnn_integer(tg_builder *b, tg_dtype dtype, int64_t value) {
  return tg_ttnn_full(b, tg_scalar_type(b->scope, dtype), (uint64_t)value);
}

tg_value *tg_ttnn_arange(tg_builder *b, tg_dtype dtype, int64_t count) {
  const tg_type *type = tg_tensor_type(b->scope, dtype, TG_INTS(count));
  tg_value *y = tg_emit(b, TG_OP_TTNN_ARANGE, type, (tg_values){});
  tg_set_int(b, y->op, TG_KEY_START, 0);
  tg_set_int(b, y->op, TG_KEY_END, count);
  tg_set_int(b, y->op, TG_KEY_STEP, 1);
  return y;
}

tg_value *tg_ttnn_reduce(tg_builder *b, tg_opcode code, tg_value *x, tg_ints dims, bool keep_dim) {
  int64_t sizes[TG_MAX_RANK], sorted[TG_MAX_RANK];
  int rank = 0, count = 0;
  for (int d = 0; d < x->type->rank; d++) {
    bool reduced = tg_ints_contain(dims, d);
    if (reduced) sorted[count++] = d;
    if (!reduced || keep_dim) sizes[rank++] = reduced ? 1 : x->type->dims[d];
  }
  if (!count) return x;
  tg_value *y =
      emit_shaped(b, code, x, (tg_ints){sizes, rank}, TG_KEY_DIM_ARG, (tg_ints){sorted, count});
  tg_set_int(b, y->op, TG_KEY_KEEP_DIM, keep_dim);
  return y;
}

tg_value *tg_ttnn_place(tg_builder *b, tg_value *x, tg_ints positions, int rank) {
  int64_t order[TG_MAX_RANK], dims[TG_MAX_RANK];
  int count = 0;
  for (int d = 0; d < rank; d++) {
    int from = tg_ints_find(positions, d);
    dims[d] = from < 0 ? 1 : x->type->dims[from];
    if (from >= 0) order[count++] = from;
  }
  x = tg_ttnn_permute(b, x, (tg_ints){order, count});
  return tg_ttnn_reshape(b, x, (tg_ints){dims, rank});
}

tg_value *tg_ttnn_unrepeated(tg_value *x) {
  if (!tg_made_by(x, TG_OP_TTNN_REPEAT)) return x;
  tg_value *source = x->op->operands[0];
  for (int d = 0; d < x->type->rank; d++)
    if (source->type->dims[d] != 1 && source->type->dims[d] != x->type->dims[d]) return x;
  return source;
}

const tg_tensor *tg_ttnn_fill_of(const tg_value *x) {
  return tg_made_by(x, TG_OP_TTNN_FULL) ? tg_get_tensor(x->op, TG_KEY_FILL_VALUE) : nullptr;
}

bool tg_ttnn_matmul_takes(tg_dtype operands, tg_dtype result) {
  if (operands == TG_I8) return result == TG_I32;
  if (operands == TG_BF16 || operands == TG_F16) return result == operands || result == TG_F32;
  return (operands == TG_F32 || operands == TG_F64) && result == operands;
}
