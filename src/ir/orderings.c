/* Front ends and passes spell one comparison in many ways, so regions are tried out and not parsed.
 * One that only compares and selects can tell no more about two elements than how they lie among
 * themselves, zero and NaN, so a few samples stand for all values. */
#include "ir/orderings.h"

#include "ir/regions.h"

#include <math.h>

/* Samples, in total order. Integers use 0 and 1, and a Boolean is itself. */
enum { LOWEST_NAN = -5, LOWEST = -3, MINUS_ZERO = -1, HIGHEST = 2, QUIET_NAN = 4, HIGHEST_NAN = 5 };
enum { MOST_VISITS = 256, NO_OPERAND = -1 };

typedef struct sample {
  int rank;
  int operand; /* whose element it is */
} sample;

typedef struct trial {
  const tg_block *block;
  bool is_comparator; /* its arguments come in pairs, and a reduction's in two halves */
  int operand;        /* the one being tried; in a reduction the other holds ascending indices */
  int ranks[2];
  int visits;
  bool failed;
} trial;

static bool is_nan(int rank) { return rank < LOWEST || rank > HIGHEST; }
static int without_signed_zero(int rank) { return rank == MINUS_ZERO ? 0 : rank; }
static int canonical(int rank) { return is_nan(rank) ? QUIET_NAN : without_signed_zero(rank); }

static sample fail(trial *t) {
  t->failed = true;
  return (sample){0, NO_OPERAND};
}

static sample sample_argument(trial *t, const tg_value *value) {
  tg_values arguments = t->block->arguments;
  if (value->index >= arguments.count || arguments.items[value->index] != value) return fail(t);
  int operand = t->is_comparator ? value->index / 2 : value->index % 2;
  int side = t->is_comparator ? value->index % 2 : value->index / 2;
  if (operand == t->operand) return (sample){t->ranks[side], operand};
  return t->is_comparator ? fail(t) : (sample){side, operand};
}

static sample sample_constant(trial *t, tg_dtype dtype, const tg_tensor *constant) {
  if (dtype != TG_I1 && !tg_is_float(dtype)) return fail(t);
  uint64_t bits = tg_load_bits(dtype, constant->data, 0);
  if (dtype == TG_I1 || !bits) return (sample){(int)bits, NO_OPERAND};
  return bits == tg_encode_float(dtype, NAN) ? (sample){QUIET_NAN, NO_OPERAND} : fail(t);
}

static bool compare(const tg_op *op, int a, int b) {
  tg_direction direction = (tg_direction)tg_get_int(op, TG_KEY_COMPARISON_DIRECTION);
  if (tg_get_int(op, TG_KEY_COMPARE_TYPE) != TG_COMPARE_TOTALORDER) {
    if (is_nan(a) || is_nan(b)) return direction == TG_NE;
    a = without_signed_zero(a);
    b = without_signed_zero(b);
  }
  const bool outcomes[] = {[TG_EQ] = a == b, [TG_NE] = a != b, [TG_GE] = a >= b,
                           [TG_GT] = a > b,  [TG_LE] = a <= b, [TG_LT] = a < b};
  return outcomes[direction];
}

static sample evaluate(trial *t, const tg_value *value) {
  if (t->failed || ++t->visits > MOST_VISITS || value->type->rank) return fail(t);
  const tg_op *op = value->op;
  if (!op) return sample_argument(t, value);
  const tg_tensor *constant = tg_scalar_constant(value);
  if (constant) return sample_constant(t, value->type->dtype, constant);
  if (!(tg_ops[op->code].traits & TG_ELEMENTWISE)) return fail(t);

  sample a = evaluate(t, op->operands[0]);
  if (op->code == TG_OP_SELECT) return evaluate(t, op->operands[a.rank ? 1 : 2]);
  sample b = op->operand_count > 1 ? evaluate(t, op->operands[1]) : a;
  bool is_logic = value->type->dtype == TG_I1 && op->code != TG_OP_COMPARE;
  bool is_mixed = a.operand != b.operand && a.operand != NO_OPERAND && b.operand != NO_OPERAND;
  if (is_mixed) return fail(t);
  switch (op->code) {
  case TG_OP_COMPARE: return (sample){compare(op, a.rank, b.rank), NO_OPERAND};
  case TG_OP_MAXIMUM: return is_nan(a.rank) || (!is_nan(b.rank) && a.rank > b.rank) ? a : b;
  case TG_OP_MINIMUM: return is_nan(a.rank) || (!is_nan(b.rank) && a.rank < b.rank) ? a : b;
  case TG_OP_AND: return is_logic ? (sample){a.rank & b.rank, NO_OPERAND} : fail(t);
  case TG_OP_OR: return is_logic ? (sample){a.rank | b.rank, NO_OPERAND} : fail(t);
  case TG_OP_NOT: return is_logic ? (sample){!a.rank, NO_OPERAND} : fail(t);
  default: return fail(t);
  }
}

static sample try_with(trial *t, const tg_value *value, int a, int b) {
  t->ranks[0] = a;
  t->ranks[1] = b;
  t->visits = 0;
  return evaluate(t, value);
}

static int first_sample(tg_dtype dtype) { return tg_is_float(dtype) ? LOWEST_NAN : 0; }
static int last_sample(tg_dtype dtype) { return tg_is_float(dtype) ? HIGHEST_NAN : 1; }

/* Whether `precedes`, and `ties` if there is one, are those tests for this key. With `any_nan`, a
 * test that is false for every NaN will do: it is no ordering of them, so they may go anywhere. */
static bool orders_by(const tg_op *sort, tg_ordering key, bool any_nan, const tg_value *precedes,
                      const tg_value *ties) {
  trial t = {.block = sort->regions.items[0], .is_comparator = true, .operand = key.operand};
  tg_dtype dtype = tg_operand_type(sort, key.operand)->dtype;
  for (int a = first_sample(dtype); a <= last_sample(dtype); a++)
    for (int b = first_sample(dtype); b <= last_sample(dtype); b++) {
      int gap = key.is_total ? b - a : canonical(b) - canonical(a);
      bool is_ordered = !any_nan || !(is_nan(a) || is_nan(b));
      bool is_before = is_ordered && (key.is_descending ? gap < 0 : gap > 0);
      if (try_with(&t, precedes, a, b).rank != is_before ||
          (ties && try_with(&t, ties, a, b).rank != (is_ordered && !gap)) || t.failed)
        return false;
    }
  return true;
}

static bool match_key(const tg_op *sort, const tg_value *precedes, const tg_value *ties,
                      tg_ordering *key) {
  enum { CANONICAL, TOTAL, ANY_NAN, STYLES };
  for (int operand = 0; operand < sort->operand_count; operand++) {
    if (!tg_is_computable(tg_operand_type(sort, operand)->dtype)) continue;
    for (int form = 0; form < 2 * STYLES; form++) {
      *key = (tg_ordering){operand, .is_descending = form % 2, .is_total = form / 2 == TOTAL};
      if (orders_by(sort, *key, form / 2 == ANY_NAN, precedes, ties)) return true;
    }
  }
  return false;
}

/* Matches "precedes or (ties and rest)", and returns the rest, or NULL. */
static const tg_value *match_leading_key(const tg_op *sort, const tg_value *value,
                                         tg_ordering *key) {
  const tg_op *either = tg_made_by(value, TG_OP_OR);
  for (int i = 0; either && i < 2; i++) {
    const tg_op *both = tg_made_by(either->operands[1 - i], TG_OP_AND);
    for (int j = 0; both && j < 2; j++)
      if (match_key(sort, either->operands[i], both->operands[j], key))
        return both->operands[1 - j];
  }
  return nullptr;
}

int tg_match_comparator(const tg_op *sort, tg_ordering keys[TG_MOST_SORT_KEYS]) {
  const tg_value *rest = tg_has_effect(sort) ? nullptr : sort->regions.items[0]->results.items[0];
  for (int count = 0; rest && count < TG_MOST_SORT_KEYS; count++) {
    if (match_key(sort, rest, nullptr, &keys[count])) return count + 1;
    rest = match_leading_key(sort, rest, &keys[count]);
  }
  return 0;
}

/* Which of two samples the region picks, with its index: 0, 1, or -1 if it does something else. */
static int pick(trial *t, int a, int b) {
  sample value = try_with(t, t->block->results.items[0], a, b);
  sample index = try_with(t, t->block->results.items[1], a, b);
  bool is_pair = value.operand == 0 && index.operand == 1 &&
                 canonical(value.rank) == canonical(index.rank ? b : a);
  return is_pair && !t->failed ? index.rank : -1;
}

static bool picks_extreme(const tg_op *reduce, bool is_largest) {
  trial t = {.block = reduce->regions.items[0]};
  tg_dtype dtype = tg_operand_type(reduce, 0)->dtype;
  for (int a = first_sample(dtype); a <= last_sample(dtype); a++)
    for (int b = first_sample(dtype); b <= last_sample(dtype); b++) {
      int gap = canonical(b) - canonical(a);
      if (!is_nan(a) && !is_nan(b) && pick(&t, a, b) != (is_largest ? gap > 0 : gap < 0))
        return false;
      /* Where a NaN wins from one side only, the result hangs on an order that the spec leaves
       * open, and PyTorch's exporter means it to win. */
      if (is_nan(a) && !is_nan(b) && pick(&t, a, b) != 0 && pick(&t, b, a) != 1) return false;
      if (is_nan(a) && is_nan(b) && pick(&t, a, 0) == 0 && pick(&t, a, b) != 0) return false;
    }
  return true;
}

bool tg_match_arg_extreme(const tg_op *reduce, bool *is_largest) {
  if (reduce->result_count != 2 || tg_has_effect(reduce)) return false;
  *is_largest = picks_extreme(reduce, true);
  return *is_largest || picks_extreme(reduce, false);
}
