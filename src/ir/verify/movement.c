/* Ops that make tensors from nothing, or rearrange their elements. */
#include "ir/verify/checker.h"

#include <stdckdint.h>

static void require_static_result(const tg_checker *c, int result) {
  TG_REQUIRE(c, tg_is_static(c->op->results[result]->type), "result %d must have a static shape",
             result);
}

void tg_check_constant(const tg_checker *c) {
  const tg_tensor *value = tg_get_tensor(c->op, TG_KEY_VALUE);
  const tg_type *type = tg_result_type(c->op);
  TG_REQUIRE(c, value, "it has no value");
  require_static_result(c, 0);
  TG_REQUIRE(
      c, value->type->dtype == type->dtype && tg_ints_equal(tg_dims(value->type), tg_dims(type)),
      "the value is %s, but the result is %s", tg_type_text(c->scope, value->type),
      tg_type_text(c->scope, type));
}

static void check_iota(const tg_checker *c) {
  require_static_result(c, 0);
  tg_require_int(c, TG_KEY_IOTA_DIMENSION, 0, tg_result_type(c->op)->rank - 1);
  TG_REQUIRE(c, tg_result_type(c->op)->dtype != TG_I1, "it cannot count in i1");
}

static void check_broadcast(const tg_checker *c) {
  const tg_type *from = tg_input(c, 0), *to = tg_result_type(c->op);
  require_static_result(c, 0);
  tg_require_list(c, TG_KEY_BROADCAST_DIMENSIONS, from->rank);
  tg_ints placement = tg_require_dims(c, TG_KEY_BROADCAST_DIMENSIONS, to->rank, &(unsigned){});
  for (int d = 0; d < from->rank; d++)
    TG_REQUIRE(c, from->dims[d] == 1 || tg_sizes_agree(from->dims[d], to->dims[placement.at[d]]),
               "dimension %d of %s cannot become dimension %" PRId64 " of %s", d,
               tg_type_text(c->scope, from), placement.at[d], tg_type_text(c->scope, to));
  tg_expect_shape(c, tg_dims(to));
}

void tg_check_reshape(const tg_checker *c) {
  const tg_type *from = tg_input(c, 0), *to = tg_result_type(c->op);
  require_static_result(c, 0);
  TG_REQUIRE(c, !tg_is_static(from) || tg_element_count(from) == tg_element_count(to),
             "%s and %s have different numbers of elements", tg_type_text(c->scope, from),
             tg_type_text(c->scope, to));
  tg_expect_shape(c, tg_dims(to));
}

void tg_check_transpose(const tg_checker *c) {
  const tg_type *from = tg_input(c, 0);
  tg_require_list(c, TG_KEY_PERMUTATION, from->rank);
  tg_ints order = tg_require_dims(c, TG_KEY_PERMUTATION, from->rank, &(unsigned){});
  tg_sizes shape = {.rank = from->rank};
  for (int d = 0; d < from->rank; d++) shape.dims[d] = from->dims[order.at[d]];
  tg_expect_shape(c, tg_sizes_as_ints(&shape));
}

void tg_check_slice(const tg_checker *c, tg_key starts, tg_key limits, tg_key strides) {
  tg_sizes shape = tg_sizes_of(tg_input(c, 0));
  tg_ints start = tg_require_list(c, starts, shape.rank);
  tg_ints limit = tg_require_list(c, limits, shape.rank);
  tg_ints stride = tg_require_steps(c, strides, shape.rank, 1);
  for (int d = 0; d < shape.rank; d++) {
    TG_REQUIRE(c,
               start.at[d] >= 0 && start.at[d] <= limit.at[d] &&
                   tg_size_fits(limit.at[d], shape.dims[d]),
               "%" PRId64 ":%" PRId64 " is not a range in dimension %d of %s", start.at[d],
               limit.at[d], d, tg_type_text(c->scope, tg_input(c, 0)));
    int64_t span = limit.at[d] - start.at[d];
    shape.dims[d] = span ? (span - 1) / stride.at[d] + 1 : 0;
  }
  tg_expect_shape(c, tg_sizes_as_ints(&shape));
}

void tg_check_concatenate(const tg_checker *c, tg_key dimension) {
  tg_require_operands(c, 1, INT32_MAX);
  tg_sizes shape = tg_sizes_of(tg_input(c, 0));
  int64_t along = tg_require_int(c, dimension, 0, shape.rank - 1), total = shape.dims[along];
  shape.dims[along] = TG_DYNAMIC;
  for (int i = 1; i < c->op->operand_count; i++) {
    tg_require_same_element(c, i, 0);
    tg_require_shape(c, i, tg_sizes_as_ints(&shape));
    int64_t size = tg_input(c, i)->dims[along];
    if (size == TG_DYNAMIC) total = TG_DYNAMIC;
    TG_REQUIRE(c, total == TG_DYNAMIC || !ckd_add(&total, total, size), "the result is too large");
  }
  shape.dims[along] = total;
  tg_expect_shape(c, tg_sizes_as_ints(&shape));
}

static void check_pad(const tg_checker *c) {
  tg_sizes shape = tg_sizes_of(tg_input(c, 0));
  tg_require_same_element(c, 1, 0);
  tg_require_rank(c, 1, 0, 0);
  tg_ints low = tg_require_steps(c, TG_KEY_EDGE_PADDING_LOW, shape.rank, INT64_MIN);
  tg_ints high = tg_require_steps(c, TG_KEY_EDGE_PADDING_HIGH, shape.rank, INT64_MIN);
  tg_ints interior = tg_require_steps(c, TG_KEY_INTERIOR_PADDING, shape.rank, 0);
  for (int d = 0; d < shape.rank; d++) {
    if (shape.dims[d] == TG_DYNAMIC) continue;
    shape.dims[d] += low.at[d] + high.at[d] + tg_max(shape.dims[d] - 1, 0) * interior.at[d];
    TG_REQUIRE(c, shape.dims[d] >= 0, "the padding leaves dimension %d with a negative size", d);
  }
  tg_expect_shape(c, tg_sizes_as_ints(&shape));
}

static void check_bitcast(const tg_checker *c) {
  tg_dtype from = tg_input(c, 0)->dtype, to = tg_result_type(c->op)->dtype;
  int from_bits = tg_dtypes[from].bits, to_bits = tg_dtypes[to].bits;
  TG_REQUIRE(c,
             tg_is_complex(from) == tg_is_complex(to) &&
                 (from_bits % to_bits == 0 || to_bits % from_bits == 0),
             "the bits of %s cannot be read as %s", tg_dtypes[from].name, tg_dtypes[to].name);
  tg_sizes shape = tg_sizes_of(tg_input(c, 0));
  if (to_bits < from_bits) tg_append_size(c, &shape, from_bits / to_bits);
  if (to_bits > from_bits) {
    TG_REQUIRE(c, shape.rank && tg_sizes_agree(shape.dims[shape.rank - 1], to_bits / from_bits),
               "the operand's last dimension must have size %d", to_bits / from_bits);
    shape.rank--;
  }
  tg_expect_result(c, 0, tg_declared_element(c, 0), tg_sizes_as_ints(&shape));
}

static void check_random_bits(const tg_checker *c) {
  int64_t algorithm = tg_require_int(c, TG_KEY_RNG_ALGORITHM, TG_RNG_DEFAULT, TG_RNG_PHILOX);
  const tg_type *state = tg_input(c, 0);
  int64_t most = algorithm == TG_RNG_THREE_FRY ? 2 : 3;
  TG_REQUIRE(c,
             state->dtype == TG_U64 && state->rank == 1 &&
                 (state->dims[0] == TG_DYNAMIC || (state->dims[0] >= 2 && state->dims[0] <= most)),
             "the state is %s, but must be 2%s elements of ui64", tg_type_text(c->scope, state),
             most == 3 ? " or 3" : "");
  tg_expect_type(c, 0, state);
  require_static_result(c, 1);
  tg_dtype output = tg_declared_element(c, 1);
  TG_REQUIRE(c, tg_is_integer(output) || tg_is_float(output), "it gives integers or floats");
}

/* One participant's share is the whole operand, so the sizes are left to tg_normalise. */
static void check_collective(const tg_checker *c) {
  tg_require_operands(c, 1, INT32_MAX);
  tg_require_results(c, c->op->operand_count);
  if (c->op->regions.count) tg_check_combiner(c, 0, 1);
  for (int i = 0; i < c->op->operand_count; i++) {
    const tg_type *declared = c->op->results[i]->type;
    tg_require_rank(c, i, declared->rank, declared->rank);
    if (!c->op->regions.count)
      tg_expect_result(c, i, tg_element_of(tg_input(c, i)), tg_dims(declared));
  }
}

bool tg_check_movement(const tg_checker *c) {
  switch (c->op->code) {
  case TG_OP_CONSTANT: tg_check_constant(c); break;
  case TG_OP_IOTA: check_iota(c); break;
  case TG_OP_BROADCAST_IN_DIM: check_broadcast(c); break;
  case TG_OP_RESHAPE: tg_check_reshape(c); break;
  case TG_OP_TRANSPOSE: tg_check_transpose(c); break;
  case TG_OP_CONCATENATE: tg_check_concatenate(c, TG_KEY_DIMENSION); break;
  case TG_OP_PAD: check_pad(c); break;
  case TG_OP_BITCAST_CONVERT: check_bitcast(c); break;
  case TG_OP_RNG_BIT_GENERATOR: check_random_bits(c); break;
  case TG_OP_SLICE:
    tg_check_slice(c, TG_KEY_START_INDICES, TG_KEY_LIMIT_INDICES, TG_KEY_STRIDES);
    break;
  case TG_OP_REVERSE:
    tg_require_dims(c, TG_KEY_DIMENSIONS, tg_input(c, 0)->rank, &(unsigned){});
    tg_expect_shape(c, tg_dims(tg_input(c, 0)));
    break;
  case TG_OP_GET_DIMENSION_SIZE:
    tg_require_int(c, TG_KEY_DIMENSION, 0, tg_input(c, 0)->rank - 1);
    tg_expect_result(c, 0, TG_I32, (tg_ints){});
    break;
  case TG_OP_PARTITION_ID:
  case TG_OP_REPLICA_ID: tg_expect_result(c, 0, TG_U32, (tg_ints){}); break;
  case TG_OP_ALL_GATHER:
  case TG_OP_ALL_REDUCE:
  case TG_OP_ALL_TO_ALL:
  case TG_OP_COLLECTIVE_BROADCAST:
  case TG_OP_COLLECTIVE_PERMUTE:
  case TG_OP_REDUCE_SCATTER: check_collective(c); break;
  default: return false;
  }
  return true;
}
