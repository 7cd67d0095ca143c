/* The ops and attributes that only programs for a card have. They count as TTNN ops; see ir/ops.h
 * for the columns. The tegula.* ops are what the model of the card runs on. */
#pragma once

#define TG_CARD_OPS(X)                                                                       \
  /* layout. Changes only where and how a tensor is stored. */                               \
  X(TTNN_TO_LAYOUT, "ttnn.to_layout", 1, 1, 0, 0)                                            \
  /* magnitude_bits, on_device. Gives bytes: [matrix, tile row, tile column, byte]. */       \
  X(CARD_TILIZE, "tegula.tilize", 1, 1, 0, 0)                                                \
  /* magnitude_bits */                                                                       \
  X(CARD_UNTILIZE, "tegula.untilize", 1, 1, 0, 0)                                            \
  /* From f32 to f32 or bf16, as the card's packer rounds. */                                \
  X(CARD_ROUND, "tegula.round", 1, 1, 0, 0)                                                  \
  /* compute_config. From two tensors of f32 tiles, with as many matrices or one, to f32. */ \
  X(CARD_MATMUL, "tegula.tile_matmul", 2, 1, 0, 0)

#define TG_CARD_ATTRS(X)                                                           \
  X(LAYOUT, "layout", INT)                 /* 1 for tiles, 0 for rows */           \
  X(COMPUTE_CONFIG, "compute_config", INT) /* see tg_compute_config */             \
  X(CONV2D_CONFIG, "conv2d_config", INT)   /* the magnitude bits of the weights */ \
  X(MAGNITUDE_BITS, "magnitude_bits", INT) /* of a block float; 0 for none */      \
  X(ON_DEVICE, "on_device", BOOL)          /* pack as the card does, not the host */

/* A compute_config holds the multiplier's passes (1 to 4), and whether sums are kept in f32. */
static inline int tg_compute_config(int passes, int sums_in_f32) {
  return 2 * passes + sums_in_f32;
}
static inline int tg_passes_of(long long config) { return (int)(config / 2); }
static inline int tg_sums_in_f32(long long config) { return (int)(config % 2); }
