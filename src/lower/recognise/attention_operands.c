/* Putting the operands of a matched attention in the form that the TTNN op takes. */
#include "lower/recognise/attention.h"

/* The new value of `x` without a scale that lies beneath its views, which goes into `scale`. */
static tg_value *unscaled(const tg_attention_match *a, tg_value *x, int depth, double *scale) {
  if (!x->op || depth == TG_ATTENTION_DEPTH || !tg_is_used_once(a->r, x)) return tg_mapped(a->r, x);
  tg_value *scaled = tg_match_scaled(x, scale);
  if (scaled) return unscaled(a, scaled, depth + 1, scale);
  tg_opcode code = x->op->code;
  if (code != TG_OP_TTNN_RESHAPE && code != TG_OP_TTNN_PERMUTE) return tg_mapped(a->r, x);
  tg_value *source = unscaled(a, x->op->operands[0], depth + 1, scale);
  if (code == TG_OP_TTNN_RESHAPE) return tg_ttnn_reshape(a->b, source, tg_dims(x->type));
  return tg_ttnn_permute(a->b, source, tg_get_ints(x->op, TG_KEY_PERMUTATION));
}

static tg_value *transposed(tg_builder *b, tg_value *x) {
  int64_t order[TG_MAX_RANK];
  for (int d = 0; d < x->type->rank; d++) order[d] = tg_swap_last_two(d, x->type->rank);
  return tg_ttnn_permute(b, x, (tg_ints){order, x->type->rank});
}

/* An operand of `product`, transposed if asked, with a matrix for each of the product's. */
static tg_value *matrices(tg_builder *b, const tg_op *product, tg_value *x, bool transpose) {
  if (transpose) x = transposed(b, x);
  int64_t dims[TG_MAX_RANK];
  int rank = x->type->rank;
  for (int d = 0; d < rank; d++)
    dims[d] = (d < rank - 2 ? tg_result_type(product) : x->type)->dims[d];
  return tg_ttnn_broadcast(b, x, (tg_ints){dims, rank});
}

/* The elements of `x` as [batch, heads, rows, columns], where each head is a matrix of `like`. */
static tg_value *by_head(const tg_attention_match *a, tg_value *x, const tg_value *like) {
  int64_t rows = tg_size_from_end(like->type, 2), width = tg_size_from_end(like->type, 1);
  int64_t heads = tg_element_count(x->type) / (a->batch * rows * width);
  return tg_ttnn_reshape(a->b, x, TG_INTS(a->batch, heads, rows, width));
}

/* A key or a value, with each run of repeated heads given once. */
static tg_value *distinct_heads(const tg_attention_match *a, tg_value *x) {
  tg_value *repeat = tg_skip_reshapes(x, TG_F32), *source = tg_ttnn_unrepeated(repeat);
  int64_t group = tg_element_count(repeat->type) / tg_element_count(source->type), inner = 1;
  int d = repeat->type->rank - 1;
  for (; d >= 0 && source->type->dims[d] == repeat->type->dims[d]; d--)
    inner *= source->type->dims[d];
  const int64_t *dims = x->type->dims;
  bool repeats_heads = d >= 0 && repeat->type->dims[d] == group && inner == dims[2] * dims[3];
  return repeats_heads && dims[1] % group == 0 ? by_head(a, source, x) : x;
}

/* The mask, made to broadcast to [batch, heads, rows, columns]. Each of those four is a run of its
 * dimensions, and stays 1 if the mask is 1 throughout. */
static tg_value *in_four_dims(const tg_attention_match *a, const tg_mask *found) {
  const tg_type *shape = found->shape;
  tg_value *mask = tg_mapped(a->r, found->value);
  mask = tg_reorder_rows(a->b, mask, &shape, &found->order, &a->order);
  if (!mask) return nullptr;
  int64_t full[] = {a->batch, a->heads, a->rows, a->columns}, sizes[4], dims[TG_MAX_RANK];
  int d = shape->rank;
  for (int run = 3; run >= 0; run--) {
    int end = d;
    int64_t size = 1;
    bool varies = false;
    for (; d > 0 && (size < full[run] || !run); d--) {
      size *= shape->dims[d - 1];
      varies |= tg_size_from_end(mask->type, shape->rank - d + 1) != 1;
    }
    if (size != full[run])
      return tg_ttnn_reshape(a->b, tg_ttnn_broadcast(a->b, mask, tg_dims(shape)),
                             (tg_ints){full, 4});
    for (int at = d; at < end; at++) dims[at] = varies ? shape->dims[at] : 1;
    sizes[run] = varies ? size : 1;
  }
  mask = tg_ttnn_broadcast(a->b, mask, (tg_ints){dims, shape->rank});
  return tg_ttnn_reshape(a->b, mask, (tg_ints){sizes, 4});
}

static tg_value *additive_mask(const tg_attention_match *a) {
  tg_value *sum = nullptr;
  for (int i = 0; i < a->scores.addend_count; i++) {
    const tg_mask *addend = &a->scores.addends[i];
    tg_value *x = in_four_dims(a, addend);
    if (!x) return nullptr;
    bool computes = a->scores.addend_count > 1 || addend->scale != 1;
    if (computes && tg_bytes_of(x->type->dtype) == 2) x = tg_ttnn_typecast(a->b, x, TG_F32);
    if (addend->scale != 1)
      x = tg_ttnn_binary(a->b, TG_OP_TTNN_MULTIPLY, x,
                         tg_ttnn_real(a->b, x->type->dtype, addend->scale));
    sum = sum ? tg_ttnn_binary(a->b, TG_OP_TTNN_ADD, sum, x) : x;
  }
  return sum;
}

static tg_value *mask_of(const tg_attention_match *a) {
  if (!a->scores.condition.value || a->is_causal) return additive_mask(a);
  tg_value *keep = in_four_dims(a, &a->scores.condition);
  return keep && a->scores.fills_if_true ? tg_ttnn_unary(a->b, TG_OP_TTNN_LOGICAL_NOT, keep) : keep;
}

static tg_value *query_of(const tg_attention_match *a, double *scale) {
  const tg_op *first = a->scores.product;
  tg_value *x =
      matrices(a->b, first, unscaled(a, first->operands[0], 0, scale), tg_is_transposed(first, 0));
  const tg_type *shape = x->type;
  x = tg_reorder_rows(a->b, x, &shape, &a->scores.order, &a->order);
  if (!x) return nullptr;
  return tg_ttnn_reshape(a->b, x, TG_INTS(a->batch, a->heads, a->rows, tg_size_from_end(shape, 1)));
}

static tg_value *as_second_product(const tg_attention_match *a, tg_value *y) {
  const tg_type *type = tg_result_type(a->second);
  if (!a->side) return tg_ttnn_reshape(a->b, y, tg_dims(type));
  int64_t dims[TG_MAX_RANK];
  for (int d = 0; d < type->rank; d++) dims[d] = type->dims[tg_swap_last_two(d, type->rank)];
  return transposed(a->b, tg_ttnn_reshape(a->b, y, (tg_ints){dims, type->rank}));
}

tg_value *tg_emit_attention(const tg_attention_match *a) {
  tg_builder *b = a->b;
  const tg_op *first = a->scores.product;
  double scale = a->scores.scale;
  tg_value *query = query_of(a, &scale), *mask = mask_of(a);
  bool needs_mask = a->scores.addend_count || (a->scores.condition.value && !a->is_causal);
  if (!query || (needs_mask && !mask)) return nullptr;

  tg_value *key = unscaled(a, first->operands[1], 0, &scale);
  tg_value *value = tg_mapped(a->r, a->second->operands[!a->side]);
  key = matrices(b, first, key, !tg_is_transposed(first, 1));
  value = matrices(b, a->second, value, tg_is_transposed(a->second, !a->side) != a->side);
  key = by_head(a, key, key);
  value = by_head(a, value, value);
  tg_value *keys = distinct_heads(a, key), *values = distinct_heads(a, value);
  bool are_alike = keys->type->dims[1] == values->type->dims[1];
  tg_values operands = TG_VALUES(query, are_alike ? keys : key, are_alike ? values : value, mask);
  operands.count -= !mask;

  tg_ints dims = TG_INTS(a->batch, a->heads, a->rows, value->type->dims[3]);
  tg_value *y = tg_emit(b, TG_OP_TTNN_SCALED_DOT_PRODUCT_ATTENTION,
                        tg_tensor_type(b->scope, a->dtype, dims), operands);
  tg_set_int(b, y->op, TG_KEY_IS_CAUSAL, a->is_causal);
  tg_set_real(b, y->op, TG_KEY_SCALE, scale);
  tg_set_real(b, y->op, TG_KEY_MASK_FILL, a->scores.fill);
  tg_set_int(b, y->op, TG_KEY_ZERO_MASKED_ROWS, a->zero_masked_rows);
  return as_second_product(a, y);
}
