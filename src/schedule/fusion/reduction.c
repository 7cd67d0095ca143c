/* Computing a reduction inside a nest. All of a nest's reductions run over the same swept loops:
 * new ones when the nest uses each result once, or those along which it broadcasts the result. */
#include "schedule/fusion/fusion.h"

#include <math.h>
#include <stdlib.h>

enum {
  LONGEST_ROW = 1 << 16, /* that is still in cache when the nest comes back to it */
  LONGEST_OTHER_ROW = 1 << 13,
  ENOUGH_ROWS = 8,
  MOST_UNROLLED = 8,
};

static tg_combiner combiner_of(const tg_op *op) {
  bool is_boolean = tg_result_type(op)->dtype == TG_I1;
  if (op->code == TG_OP_TTNN_SUM) return is_boolean ? TG_COMBINE_MAX : TG_COMBINE_ADD;
  if (op->code == TG_OP_TTNN_PROD) return is_boolean ? TG_COMBINE_MIN : TG_COMBINE_MULTIPLY;
  return op->code == TG_OP_TTNN_MAX ? TG_COMBINE_MAX : TG_COMBINE_MIN;
}

static uint64_t identity_of(tg_combiner combiner, tg_dtype dtype) {
  static const double identities[] = {0, 1, -INFINITY, INFINITY};
  if (tg_is_float(dtype)) return tg_encode_float(dtype, identities[combiner]);
  uint64_t top = 1ULL << (tg_dtypes[dtype].bits - 1), lowest = tg_is_signed(dtype) ? top : 0;
  if (combiner == TG_COMBINE_MAX) return lowest;
  return combiner == TG_COMBINE_MIN ? lowest ^ (top | (top - 1)) : combiner == TG_COMBINE_MULTIPLY;
}

static bool is_innermost(const tg_fusion *nest, tg_loops loops) {
  const int64_t *steps = nest->outputs.items[0].address->step;
  int innermost = -1;
  for (int l = 0; l < nest->loop_count; l++)
    if (steps[l] && nest->extents[l] > 1 &&
        (innermost < 0 || llabs(steps[l]) < llabs(steps[innermost])))
      innermost = l;
  return innermost >= 0 && (loops & tg_loop_bit(innermost));
}

bool tg_can_sweep_ignored(const tg_fusion *nest, const tg_index_map *map, int64_t count) {
  tg_loops ignored = tg_ignored_loops(nest, map);
  if (!ignored || tg_iterations(nest, ignored) != count) return false;
  /* A nest that sweeps twice is not cut into segments, so it needs rows to share out. */
  if (nest->swept)
    return nest->swept == ignored &&
           (count <= LONGEST_ROW ||
            tg_iterations(nest, tg_live_loops(nest)) >= ENOUGH_ROWS * count);
  /* Threads share out the rows, so a long one must not be the only one. */
  bool is_alone = ignored == tg_live_loops(nest);
  return count <= (!is_alone && is_innermost(nest, ignored) ? LONGEST_ROW : LONGEST_OTHER_ROW);
}

/* The operand's map, with index zero in the reduced dimensions. */
static tg_index_map kept_map(const tg_index_map *map, const tg_op *op) {
  tg_index_map kept = {};
  tg_ints reduced = tg_get_ints(op, TG_KEY_DIM_ARG);
  for (int d = 0, from = 0; d < tg_operand_type(op, 0)->rank; d++) {
    if (tg_ints_contain(reduced, d)) {
      from += tg_get_int(op, TG_KEY_KEEP_DIM) != 0;
      continue;
    }
    kept.offset[d] = map->offset[from];
    for (int l = 0; l < TG_MAX_LOOPS; l++)
      if (map->step[l] && map->axis[l] == from) {
        kept.axis[l] = (int8_t)d;
        kept.step[l] = map->step[l];
      }
    from++;
  }
  return kept;
}

/* The operand's shape, with 1 in the dimensions that are kept. */
static tg_ints reduced_dims(const tg_op *op, int64_t *dims) {
  const tg_type *type = tg_operand_type(op, 0);
  for (int d = 0; d < type->rank; d++)
    dims[d] = tg_ints_contain(tg_get_ints(op, TG_KEY_DIM_ARG), d) ? type->dims[d] : 1;
  return (tg_ints){dims, type->rank};
}

static bool add_swept_loops(tg_scheduler *s, tg_fusion *nest, tg_ints dims) {
  int wanted = 0;
  for (int d = 0; d < dims.count; d++) wanted += dims.at[d] > 1;
  if (nest->loop_count + wanted > TG_MAX_LOOPS) return false;
  int64_t strides[TG_MAX_RANK];
  tg_dense_strides(dims, strides);
  tg_index_map order = *nest->order;
  for (int d = 0; d < dims.count; d++) {
    if (dims.at[d] == 1) continue;
    nest->swept |= tg_loop_bit(nest->loop_count);
    order.step[nest->loop_count] = strides[d];
    nest->extents[nest->loop_count++] = dims.at[d];
  }
  nest->order = tg_share_map(s, nest, &order);
  return true;
}

/* Walks the reduced dimensions with the swept loops, both in row-major order, which is what lets
 * the reduction share values with the rest of the nest. */
static tg_index_map *sweep_map(tg_scheduler *s, tg_fusion *nest, tg_ints dims) {
  tg_index_map flat = {};
  for (int l = 0; l < nest->loop_count; l++) {
    if (!(nest->swept & tg_loop_bit(l))) continue;
    flat.step[l] = 1;
    for (int inner = 0; inner < nest->loop_count; inner++)
      if ((nest->swept & tg_loop_bit(inner)) && nest->order->step[inner] < nest->order->step[l])
        flat.step[l] *= nest->extents[inner];
  }
  return tg_unflatten_map(s, nest, &flat, dims);
}

static bool sweep(tg_scheduler *s, tg_node *demand, const tg_op *op, tg_ints dims) {
  tg_fusion *nest = demand->nest;
  if (!nest->swept && !tg_ignored_loops(nest, demand->map)) {
    if (!add_swept_loops(s, nest, dims)) return false;
  } else if (tg_can_sweep_ignored(nest, demand->map, tg_ints_product(dims))) {
    nest->swept = tg_ignored_loops(nest, demand->map);
  } else {
    return false;
  }
  const tg_index_map *swept = sweep_map(s, nest, dims);
  if (!swept) return false;
  tg_index_map map = kept_map(demand->map, op);
  for (int l = 0; l < nest->loop_count; l++)
    if (swept->step[l]) {
      map.axis[l] = swept->axis[l];
      map.step[l] = swept->step[l];
    }
  demand->kind = TG_NODE_REDUCE;
  demand->combiner = combiner_of(op);
  demand->inputs[0] = tg_demand(s, nest, op->operands[0], tg_share_map(s, nest, &map));
  return true;
}

static void unroll(tg_scheduler *s, tg_node *demand, const tg_op *op, tg_ints dims) {
  static const tg_opcode codes[] = {TG_OP_TTNN_ADD, TG_OP_TTNN_MULTIPLY, TG_OP_TTNN_MAXIMUM,
                                    TG_OP_TTNN_MINIMUM};
  int64_t index[TG_MAX_RANK] = {};
  tg_node *total = nullptr;
  do {
    tg_index_map map = kept_map(demand->map, op);
    for (int d = 0; d < dims.count; d++) map.offset[d] += index[d];
    tg_node *term =
        tg_demand(s, demand->nest, op->operands[0], tg_share_map(s, demand->nest, &map));
    tg_node sum = {.kind = TG_NODE_APPLY,
                   .dtype = demand->dtype,
                   .code = codes[combiner_of(op)],
                   .inputs = {total, term}};
    total = total ? tg_add_nest_node(s, demand->nest, sum) : term;
  } while (tg_next_index(dims, index));
  demand->kind = TG_NODE_SAME;
  demand->inputs[0] = total;
}

bool tg_meet_by_reducing(tg_scheduler *s, tg_node *demand, const tg_op *op, bool may_unroll) {
  int64_t sizes[TG_MAX_RANK];
  tg_ints dims = reduced_dims(op, sizes);
  int64_t count = tg_ints_product(dims);
  if (count == 0) {
    demand->kind = TG_NODE_CONSTANT;
    demand->bits = identity_of(combiner_of(op), demand->dtype);
    return true;
  }
  if (count > 1 && sweep(s, demand, op, dims)) return true;
  if (count > 1 && (!may_unroll || count > MOST_UNROLLED)) return false;
  unroll(s, demand, op, dims);
  return true;
}
