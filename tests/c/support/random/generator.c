/* The generator's choices of shapes, data and operands. */
#include "support/random/generator.h"

#include "ir/rewrite.h"
#include "reference/scalar/scalar.h"

#include <math.h>

/* SplitMix64. */
static uint64_t next_bits(generator *g) {
  uint64_t x = g->state += 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

int64_t between(generator *g, int64_t low, int64_t high) {
  return low + (int64_t)(next_bits(g) % (uint64_t)(high - low + 1));
}

void insert(dim_list *list, int64_t position, int64_t item) {
  for (int i = list->count++; i > position; i--) list->at[i] = list->at[i - 1];
  list->at[position] = item;
}

dim_list dims_of(const tg_value *value) {
  dim_list dims = {};
  for (int d = 0; d < value->type->rank; d++) append(&dims, value->type->dims[d]);
  return dims;
}

dim_list any_order(generator *g, int count) {
  dim_list order = {};
  bool shuffled = one_in(g, 2);
  for (int i = 0; i < count; i++) insert(&order, shuffled ? between(g, 0, i) : i, i);
  return order;
}

int64_t any_size(generator *g, int64_t elements) {
  int64_t room = elements ? tg_max(g->most_elements / elements, 1) : 5;
  if (one_in(g, 100)) return 0;
  if (one_in(g, 8)) return tg_min(ANY_OF(g, 8, 16, 32, 64, 128, 256), room);
  return between(g, 1, tg_min(ANY_OF(g, 3, 5, 5, 9, 20, 70, room), room));
}

tg_dtype any_dtype(generator *g) {
  if (one_in(g, 2)) return g->usual_dtype;
  return ANY_OF(g, TG_I1, TG_I8, TG_I16, TG_I32, TG_I32, TG_I64, TG_U8, TG_U16, TG_U32, TG_U64,
                TG_BF16, TG_BF16, TG_F16, TG_F32, TG_F32, TG_F32, TG_F32, TG_F64);
}

const tg_type *type_of(generator *g, tg_dtype dtype, tg_ints dims) {
  return tg_tensor_type(g->builder.scope, dtype, dims);
}

static uint64_t float_bits(generator *g, tg_dtype dtype, bool extreme) {
  static const double extremes[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0, 1000, -3e9, 1e30};
  if (extreme && !g->portable && one_in(g, 5)) return next_bits(g) >> (one_in(g, 2) ? 0 : 58);
  if (extreme) return tg_encode_float(dtype, extremes[between(g, 0, TG_COUNT_OF(extremes) - 1)]);
  double real = ldexp((double)between(g, -(3LL << 50), 3LL << 50), -50);
  return tg_encode_float(dtype, g->whole_numbers ? rint(real) + 0.0 : real);
}

static uint64_t integer_bits(generator *g, tg_dtype dtype, bool extreme) {
  int64_t width = tg_dtypes[dtype].bits, top = (int64_t)(1ULL << (width - 1));
  if (extreme) return ANY_OF(g, 0, -1, top, ~top, width, width - 1, (int64_t)next_bits(g));
  return between(g, tg_is_signed(dtype) ? -5 : 0, 7);
}

static tg_tensor new_tensor(generator *g, const tg_type *type) {
  return (tg_tensor){type, tg_allocate_data(g->builder.scope, tg_byte_count(type)), false};
}

static tg_tensor random_tensor(generator *g, const tg_type *type) {
  tg_tensor tensor = new_tensor(g, type);
  tg_dtype dtype = type->dtype;
  int64_t count = tg_element_count(type);
  int64_t rarity = g->has_extremes && one_in(g, 2) ? ANY_OF(g, 3, 20, count + 1) : INT32_MAX;
  for (int64_t i = 0; i < count; i++)
    tg_store_bits(dtype, tensor.data, i,
                  (tg_is_float(dtype) ? float_bits : integer_bits)(g, dtype, one_in(g, rarity)));
  return tensor;
}

static tg_value *new_argument(generator *g, tg_tensor tensor) {
  TG_PUSH(g->builder.scope, g->program.arguments, tensor);
  return tg_add_argument(&g->builder, main_of(&g->program)->body, tensor.type);
}

static tg_value *new_input(generator *g, tg_tensor tensor) {
  bool constant = tg_element_count(tensor.type) < 1000 && one_in(g, 5);
  return constant ? tg_emit_constant(&g->builder, tensor) : new_argument(g, tensor);
}

static tg_value *new_iota(generator *g, const tg_type *type) {
  tg_value *iota = tg_emit(&g->builder, TG_OP_IOTA, type, (tg_values){});
  tg_set_int(&g->builder, iota->op, TG_KEY_IOTA_DIMENSION, between(g, 0, type->rank - 1));
  return iota;
}

static tg_value *new_broadcast(generator *g, const tg_type *type) {
  dim_list sizes = {}, placement = {};
  for (int d = 0; d < type->rank; d++) {
    if (one_in(g, 2)) continue;
    append(&sizes, one_in(g, 4) ? 1 : type->dims[d]);
    append(&placement, d);
  }
  tg_value *part = value_of(g, type_of(g, type->dtype, INTS(sizes)));
  return tg_emit_broadcast(&g->builder, part, tg_dims(type), INTS(placement));
}

static tg_value *new_value(generator *g, const tg_type *type) {
  int64_t way = between(g, 0, 9);
  if (way == 0) {
    tg_tensor splat = random_tensor(g, type_of(g, type->dtype, (tg_ints){}));
    return tg_emit_bits(&g->builder, type, tg_load_bits(type->dtype, splat.data, 0));
  }
  if (way == 1 && type->rank && type->dtype != TG_I1) return new_iota(g, type);
  if (way <= 4 && type->rank) return new_broadcast(g, type);
  return new_input(g, random_tensor(g, type));
}

/* `x` reshaped or sliced to `dims`, or NULL. */
static tg_value *adapted(generator *g, tg_value *x, tg_ints dims) {
  if (tg_element_count(x->type) == tg_ints_product(dims))
    return tg_emit_reshape(&g->builder, x, dims);
  if (x->type->rank != dims.count) return nullptr;
  dim_list starts = {}, limits = {}, strides = {};
  for (int d = 0; d < dims.count; d++) {
    if (x->type->dims[d] < dims.at[d]) return nullptr;
    append(&starts, between(g, 0, x->type->dims[d] - dims.at[d]));
    append(&limits, starts.at[d] + dims.at[d]);
    append(&strides, 1);
  }
  return tg_emit_slice(&g->builder, x, INTS(starts), INTS(limits), INTS(strides));
}

tg_value *any_value(generator *g) {
  int count = g->pool.count;
  return g->pool.items[count - between(g, 1, tg_min(ANY_OF(g, 1, 1, 3, count), count))];
}

tg_value *value_of(generator *g, const tg_type *type) {
  for (int64_t tries = g->pool.count ? between(g, 0, 4) : 0; tries; tries--) {
    tg_value *x = g->pool.items[between(g, 0, g->pool.count - 1)];
    if (x->type->dtype != type->dtype && one_in(g, 2)) continue;
    x = adapted(g, x, tg_dims(type));
    if (x) return tg_emit_convert(&g->builder, x, type->dtype);
  }
  return new_value(g, type);
}

tg_value *indices_of(generator *g, tg_dtype dtype, tg_ints dims, int64_t most) {
  tg_tensor tensor = new_tensor(g, type_of(g, dtype, dims));
  int64_t slack = one_in(g, 3) ? 2 : 0;
  for (int64_t i = 0; i < tg_element_count(tensor.type); i++)
    tg_store_bits(dtype, tensor.data, i,
                  slack && one_in(g, 10) ? integer_bits(g, dtype, true)
                                         : (uint64_t)between(g, -slack, tg_max(most, 0) + slack));
  if (g->counter && !dims.count && one_in(g, 2))
    return tg_emit_convert(&g->builder, g->counter, dtype);
  tg_value *indices = new_input(g, tensor);
  if (!one_in(g, 5)) return indices;
  return tg_emit_binary(&g->builder, TG_OP_ADD, indices,
                        tg_emit_bits(&g->builder, tensor.type, between(g, 0, 1)));
}

static const struct {
  op_maker *make;
  int weight;
} makers[] = {
    {make_unary, 10},        {make_binary, 20},       {make_compare, 2},
    {make_select, 4},        {make_clamp, 1},         {make_convert, 5},
    {make_broadcast, 4},     {make_reshape, 5},       {make_transpose, 5},
    {make_reverse, 2},       {make_slice, 4},         {make_pad, 3},
    {make_concatenate, 3},   {make_dynamic_slice, 2}, {make_dynamic_update_slice, 3},
    {make_gather, 3},        {make_scatter, 2},       {make_reduce, 5},
    {make_normalisation, 4}, {make_layer, 3},         {make_argmax, 1},
    {make_window, 2},        {make_scan, 1},          {make_sort, 2},
    {make_dot, 4},           {make_convolution, 2},   {make_loop, 2},
    {make_branch, 1},
};

static op_maker *any_maker(generator *g) {
  for (;;) {
    int64_t i = between(g, 0, TG_COUNT_OF(makers) - 1);
    if (between(g, 1, 20) <= makers[i].weight) return makers[i].make;
  }
}

/* An empty tensor counts too, as reducing it would give one that is not. */
static bool is_manageable(const generator *g, const tg_type *type) {
  int64_t elements = 1;
  for (int d = 0; d < type->rank; d++) elements *= tg_max(type->dims[d], 1);
  return elements <= 4 * g->most_elements && type->rank <= 6;
}

void add_random_ops(generator *g, int64_t count) {
  while (count) {
    tg_value *x = any_value(g), *made = any_maker(g)(g, x);
    if (!made) continue;
    if (is_manageable(g, made->type)) TG_PUSH(g->builder.scope, g->pool, made);
    count--;
  }
}

static void add_first_argument(generator *g, bool large) {
  dim_list dims = {};
  for (int64_t rank = ANY_OF(g, 0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4); dims.count < rank;)
    insert(&dims, between(g, 0, dims.count), any_size(g, tg_ints_product(INTS(dims))));
  int64_t elements = tg_ints_product(INTS(dims));
  if (large && dims.count && elements)
    dims.at[between(g, 0, dims.count - 1)] *= g->most_elements / elements;
  tg_value *x = new_argument(g, random_tensor(g, type_of(g, g->usual_dtype, INTS(dims))));
  TG_PUSH(g->builder.scope, g->pool, x);
}

test_program random_program(tg_scope *scope, uint64_t seed, bool portable) {
  tg_function *function = TG_NEW(scope, tg_function);
  *function = (tg_function){.name = "main", .is_public = true, .body = TG_NEW(scope, tg_block)};
  tg_module *module = TG_NEW(scope, tg_module);
  TG_PUSH(scope, module->functions, function);
  generator state = {.builder = {scope, module, function->body, nullptr},
                     .state = seed * 0xD1342543DE82EF95,
                     .program = {.module = module},
                     .usual_dtype = TG_F32,
                     .portable = portable};
  generator *g = &state;
  g->usual_dtype = any_dtype(g);
  g->whole_numbers = portable || one_in(g, 2);
  g->has_extremes = one_in(g, 3);
  bool large = one_in(g, 12);
  g->most_elements = !large          ? 600
                     : one_in(g, 10) ? between(g, 40000, 140000)
                                     : between(g, 600, 6000);
  add_first_argument(g, large);
  add_random_ops(g, between(g, 1, ANY_OF(g, 4, 10, 20, 40)));
  TG_PUSH(scope, function->body->results, g->pool.items[g->pool.count - 1]);
  for (int64_t more = ANY_OF(g, 0, 0, 1, 2, 4); more; more--) {
    tg_value *result = g->pool.items[between(g, 0, g->pool.count - 1)];
    TG_PUSH(scope, function->body->results, result);
  }
  function->parameters = TG_NEW_ARRAY(scope, tg_parameter, g->program.arguments.count);
  for (int i = 0; i < g->program.arguments.count; i++) function->parameters[i].aliased_result = -1;
  return (test_program){module, g->program.arguments};
}
