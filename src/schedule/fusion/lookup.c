/* Computing an embedding inside a nest. */
#include "ir/ttnn_builder.h"
#include "schedule/fusion/fusion.h"

enum { MOST_TERMS = 8 };

/* A gather of windows, or along batches, has an index that is a sum of aranges and of clamped
 * values. The aranges only move the table's address, so that a window is copied as one run. */
typedef struct index_sum {
  tg_scheduler *s;
  tg_fusion *nest;
  struct term {
    const tg_value *value;
    tg_index_map *map;
    int64_t step; /* of an arange */
  } aranges[MOST_TERMS], others[MOST_TERMS];
  int arange_count, other_count, visits;
  double largest_of_aranges, largest_of_others;
} index_sum;

static double constant_of(const tg_value *value) {
  const tg_tensor *fill = tg_ttnn_fill_of(value);
  return fill ? tg_load_real(fill->type->dtype, fill->data, 0) : -1;
}

/* The most that a value can be if it is clamped from zero and then perhaps scaled; else -1. */
static double largest_of(const tg_scheduler *s, const tg_value *value, int depth) {
  const tg_op *op = tg_facts_of(s, value)->viewed->op;
  if (!op || tg_result_type(op)->dtype != value->type->dtype || op->operand_count != 2 || depth > 1)
    return -1;
  double constant = constant_of(op->operands[1]);
  const tg_op *floor = tg_made_by(op->operands[0], TG_OP_TTNN_MAXIMUM);
  if (op->code == TG_OP_TTNN_MINIMUM && floor && constant_of(floor->operands[1]) == 0)
    return constant;
  return op->code == TG_OP_TTNN_MULTIPLY && constant > 0
             ? constant * largest_of(s, op->operands[0], depth + 1)
             : -1;
}

static bool add_operand(index_sum *sum, const tg_op *op, int i, tg_index_map *map, double scale);

/* Only aranges may have a `scale` other than 1. */
static bool add_terms(index_sum *sum, const tg_value *value, tg_index_map *map, double scale) {
  if (!map || ++sum->visits > 8 * MOST_TERMS || sum->arange_count == MOST_TERMS ||
      sum->other_count == MOST_TERMS)
    return false;
  const tg_op *op = value->op;
  double largest = largest_of(sum->s, value, 0);
  if (largest >= 0) {
    sum->others[sum->other_count++] = (struct term){.value = value, .map = map};
    sum->largest_of_others += largest;
    return scale == 1;
  }
  if (tg_is_open_view(sum->s, value))
    return add_terms(sum, op->operands[0], tg_map_through_view(sum->s, sum->nest, map, op), scale);
  if (tg_made_by(value, TG_OP_TTNN_ARANGE)) {
    double step = scale * (double)tg_get_int(op, TG_KEY_STEP);
    if (tg_get_int(op, TG_KEY_START) || step <= 0 || step > INT32_MAX) return false;
    sum->aranges[sum->arange_count++] = (struct term){value, map, (int64_t)step};
    sum->largest_of_aranges += (double)(value->type->dims[0] - 1) * step;
    return true;
  }
  if (tg_made_by(value, TG_OP_TTNN_MULTIPLY) && constant_of(op->operands[1]) > 0)
    return add_operand(sum, op, 0, map, scale * constant_of(op->operands[1]));
  return tg_made_by(value, TG_OP_TTNN_ADD) && add_operand(sum, op, 0, map, scale) &&
         add_operand(sum, op, 1, map, scale);
}

static bool add_operand(index_sum *sum, const tg_op *op, int i, tg_index_map *map, double scale) {
  map = tg_broadcast_map(sum->s, sum->nest, map, tg_result_type(op), tg_operand_type(op, i));
  return add_terms(sum, op->operands[i], map, scale);
}

/* Demands the index without its aranges, and moves the gather's address by them instead. */
static bool split_index(tg_scheduler *s, tg_node *gather, const tg_value *indices,
                        tg_index_map *map) {
  index_sum sum = {.s = s, .nest = gather->nest};
  tg_dtype dtype = indices->type->dtype;
  /* Within these bounds, neither the sum's overflow nor the embedding's clamp can matter. */
  if ((dtype != TG_I32 && dtype != TG_I64) || !add_terms(&sum, indices, map, 1) ||
      !sum.arange_count || !sum.other_count ||
      sum.largest_of_aranges + sum.largest_of_others > (double)tg_min(gather->limits[0], INT32_MAX))
    return false;
  tg_index_map address = *gather->map;
  for (const struct term *t = sum.aranges; t < sum.aranges + sum.arange_count; t++) {
    int64_t stride = t->step * gather->strides[0];
    address.offset[0] += t->map->offset[0] * stride;
    for (int l = 0; l < TG_MAX_LOOPS; l++) address.step[l] += t->map->step[l] * stride;
  }
  gather->map = tg_share_map(s, gather->nest, &address);
  gather->limits[0] = (int64_t)sum.largest_of_others;
  for (const struct term *t = sum.others; t < sum.others + sum.other_count; t++) {
    tg_node *term = tg_demand(s, gather->nest, t->value, t->map), *earlier = gather->inputs[0];
    tg_node total = {
        .kind = TG_NODE_APPLY, .dtype = dtype, .code = TG_OP_TTNN_ADD, .inputs = {earlier, term}};
    gather->inputs[0] = earlier ? tg_add_nest_node(s, gather->nest, total) : term;
  }
  return true;
}

/* A table is often a flattened permutation, which no two strides describe. Seen with its rows
 * unflattened again, it can be read where it lies. */
static bool unflatten_table(tg_scheduler *s, tg_node *demand, const tg_value *table,
                            tg_index_map **column, tg_view *view) {
  if (!tg_made_by(table, TG_OP_TTNN_RESHAPE) || tg_state_of(s, table)->home) return false;
  const tg_value *source = table->op->operands[0];
  int rank = source->type->rank, first = 0;
  for (int64_t rows = 1; first < rank && rows < table->type->dims[0]; first++)
    rows *= source->type->dims[first];
  if (!first || first == rank ||
      tg_ints_product((tg_ints){source->type->dims, first}) != table->type->dims[0])
    return false;
  int64_t dims[TG_MAX_RANK] = {table->type->dims[0]};
  for (int d = first; d < rank; d++) dims[d - first + 1] = source->type->dims[d];
  tg_ints shape = {dims, rank - first + 1};
  tg_view flat = tg_dense_view(nullptr, demand->dtype, tg_dims(table->type)),
          whole = tg_operand_view(s, source);
  if (!tg_reshape_view(&whole, shape, view)) return false;
  tg_index_map address = tg_address_map(*column, &flat);
  tg_index_map *unflattened = tg_unflatten_map(s, demand->nest, &address, shape);
  if (unflattened) *column = unflattened;
  return unflattened;
}

void tg_meet_by_looking_up(tg_scheduler *s, tg_node *demand, const tg_op *op) {
  int last = tg_result_type(op)->rank - 1;
  tg_index_map row = *demand->map, along_row = {.offset = {0, row.offset[last]}};
  row.offset[last] = 0;
  for (int l = 0; l < TG_MAX_LOOPS; l++)
    if (row.step[l] && row.axis[l] == last) {
      along_row.axis[l] = 1;
      along_row.step[l] = row.step[l];
      row.step[l] = 0;
      row.axis[l] = 0;
    }
  tg_index_map *column = tg_share_map(s, demand->nest, &along_row);
  tg_index_map *index = tg_share_map(s, demand->nest, &row);
  tg_view table;
  if (!unflatten_table(s, demand, op->operands[1], &column, &table))
    table = tg_operand_view(s, op->operands[1]);
  demand->map = column;
  tg_meet_by_loading(s, demand, &table);
  demand->kind = TG_NODE_GATHER;
  demand->components = 1;
  demand->limits[0] = table.dims[0] - 1;
  demand->strides[0] = table.strides[0];
  if (!split_index(s, demand, op->operands[0], index))
    demand->inputs[0] = tg_demand(s, demand->nest, op->operands[0], index);
}
