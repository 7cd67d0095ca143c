#include "lower/recognise/match.h"

#include <math.h>

/* Bounds on a pattern, which keep the pass linear. */
constexpr int MAX_PIECES = 64;
constexpr int MAX_DEPTH = 8;

typedef struct pieces {
  int count;
  const tg_value *values[MAX_PIECES];
  int uses[MAX_PIECES];
} pieces;

static bool is_outside(const tg_value *x, tg_values inputs) {
  TG_EACH(input, inputs)
    if (*input == x) return true;
  return !x->op || !x->op->operand_count;
}

static bool count_use(pieces *found, const tg_value *x) {
  int at = 0;
  while (at < found->count && found->values[at] != x) at++;
  if (at == MAX_PIECES) return false;
  if (at == found->count) found->values[found->count++] = x;
  found->uses[at]++;
  return true;
}

bool tg_is_self_contained(const tg_rewriter *r, const tg_value *root, tg_values inputs) {
  pieces found = {.count = 1, .values = {root}};
  for (int at = 0; at < found.count; at++)
    TG_EACH(x, tg_operands(found.values[at]->op))
      if (!is_outside(*x, inputs) && !count_use(&found, *x)) return false;
  const int *uses = r->context;
  for (int at = 1; at < found.count; at++)
    if (found.uses[at] != uses[found.values[at]->id]) return false;
  return true;
}

tg_value *tg_operand_of(const tg_value *x, tg_opcode code, int index) {
  return x && tg_made_by(x, code) ? x->op->operands[index] : nullptr;
}

bool tg_match_number(const tg_value *x, double *number) {
  const tg_tensor *fill = x ? tg_ttnn_fill_of(x) : nullptr;
  if (!fill || !tg_is_computable(x->type->dtype)) return false;
  *number = tg_load_real(x->type->dtype, fill->data, 0);
  return true;
}

bool tg_is_number(const tg_value *x, double number) {
  double found;
  return tg_match_number(x, &found) && found == number;
}

bool tg_is_about(double x, double exact, tg_dtype dtype) {
  return fabs(x - exact) <= ldexp(fabs(exact), -tg_dtypes[dtype].mantissa_bits);
}

/* A `full` that widened the result would be lost with its op. */
static tg_value *beside_number(const tg_value *x, int side, double *number) {
  tg_value *other = x->op->operands[!side];
  return tg_types_equal(other->type, x->type) && tg_match_number(x->op->operands[side], number)
             ? other
             : nullptr;
}

tg_value *tg_match_with_number(const tg_value *x, tg_opcode code, double *number) {
  if (!x || !tg_made_by(x, code)) return nullptr;
  tg_value *other = beside_number(x, 1, number);
  return other ? other : beside_number(x, 0, number);
}

tg_value *tg_match_scaled(const tg_value *x, double *scale) {
  double factor = -1;
  bool divides = tg_made_by(x, TG_OP_TTNN_DIVIDE);
  tg_value *other = divides ? beside_number(x, 1, &factor)
                    : tg_made_by(x, TG_OP_TTNN_NEG)
                        ? x->op->operands[0]
                        : tg_match_with_number(x, TG_OP_TTNN_MULTIPLY, &factor);
  if (!other || !isnormal(factor)) return nullptr;
  *scale = divides ? *scale / factor : *scale * factor;
  return other;
}

static bool is_widening_cast(const tg_value *x, tg_dtype dtype) {
  const tg_value *source = tg_operand_of(x, TG_OP_TTNN_TYPECAST, 0);
  if (!source) return false;
  tg_dtype from = source->type->dtype, to = x->type->dtype;
  return tg_bytes_of(dtype) == 2 &&
         ((from == dtype && to == TG_F32) || (from == TG_F32 && to == dtype));
}

tg_value *tg_skip_reshapes(tg_value *x, tg_dtype dtype) {
  for (int depth = 0; x && depth < MAX_DEPTH; depth++) {
    if (!tg_made_by(x, TG_OP_TTNN_RESHAPE) && !is_widening_cast(x, dtype)) break;
    x = x->op->operands[0];
  }
  return x;
}

tg_value *tg_match_reduction(const tg_value *statistic, tg_value *reduced, tg_opcode code,
                             const tg_type *like, int dim) {
  tg_value *x = tg_operand_of(reduced, code, 0);
  if (!x || !tg_ints_equal(tg_dims(x->type), tg_dims(like)) ||
      !tg_ints_equal(tg_get_ints(reduced->op, TG_KEY_DIM_ARG), TG_INTS(dim)))
    return nullptr;
  int missing = like->rank - statistic->type->rank;
  if (missing < 0) return nullptr;
  for (int d = 0; d < like->rank; d++) {
    int64_t size = d < missing ? 1 : statistic->type->dims[d - missing];
    if (size != (d == dim ? 1 : like->dims[d])) return nullptr;
  }
  return x;
}

static bool add_factors(const tg_rewriter *r, tg_value *x, int depth, tg_product *product) {
  if (!depth || (depth < MAX_DEPTH && tg_is_used_once(r, x))) {
    tg_value *scaled = tg_match_scaled(x, &product->coefficient);
    if (scaled) return add_factors(r, scaled, depth + 1, product);
    if (tg_made_by(x, TG_OP_TTNN_MULTIPLY))
      return add_factors(r, x->op->operands[0], depth + 1, product) &&
             add_factors(r, x->op->operands[1], depth + 1, product);
  }
  if (product->count == TG_MAX_FACTORS) return false;
  product->factors[product->count++] = x;
  return true;
}

bool tg_match_product(const tg_rewriter *r, tg_value *x, tg_product *product) {
  *product = (tg_product){.coefficient = 1};
  return add_factors(r, x, 0, product);
}
