/* Fusion: deciding which ops each loop nest computes.
 *
 * A nest begins as one value to be stored, with a loop for each of its dimensions. It then demands
 * that op's operands, each with a map from the loops to the operand's indices. When the backward
 * walk reaches an op, every demand on it is known, and each is met either by computing the op in
 * that nest, which demands its operands in turn, or by loading it from memory. Views only change
 * the map. */
#pragma once

#include "kernels/gather.h"
#include "kernels/reduce.h"
#include "schedule/state.h"

#define TG_MAX_LOOPS TG_MAX_RANK

/* A set of a nest's loops. */
typedef uint32_t tg_loops;

/* Index `axis[l]` moves by `step[l]` with loop l; a step of zero means that the loop moves none.
 * A map to an address has one axis, which counts elements. */
typedef struct tg_index_map {
  int64_t step[TG_MAX_LOOPS], offset[TG_MAX_RANK];
  int8_t axis[TG_MAX_LOOPS];
} tg_index_map;

typedef enum tg_node_kind {
  TG_NODE_DEMAND, /* not yet met */
  TG_NODE_SAME,   /* its input */
  TG_NODE_LOAD,
  TG_NODE_CONSTANT,
  TG_NODE_INDEX, /* the address that its map gives */
  TG_NODE_APPLY,
  TG_NODE_REDUCE, /* its input, over the swept loops */
  TG_NODE_GATHER, /* a load whose address also moves with its input */
  /* Its first input, a load, where its second is from limits[0] up to limits[1]; else its third. */
  TG_NODE_OVERLAY,
} tg_node_kind;

typedef struct tg_node {
  tg_node_kind kind;
  tg_dtype dtype;
  struct tg_fusion *nest;
  struct tg_node *inputs[3];
  tg_index_map *map; /* shared, and kept up to date by the nest */
  tg_buffer *buffer;
  bool is_frozen; /* what it loads */
  uint64_t bits;
  tg_opcode code;
  bool is_approximate; /* for gelu */
  tg_combiner combiner;
  /* A gather's index has this many components side by side; its input loads the first. */
  int components;
  int64_t limits[TG_MAX_COMPONENTS], strides[TG_MAX_COMPONENTS];

  /* Set by tg_tidy_nest. */
  int uses;
  int phase;    /* how many reductions in turn it waits for */
  bool is_wide; /* a bf16 or f16 that is not yet rounded */
  /* Its translation, and the sweep that this was for. */
  int lane_sweep;
  struct tg_lane *lane;
} tg_node;

static inline bool tg_has_address(const tg_node *node) {
  return node->kind == TG_NODE_LOAD || node->kind == TG_NODE_GATHER || node->kind == TG_NODE_INDEX;
}

typedef struct tg_output {
  tg_node *node;
  tg_buffer *buffer;
  tg_index_map *address;
} tg_output;

typedef struct tg_fusion {
  int loop_count;
  int64_t extents[TG_MAX_LOOPS];
  tg_loops swept;      /* the loops that its reductions run over */
  tg_index_map *order; /* row-major addresses in the value that made the loops */
  TG_LIST(tg_index_map *) maps;
  TG_LIST(tg_node *) nodes;
  TG_LIST(tg_output) outputs;
  int64_t position;
  bool is_frozen;
} tg_fusion;

/* fuse.c */
/* Meets the demands on an op that nests can compute, and stores it if it has a home. */
void tg_fuse_op(tg_scheduler *s, const tg_op *op);
/* Meets the demands on a value that a planner computes. */
void tg_store_for_nests(tg_scheduler *s, const tg_value *value);
/* These add a nest to the current op's steps. A value of rank 0 is repeated. */
void tg_write_value(tg_scheduler *s, const tg_view *to, const tg_value *value);
/* One nest for values of one shape, which then share what they are computed from. */
void tg_write_values(tg_scheduler *s, const tg_view *to, tg_values values);
/* For a concat that tg_can_overlay. */
void tg_write_overlaid(tg_scheduler *s, const tg_view *to, const tg_op *op);
void tg_write_fill(tg_scheduler *s, const tg_view *to, const tg_tensor *fill);

/* demand.c */
tg_node *tg_add_nest_node(tg_scheduler *s, tg_fusion *nest, tg_node node);
tg_node *tg_demand(tg_scheduler *s, tg_fusion *nest, const tg_value *value, tg_index_map *map);
void tg_meet_by_loading(tg_scheduler *s, tg_node *demand, const tg_view *view);
void tg_meet_by_computing(tg_scheduler *s, tg_node *demand, const tg_op *op);

/* reduction.c */
/* Whether the loops that the map ignores have `count` elements, and are or may be swept. */
bool tg_can_sweep_ignored(const tg_fusion *nest, const tg_index_map *map, int64_t count);
/* Returns false, with nothing demanded, if the nest's loops cannot take this reduction. */
bool tg_meet_by_reducing(tg_scheduler *s, tg_node *demand, const tg_op *op, bool may_unroll);

/* lookup.c */
void tg_meet_by_looking_up(tg_scheduler *s, tg_node *demand, const tg_op *op);

/* concat.c */
bool tg_can_overlay(const tg_scheduler *s, const tg_op *op);
void tg_meet_by_overlaying(tg_scheduler *s, tg_node *demand, const tg_op *op);

/* tidy.c */
/* Leaves only the nodes that outputs need, inputs first, and merges loops that every address
 * walks as one. */
void tg_tidy_nest(tg_scheduler *s, tg_fusion *nest);

/* multi_index.c */
/* Lets a gather clamp and linearise the components of its index itself. */
void tg_absorb_index_arithmetic(tg_scheduler *s, tg_node *gather);

/* finish.c */
/* Turns a block's nests into steps that can run, or into the epilogues of others. */
tg_steps tg_finish_nests(tg_scheduler *s, tg_steps steps);

/* match_finish.c */
/* An epilogue as a finish, or NULL. `product` is its load, and `column` the loop along its rows. */
const struct tg_finish_plan *tg_match_finish(tg_scheduler *s, const tg_fusion *nest,
                                             const tg_node *product, int column);

/* index_map.c */
static inline tg_loops tg_loop_bit(int loop) { return (tg_loops)1 << loop; }
/* The loops that turn more than once; those of them that move the map; and those that do not. */
tg_loops tg_live_loops(const tg_fusion *nest);
tg_loops tg_moving_loops(const tg_fusion *nest, const tg_index_map *map);
tg_loops tg_ignored_loops(const tg_fusion *nest, const tg_index_map *map);
int64_t tg_iterations(const tg_fusion *nest, tg_loops loops);
/* The nest's own map equal to this one. */
tg_index_map *tg_share_map(tg_scheduler *s, tg_fusion *nest, const tg_index_map *map);
tg_index_map tg_address_map(const tg_index_map *map, const tg_view *view);
/* What an address walks, with a dimension for each loop that turns more than once. */
tg_view tg_view_over_loops(const tg_fusion *nest, tg_buffer *buffer, tg_dtype dtype,
                           const tg_index_map *address);
/* Makes a loop the outer of two, the new one of `inner` turns. False if there is no room. */
bool tg_split_loop(tg_fusion *nest, int loop, int64_t inner);
/* The indices, in a row-major tensor of `dims`, of an address. It splits loops as needed, and
 * returns NULL if no map can give them. */
tg_index_map *tg_unflatten_map(tg_scheduler *s, tg_fusion *nest, const tg_index_map *address,
                               tg_ints dims);
/* The map to the operand of a view op, or NULL if there is none. */
tg_index_map *tg_map_through_view(tg_scheduler *s, tg_fusion *nest, const tg_index_map *map,
                                  const tg_op *op);
/* The map to an operand that broadcasts to `result`. */
tg_index_map *tg_broadcast_map(tg_scheduler *s, tg_fusion *nest, tg_index_map *map,
                               const tg_type *result, const tg_type *operand);
