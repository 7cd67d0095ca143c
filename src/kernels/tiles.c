#include "kernels/tiles.h"

#include <math.h>
#include <string.h>

enum { FACE_ROWS = TG_TILE_ELEMENTS / TG_FACE, SIGNIFICAND_BITS = 24 };

static int exponent_of(uint32_t bits) { return (int)(bits >> 23 & 0xff); }

/* The significand, shifted to the shared exponent. The bits that fall off are lost. */
static uint32_t aligned(uint32_t bits, int shared) {
  int shift = shared - exponent_of(bits);
  return !exponent_of(bits) || shift >= SIGNIFICAND_BITS ? 0
                                                         : ((bits & 0x7fffff) | 0x800000) >> shift;
}

/* The host rounds to even. The card rounds to 7 bits away from zero, and cuts those down to 3. */
static uint32_t magnitude_of(tg_tile_format format, uint32_t significand) {
  int kept = format.on_device ? 7 : format.magnitude_bits, dropped = SIGNIFICAND_BITS - kept;
  uint32_t half = 1U << (dropped - 1), largest = (1U << kept) - 1;
  uint32_t bias = format.on_device ? half : half - 1 + (significand >> dropped & 1);
  uint32_t rounded = (significand + bias) >> dropped;
  return (rounded < largest ? rounded : largest) >> (kept - format.magnitude_bits);
}

static void pack_row(tg_tile_format format, uint32_t *values, uint8_t *tile, int64_t row) {
  int shared = 0, width = format.magnitude_bits + 1;
  if (format.on_device) { /* it goes through bf16 */
    uint16_t narrow[TG_FACE];
    TG_KERNELS(tg_card_kernels)->round(values, narrow, TG_FACE, true);
    for (int i = 0; i < TG_FACE; i++) values[i] = (uint32_t)narrow[i] << 16;
  }
  for (int i = 0; i < TG_FACE; i++) shared = (int)tg_max(shared, exponent_of(values[i]));
  tile[row] = (uint8_t)shared;
  uint8_t *codes = tile + FACE_ROWS + row * TG_FACE * width / 8;
  for (int i = 0; i < TG_FACE; i++) {
    uint32_t magnitude = magnitude_of(format, aligned(values[i], shared));
    /* A negative zero would mean minus infinity. */
    uint32_t code = magnitude ? (values[i] >> 31) << format.magnitude_bits | magnitude : 0;
    codes[i * width / 8] |= code << (i * width % 8);
  }
}

static void unpack_row(tg_tile_format format, const uint8_t *tile, int64_t row, float *values) {
  int width = format.magnitude_bits + 1;
  double unit = ldexp(1, tile[row] - 127 - (format.magnitude_bits - 1));
  const uint8_t *codes = tile + FACE_ROWS + row * TG_FACE * width / 8;
  for (int i = 0; i < TG_FACE; i++) {
    unsigned code = codes[i * width / 8] >> (i * width % 8);
    float magnitude = (float)(unit * (code & ((1U << format.magnitude_bits) - 1)));
    values[i] = code >> format.magnitude_bits & 1 ? -magnitude : magnitude;
  }
}

/* Which of the tile's face rows holds row `y`, from column `x` on. */
static int64_t face_row(int64_t y, int64_t x) {
  return (y / TG_FACE * 2 + x / TG_FACE) * TG_FACE + y % TG_FACE;
}

void tg_tilize(tg_tile_format format, tg_matrix_patch from, uint8_t *tile) {
  int64_t size = format.element_bytes;
  memset(tile, 0, tg_tile_bytes(format));
  for (int64_t y = 0; y < from.rows; y++)
    for (int64_t x = 0; x < from.columns; x += TG_FACE) {
      uint32_t values[TG_FACE] = {};
      void *to = format.magnitude_bits ? (void *)values : tile + face_row(y, x) * TG_FACE * size;
      memcpy(to, from.data + y * from.row_bytes + x * size,
             tg_min(TG_FACE, from.columns - x) * size);
      if (format.magnitude_bits) pack_row(format, values, tile, face_row(y, x));
    }
}

void tg_untilize(tg_tile_format format, const uint8_t *tile, tg_matrix_patch to) {
  int64_t size = format.element_bytes;
  for (int64_t y = 0; y < to.rows; y++)
    for (int64_t x = 0; x < to.columns; x += TG_FACE) {
      float values[TG_FACE];
      if (format.magnitude_bits) unpack_row(format, tile, face_row(y, x), values);
      const void *from =
          format.magnitude_bits ? (const void *)values : tile + face_row(y, x) * TG_FACE * size;
      memcpy(to.data + y * to.row_bytes + x * size, from, tg_min(TG_FACE, to.columns - x) * size);
    }
}
