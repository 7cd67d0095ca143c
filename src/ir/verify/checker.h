/* What the rules of the verifier share.
 *
 * A rule checks an op's operands and attributes, works out its results, and hands them to
 * tg_expect_result. So one rule both verifies an op and infers its shapes. Before a rule runs, the
 * op's counts match the op table, and its types are tensors unless the op takes others. */
#pragma once

#include "base/map.h"
#include "ir/graph.h"

#include <inttypes.h>

typedef struct tg_checker {
  tg_scope *scope;
  const tg_op *op;
  const tg_map *functions; /* by name */
  bool refines;            /* inferred sizes are written into the results' types */
} tg_checker;

/* A shape that a rule is working out. */
typedef struct tg_sizes {
  int rank;
  int64_t dims[TG_MAX_RANK];
} tg_sizes;

/* Sets of element types. */
enum {
  TG_BOOLEANS = 1 << TG_BOOLEAN,
  TG_SIGNED_INTEGERS = 1 << TG_SIGNED,
  TG_INTEGERS = TG_SIGNED_INTEGERS | 1 << TG_UNSIGNED,
  TG_FLOATS = 1 << TG_FLOAT,
  TG_COMPLEXES = 1 << TG_COMPLEX,
  TG_INEXACT = TG_FLOATS | TG_COMPLEXES,
  TG_NUMBERS = TG_INTEGERS | TG_INEXACT,
  TG_ALL_ELEMENTS = TG_BOOLEANS | TG_NUMBERS,
};

/* Raises "op name: message". */
[[noreturn]] void tg_reject_op(const tg_checker *c, const char *format, ...) TG_PRINTF(2, 3);

#define TG_REQUIRE(c, condition, ...) ((condition) ? (void)0 : tg_reject_op(c, __VA_ARGS__))

static inline const tg_type *tg_input(const tg_checker *c, int i) {
  return tg_operand_type(c->op, i);
}
/* A quantized type computes as its expressed type. */
static inline tg_dtype tg_element_of(const tg_type *type) {
  return type->quantization ? type->quantization->expressed : type->dtype;
}
static inline bool tg_sizes_agree(int64_t a, int64_t b) {
  return a == b || a == TG_DYNAMIC || b == TG_DYNAMIC;
}
/* Whether `size` may be at most `limit`. */
static inline bool tg_size_fits(int64_t size, int64_t limit) {
  return size <= limit || limit == TG_DYNAMIC;
}
static inline tg_ints tg_sizes_as_ints(const tg_sizes *shape) {
  return (tg_ints){shape->dims, shape->rank};
}
tg_sizes tg_sizes_of(const tg_type *type);
void tg_append_size(const tg_checker *c, tg_sizes *shape, int64_t size);

/* Operands. */
void tg_require_operands(const tg_checker *c, int least, int most);
void tg_require_element(const tg_checker *c, int operand, unsigned set);
void tg_require_same_element(const tg_checker *c, int operand, int other);
void tg_require_rank(const tg_checker *c, int operand, int least, int most);
void tg_require_shape(const tg_checker *c, int operand, tg_ints dims);
/* Dimension `d` of one operand has the size of dimension `other_d` of another. */
void tg_require_same_size(const tg_checker *c, int operand, int64_t d, int other, int64_t other_d);
/* The shape of operands `first` to `end`, which must have one. */
tg_sizes tg_common_shape(const tg_checker *c, int first, int end);

/* Attributes. Each returns the value that it checked. */
int64_t tg_require_int(const tg_checker *c, tg_key key, int64_t low, int64_t high);
tg_ints tg_require_list(const tg_checker *c, tg_key key, int count);
/* A list of distinct dimensions below `rank`. They join the bit set `taken`, and must be new to it.
 */
tg_ints tg_require_dims(const tg_checker *c, tg_key key, int rank, unsigned *taken);
/* Steps, sizes or pads, each at least `low`, and so small that offsets into the first operand that
 * are made from them cannot overflow. */
tg_ints tg_require_steps(const tg_checker *c, tg_key key, int count, int64_t low);
/* The same, but the attribute may be absent. */
void tg_allow_steps(const tg_checker *c, tg_key key, int count, int64_t low);

/* Results. */
void tg_require_results(const tg_checker *c, int count);
void tg_expect_result(const tg_checker *c, int result, tg_dtype element, tg_ints dims);
/* For any kind of type. */
void tg_expect_type(const tg_checker *c, int result, const tg_type *type);
/* The op's one result has the element type of its first operand. */
void tg_expect_shape(const tg_checker *c, tg_ints dims);
static inline tg_dtype tg_declared_element(const tg_checker *c, int result) {
  return tg_element_of(c->op->results[result]->type);
}

/* Rules. A family's function returns false for an op that is not its own. */
bool tg_check_elementwise(const tg_checker *c);
bool tg_check_movement(const tg_checker *c);
bool tg_check_indexing(const tg_checker *c);
bool tg_check_linear_algebra(const tg_checker *c);
bool tg_check_window(const tg_checker *c);
bool tg_check_region_op(const tg_checker *c);
bool tg_check_control(const tg_checker *c);
bool tg_check_sized_by_operands(const tg_checker *c);
bool tg_check_ttnn(const tg_checker *c);

/* Parts of rules that several families use. */
void tg_check_constant(const tg_checker *c);
void tg_check_transpose(const tg_checker *c);
void tg_check_concatenate(const tg_checker *c, tg_key dimension);
void tg_check_slice(const tg_checker *c, tg_key starts, tg_key limits, tg_key strides);
void tg_check_reshape(const tg_checker *c);
/* Region `region` combines two sets of `count` scalars, promoted from the first operands' types. */
const tg_block *tg_check_combiner(const tg_checker *c, int region, int count);
/* Region `region` compares pairs of elements of the first `count` operands. */
void tg_check_comparator(const tg_checker *c, int region, int count);
/* Checks a reduction's inputs, initial values and region, and returns the inputs' shape. */
tg_sizes tg_check_reduction(const tg_checker *c);
void tg_expect_reduced(const tg_checker *c, tg_sizes shape);
/* Dimension `d` of the operand keeps `k` elements, given as values and as indices. */
void tg_expect_top(const tg_checker *c, int64_t d, int64_t k);
/* The TTNN ops of neural networks, which tg_check_ttnn passes on. */
bool tg_check_ttnn_layer(const tg_checker *c);
bool tg_check_card(const tg_checker *c);
