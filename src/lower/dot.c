/* dot_general, as a matmul of [batch..., rows, depth] by [batch..., depth, columns]. */
#include "base/limits.h"
#include "lower/rules.h"

/* Batches of products with no more multiplications than this are not worth a register tile. */
constexpr int TINY_PRODUCT = 64;

typedef struct factor {
  tg_value *value;
  tg_ints batch, contracted, free;
} factor;

static int64_t size_of(const factor *f, tg_ints dims) {
  int64_t size = 1;
  for (int i = 0; i < dims.count; i++) size *= f->value->type->dims[dims.at[i]];
  return size;
}

/* Batch dimensions that only repeat are left at size 1, as matmul broadcasts them. */
static factor factor_of(tg_rewriter *r, const tg_op *op, int side) {
  tg_value *x = tg_lowered_operand(r, op, side), *source = tg_ttnn_unrepeated(x);
  tg_key batch = side ? TG_KEY_RHS_BATCHING_DIMENSIONS : TG_KEY_LHS_BATCHING_DIMENSIONS;
  tg_key contracted = side ? TG_KEY_RHS_CONTRACTING_DIMENSIONS : TG_KEY_LHS_CONTRACTING_DIMENSIONS;
  factor f = {.batch = tg_get_ints(op, batch), .contracted = tg_get_ints(op, contracted)};
  int64_t dims[TG_MAX_RANK], *free = TG_NEW_ARRAY(r->builder.scope, int64_t, x->type->rank);
  f.free.at = free;
  for (int d = 0; d < x->type->rank; d++) {
    bool is_batch = tg_ints_contain(f.batch, d);
    dims[d] = (is_batch ? source : x)->type->dims[d];
    if (!is_batch && !tg_ints_contain(f.contracted, d)) free[f.free.count++] = d;
  }
  tg_ints shape = {dims, x->type->rank};
  f.value =
      tg_ints_equal(shape, tg_dims(x->type)) ? x : tg_ttnn_broadcast(&r->builder, source, shape);
  return f;
}

/* Whether neighbours in memory lie along the contraction, looking through a permute. */
static bool is_depth_innermost(const factor *f) {
  const tg_op *permute = tg_made_by(f->value, TG_OP_TTNN_PERMUTE);
  for (int at = f->value->type->rank - 1; at >= 0; at--) {
    int d = permute ? tg_ints_find(tg_get_ints(permute, TG_KEY_PERMUTATION), at) : at;
    if (f->value->type->dims[d] > 1 && !tg_ints_contain(f->batch, d))
      return tg_ints_contain(f->contracted, d);
  }
  return true;
}

/* The factor as [batch..., free, depth] or [batch..., depth, free], in `dtype`. */
static tg_value *as_matrices(tg_builder *b, const factor *f, bool depth_last, tg_dtype dtype) {
  tg_ints groups[] = {f->batch, depth_last ? f->free : f->contracted,
                      depth_last ? f->contracted : f->free};
  int64_t order[TG_MAX_RANK], dims[TG_MAX_RANK];
  int count = 0, rank = f->batch.count;
  for (int g = 0; g < 3; g++)
    for (int i = 0; i < groups[g].count; i++) order[count++] = groups[g].at[i];
  for (int d = 0; d < rank; d++) dims[d] = f->value->type->dims[order[d]];
  dims[rank++] = size_of(f, groups[1]);
  dims[rank++] = size_of(f, groups[2]);
  tg_value *x = tg_ttnn_permute(b, f->value, (tg_ints){order, count});
  return tg_ttnn_typecast(b, tg_ttnn_reshape(b, x, (tg_ints){dims, rank}), dtype);
}

static tg_value *matmul(tg_builder *b, const factor *lhs, const factor *rhs, tg_dtype operands,
                        tg_dtype result) {
  bool transpose_a = !is_depth_innermost(lhs), transpose_b = is_depth_innermost(rhs);
  tg_value *x = as_matrices(b, lhs, !transpose_a, operands);
  tg_value *y = as_matrices(b, rhs, transpose_b, operands);
  int64_t dims[TG_MAX_RANK];
  int rank = lhs->batch.count;
  for (int d = 0; d < rank; d++) dims[d] = tg_max(x->type->dims[d], y->type->dims[d]);
  dims[rank++] = size_of(lhs, lhs->free);
  dims[rank++] = size_of(rhs, rhs->free);
  const tg_type *type = tg_tensor_type(b->scope, result, (tg_ints){dims, rank});
  tg_value *product = tg_emit(b, TG_OP_TTNN_MATMUL, type, TG_VALUES(x, y));
  tg_set_int(b, product->op, TG_KEY_TRANSPOSE_LHS, transpose_a);
  tg_set_int(b, product->op, TG_KEY_TRANSPOSE_B, transpose_b);
  return product;
}

static tg_value *with_unit_dim(tg_builder *b, tg_value *x, int at) {
  int64_t positions[TG_MAX_RANK];
  for (int d = 0; d < x->type->rank; d++) positions[d] = d + (d >= at);
  return tg_ttnn_place(b, x, (tg_ints){positions, x->type->rank}, x->type->rank + 1);
}

/* Multiplies over [batch..., rows, columns, depth] or [batch..., rows, depth, columns], whichever
 * suits the right factor, and sums. */
static tg_value *sum_of_products(tg_builder *b, const factor *lhs, const factor *rhs,
                                 tg_dtype dtype) {
  int rows = lhs->batch.count;
  bool depth_last = is_depth_innermost(rhs) && size_of(rhs, rhs->contracted) > 1;
  tg_value *x = with_unit_dim(b, as_matrices(b, lhs, true, dtype), rows + 2 - depth_last);
  tg_value *y = with_unit_dim(b, as_matrices(b, rhs, depth_last, dtype), rows);
  bool logical = dtype == TG_I1;
  tg_value *products = tg_ttnn_binary(b, tg_elementwise_twin(TG_OP_MULTIPLY, dtype), x, y);
  return tg_ttnn_reduce(b, logical ? TG_OP_TTNN_MAX : TG_OP_TTNN_SUM, products,
                        TG_INTS(rows + 1 + depth_last), false);
}

/* The type to accumulate in: the result's, but no float is narrowed before it is multiplied. */
static tg_dtype accumulator_of(tg_dtype lhs, tg_dtype rhs, tg_dtype result) {
  if (lhs == TG_F64 || rhs == TG_F64 || result == TG_F64) return TG_F64;
  return tg_is_float(lhs) || tg_is_float(rhs) || tg_is_float(result) ? TG_F32 : result;
}

/* NULL if its products are too many to have a type. */
static tg_value *contract(tg_builder *b, const factor *lhs, const factor *rhs,
                          const tg_type *type) {
  tg_dtype left = lhs->value->type->dtype, right = rhs->value->type->dtype;
  tg_dtype accumulator = accumulator_of(left, right, type->dtype);
  int64_t rows = size_of(lhs, lhs->free), columns = size_of(rhs, rhs->free);
  int64_t depth = size_of(lhs, lhs->contracted), count = tg_element_count(type);
  bool is_tiny = depth == 1 || rows * columns == 1 ||
                 (count > rows * columns && rows * columns <= TINY_PRODUCT / depth);
  if (!is_tiny && left == right && tg_ttnn_matmul_takes(left, type->dtype))
    return matmul(b, lhs, rhs, left, type->dtype);
  if (!is_tiny && tg_is_float(accumulator)) return matmul(b, lhs, rhs, accumulator, accumulator);
  if (count > TG_MAX_TENSOR_BYTES / tg_bytes_of(accumulator) / depth) return nullptr;
  return sum_of_products(b, lhs, rhs, accumulator);
}

bool tg_lower_dot(tg_rewriter *r, const tg_op *op) {
  tg_builder *b = &r->builder;
  const tg_type *type = tg_result_type(op);
  if (!tg_is_computable(tg_operand_type(op, 0)->dtype) ||
      !tg_is_computable(tg_operand_type(op, 1)->dtype) || !tg_is_computable(type->dtype))
    return false;
  if (!tg_element_count(tg_operand_type(op, 0)))
    return tg_lower_to(r, op, tg_ttnn_full(b, type, 0));
  factor lhs = factor_of(r, op, 0), rhs = factor_of(r, op, 1);
  if (lhs.batch.count + 3 > TG_MAX_RANK) return false;
  tg_value *product = contract(b, &lhs, &rhs, type);
  if (!product) return false;
  int64_t dims[TG_MAX_RANK];
  for (int d = 0; d < type->rank; d++)
    dims[d] = (d < lhs.batch.count ? product->type : type)->dims[d];
  product =
      tg_ttnn_reshape(b, tg_ttnn_typecast(b, product, type->dtype), (tg_ints){dims, type->rank});
  return tg_lower_to(r, op, tg_ttnn_broadcast(b, product, tg_dims(type)));
}
