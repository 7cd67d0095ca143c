#include "lower/recognise/row_order.h"

tg_row_order tg_own_row_order(const tg_type *softmax) {
  tg_row_order order = {.softmax = softmax};
  for (int d = 0; d < softmax->rank - 1; d++)
    if (softmax->dims[d] != 1) order.dims[order.count++] = d;
  return order;
}

/* Finds which dimension of `shape` each entry of the order is a part of. */
static bool find_owners(const tg_row_order *order, const tg_type *shape, int *owners) {
  int at = 0;
  for (int d = 0; d < shape->rank - 1; d++) {
    int64_t size = 1;
    for (; size < shape->dims[d] && at < order->count; at++) {
      size *= tg_row_order_size(order, at);
      owners[at] = d;
    }
    if (size != shape->dims[d]) return false;
  }
  return at == order->count;
}

bool tg_permute_rows(tg_row_order *order, const tg_op *permute, bool backwards) {
  tg_ints permutation = tg_get_ints(permute, TG_KEY_PERMUTATION);
  int last = permutation.count - 1, owners[TG_MAX_RANK];
  const tg_type *shape = backwards ? tg_result_type(permute) : tg_operand_type(permute, 0);
  if (last < 0 || permutation.at[last] != last || !find_owners(order, shape, owners)) return false;
  tg_row_order old = *order;
  order->count = 0;
  for (int d = 0; d < last; d++) {
    int64_t source = backwards ? tg_ints_find(permutation, d) : permutation.at[d];
    for (int at = 0; at < old.count; at++)
      if (owners[at] == source) order->dims[order->count++] = old.dims[at];
  }
  return true;
}

int64_t tg_common_rows(const tg_row_order *a, const tg_row_order *b) {
  int64_t rows = 1;
  for (int at = 0; at < a->count && a->dims[at] == b->dims[at]; at++)
    rows *= tg_row_order_size(a, at);
  return rows;
}

tg_value *tg_reorder_rows(tg_builder *b, tg_value *x, const tg_type **shape,
                          const tg_row_order *from, const tg_row_order *to) {
  int count = from->count, owners[TG_MAX_RANK], missing = (*shape)->rank - x->type->rank;
  tg_ints old = {from->dims, count};
  if (tg_ints_equal(old, (tg_ints){to->dims, count})) return x;
  if (!find_owners(from, *shape, owners)) return nullptr;
  int64_t sizes[TG_MAX_RANK], order[TG_MAX_RANK], dims[TG_MAX_RANK];
  for (int at = 0; at < count; at++) {
    bool varies = owners[at] >= missing && x->type->dims[owners[at] - missing] != 1;
    sizes[at] = varies ? tg_row_order_size(from, at) : 1;
    order[at] = tg_ints_find(old, to->dims[at]);
    dims[at] = tg_row_order_size(to, at);
  }
  sizes[count] = x->type->rank ? x->type->dims[x->type->rank - 1] : 1;
  order[count] = count;
  dims[count] = (*shape)->dims[(*shape)->rank - 1];
  *shape = tg_tensor_type(b->scope, x->type->dtype, (tg_ints){dims, count + 1});
  x = tg_ttnn_reshape(b, x, (tg_ints){sizes, count + 1});
  return tg_ttnn_permute(b, x, (tg_ints){order, count + 1});
}
