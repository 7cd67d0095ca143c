/* Bounds on the ops that combine many elements in any order: reductions, scatters and products.
 * The op itself, run on facts about its operands' elements, gives the facts about its results. */
#include "reference/scalar/scalar.h"
#include "support/random/bounds.h"

#include <float.h>

typedef struct accumulation {
  tg_scope *scope;
  const tg_op *op;
  const bounded *in;
  tg_opcode combiner; /* TG_OP_ADD for a dot or a convolution */
} accumulation;

typedef double fact(interval x);

static double *apply(const accumulation *a, tg_opcode combiner, fact *of) {
  void *data[3] = {};
  for (int i = 0; i < a->op->operand_count; i++) {
    if (is_index_operand(a->op, i)) continue;
    const tg_type *type = tg_operand_type(a->op, i);
    int64_t count = tg_element_count(type);
    double *facts = data[i] = tg_allocate_data(a->scope, count * sizeof(double));
    for (int64_t k = 0; k < count; k++) {
      interval x = a->in[i].bounds[k];
      /* A bf16 product may take subnormals as zeros. */
      if (type->dtype == TG_BF16 && !a->op->regions.count) {
        if (x.low > 0 && x.low < FLT_MIN) x.low = 0;
        if (x.high < 0 && x.high > -FLT_MIN) x.high = -0.0;
      }
      facts[k] = of(x);
    }
  }
  return evaluate_as(a->scope, a->op, a->in, TG_F64, data, combiner);
}

static double low_end(interval x) { return x.low; }
static double high_end(interval x) { return x.high; }
static double middle(interval x) { return x.low == x.high ? x.low : x.low / 2 + x.high / 2; }
static double finite_or_zero(double x) { return isfinite(x) ? x : 0; }
static double middle_size(interval x) { return finite_or_zero(fabs(middle(x))); }
static double greatest_size(interval x) { return finite_or_zero(fmax(fabs(x.low), fabs(x.high))); }
static double growth(interval x) { return fmax(greatest_size(x), 1); }

static double shrinkage(interval x) {
  if (x.low == 0 && x.high == 0) return 1;
  return x.low <= 0 && x.high >= 0 ? 0 : fmin(fmin(fabs(x.low), fabs(x.high)), 1);
}

/* These give 1 for an element that passes their test, or else a NaN, which spreads. */
static double if_not_open(interval x) { return is_open(x) ? NAN : 1; }
static double if_bounded(interval x) { return is_point(x) || isfinite(x.high - x.low) ? 1 : NAN; }
static double if_whole(interval x) { return x.low == x.high && x.low == rint(x.low) ? 1 : NAN; }
static double if_sign_known(interval x) {
  return x.low < x.high && x.low <= 0 && x.high >= 0 ? NAN : 1;
}

static void bound_order_free(const accumulation *a, const bounded *out) {
  bool is_float = tg_is_float(out->reference.type->dtype);
  const double *known = apply(a, TG_OP_ADD, if_not_open);
  const double *low = is_float ? apply(a, a->combiner, low_end) : nullptr;
  const double *high = is_float ? apply(a, a->combiner, high_end) : nullptr;
  for (int64_t i = 0, count = tg_element_count(out->reference.type); i < count; i++)
    out->bounds[i] = isnan(known[i]) ? OPEN : is_float ? (interval){low[i], high[i]} : (interval){};
}

/* The arithmetic that partial results are held in. Scatters and short folds may round each. */
typedef struct precision {
  double epsilon, smallest, largest;
} precision;

static precision precision_of(const tg_op *op, double terms) {
  tg_dtype dtype = tg_result_type(op)->dtype;
  bool rounds_each = op->code == TG_OP_SCATTER || (op->regions.count && terms <= TG_SHORT_SUM + 1);
  if (dtype != TG_F64 && !rounds_each) dtype = TG_F32;
  const tg_dtype_info *format = &tg_dtypes[dtype];
  return (precision){ldexp(1, -format->mantissa_bits), ldexp(1, 1 - format->bias),
                     ldexp(1, format->bias)};
}

static void bound_rounded(const accumulation *a, const bounded *out) {
  bool multiplies = a->combiner == TG_OP_MULTIPLY, contracts = !a->op->regions.count;
  bool flushes = contracts && tg_operand_type(a->op, 0)->dtype == TG_BF16;
  /* The holes of a dilated input may be skipped, as in XLA, or be zeros that meet an infinity. */
  bool has_holes = !tg_ints_all(tg_get_ints(a->op, TG_KEY_LHS_DILATION), 1);
  const double *terms = apply(a, TG_OP_ADD, if_bounded), *whole = apply(a, TG_OP_ADD, if_whole);
  const double *signs = multiplies || contracts ? apply(a, TG_OP_ADD, if_sign_known) : terms;
  const double *centre = apply(a, a->combiner, middle), *inner = apply(a, a->combiner, middle_size);
  const double *outer = apply(a, a->combiner, greatest_size);
  const double *peak = multiplies ? apply(a, a->combiner, growth) : outer;
  const double *trough = multiplies ? apply(a, a->combiner, shrinkage) : nullptr;
  for (int64_t i = 0, count = tg_element_count(out->reference.type); i < count; i++) {
    precision p = precision_of(a->op, terms[i]);
    double roundings = (terms[i] + 2) * p.epsilon;
    bool in_range = peak[i] < p.largest / 2 && (!trough || trough[i] > 2 * p.smallest);
    double underflow = outer[i] > 0 ? terms[i] * p.smallest * (flushes ? 1 : p.epsilon) : 0;
    double error = fabs(outer[i] - inner[i]) + 2 * roundings * outer[i] + underflow;
    if (!isfinite(centre[i]) || (!isnan(whole[i]) && peak[i] * p.epsilon < 1)) error = 0;
    interval x = {centre[i] - error, centre[i] + error};
    if (x.low == 0 && x.high == 0) x = (interval){-0.0, 0.0};
    bool known = roundings < 0.5 && in_range && (isfinite(centre[i]) || !isnan(signs[i]));
    if (has_holes && isnan(centre[i])) known = false;
    out->bounds[i] = known ? with_rounding(x, out->reference.type->dtype) : OPEN;
  }
}

void bound_accumulation(tg_scope *scope, const tg_op *op, const bounded *in, const bounded *out) {
  accumulation a = {tg_child_scope(scope), op, in,
                    op->regions.count ? op->regions.items[0]->ops.items[0]->code : TG_OP_ADD};
  bool rounds = tg_is_float(out->reference.type->dtype) &&
                (a.combiner == TG_OP_ADD || a.combiner == TG_OP_MULTIPLY);
  (rounds ? bound_rounded : bound_order_free)(&a, out);
  tg_scope_release(a.scope);
}
