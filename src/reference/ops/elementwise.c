/* Ops that make each element from the operands' elements at the same index. */
#include "reference/call.h"
#include "reference/view.h"

#include <string.h>

/* Select and clamp let some operands be scalars. */
static int64_t index_in(const tg_tensor *operand, int64_t index) {
  return operand->type->rank ? index : 0;
}

void tg_eval_elementwise(const tg_call *call) {
  const tg_tensor *x = call->in, *y = &call->in[call->op->operand_count - 1];
  tg_dtype from = x->type->dtype, to = call->out->type->dtype;
  for (int64_t i = 0, count = tg_element_count(x->type); i < count; i++) {
    tg_scalar result = tg_scalar_op(call->op->code, from, tg_element(x, i), tg_element(y, i));
    tg_set_element(call->out, i, from == to ? result : tg_convert_scalar(from, to, result));
  }
}

void tg_eval_select(const tg_call *call) {
  const uint8_t *predicate = call->in[0].data;
  int bytes = tg_bytes_of(call->out->type->dtype);
  for (int64_t i = 0, count = tg_element_count(call->out->type); i < count; i++) {
    const tg_tensor *chosen = &call->in[predicate[index_in(call->in, i)] ? 1 : 2];
    memcpy(tg_address(call->out, i), tg_address(chosen, i), bytes);
  }
}

void tg_eval_clamp(const tg_call *call) {
  const tg_tensor *low = &call->in[0], *x = &call->in[1], *high = &call->in[2];
  tg_dtype dtype = x->type->dtype;
  for (int64_t i = 0, count = tg_element_count(x->type); i < count; i++) {
    tg_scalar raised =
        tg_scalar_op(TG_OP_MAXIMUM, dtype, tg_element(x, i), tg_element(low, index_in(low, i)));
    tg_set_element(call->out, i,
                   tg_scalar_op(TG_OP_MINIMUM, dtype, raised, tg_element(high, index_in(high, i))));
  }
}

static tg_scalar order_key(const tg_tensor *tensor, int64_t index) {
  return (tg_scalar){.integer = tg_order_key(tensor->type->dtype, tensor->data, index)};
}

void tg_eval_compare(const tg_call *call) {
  const tg_tensor *x = &call->in[0], *y = &call->in[1];
  tg_dtype dtype = x->type->dtype;
  tg_direction direction = tg_get_int(call->op, TG_KEY_COMPARISON_DIRECTION);
  bool total =
      tg_is_float(dtype) && tg_get_int(call->op, TG_KEY_COMPARE_TYPE) == TG_COMPARE_TOTALORDER;
  uint8_t *result = call->out->data;
  for (int64_t i = 0, count = tg_element_count(x->type); i < count; i++)
    result[i] = total ? tg_compare_scalars(direction, TG_I64, order_key(x, i), order_key(y, i))
                      : tg_compare_scalars(direction, dtype, tg_element(x, i), tg_element(y, i));
}

void tg_eval_convert(const tg_call *call) {
  for (int64_t i = 0, count = tg_element_count(call->out->type); i < count; i++)
    tg_set_element(call->out, i, tg_element_as(call->out->type->dtype, call->in, i));
}

void tg_eval_complex(const tg_call *call) {
  tg_dtype part = call->in->type->dtype;
  for (int64_t i = 0, count = 2 * tg_element_count(call->out->type); i < count; i++)
    tg_store_bits(part, call->out->data, i, tg_load_bits(part, call->in[i % 2].data, i / 2));
}

void tg_eval_next_after(const tg_call *call) {
  tg_dtype dtype = call->out->type->dtype;
  for (int64_t i = 0, count = tg_element_count(call->out->type); i < count; i++)
    tg_store_bits(dtype, call->out->data, i,
                  tg_next_after_bits(dtype, tg_load_bits(dtype, call->in[0].data, i),
                                     tg_load_bits(dtype, call->in[1].data, i)));
}

void tg_eval_reduce_precision(const tg_call *call) {
  tg_dtype dtype = call->out->type->dtype;
  int64_t exponent = tg_get_int(call->op, TG_KEY_EXPONENT_BITS);
  int64_t mantissa = tg_get_int(call->op, TG_KEY_MANTISSA_BITS);
  for (int64_t i = 0, count = tg_element_count(call->out->type); i < count; i++) {
    uint64_t bits = tg_load_bits(dtype, call->in->data, i);
    tg_store_bits(dtype, call->out->data, i,
                  tg_reduce_precision_bits(dtype, bits, exponent, mantissa));
  }
}

/* The bits of all elements form one little-endian stream, which narrow types hold unpacked. */
void tg_eval_bitcast_convert(const tg_call *call) {
  int64_t from = tg_min(tg_dtypes[call->in->type->dtype].bits, 8);
  int64_t to = tg_min(tg_dtypes[call->out->type->dtype].bits, 8);
  if (from == to) {
    tg_copy_tensor(call->out, call->in);
    return;
  }
  const uint8_t *source = call->in->data;
  int64_t bytes = tg_byte_count(call->out->type);
  uint8_t *target = memset(call->out->data, 0, bytes);
  for (int64_t bit = 0; bit < bytes * to; bit++)
    target[bit / to] |= (source[bit / from] >> bit % from & 1) << bit % to;
}
