/* A loop nest: fused elementwise ops, views, gathers and reductions.
 *
 * The iteration space is cut into tiles of rows and columns that fit in cache, and a short program
 * of instructions runs on each. Loops that are reduced over are swept: for each tile of the other
 * loops, the instructions of a sweep run on every tile of the swept loops in turn. */
#pragma once

#include "kernels/chain.h"
#include "kernels/gather.h"
#include "kernels/reduce.h"
#include "plan/step.h"

/* A tensor's dimensions, and stand-ins for the tile's two if it has too few. */
constexpr int TG_MAX_NEST_LOOPS = TG_MAX_RANK + 2;

typedef struct tg_nest_loop {
  int64_t extent, tile;
} tg_nest_loop;

/* Where a tile's operand is: base + offset + the sum over loops of index * stride, in bytes. */
typedef struct tg_access {
  const tg_buffer *buffer; /* NULL for a base of zero, or of the worker's scratch */
  bool is_scratch;
  int64_t offset;
  const int64_t *strides; /* NULL if it does not move */
} tg_access;

/* Every nest begins with these two accesses. */
enum { TG_ACCESS_ABSOLUTE, TG_ACCESS_SLOTS };

/* Which of the tile's dimensions an instruction covers; it takes the others as 1. */
enum { TG_ALONG_ROWS = 1, TG_ALONG_COLUMNS = 2, TG_WHOLE_TILE = 3 };

typedef enum tg_instruction_kind {
  TG_RUN_CHAIN,
  TG_RUN_COPY,
  TG_RUN_OVERLAY,
  TG_RUN_GATHER,
  TG_RUN_REDUCE
} tg_instruction_kind;

typedef struct tg_instruction {
  tg_instruction_kind kind;
  int shape;
  int to, from, indices; /* accesses */
  union {
    tg_chain chain;
    tg_gather gather;
    struct {
      tg_copy_kernel *kernel;
      tg_tile_strides to, from;
      bool is_turned; /* the tile's one column is taken as a row */
      /* An overlay copies only where the address of `indices`, which has these strides, is a number
       * from `begin` up to `end`. */
      tg_tile_strides index;
      int64_t begin, end, element_bytes;
    } copy;
    struct {
      tg_reduce_kernel *kernel;
      int64_t row_stride;
      int64_t folded_columns; /* if a chain has folded each row to this length; else 0 */
      bool is_flat;           /* the tile is taken as one row */
      /* For a sweep in segments: how partial results combine, how many elements a tile's are and
       * of what size, and where they are among the segment's. */
      tg_reduce_kernel *merge;
      int result_shape, result_bytes;
      int64_t partial_offset;
    } reduce;
  };
} tg_instruction;

typedef TG_LIST(tg_instruction) tg_instructions;

typedef struct tg_pass {
  tg_instructions instructions;
  bool is_sweep;
} tg_pass;

typedef struct tg_nest {
  tg_nest_loop loops[TG_MAX_NEST_LOOPS]; /* outermost first; the swept ones are last */
  int loop_count, first_swept, row_loop, column_loop;
  int64_t tiles, swept_tiles;

  TG_LIST(tg_access) accesses;
  tg_instructions setup; /* what is the same for every tile */
  TG_LIST(tg_pass) passes;

  /* With too few tiles to share among threads, the only sweep is cut into segments, each of
   * `segment_tiles`, which leave `segment_bytes` of partial results in `partials`. */
  int64_t segments, segment_tiles, segment_bytes;
  const tg_buffer *partials;

  /* In the worker's scratch. */
  int64_t spare_offset, table_offset;
  bool streams_results;
  double nanoseconds;
  const struct tg_chain_kernels *chain_kernels;
} tg_nest;

void tg_print_loop_nest(tg_text *text, const tg_nest *nest);
