/* A card's rounding, and its matrix unit. */
#include "kernels/tiles.h"
#include "kernels/vector/narrow.h"

constexpr uint32_t EXPONENT = 0x7f800000U;
constexpr uint32_t SIGN = 0x80000000U;

enum { FACE_ELEMENTS = TG_FACE * TG_FACE, BLOCK_ROWS = 8 };

TG_INLINE vu32 has_exponent(vu32 bits, uint32_t exponent) {
  return (vu32)((bits & EXPONENT) == exponent);
}

TG_INLINE vu32 flushed(vu32 bits) { return bits & ~(has_exponent(bits, 0) & ~SIGN); }

TG_INLINE vu32 packed_to_bf16(vu32 bits) {
  vu32 is_special = has_exponent(bits, EXPONENT);
  vu32 rounded =
      (is_special & bits & (SIGN | EXPONENT)) | (~is_special & (bits + 0x8000) & 0xffff0000);
  return rounded & ~has_exponent(bits, 0);
}

static void round_all(const void *from, void *to, int64_t count, bool to_bf16) {
  for (int64_t i = 0; i < count; i += LANES32) {
    int64_t lanes = tg_min(LANES32, count - i);
    vu32 bits = load_part((const float *)from + i, 4 * lanes);
    uint16_t halves[2 * LANES32] = {};
    if (to_bf16) {
      store_u16(halves, packed_to_bf16(bits) >> 16);
      store_part((uint16_t *)to + i, load(halves), 2 * lanes);
    } else {
      store_part((float *)to + i, flushed(bits), 4 * lanes);
    }
  }
}

/* The multiplier takes a significand in two parts: the first `high` bits of the mantissa with the
 * hidden one, and those after, up to `used`. It sees no subnormal, infinity or NaN. */
static void split(const char *tile, int high, int used, float parts[2][TG_TILE_ELEMENTS]) {
  for (int64_t i = 0; i < TG_TILE_ELEMENTS; i += LANES32) {
    vu32 bits = flushed(load(tile + 4 * i));
    bits -= has_exponent(bits, EXPONENT) & 0x800000;
    vu32 upper = bits & (UINT32_MAX << (23 - high));
    store(parts[0] + i, upper);
    store(parts[1] + i, (vu32)((vf32)(bits & (UINT32_MAX << (23 - used))) - (vf32)upper));
  }
}

/* One step of 16 terms. The products are exact, so every instruction set gives the same sums. */
static void multiply_faces(const float *left, const float *right, float *sums, bool sums_in_f32) {
  for (int64_t row = 0; row < TG_FACE; row += BLOCK_ROWS)
    for (int64_t column = 0; column < TG_FACE; column += LANES32) {
      vf32 step[BLOCK_ROWS] = {};
      for (int64_t k = 0; k < TG_FACE; k++) {
        vf32 factors = (vf32)load(right + k * TG_FACE + column);
        UNROLL for (int64_t r = 0; r < BLOCK_ROWS; r++) {
          step[r] = fma_f32(splat_f32(left[(row + r) * TG_FACE + k]), factors, step[r]);
        }
      }
      UNROLL for (int64_t r = 0; r < BLOCK_ROWS; r++) {
        float *at = sums + (row + r) * TG_FACE + column;
        vu32 total = (vu32)((vf32)load(at) + step[r]);
        store(at, sums_in_f32 ? total : packed_to_bf16(total));
      }
    }
}

static void multiply(const void *left, const void *right, float *sums, int passes,
                     bool sums_in_f32) {
  alignas(TG_ALIGNMENT) float a[2][TG_TILE_ELEMENTS], b[2][TG_TILE_ELEMENTS];
  split(left, 6, 10, a);
  split(right, 4, 9, b);
  for (int pass = 0; pass < passes; pass++)
    for (int64_t face = 0; face < 4; face++)
      for (int64_t k = 0; k < 2; k++)
        multiply_faces(a[pass / 2] + (face / 2 * 2 + k) * FACE_ELEMENTS,
                       b[pass % 2] + (2 * k + face % 2) * FACE_ELEMENTS,
                       sums + face * FACE_ELEMENTS, sums_in_f32);
}

const struct tg_card_kernels TG_ISA_NAME(tg_card_kernels) = {round_all, multiply};
