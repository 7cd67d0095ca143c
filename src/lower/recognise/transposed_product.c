/* The transpose of a^T @ b is b^T @ a. That is how gradients of weights are written, and the
 * product can then store whole rows. */
#include "lower/recognise/match.h"

/* Whether the permutation swaps the matrices' rows and columns, however `dims` splits each. */
static bool swaps_matrix_dims(tg_ints permutation, tg_ints dims, const tg_type *product) {
  int first = 0, rank = permutation.count;
  while (first < rank && permutation.at[first] == first) first++;
  if (first == rank) return false;
  int split = (int)permutation.at[first];
  for (int d = first; d < rank; d++)
    if (permutation.at[d] != first + (split + d - 2 * first) % (rank - first)) return false;
  return tg_ints_product((tg_ints){dims.at + first, split - first}) ==
             product->dims[product->rank - 2] &&
         tg_ints_product((tg_ints){dims.at + split, rank - split}) ==
             product->dims[product->rank - 1];
}

bool tg_recognise_transposed_product(tg_rewriter *r, const tg_op *op) {
  tg_value *x = op->operands[0], *old = tg_skip_reshapes(x, TG_F32);
  const tg_op *product = tg_made_by(tg_mapped(r, old), TG_OP_TTNN_MATMUL);
  if (!product || !tg_get_int(product, TG_KEY_TRANSPOSE_LHS) ||
      tg_get_int(product, TG_KEY_TRANSPOSE_B) || !tg_is_used_once(r, x) ||
      !tg_is_used_once(r, old) ||
      !swaps_matrix_dims(tg_get_ints(op, TG_KEY_PERMUTATION), tg_dims(x->type),
                         tg_result_type(product)))
    return false;
  tg_builder *b = &r->builder;
  const tg_type *type = tg_result_type(product);
  int64_t dims[TG_MAX_RANK];
  for (int d = 0; d < type->rank; d++) dims[d] = type->dims[tg_swap_last_two(d, type->rank)];
  b->location = product->location;
  tg_value *y = tg_emit(b, TG_OP_TTNN_MATMUL,
                        tg_tensor_type(b->scope, type->dtype, (tg_ints){dims, type->rank}),
                        TG_VALUES(product->operands[1], product->operands[0]));
  tg_set_int(b, y->op, TG_KEY_TRANSPOSE_LHS, true);
  tg_map_value(r, op->results[0], tg_ttnn_reshape(b, y, tg_dims(tg_result_type(op))));
  return true;
}
