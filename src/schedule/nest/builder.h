/* Turning a fused nest into a step: choose a tile (tiling.c), restate the nodes as operations on
 * lanes (lanes.c), decide which are kept in memory between instructions (program.c), and order the
 * rest for the accumulator (chain.c). */
#pragma once

#include "base/map.h"
#include "plan/nest.h"
#include "schedule/fusion/fusion.h"

/* Rows shorter than this leave much of a block idle. */
constexpr int TG_SHORT_ROW = 96;

/* A tile of elements in memory. Strides count elements, and are zero where it does not vary. */
typedef struct tg_place {
  int access; /* zero if there is none */
  tg_dtype dtype;
  tg_tile_strides strides;
} tg_place;

typedef enum tg_lane_kind {
  TG_FROM_OP,
  TG_FROM_CONSTANT,
  TG_FROM_MEMORY,
  TG_FROM_GATHER,
  TG_FROM_OVERLAY,
  TG_FROM_REDUCE
} tg_lane_kind;

/* When a value is computed: values of one rate can share a chain. */
typedef struct tg_rate {
  int shape;
  bool is_swept;     /* again for each tile of a sweep */
  bool is_invariant; /* once, for every tile */
} tg_rate;

static inline bool tg_same_rate(tg_rate a, tg_rate b) {
  return a.shape == b.shape && a.is_swept == b.is_swept && a.is_invariant == b.is_invariant;
}

/* Somewhere that a lane is to be stored. */
typedef struct tg_target {
  struct tg_target *next, *next_in_chain; /* of its lane's */
  struct tg_lane *lane;
  tg_place place;
  const tg_output *output; /* NULL for a temporary */
  tg_lane_op fold;         /* if not END, each row is folded into one vector */
  tg_rate rate;
  int64_t stored_at; /* on the builder's clock; zero while it is not */
} tg_target;

typedef struct tg_lane {
  /* Lanes that agree in these fields are the same lane. */
  struct tg_lane *inputs[3];
  const tg_buffer *buffer;
  const tg_index_map *address;
  const tg_node *node; /* of a gather, an overlay or a reduction */
  uint64_t bits;       /* of a constant; for a load of whole index tuples, their size */
  tg_lane_kind kind;
  tg_lane_op op;
  tg_lane_type op_type, type; /* whose stage it is, and what the result is */
  tg_dtype stored;            /* the type in memory of what is loaded or reduced */
  int sweep;

  tg_loops loops;
  bool is_pure; /* of reductions */
  int uses;     /* by lanes and by outputs */
  tg_target *outputs;
  tg_place place, spread; /* where it is kept, and a copy that fills the tile */

  /* While a chain is built. */
  int visit, chain_uses;
  int64_t slot; /* one more than its number; zero for none */
  tg_place operand;
  tg_target *targets;
  struct tg_lane *mix; /* for a sum: the lane whose MIX stage computes it too */
} tg_lane;

typedef TG_LIST(tg_lane *) tg_lanes;

/* For each of the nest's accesses, what finding the buffers that may overlap needs. */
typedef struct tg_access_use {
  const tg_index_map *address; /* NULL unless it is read element for element */
  int element_bytes;
  int64_t read_at;
  bool is_table;
} tg_access_use;

typedef struct tg_nest_builder {
  tg_scheduler *s;
  tg_fusion *fusion;
  tg_nest *nest;
  const tg_location *location;

  /* From tiling. A fused loop of -1 is none. */
  int fused_loop[TG_MAX_NEST_LOOPS];
  int row, column;
  int64_t rows, columns;
  tg_loops swept;   /* empty if the swept loops fit in one tile */
  tg_loops turning; /* those of more than one tile */
  int phases;

  tg_map lanes;
  int sweep;
  TG_LIST(tg_target *) outputs;
  TG_LIST(tg_access_use) uses;
  int64_t clock, scratch_bytes, most_slots, most_streams;
  int visit;
} tg_nest_builder;

/* build.c */
void tg_build_nest(tg_scheduler *s, tg_step *step, tg_fusion *fusion);
/* `row` and `column` are the fused loops that walk the step's product. */
void tg_build_epilogue(tg_scheduler *s, tg_step *step, tg_fusion *fusion, int row, int column);

/* tiling.c */
void tg_choose_tile_loops(tg_nest_builder *b);
void tg_lay_out_loops(tg_nest_builder *b, bool is_epilogue);
static inline int64_t tg_step_along(const tg_index_map *map, int loop) {
  return loop < 0 ? 0 : map->step[loop];
}

/* lanes.c */
/* What is stored for an output, computed in the given sweep. */
tg_lane *tg_output_lane(tg_nest_builder *b, tg_node *node, int sweep);
tg_lane *tg_lane_of(tg_nest_builder *b, tg_node *node, int sweep);

/* lane_ops.c */
tg_lane *tg_share_lane(tg_nest_builder *b, const tg_lane *lane);
tg_lane_type tg_lane_type_of(tg_dtype dtype);
tg_lane *tg_lane_bits(tg_nest_builder *b, tg_lane_type type, uint64_t bits);
/* The result has lanes as wide as those of the op. */
tg_lane *tg_lane_apply(tg_nest_builder *b, tg_lane_op op, tg_lane_type type, tg_lane *x, tg_lane *y,
                       tg_lane *z);
/* A stage on the bits of `x`, and a constant. */
tg_lane *tg_lane_bitwise(tg_nest_builder *b, tg_lane_op op, tg_lane *x, uint64_t bits);
/* Brings a narrow integer back into its type's range. */
tg_lane *tg_lane_wrap(tg_nest_builder *b, tg_lane *x, tg_dtype dtype);
tg_lane *tg_lane_round(tg_nest_builder *b, tg_lane *x, tg_dtype dtype);
tg_lane *tg_lane_mask(tg_nest_builder *b, tg_lane *mask, int bytes);
tg_lane *tg_lane_convert(tg_nest_builder *b, tg_lane *x, tg_dtype from, tg_dtype to);

/* program.c */
void tg_emit_program(tg_nest_builder *b);
tg_rate tg_rate_of(const tg_nest_builder *b, const tg_lane *lane);
/* Emits whatever it takes to have the lane in memory. */
tg_place tg_locate_lane(tg_nest_builder *b, tg_lane *lane);

/* places.c */
void tg_emit_instruction(tg_nest_builder *b, tg_rate rate, tg_instruction instruction);
int tg_add_access(tg_nest_builder *b, tg_access access);
/* With no buffer, the address is itself the value. */
tg_place tg_memory_place(tg_nest_builder *b, const tg_buffer *buffer, tg_dtype dtype,
                         const tg_index_map *address);
/* A new access to this much of the worker's scratch. */
int tg_add_scratch(tg_nest_builder *b, int64_t bytes);
tg_place tg_scratch_place(tg_nest_builder *b, tg_dtype dtype, int shape);
tg_instruction tg_copy_instruction(tg_nest_builder *b, int shape, tg_place to, tg_place from);
void tg_emit_copy(tg_nest_builder *b, tg_rate rate, tg_place to, tg_place from);
void tg_note_read(tg_nest_builder *b, tg_place place);
/* The stride from one element to the next, in an instruction of this shape. */
static inline int64_t tg_inner_stride(tg_place place, int shape) {
  return shape & TG_ALONG_COLUMNS ? place.strides.column : shape ? place.strides.row : 0;
}
/* Whether an instruction of this shape finds its elements back to back. */
bool tg_is_flat(const tg_nest_builder *b, tg_place place, int shape);
/* The type that keeps a lane's bits. */
static inline tg_dtype tg_holding_dtype(const tg_lane *lane) {
  return tg_lane_bytes(lane->type) == 8 ? TG_I64 : TG_I32;
}

/* prefetch.c */
/* `bytes` is how much memory the nest touches. */
void tg_add_prefetches(tg_nest_builder *b, double bytes);

/* chain.c */
/* Emits a chain that stores these targets, all of one rate, and whichever others it passes. */
void tg_emit_chain(tg_nest_builder *b, tg_target *const *targets, int count);

/* stages.c */
typedef TG_LIST(tg_target *) tg_targets;
/* The stages that store the targets, in that order. Lanes that are read have their `operand`. */
tg_chain tg_order_stages(tg_nest_builder *b, tg_lanes computed, tg_targets targets, int shape,
                         bool has_wide_lanes);
