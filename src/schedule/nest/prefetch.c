/* Fetching memory ahead of a nest. Its instructions take turns at waiting for memory and at
 * computing, so the one that computes most asks for what the others will need next. */
#include "schedule/nest/builder.h"

#include <string.h>

enum {
  /* Prefetching pays once the data is past L3. It pays sooner where arithmetic hides other
   * instructions' waits, and past L2 for a lone chain whose blocks are wide enough to repay a
   * stage. */
  L2_BYTES = 1 << 20,
  L3_BYTES = 32 << 20,
  HIDING_COST = 8,
  WIDE_BLOCK_BYTES = 512,
  BYTES_AHEAD = 2048,
  MOST_PREFETCHES = 8,
};

static int64_t cost_of(const tg_chain *chain) {
  int64_t cost = 0;
  for (const tg_stage *stage = chain->stages; stage->op != TG_LANE_END; stage++)
    cost += tg_is_costly(stage->op) ? 8 : 1;
  return cost;
}

static tg_instruction *busiest_chain(const tg_nest *nest, int shape, int *instructions) {
  tg_instruction *busiest = nullptr;
  TG_EACH(pass, nest->passes)
    TG_EACH(i, pass->instructions) {
      if (i->shape != shape || pass->is_sweep != (nest->swept_tiles > 1)) continue;
      ++*instructions;
      if (i->kind == TG_RUN_CHAIN && (!busiest || cost_of(&i->chain) > cost_of(&busiest->chain)))
        busiest = i;
    }
  return busiest;
}

static int64_t bytes_to_next_tile(const tg_nest *nest, const tg_access *access) {
  for (int l = nest->loop_count - 1; l >= 0; l--)
    if (nest->loops[l].tile < nest->loops[l].extent)
      return nest->loops[l].tile * access->strides[l];
  return 0;
}

static void add_prefetch(tg_nest_builder *b, tg_chain *chain, tg_stream stream,
                         tg_stage_operand at) {
  int count = 1;
  while (chain->stages[count - 1].op != TG_LANE_END) count++;
  tg_stage *stages = TG_NEW_ARRAY(b->s->scope, tg_stage, count + 1);
  stages[0] =
      (tg_stage){.code = (*b->nest->chain_kernels->stages[TG_LANES_I32])[TG_LANE_PREFETCH][0],
                 .x = at,
                 .op = TG_LANE_PREFETCH};
  memcpy(stages + 1, chain->stages, count * sizeof *stages);
  stages[count].x.offset++;
  chain->stages = stages;

  for (int k = 0; k < chain->stream_count; k++)
    if (chain->streams[k].index == stream.index) return;
  tg_stream *streams = TG_NEW_ARRAY(b->s->scope, tg_stream, chain->stream_count + 1);
  memcpy(streams, chain->streams, chain->stream_count * sizeof *streams);
  streams[chain->stream_count++] = stream;
  chain->streams = streams;
  b->most_streams = tg_max(b->most_streams, chain->stream_count);
}

/* A lone chain's stores wait in a queue, and hold nothing up. */
static bool is_left_alone(const tg_nest_builder *b, int access, int instructions) {
  TG_EACH(output, b->outputs)
    if ((*output)->place.access == access) return b->nest->streams_results || instructions == 1;
  return b->uses.items[access].is_table;
}

static int least_bytes(const tg_nest *nest, const tg_chain *busiest, int instructions) {
  if (instructions > 1) return cost_of(busiest) > HIDING_COST ? L3_BYTES / 3 : L3_BYTES;
  return nest->chain_kernels->block_bytes >= WIDE_BLOCK_BYTES ? L2_BYTES : L3_BYTES;
}

void tg_add_prefetches(tg_nest_builder *b, double bytes) {
  const tg_nest *nest = b->nest;
  int shape = b->rows > 1 ? TG_WHOLE_TILE : TG_ALONG_COLUMNS, instructions = 0, added = 0;
  tg_instruction *busiest = busiest_chain(nest, shape, &instructions);
  if (!busiest || bytes < least_bytes(nest, &busiest->chain, instructions)) return;
  for (int a = 0; a < nest->accesses.count && added < MOST_PREFETCHES; a++) {
    const tg_access *access = &nest->accesses.items[a];
    if (!access->buffer || !access->strides || is_left_alone(b, a, instructions)) continue;
    int64_t scale = access->strides[nest->column_loop],
            row_stride = b->rows > 1 ? access->strides[nest->row_loop] : 0;
    int64_t ahead = bytes_to_next_tile(nest, access);
    bool is_flat = b->rows == 1 || row_stride == scale * b->columns;
    if (scale <= 0 || scale > 8 || !ahead || (busiest->chain.flat_columns && !is_flat)) continue;
    if (instructions == 1 && is_flat) ahead = tg_min(ahead, BYTES_AHEAD);
    add_prefetch(b, &busiest->chain, (tg_stream){a, 0, row_stride},
                 (tg_stage_operand){ahead, scale, a});
    added++;
  }
}
