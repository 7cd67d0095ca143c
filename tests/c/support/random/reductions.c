/* Random reductions and sorts. */
#include "support/random/generator.h"

#include <math.h>

tg_opcode any_combiner(generator *g, tg_dtype dtype) {
  if (!tg_is_float(dtype) && one_in(g, dtype == TG_I1 ? 1 : 4))
    return ANY_OF(g, TG_OP_AND, TG_OP_OR, TG_OP_XOR);
  return ANY_OF(g, TG_OP_ADD, TG_OP_ADD, TG_OP_ADD, TG_OP_ADD, TG_OP_MAXIMUM, TG_OP_MAXIMUM,
                TG_OP_MINIMUM, TG_OP_MULTIPLY);
}

/* A builder for a new region of `op` that takes scalars. */
static tg_builder open_region(tg_builder *b, tg_op *op, tg_ints dtypes) {
  tg_builder inner = *b;
  inner.block = tg_add_region(b, op);
  for (int i = 0; i < dtypes.count; i++)
    tg_add_argument(b, inner.block, tg_scalar_type(b->scope, dtypes.at[i]));
  return inner;
}

static void yield(tg_builder *b, tg_value *result) { TG_PUSH(b->scope, b->block->results, result); }

void add_combiner(tg_builder *b, tg_op *op, tg_opcode code, tg_dtype dtype) {
  tg_builder inner = open_region(b, op, TG_INTS(dtype, dtype));
  tg_value **x = inner.block->arguments.items;
  yield(&inner, code == TG_OP_COUNT ? x[1] : tg_emit_binary(&inner, code, x[0], x[1]));
}

/* Any other initial value may be used any number of times. */
static tg_value *identity(generator *g, tg_opcode code, tg_dtype dtype) {
  uint64_t ones = UINT64_MAX >> (64 - tg_dtypes[dtype].bits), bits = code == TG_OP_MULTIPLY;
  uint64_t largest = tg_is_signed(dtype) ? ones >> 1 : ones;
  if (code == TG_OP_AND) bits = ones;
  if (code == TG_OP_MINIMUM) bits = largest;
  if (code == TG_OP_MAXIMUM) bits = ones ^ largest;
  if (tg_is_float(dtype))
    bits = tg_encode_float(dtype, code == TG_OP_MINIMUM   ? INFINITY
                                  : code == TG_OP_MAXIMUM ? -INFINITY
                                                          : (double)bits);
  return tg_emit_bits(&g->builder, type_of(g, dtype, (tg_ints){}), bits);
}

tg_value *emit_fold(generator *g, tg_opcode kind, tg_opcode code, tg_value *x, dim_list dims) {
  tg_dtype dtype = x->type->dtype;
  bool is_idempotent = code == TG_OP_MAXIMUM || code == TG_OP_MINIMUM;
  tg_value *initial = is_idempotent && !g->portable && kind == TG_OP_REDUCE && one_in(g, 4)
                          ? shaped_like(g, x, (tg_ints){})
                          : identity(g, code, dtype);
  tg_value *result =
      tg_emit(&g->builder, kind, type_of(g, dtype, INTS(dims)), TG_VALUES(x, initial));
  add_combiner(&g->builder, result->op, code, dtype);
  return result;
}

static tg_value *emit_reduce(generator *g, tg_opcode code, tg_value *x, dim_list *kept) {
  dim_list reduced = {}, dims = {};
  int64_t surely = one_in(g, 2) ? x->type->rank - 1 : between(g, 0, x->type->rank);
  for (int d = 0; d < x->type->rank; d++) {
    bool is_reduced = d == surely || one_in(g, 5);
    append(is_reduced ? &reduced : kept, d);
    if (!is_reduced) append(&dims, x->type->dims[d]);
  }
  tg_value *result = emit_fold(g, TG_OP_REDUCE, code, x, dims);
  tg_set_ints(&g->builder, result->op, TG_KEY_DIMENSIONS, INTS(reduced));
  return result;
}

tg_value *make_reduce(generator *g, tg_value *x) {
  return emit_reduce(g, any_combiner(g, x->type->dtype), x, &(dim_list){});
}

/* A reduction that is broadcast back over its operand, as in softmax and the norms. */
tg_value *make_normalisation(generator *g, tg_value *x) {
  tg_dtype dtype = x->type->dtype;
  dim_list kept = {};
  tg_value *source = one_in(g, 3) ? make_binary(g, x) : x;
  tg_value *total = emit_reduce(g, any_combiner(g, dtype), source, &kept);
  if (one_in(g, 2)) total = make_binary(g, total);
  if (one_in(g, 4)) TG_PUSH(g->builder.scope, g->pool, total);
  tg_opcode code = !g->whole_numbers && one_in(g, 2) ? TG_OP_DIVIDE : TG_OP_SUBTRACT;
  return tg_emit_binary(&g->builder, dtype == TG_I1 ? TG_OP_XOR : code, x,
                        tg_emit_broadcast(&g->builder, total, tg_dims(x->type), INTS(kept)));
}

/* The sum or maximum along `dim`, divided by `divisor` and broadcast back. */
static tg_value *along(generator *g, tg_opcode code, tg_value *x, int64_t dim, int64_t divisor) {
  tg_builder *b = &g->builder;
  dim_list kept = {}, dims = {};
  for (int d = 0; d < x->type->rank; d++) {
    if (d == dim) continue;
    append(&kept, d);
    append(&dims, x->type->dims[d]);
  }
  tg_value *total = emit_fold(g, TG_OP_REDUCE, code, x, dims);
  tg_set_ints(b, total->op, TG_KEY_DIMENSIONS, TG_INTS(dim));
  if (divisor != 1)
    total = tg_emit_binary(b, TG_OP_DIVIDE, total, tg_emit_number(b, total->type, (double)divisor));
  return tg_emit_broadcast(b, total, tg_dims(x->type), INTS(kept));
}

/* Softmax, a layer or RMS norm, or SiLU, in the pieces that the compiler recognises. */
tg_value *make_layer(generator *g, tg_value *x) {
  if (g->whole_numbers || !x->type->rank || !tg_is_float(x->type->dtype)) return nullptr;
  tg_builder *b = &g->builder;
  int64_t last = x->type->rank - 1, dim = one_in(g, 3) ? between(g, 0, last) : last;
  int64_t kind = between(g, 0, 3), size = x->type->dims[dim];
  if (kind == 0) return tg_emit_binary(b, TG_OP_MULTIPLY, x, tg_emit_unary(b, TG_OP_LOGISTIC, x));
  if (kind == 1) {
    x = tg_emit_binary(b, TG_OP_SUBTRACT, x, along(g, TG_OP_MAXIMUM, x, dim, 1));
    x = tg_emit_unary(b, TG_OP_EXPONENTIAL, x);
    return tg_emit_binary(b, TG_OP_DIVIDE, x, along(g, TG_OP_ADD, x, dim, 1));
  }
  if (kind == 2) x = tg_emit_binary(b, TG_OP_SUBTRACT, x, along(g, TG_OP_ADD, x, dim, size));
  tg_value *variance = along(g, TG_OP_ADD, tg_emit_binary(b, TG_OP_MULTIPLY, x, x), dim, size);
  variance = tg_emit_binary(b, TG_OP_ADD, variance, tg_emit_number(b, x->type, 1e-3));
  return tg_emit_binary(b, TG_OP_MULTIPLY, x, tg_emit_unary(b, TG_OP_RSQRT, variance));
}

static tg_value *positions(generator *g, const tg_value *x, int64_t dim) {
  const tg_type *type = type_of(g, TG_I32, tg_dims(x->type));
  tg_value *iota = tg_emit(&g->builder, TG_OP_IOTA, type, (tg_values){});
  tg_set_int(&g->builder, iota->op, TG_KEY_IOTA_DIMENSION, dim);
  return iota;
}

/* Pools all but one of an op's results, and returns that one. */
static tg_value *any_result(generator *g, const tg_op *op) {
  int64_t chosen = between(g, 0, op->result_count - 1);
  for (int i = 0; i < op->result_count; i++)
    if (i != chosen) TG_PUSH(g->builder.scope, g->pool, op->results[i]);
  return op->results[chosen];
}

/* As JAX writes it: NaN wins, and so does the first of equals. */
static void add_argmax_region(tg_builder *b, tg_op *op, tg_dtype dtype, tg_direction better) {
  tg_builder r = open_region(b, op, TG_INTS(dtype, TG_I32, dtype, TG_I32));
  tg_value **x = r.block->arguments.items;
  tg_value *beats = tg_emit_compare(&r, better, x[0], x[2]);
  tg_value *wins = tg_emit_binary(&r, TG_OP_OR, beats, tg_emit_compare(&r, TG_NE, x[0], x[0]));
  tg_value *equal = tg_emit_compare(&r, TG_EQ, x[0], x[2]);
  tg_value *first = tg_emit_binary(&r, TG_OP_AND, equal, tg_emit_compare(&r, TG_LT, x[1], x[3]));
  tg_value *chosen = tg_emit_binary(&r, TG_OP_OR, wins, first);
  yield(&r, tg_emit_select(&r, wins, x[0], x[2]));
  yield(&r, tg_emit_select(&r, chosen, x[1], x[3]));
}

tg_value *make_argmax(generator *g, tg_value *x) {
  if (!x->type->rank) return nullptr;
  tg_dtype dtype = x->type->dtype;
  int64_t dim = between(g, 0, x->type->rank - 1);
  bool largest = one_in(g, 2);
  dim_list dims = {};
  for (int d = 0; d < x->type->rank; d++)
    if (d != dim) append(&dims, x->type->dims[d]);
  tg_value *iota = positions(g, x, dim);
  tg_value *worst = identity(g, largest ? TG_OP_MAXIMUM : TG_OP_MINIMUM, dtype);
  tg_op *op = tg_add_op(
      &g->builder, TG_OP_REDUCE, TG_VALUES(x, iota, worst, identity(g, TG_OP_ADD, TG_I32)), 2,
      (const tg_type *[]){type_of(g, dtype, INTS(dims)), type_of(g, TG_I32, INTS(dims))});
  tg_set_ints(&g->builder, op, TG_KEY_DIMENSIONS, TG_INTS(dim));
  add_argmax_region(&g->builder, op, dtype, largest ? TG_GT : TG_LT);
  return op->results[1];
}

tg_value *make_sort(generator *g, tg_value *x) {
  if (!x->type->rank) return nullptr;
  tg_builder *b = &g->builder;
  int64_t last = x->type->rank - 1, dim = one_in(g, 2) ? last : between(g, 0, last);
  tg_dtype dtype = x->type->dtype;
  if (dim == last && dtype != TG_I1 && one_in(g, 3)) {
    dim_list dims = dims_of(x);
    dims.at[last] = between(g, tg_min(dims.at[last], 1), dims.at[last]);
    tg_op *top = tg_add_op(
        b, TG_OP_CHLO_TOP_K, TG_VALUES(x), 2,
        (const tg_type *[]){type_of(g, dtype, INTS(dims)), type_of(g, TG_I32, INTS(dims))});
    tg_set_int(b, top, TG_KEY_K, dims.at[last]);
    return any_result(g, top);
  }
  tg_value *other = one_in(g, 2) ? positions(g, x, dim) : value_of(g, x->type);
  int count = (int)between(g, 1, 2);
  tg_op *sort = tg_add_op(b, TG_OP_SORT, (tg_values){(tg_value *[]){x, other}, count, 0}, count,
                          (const tg_type *[]){x->type, other->type});
  tg_set_int(b, sort, TG_KEY_DIMENSION, dim);
  tg_set_int(b, sort, TG_KEY_IS_STABLE, true);
  const int64_t dtypes[] = {dtype, dtype, other->type->dtype, other->type->dtype};
  tg_builder r = open_region(b, sort, (tg_ints){dtypes, 2 * count});
  tg_value **keys = r.block->arguments.items;
  tg_value *before = tg_emit_compare(&r, ANY_OF(g, TG_LT, TG_GT), keys[0], keys[1]);
  if (tg_is_float(dtype)) tg_set_int(b, before->op, TG_KEY_COMPARE_TYPE, TG_COMPARE_TOTALORDER);
  yield(&r, before);
  return any_result(g, sort);
}
