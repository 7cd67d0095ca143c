/* TTNN's elementwise, creation, movement and reduction ops. */
#include "ir/card.h"
#include "ir/verify/checker.h"

static void require_supported_type(const tg_checker *c, const tg_type *type, bool only_moves) {
  TG_REQUIRE(c, tg_is_static(type) && !type->quantization, "%s is dynamic or quantized",
             tg_type_text(c->scope, type));
  TG_REQUIRE(c,
             c->op->code == TG_OP_TTNN_CONSTANT ||
                 (only_moves ? tg_is_movable(type->dtype) : tg_is_computable(type->dtype)),
             "it does not take elements of type %s", tg_dtypes[type->dtype].name);
}

static void require_supported_types(const tg_checker *c, bool only_moves) {
  for (int i = 0; i < c->op->operand_count; i++)
    require_supported_type(c, tg_input(c, i), only_moves);
  for (int i = 0; i < c->op->result_count; i++)
    require_supported_type(c, c->op->results[i]->type, only_moves);
}

static unsigned accepted_elements(tg_opcode code) {
  switch (code) {
  case TG_OP_TTNN_LOGICAL_NOT:
  case TG_OP_TTNN_LOGICAL_AND:
  case TG_OP_TTNN_LOGICAL_OR:
  case TG_OP_TTNN_LOGICAL_XOR:
  case TG_OP_TTNN_WHERE: return TG_BOOLEANS | TG_INTEGERS | TG_FLOATS;
  case TG_OP_TTNN_BITWISE_NOT:
  case TG_OP_TTNN_BITWISE_AND:
  case TG_OP_TTNN_BITWISE_OR:
  case TG_OP_TTNN_BITWISE_XOR:
  case TG_OP_TTNN_LOGICAL_LEFT_SHIFT:
  case TG_OP_TTNN_LOGICAL_RIGHT_SHIFT:
  case TG_OP_TTNN_BITWISE_RIGHT_SHIFT: return TG_INTEGERS;
  case TG_OP_TTNN_ABS:
  case TG_OP_TTNN_SIGN: return TG_SIGNED_INTEGERS | TG_FLOATS;
  case TG_OP_TTNN_NEG:
  case TG_OP_TTNN_RELU:
  case TG_OP_TTNN_ADD:
  case TG_OP_TTNN_MULTIPLY:
  case TG_OP_TTNN_MINIMUM:
  case TG_OP_TTNN_MAXIMUM:
  case TG_OP_TTNN_SUBTRACT:
  case TG_OP_TTNN_DIVIDE:
  case TG_OP_TTNN_FMOD:
  case TG_OP_TTNN_POW_TENSOR: return TG_NUMBERS;
  case TG_OP_TTNN_TYPECAST:
  case TG_OP_TTNN_BITCAST:
  case TG_OP_TTNN_CLAMP_TENSOR:
  case TG_OP_TTNN_EQ:
  case TG_OP_TTNN_NE:
  case TG_OP_TTNN_LT:
  case TG_OP_TTNN_LE:
  case TG_OP_TTNN_GT:
  case TG_OP_TTNN_GE: return TG_ALL_ELEMENTS;
  default: return TG_FLOATS;
  }
}

static tg_dtype result_element(const tg_checker *c, tg_dtype element) {
  tg_dtype declared = tg_declared_element(c, 0);
  switch (c->op->code) {
  case TG_OP_TTNN_BITCAST:
    TG_REQUIRE(c, tg_dtypes[declared].bits == tg_dtypes[element].bits,
               "%s and %s have different widths", tg_dtypes[element].name,
               tg_dtypes[declared].name);
    return declared;
  case TG_OP_TTNN_TYPECAST: return declared;
  /* A card has numbers for truth values. */
  default: return tg_gives_truth(c->op->code) ? declared : element;
  }
}

static tg_sizes broadcast_shape(const tg_checker *c) {
  tg_sizes shape = {};
  for (int i = 0; i < c->op->operand_count; i++)
    while (shape.rank < tg_input(c, i)->rank) tg_append_size(c, &shape, 1);
  for (int i = 0; i < c->op->operand_count; i++) {
    const tg_type *type = tg_input(c, i);
    int64_t *sizes = shape.dims + shape.rank - type->rank;
    for (int d = 0; d < type->rank; d++) {
      if (sizes[d] == 1) sizes[d] = type->dims[d];
      TG_REQUIRE(c, type->dims[d] == 1 || type->dims[d] == sizes[d],
                 "operand %d is %s, which does not broadcast with those before it", i,
                 tg_type_text(c->scope, type));
    }
  }
  return shape;
}

static void check_elementwise(const tg_checker *c) {
  int first = c->op->code == TG_OP_TTNN_WHERE;
  require_supported_types(c, first);
  require_supported_type(c, tg_input(c, 0), false);
  tg_require_element(c, 0, accepted_elements(c->op->code));
  for (int i = first + 1; i < c->op->operand_count; i++) tg_require_same_element(c, i, first);
  tg_sizes shape = broadcast_shape(c);
  tg_expect_result(c, 0, result_element(c, tg_input(c, first)->dtype), tg_sizes_as_ints(&shape));
}

static void require_fill(const tg_checker *c) {
  const tg_tensor *fill = tg_get_tensor(c->op, TG_KEY_FILL_VALUE);
  TG_REQUIRE(c, fill && !fill->type->rank && fill->type->dtype == tg_result_type(c->op)->dtype,
             "fill_value must be a scalar of the result's element type");
}

static void check_arange(const tg_checker *c) {
  const int64_t most = 1LL << 56;
  int64_t start = tg_require_int(c, TG_KEY_START, -most, most);
  int64_t span = tg_require_int(c, TG_KEY_END, -most, most) - start;
  int64_t step = tg_require_int(c, TG_KEY_STEP, -most, most);
  TG_REQUIRE(c, step, "step must not be 0");
  TG_REQUIRE(c, tg_declared_element(c, 0) != TG_I1, "it cannot count in i1");
  int64_t count = step > 0 ? tg_ceil_div(span, step) : tg_ceil_div(-span, -step);
  tg_expect_result(c, 0, tg_declared_element(c, 0), TG_INTS(tg_max(count, 0)));
}

static void check_repeat(const tg_checker *c) {
  tg_sizes shape = tg_sizes_of(tg_input(c, 0));
  tg_ints repeats = tg_require_steps(c, TG_KEY_REPEAT_DIMS, shape.rank, 0);
  for (int d = 0; d < shape.rank; d++) shape.dims[d] *= repeats.at[d];
  tg_expect_shape(c, tg_sizes_as_ints(&shape));
}

static void check_pad(const tg_checker *c) {
  tg_sizes shape = tg_sizes_of(tg_input(c, 0));
  tg_ints padding = tg_require_steps(c, TG_KEY_PADDING, 2 * shape.rank, 0);
  for (int i = 0; i < padding.count; i++) shape.dims[i / 2] += padding.at[i];
  require_fill(c);
  tg_expect_shape(c, tg_sizes_as_ints(&shape));
}

static void check_embedding(const tg_checker *c) {
  const tg_type *indices = tg_input(c, 0), *table = tg_input(c, 1);
  tg_require_element(c, 0, TG_INTEGERS);
  require_supported_type(c, indices, false);
  tg_require_rank(c, 1, 2, 2);
  TG_REQUIRE(c, table->dims[0] || !tg_element_count(indices), "the table has no rows");
  tg_sizes shape = tg_sizes_of(indices);
  tg_append_size(c, &shape, table->dims[1]);
  tg_expect_result(c, 0, table->dtype, tg_sizes_as_ints(&shape));
}

static bool check_movement(const tg_checker *c) {
  switch (c->op->code) {
  case TG_OP_TTNN_CONSTANT: tg_check_constant(c); break;
  case TG_OP_TTNN_FULL: require_fill(c); break;
  case TG_OP_TTNN_PERMUTE: tg_check_transpose(c); break;
  case TG_OP_TTNN_REPEAT: check_repeat(c); break;
  case TG_OP_TTNN_SLICE_STATIC: tg_check_slice(c, TG_KEY_BEGINS, TG_KEY_ENDS, TG_KEY_STEPS); break;
  case TG_OP_TTNN_PAD: check_pad(c); break;
  case TG_OP_TTNN_CONCAT: tg_check_concatenate(c, TG_KEY_DIM); break;
  case TG_OP_TTNN_EMBEDDING: check_embedding(c); break;
  case TG_OP_TTNN_RESHAPE:
    tg_check_reshape(c);
    tg_expect_shape(c, tg_get_ints(c->op, TG_KEY_SHAPE));
    break;
  default: return false;
  }
  return true;
}

static void expect_reduced(const tg_checker *c, unsigned reduced, tg_dtype element) {
  const tg_type *input = tg_input(c, 0);
  tg_sizes shape = {};
  for (int d = 0; d < input->rank; d++)
    if (!(reduced >> d & 1))
      tg_append_size(c, &shape, input->dims[d]);
    else if (tg_get_int(c->op, TG_KEY_KEEP_DIM))
      tg_append_size(c, &shape, 1);
  tg_expect_result(c, 0, element, tg_sizes_as_ints(&shape));
}

static int64_t require_dim(const tg_checker *c) {
  return tg_require_int(c, TG_KEY_DIM, 0, tg_input(c, 0)->rank - 1);
}

static bool check_reduction(const tg_checker *c) {
  unsigned reduced = 0;
  switch (c->op->code) {
  case TG_OP_TTNN_SUM:
  case TG_OP_TTNN_PROD: tg_require_element(c, 0, TG_NUMBERS); [[fallthrough]];
  case TG_OP_TTNN_MAX:
  case TG_OP_TTNN_MIN:
    tg_require_dims(c, TG_KEY_DIM_ARG, tg_input(c, 0)->rank, &reduced);
    expect_reduced(c, reduced, tg_input(c, 0)->dtype);
    break;
  case TG_OP_TTNN_ARGMAX:
    TG_REQUIRE(c, tg_input(c, 0)->dims[require_dim(c)], "the dimension is empty");
    TG_REQUIRE(c, tg_is_integer(tg_declared_element(c, 0)), "the result must be integers");
    expect_reduced(c, 1U << require_dim(c), tg_declared_element(c, 0));
    break;
  case TG_OP_TTNN_CUMSUM:
  case TG_OP_TTNN_CUMPROD:
    tg_require_element(c, 0, TG_NUMBERS);
    require_dim(c);
    tg_expect_shape(c, tg_dims(tg_input(c, 0)));
    break;
  case TG_OP_TTNN_SORT:
    tg_expect_top(c, require_dim(c), tg_input(c, 0)->dims[require_dim(c)]);
    break;
  case TG_OP_TTNN_TOPK: tg_expect_top(c, require_dim(c), tg_get_int(c->op, TG_KEY_K)); break;
  default: return false;
  }
  return true;
}

bool tg_check_ttnn(const tg_checker *c) {
  if (tg_ops[c->op->code].traits & TG_ELEMENTWISE) {
    check_elementwise(c);
    return true;
  }
  require_supported_types(c, true);
  if (check_movement(c) || tg_check_card(c)) return true;
  require_supported_types(c, false);
  if (c->op->code != TG_OP_TTNN_ARANGE) return check_reduction(c) || tg_check_ttnn_layer(c);
  check_arange(c);
  return true;
}
