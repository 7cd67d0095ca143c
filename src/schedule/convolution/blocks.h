/* Choosing the blocks of each method of convolution. Each function fills in the method's part of
 * the detail and its time, and returns the bytes of scratch that it needs. */
#pragma once

#include "plan/convolution.h"
#include "plan/matmul.h"

/* Whether so much of a panel would be padding that dot products are faster. */
bool tg_has_few_filters(const tg_convolution *c);
/* Whether a row of taps should be one segment, as each alone is too shallow. */
bool tg_merges_taps(const tg_convolution *c);
/* The side of the tiles with which Winograd's method beats the direct one, or 0. */
int tg_winograd_tile(const tg_convolution *c, bool is_frozen);

/* These give the size of the weights as a filter step lays them out, or 0 if they need none. */
int64_t tg_block_directly(tg_convolution *c, bool is_frozen, int64_t *packed_bytes);
int64_t tg_block_winograd(tg_convolution *c, int tile, bool is_frozen, int64_t *packed_bytes);

int64_t tg_block_planes(tg_convolution *c);
/* False if the window or the type has no kernel of that method. It needs no scratch. */
bool tg_block_depthwise(tg_convolution *c);
bool tg_can_expand(const tg_convolution *c, const tg_matmul *expansion);
bool tg_can_project(const tg_convolution *c, const tg_matmul *projection);
/* For a depthwise convolution that has been given either. */
int64_t tg_block_with_products(tg_convolution *c);
int64_t tg_block_stencil(tg_convolution *c);
/* Returns -1 if no block is small enough to stage. */
int64_t tg_block_planar_stencil(tg_convolution *c);
