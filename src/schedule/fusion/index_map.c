/* Maps from a nest's loops to the indices of the values that it uses. */
#include "schedule/fusion/fusion.h"

#include <stdlib.h>
#include <string.h>

tg_loops tg_live_loops(const tg_fusion *nest) {
  tg_loops loops = 0;
  for (int l = 0; l < nest->loop_count; l++)
    if (nest->extents[l] > 1) loops |= tg_loop_bit(l);
  return loops;
}

tg_loops tg_moving_loops(const tg_fusion *nest, const tg_index_map *map) {
  tg_loops loops = 0;
  for (int l = 0; l < nest->loop_count; l++)
    if (map->step[l] && nest->extents[l] > 1) loops |= tg_loop_bit(l);
  return loops;
}

tg_loops tg_ignored_loops(const tg_fusion *nest, const tg_index_map *map) {
  return tg_live_loops(nest) & ~tg_moving_loops(nest, map);
}

int64_t tg_iterations(const tg_fusion *nest, tg_loops loops) {
  int64_t count = 1;
  for (int l = 0; l < nest->loop_count; l++)
    if (loops & tg_loop_bit(l)) count *= nest->extents[l];
  return count;
}

tg_index_map *tg_share_map(tg_scheduler *s, tg_fusion *nest, const tg_index_map *map) {
  for (int i = nest->maps.count - 1; i >= 0; i--)
    if (!memcmp(nest->maps.items[i], map, sizeof *map)) return nest->maps.items[i];
  tg_index_map *copy = tg_duplicate(s->work, map, 1, sizeof *map);
  TG_PUSH(s->work, nest->maps, copy);
  return copy;
}

tg_index_map tg_address_map(const tg_index_map *map, const tg_view *view) {
  tg_index_map address = {.offset = {view->offset}};
  for (int d = 0; d < view->rank; d++) address.offset[0] += map->offset[d] * view->strides[d];
  for (int l = 0; l < TG_MAX_LOOPS; l++)
    if (map->step[l]) address.step[l] = map->step[l] * view->strides[map->axis[l]];
  return address;
}

tg_view tg_view_over_loops(const tg_fusion *nest, tg_buffer *buffer, tg_dtype dtype,
                           const tg_index_map *address) {
  tg_view view = {.buffer = buffer, .dtype = dtype, .offset = address->offset[0]};
  for (int l = 0; l < nest->loop_count; l++) {
    if (nest->extents[l] == 1) continue;
    view.dims[view.rank] = nest->extents[l];
    view.strides[view.rank++] = address->step[l];
  }
  return view;
}

bool tg_split_loop(tg_fusion *nest, int loop, int64_t inner) {
  if (nest->loop_count == TG_MAX_LOOPS) return false;
  int added = nest->loop_count++;
  nest->extents[added] = inner;
  nest->extents[loop] /= inner;
  if (nest->swept & tg_loop_bit(loop)) nest->swept |= tg_loop_bit(added);
  TG_EACH(map, nest->maps) {
    (*map)->axis[added] = (*map)->axis[loop];
    (*map)->step[added] = (*map)->step[loop];
    (*map)->step[loop] *= inner;
  }
  return true;
}

/* Whether no index leaves its dimension, so that none carries into the next. */
static bool stays_in_range(const tg_fusion *nest, const tg_index_map *map, int axis, int64_t size) {
  int64_t lowest = map->offset[axis], highest = lowest;
  for (int l = 0; l < nest->loop_count; l++)
    if (map->axis[l] == axis)
      *(map->step[l] < 0 ? &lowest : &highest) += map->step[l] * (nest->extents[l] - 1);
  return lowest >= 0 && highest < size;
}

tg_index_map *tg_unflatten_map(tg_scheduler *s, tg_fusion *nest, const tg_index_map *address,
                               tg_ints dims) {
  const tg_index_map *flat = tg_share_map(s, nest, address); /* so that splits reach it */
  int64_t strides[TG_MAX_RANK];
  tg_dense_strides(dims, strides);
  tg_index_map map = {};
  for (int l = 0; l < nest->loop_count; l++) {
    int64_t step = llabs(flat->step[l]);
    if (!step || nest->extents[l] == 1) continue;
    int axis = 0;
    while (axis < dims.count - 1 && (strides[axis] > step || dims.at[axis] == 1)) axis++;
    if (step % strides[axis]) return nullptr;
    int64_t span = strides[axis] * dims.at[axis];
    if (step * (nest->extents[l] - 1) < span) {
      map.axis[l] = (int8_t)axis;
      map.step[l] = flat->step[l] / strides[axis];
    } else if (span % step || span == step || nest->extents[l] % (span / step) ||
               !tg_split_loop(nest, l, span / step)) {
      return nullptr;
    } else {
      l--;
    }
  }
  for (int d = 0; d < dims.count; d++) {
    map.offset[d] = flat->offset[0] / strides[d] % dims.at[d];
    if (!stays_in_range(nest, &map, d, dims.at[d])) return nullptr;
  }
  return tg_share_map(s, nest, &map);
}

/* Index d of the old value is `offset + scale * index` of the new one's axis `to`, or goes if the
 * scale is zero. */
static void carry_axis(tg_index_map *carried, const tg_index_map *map, int d, int to, int64_t scale,
                       int64_t offset) {
  if (!scale) return;
  carried->offset[to] = offset + scale * map->offset[d];
  for (int l = 0; l < TG_MAX_LOOPS; l++)
    if (map->step[l] && map->axis[l] == d) {
      carried->axis[l] = (int8_t)to;
      carried->step[l] = scale * map->step[l];
    }
}

tg_index_map *tg_broadcast_map(tg_scheduler *s, tg_fusion *nest, tg_index_map *map,
                               const tg_type *result, const tg_type *operand) {
  if (tg_ints_equal(tg_dims(result), tg_dims(operand))) return map;
  tg_index_map carried = {};
  for (int d = 0; d < operand->rank; d++)
    carry_axis(&carried, map, d + result->rank - operand->rank, d, operand->dims[d] != 1, 0);
  return tg_share_map(s, nest, &carried);
}

tg_index_map *tg_map_through_view(tg_scheduler *s, tg_fusion *nest, const tg_index_map *map,
                                  const tg_op *op) {
  const tg_type *result = tg_result_type(op), *operand = tg_operand_type(op, 0);
  if (op->code == TG_OP_TTNN_BITCAST) return nullptr;
  if (op->code == TG_OP_TTNN_RESHAPE) {
    tg_view dense = tg_dense_view(nullptr, result->dtype, tg_dims(result));
    tg_index_map address = tg_address_map(map, &dense);
    return tg_unflatten_map(s, nest, &address, tg_dims(operand));
  }
  tg_index_map carried = {};
  for (int d = 0; d < result->rank; d++) {
    if (op->code == TG_OP_TTNN_PERMUTE)
      carry_axis(&carried, map, d, (int)tg_get_ints(op, TG_KEY_PERMUTATION).at[d], 1, 0);
    else if (op->code == TG_OP_TTNN_SLICE_STATIC)
      carry_axis(&carried, map, d, d, result->dims[d] > 1 ? tg_get_ints(op, TG_KEY_STEPS).at[d] : 1,
                 tg_get_ints(op, TG_KEY_BEGINS).at[d]);
    else if (op->code == TG_OP_REVERSE && tg_ints_contain(tg_get_ints(op, TG_KEY_DIMENSIONS), d))
      carry_axis(&carried, map, d, d, -1, result->dims[d] - 1);
    else
      carry_axis(&carried, map, d, d, operand->dims[d] != 1, 0);
  }
  return tg_share_map(s, nest, &carried);
}
