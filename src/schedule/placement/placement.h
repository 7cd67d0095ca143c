/* The stages of tg_place_buffers, and what they know about buffers. */
#pragma once

#include "plan/plan.h"

/* From one step's number to another's, both included. Zero is no step. */
typedef struct tg_interval {
  int first, last;
} tg_interval;

typedef struct tg_placement {
  tg_scope *scope; /* the plan's */
  tg_scope *temporary;
  tg_plan *plan;
  /* By buffer id. */
  tg_buffer **merged_into; /* NULL for a buffer that stands for itself */
  tg_buffer **homes;       /* of a loop's spare buffer */
  tg_interval *lives;
  struct {
    int *read, *written;
    int round;
  } sinking;
} tg_placement;

/* The buffer that stands for all those that this one has been merged with. */
tg_buffer *tg_merged_buffer(const tg_placement *p, tg_buffer *buffer);
/* The same, but for a window it is the buffer that holds its bytes. */
tg_buffer *tg_storage_of(const tg_placement *p, tg_buffer *buffer);

/* Moves steps out of a loop, or out of the run, if nothing in it changes what they read. */
void tg_hoist_steps(tg_placement *p);

/* Takes away the f32 sums that a matmul only rounds, and makes one step of a depthwise
 * convolution and the matmuls on either side of it. `lives` must be known, and are stale
 * afterwards. */
void tg_drop_unstored_products(tg_placement *p, tg_steps *steps);

/* Makes one buffer of two wherever that saves a copy or memory, and removes the saved copies.
 * Control steps come to list the outer buffers that their steps touch. `lives` must be known. */
void tg_merge_buffers(tg_placement *p);

/* Moves a whole copy, the first of `count` steps, after the others that read its source. False if
 * that cannot be done, or is not worth it. */
bool tg_sink_copy(tg_placement *p, tg_step **steps, int count);

/* Gives offsets to the temporaries that live within `steps`, and returns the arena's size. */
int64_t tg_lay_out_arena(tg_placement *p, tg_interval steps);

/* What a buffer takes up in an arena. */
int64_t tg_padded_bytes(const tg_buffer *buffer);
