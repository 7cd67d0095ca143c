#include "report/seeding.h"

#include "ir/attr_views.h"
#include "reference/scalar/scalar.h"

#include <stdlib.h>

/* From `low` up to but not including `high`. */
typedef struct range {
  double low, high;
} range;

typedef unsigned short generator[3];

static double draw(range r, generator state) { return r.low + (r.high - r.low) * erand48(state); }

static range domain_of(const tg_op *op, int operand, tg_dtype dtype) {
  const range positive = tg_is_integer(dtype) ? (range){1, 5} : (range){0.5, 2};
  if (dtype == TG_I1) return (range){0, 2};
  switch (op->code) {
  case TG_OP_LOG:
  case TG_OP_LOG_PLUS_ONE:
  case TG_OP_SQRT:
  case TG_OP_RSQRT:
  case TG_OP_POWER:
  case TG_OP_CHLO_LGAMMA:
  case TG_OP_CHLO_DIGAMMA: return positive;
  case TG_OP_CHLO_ACOSH:
  case TG_OP_CHLO_ZETA: return (range){1.5, 4};
  case TG_OP_DIVIDE:
  case TG_OP_REMAINDER:
    if (operand == 1) return positive;
    break;
  case TG_OP_BATCH_NORM_INFERENCE:
  case TG_OP_BATCH_NORM_GRAD:
    if (operand == (op->code == TG_OP_BATCH_NORM_GRAD ? 3 : 4)) return positive; /* the variance */
    break;
  default: break;
  }
  return tg_is_integer(dtype) ? (range){0, 8} : (range){-1, 1};
}

static void seed_indices(const tg_op *op, const tg_tensor *tensor, generator state) {
  tg_indexing numbers = tg_indexing_of(op);
  tg_ints dims = tg_dims(tensor->type), sizes = tg_get_ints(op, TG_KEY_SLICE_SIZES);
  int after = (int)tg_min(numbers.index_vector_dim + 1, dims.count);
  int64_t stride = tg_ints_product((tg_ints){dims.at + after, dims.count - after});
  for (int64_t i = 0, count = tg_element_count(tensor->type); i < count; i++) {
    int64_t d = numbers.index_map.at[i / stride % numbers.index_map.count];
    int64_t starts = tg_operand_type(op, 0)->dims[d] - (sizes.count ? sizes.at[d] - 1 : 0);
    tg_store_bits(tensor->type->dtype, tensor->data, i,
                  (uint64_t)draw((range){0, (double)starts}, state));
  }
}

/* A heavy diagonal makes a matrix positive definite and well conditioned. */
static void weigh_diagonal(const tg_tensor *tensor) {
  int64_t n = tensor->type->dims[tensor->type->rank - 1];
  for (int64_t row = 0; row * n < tg_element_count(tensor->type); row++)
    tg_set_element(tensor, row * n + row % n, (tg_scalar){.z = 2.0 * (double)n});
}

void tg_seed_operand(const tg_op *op, const tg_value *value, const tg_tensor *tensor, int seed) {
  generator state = {0x330E, seed, 0x5EED};
  int operand = 0;
  while (operand < op->operand_count && op->operands[operand] != value) operand++;
  bool indexes = op->code == TG_OP_GATHER || op->code == TG_OP_SCATTER;
  if (indexes && operand == op->result_count) {
    seed_indices(op, tensor, state);
    return;
  }
  tg_dtype dtype = tg_part_dtype(tensor->type->dtype);
  range domain = domain_of(op, operand, dtype);
  for (int64_t i = 0, count = tg_byte_count(tensor->type) / tg_bytes_of(dtype); i < count; i++) {
    double x = draw(domain, state);
    tg_store_scalar(dtype, tensor->data, i,
                    tg_is_float(dtype) ? (tg_scalar){.real = x} : (tg_scalar){.bits = (uint64_t)x});
  }
  if (operand == 0 && (op->code == TG_OP_CHOLESKY || op->code == TG_OP_TRIANGULAR_SOLVE))
    weigh_diagonal(tensor);
}
