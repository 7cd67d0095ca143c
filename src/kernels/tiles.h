/* A card's tiles, and its arithmetic on them.
 *
 * A tile is 32x32 elements, as four 16x16 faces in row-major order, each row-major. In a block
 * float tile, each face's row shares an exponent: the 64 of those come first, and then for each
 * element a sign and a magnitude of 7 or 3 bits. */
#pragma once

#include "kernels/isa.h"

enum { TG_TILE = 32, TG_FACE = 16, TG_TILE_ELEMENTS = TG_TILE * TG_TILE };

typedef struct tg_tile_format {
  int element_bytes;  /* outside the tile; 4 for block floats, which are f32 there */
  int magnitude_bits; /* 0 unless it is a block float */
  bool on_device;     /* the card's packer rounds differently from the host's */
} tg_tile_format;

static inline int64_t tg_tile_bytes(tg_tile_format format) {
  if (!format.magnitude_bits) return (int64_t)TG_TILE_ELEMENTS * format.element_bytes;
  return TG_TILE_ELEMENTS / TG_FACE + TG_TILE_ELEMENTS / 8 * (format.magnitude_bits + 1);
}

/* The part of a row-major matrix that one tile holds. The rest of the tile is zeros. */
typedef struct tg_matrix_patch {
  char *data;
  int64_t rows, columns, row_bytes;
} tg_matrix_patch;

void tg_tilize(tg_tile_format format, tg_matrix_patch from, uint8_t *tile);
void tg_untilize(tg_tile_format format, const uint8_t *tile, tg_matrix_patch to);

struct tg_card_kernels {
  /* From f32 to f32 or bf16, as the packer does: subnormals become zero, and in bf16 ties round
   * away from zero, -0 becomes 0 and NaN becomes infinity. */
  void (*round)(const void *from, void *to, int64_t count, bool to_bf16);
  /* Adds the product of two f32 tiles to a third, in the multiplier's first `passes` passes. */
  void (*multiply)(const void *left, const void *right, float *sums, int passes, bool sums_in_f32);
};
TG_DECLARE_KERNELS(tg_card_kernels);
