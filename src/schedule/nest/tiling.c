/* Choosing a nest's tile, and the order of its loops. Costs are rough cycles for each element. */
#include "schedule/nest/builder.h"

#include <stdlib.h>

enum {
  TYPICAL_TILE = 2048,
  LARGEST_TILE = 16384,        /* when nothing is kept between instructions */
  LONE_REDUCTION_TILE = 65536, /* so that its streams lie pages apart */
  SMALLEST_TILE = 1024,        /* below which a tile's fixed costs show */
  CACHE_BYTES = 32 << 10,      /* of L1, for what is kept */
  RESIDENT_BYTES = 512 << 10,  /* of L2, for the same when a row is too long for L1 */
  TRANSPOSED_COLUMNS = 64,
  WHOLE_BLOCKS = 128, /* a multiple of every chain's block */
  ENOUGH_TILES = 16,
  SEGMENTS = 64,
  NANOSECONDS_TO_SHARE = 5000,
};

static int64_t extent_of(const tg_fusion *f, int loop) { return loop < 0 ? 1 : f->extents[loop]; }
static bool is_swept(const tg_fusion *f, int loop) {
  return loop >= 0 && (f->swept & tg_loop_bit(loop));
}

static int64_t column_step(const tg_node *node, int column) {
  return tg_step_along(node->map, column) /
         (node->kind == TG_NODE_LOAD ? tg_max(node->components, 1) : 1);
}

static double access_cost(const tg_fusion *f, int64_t along_row, int64_t along_column, int row,
                          int column) {
  double columns = (double)tg_min(extent_of(f, column), TYPICAL_TILE);
  double rows = (double)tg_clamp(TYPICAL_TILE / (int64_t)columns, 1, extent_of(f, row));
  if (!along_column) return !along_row ? 0 : (llabs(along_row) > 1 ? 4 : 2) / columns;
  if (along_column == 1)
    return !along_row || along_row == extent_of(f, column) ? 8 / (rows * columns) : 12 / columns;
  double share = along_row ? 1 : 1 / rows;
  if (llabs(along_column) <= 4) return share * (0.25 + 4 / columns);
  if (llabs(along_row) <= 2 && along_row)
    return 0.25 + 4 / (double)tg_min(extent_of(f, row), 32) + 4 / columns;
  return share * 2;
}

static double node_cost(const tg_fusion *f, const tg_node *node, int row, int column) {
  double columns = (double)tg_min(extent_of(f, column), TYPICAL_TILE);
  if (node->kind == TG_NODE_LOAD)
    return access_cost(f, tg_step_along(node->map, row) / tg_max(node->components, 1),
                       column_step(node, column), row, column);
  if (node->kind == TG_NODE_GATHER)
    return column_step(node, column) == 1 ? 4 / columns : 1.5 + 20 / columns;
  if (node->kind != TG_NODE_REDUCE) return 0;
  return is_swept(f, column) ? 3 / columns : is_swept(f, row) ? 0.5 / columns : 0.1;
}

/* Whether what follows a reduction goes back over the swept loops. */
static bool revisits(const tg_fusion *f) {
  TG_EACH(output, f->outputs)
    if (output->node->phase > (tg_moving_loops(f, output->address) & f->swept ? 0 : 1)) return true;
  return false;
}

static tg_loops tile_loops(int row, int column) {
  return (row < 0 ? 0 : tg_loop_bit(row)) | (column < 0 ? 0 : tg_loop_bit(column));
}

static double tile_cost(const tg_fusion *f, int row, int column) {
  double elements = (double)tg_min(extent_of(f, row) * extent_of(f, column), TYPICAL_TILE);
  double cost = (60 + 6 * f->nodes.count) / elements;
  TG_EACH(node, f->nodes) cost += node_cost(f, *node, row, column);
  TG_EACH(output, f->outputs)
    cost += 1.5 * access_cost(f, tg_step_along(output->address, row),
                              tg_step_along(output->address, column), row, column);
  if (revisits(f) && (f->swept & tg_live_loops(f) & ~tile_loops(row, column)))
    cost += 0.02 * f->nodes.count;
  return cost;
}

void tg_choose_tile_loops(tg_nest_builder *b) {
  const tg_fusion *f = b->fusion;
  bool has_two = __builtin_popcount(tg_live_loops(f)) > 1;
  double least = 0;
  b->row = b->column = -1;
  for (int column = f->loop_count - 1; column >= 0; column--)
    for (int row = has_two ? f->loop_count - 1 : -1; row >= (has_two ? 0 : -1); row--) {
      if (row == column || f->extents[column] == 1 || (has_two && f->extents[row] == 1)) continue;
      double cost = has_two ? tile_cost(f, row, column) : 0;
      if (b->column >= 0 && cost >= least) continue;
      least = cost;
      b->row = row;
      b->column = column;
    }
}

static bool is_transposed(const tg_nest_builder *b, const tg_index_map *address) {
  int64_t along_row = llabs(tg_step_along(address, b->row));
  return llabs(tg_step_along(address, b->column)) > 4 && along_row && along_row <= 2;
}

static bool is_used_in_place(const tg_nest_builder *b, const tg_index_map *address) {
  int64_t along_row = tg_step_along(address, b->row),
          along_column = tg_step_along(address, b->column);
  int64_t columns = extent_of(b->fusion, b->column);
  if (along_column != 0 && along_column != 1) return false;
  return columns >= TG_SHORT_ROW || b->row < 0 || along_row == along_column * columns;
}

static bool passes_through_scratch(const tg_nest_builder *b, const tg_node *node) {
  const tg_fusion *f = b->fusion;
  const tg_node *input = node->inputs[0];
  if (node->kind == TG_NODE_GATHER)
    return node != f->outputs.items[0].node || input->kind != TG_NODE_LOAD;
  if (node->kind == TG_NODE_OVERLAY)
    return !node->inputs[2] && f->outputs.items[0].node->kind != TG_NODE_OVERLAY;
  if (node->kind == TG_NODE_REDUCE) {
    bool folds =
        tg_is_float(node->dtype) && is_swept(f, b->column) && f->extents[b->column] >= TG_SHORT_ROW;
    return input->kind != TG_NODE_LOAD && (!folds || input->uses > 1);
  }
  if (node->kind != TG_NODE_LOAD || node->components) return false;
  /* Where no chain is needed, a load is read in place even if its rows are short. */
  return f->nodes.count > 2 && f->outputs.items[0].node->kind != TG_NODE_OVERLAY
             ? !is_used_in_place(b, node->map)
             : llabs(column_step(node, b->column)) > 1;
}

/* The bytes for each element that should stay in cache from one instruction to the next. */
static int64_t kept_bytes(const tg_nest_builder *b) {
  const tg_fusion *f = b->fusion;
  bool is_reread = revisits(f);
  int64_t bytes = 0;
  TG_EACH(node, f->nodes)
    if (passes_through_scratch(b, *node) ||
        (is_reread && (*node)->kind == TG_NODE_LOAD && !tg_ignored_loops(f, (*node)->map)))
      bytes += tg_max(tg_bytes_of((*node)->dtype), 4);
  TG_EACH(output, f->outputs)
    if (llabs(tg_step_along(output->address, b->column)) > 1)
      bytes += tg_bytes_of(output->node->dtype);
  return bytes;
}

static double estimate_nanoseconds(const tg_fusion *f) {
  double each = 0;
  TG_EACH(node, f->nodes) {
    double bytes = tg_bytes_of((*node)->dtype);
    if ((*node)->kind == TG_NODE_APPLY)
      each += 0.0025 * (double)tg_op_cost((*node)->code) * (bytes > 4 ? 8 : 4);
    if ((*node)->kind == TG_NODE_OVERLAY && (*node)->inputs[2])
      each -= 0.007 * bytes; /* it reads only its part */
    if ((*node)->kind == TG_NODE_LOAD && !tg_ignored_loops(f, (*node)->map))
      each += 0.007 * bytes * (double)tg_max((*node)->components, 1);
    if ((*node)->kind == TG_NODE_GATHER)
      each += tg_moving_loops(f, (*node)->map) ? 0.01 * bytes : 0.4;
  }
  double total = each * (double)tg_iterations(f, tg_live_loops(f));
  TG_EACH(output, f->outputs) {
    double results = (double)tg_iterations(f, tg_moving_loops(f, output->address));
    total += results * (output->node->phase && tg_ignored_loops(f, output->address)
                            ? 0.7
                            : 0.01 * tg_bytes_of(output->node->dtype));
  }
  return total;
}

/* The size, at most about `most`, that cuts `extent` most evenly. */
static int64_t even_size(int64_t extent, int64_t most, int64_t multiple) {
  if (extent <= most) return extent;
  return tg_min(extent,
                tg_round_up(tg_ceil_div(extent, tg_ceil_div(extent, tg_max(most, 1))), multiple));
}

static bool transposes(const tg_nest_builder *b) {
  TG_EACH(node, b->fusion->nodes)
    if ((*node)->kind == TG_NODE_LOAD && !(*node)->components && is_transposed(b, (*node)->map))
      return true;
  TG_EACH(output, b->fusion->outputs)
    if (is_transposed(b, output->address) || (tg_step_along(output->address, b->row) == 1 &&
                                              tg_step_along(output->address, b->column) > 1))
      return true;
  return false;
}

static void choose_sizes(tg_nest_builder *b) {
  const tg_fusion *f = b->fusion;
  int64_t rows = extent_of(f, b->row), columns = extent_of(f, b->column), kept = kept_bytes(b);
  int64_t elements =
      kept ? tg_clamp(CACHE_BYTES / kept, SMALLEST_TILE, 4L * TYPICAL_TILE) : LARGEST_TILE;

  /* What is computed once for each row is slow to start. Having many rows share that wait gains
   * more than staying in L1 would. */
  if (revisits(f)) elements = tg_max(elements, tg_min(32 * columns, LARGEST_TILE));
  if (!kept && is_swept(f, b->column) && !revisits(f) && f->nodes.count == 2)
    elements = LONE_REDUCTION_TILE;
  bool is_shared = b->nest->nanoseconds > NANOSECONDS_TO_SHARE;
  if (is_shared)
    elements = tg_clamp(tg_iterations(f, tg_live_loops(f)) / ENOUGH_TILES, SMALLEST_TILE, elements);

  int64_t most_columns = transposes(b) ? tg_max(TRANSPOSED_COLUMNS, elements / rows) : elements;
  bool sums_down_columns = is_swept(f, b->row) && !is_swept(f, b->column);
  if (sums_down_columns)
    most_columns = tg_min(most_columns, is_shared ? tg_clamp(columns / 4, 256, 2048) : 2048);
  int64_t swept_count = tg_iterations(f, f->swept), room = RESIDENT_BYTES / tg_max(kept, 1);
  bool stays = revisits(f) && !(f->swept & tg_live_loops(f) & ~tile_loops(b->row, b->column)) &&
               swept_count * (sums_down_columns ? tg_min(columns, WHOLE_BLOCKS) : 1) <= room;
  if (stays && is_swept(f, b->column)) most_columns = columns;
  if (stays && sums_down_columns) most_columns = tg_max(WHOLE_BLOCKS, elements / rows);

  b->columns = even_size(columns, most_columns, most_columns < WHOLE_BLOCKS ? 32 : WHOLE_BLOCKS);
  b->rows = stays && is_swept(f, b->row)
                ? rows
                : even_size(rows, elements / b->columns, elements / b->columns >= 32 ? 16 : 1);
  /* A reduction along both of the tile's loops, or neither, takes the tile as one row. */
  if (f->swept && is_swept(f, b->row) == is_swept(f, b->column) && b->columns < columns)
    b->rows = 1;
}

static double stride_weight(const tg_fusion *f, int loop) {
  double weight = 0;
  TG_EACH(output, f->outputs) weight += (double)llabs(output->address->step[loop]);
  TG_EACH(node, f->nodes)
    if ((*node)->kind == TG_NODE_LOAD) weight += (double)llabs((*node)->map->step[loop]);
  return weight;
}

static void add_loop(tg_nest_builder *b, int fused, bool is_row, bool is_column) {
  tg_nest *nest = b->nest;
  int at = nest->loop_count++;
  tg_nest_loop loop = {extent_of(b->fusion, fused), is_row ? b->rows : is_column ? b->columns : 1};
  nest->loops[at] = loop;
  b->fused_loop[at] = fused;
  if (is_row) nest->row_loop = at;
  if (is_column) nest->column_loop = at;
  int64_t tiles = tg_ceil_div(loop.extent, loop.tile);
  *(is_swept(b->fusion, fused) ? &nest->swept_tiles : &nest->tiles) *= tiles;
  if (tiles > 1) b->turning |= tg_loop_bit(fused);
}

/* Those that move furthest in memory go outermost. */
static void add_loops(tg_nest_builder *b, tg_loops left) {
  while (left) {
    int widest = __builtin_ctz(left);
    for (int l = widest + 1; l < b->fusion->loop_count; l++)
      if ((left & tg_loop_bit(l)) && stride_weight(b->fusion, l) > stride_weight(b->fusion, widest))
        widest = l;
    add_loop(b, widest, widest == b->row, widest == b->column);
    left &= ~tg_loop_bit(widest);
  }
}

static void choose_segments(tg_nest_builder *b) {
  tg_nest *nest = b->nest;
  /* Partial results must be few beside the elements that make them. */
  bool has_vector_results = !is_swept(b->fusion, b->column);
  int64_t fewest =
      has_vector_results ? tg_ceil_div(64, is_swept(b->fusion, b->row) ? b->rows : 1) : 1;
  if (b->phases != 1 || revisits(b->fusion) || nest->nanoseconds < NANOSECONDS_TO_SHARE ||
      nest->tiles >= (has_vector_results ? 4 : SEGMENTS / 2))
    return;
  nest->segment_tiles = 1;
  while (nest->segment_tiles < fewest ||
         nest->swept_tiles * nest->tiles > SEGMENTS * nest->segment_tiles)
    nest->segment_tiles *= 2;
  nest->segments = tg_ceil_div(nest->swept_tiles, nest->segment_tiles);
}

void tg_lay_out_loops(tg_nest_builder *b, bool is_epilogue) {
  const tg_fusion *f = b->fusion;
  tg_nest *nest = b->nest;
  nest->nanoseconds = estimate_nanoseconds(f);
  nest->tiles = nest->swept_tiles = nest->segments = 1;
  TG_EACH(output, f->outputs) b->phases = (int)tg_max(b->phases, output->node->phase);
  choose_sizes(b);
  if (is_epilogue || b->row < 0) add_loop(b, b->row, true, false);
  if (is_epilogue || b->column < 0) add_loop(b, b->column, false, true);
  if (!is_epilogue) add_loops(b, tg_live_loops(f) & ~f->swept);
  nest->first_swept = nest->loop_count;
  add_loops(b, tg_live_loops(f) & f->swept);
  b->swept = nest->swept_tiles > 1 ? f->swept : 0;
  if (b->swept) choose_segments(b);
}
