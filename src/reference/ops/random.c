/* Random bits from Threefry-2x32 and Philox-4x32 (Salmon et al., 2011), laid out as XLA does. */
#include "reference/call.h"
#include "reference/view.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

typedef unsigned __int128 uint128;

static uint64_t threefry(uint64_t key, uint64_t counter) {
  static const int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  uint32_t keys[] = {key, key >> 32, key ^ key >> 32 ^ 0x1BD11BDA};
  uint32_t low = counter + keys[0], high = (counter >> 32) + keys[1];
  for (int round = 0; round < 20; round++) {
    int by = rotations[round % 8], injection = round / 4 + 1;
    low += high;
    high = (high << by | high >> (32 - by)) ^ low;
    if (round % 4 != 3) continue;
    low += keys[injection % 3];
    high += keys[(injection + 1) % 3] + injection;
  }
  return (uint64_t)high << 32 | low;
}

static uint128 philox(uint64_t key, uint128 counter) {
  uint32_t x[] = {counter, counter >> 32, counter >> 64, counter >> 96};
  for (uint32_t round = 0; round < 10; round++) {
    uint64_t first = x[0] * 0xD2511F53ULL, second = x[2] * 0xCD9E8D57ULL;
    x[0] = second >> 32 ^ x[1] ^ ((uint32_t)key + round * 0x9E3779B9);
    x[2] = first >> 32 ^ x[3] ^ ((key >> 32) + round * 0xBB67AE85);
    x[1] = second;
    x[3] = first;
  }
  return (uint128)x[3] << 96 | (uint128)x[2] << 64 | (uint64_t)x[1] << 32 | x[0];
}

/* The first even dimension, or else the first of the longest. */
static int paired_dimension(tg_ints dims) {
  int longest = 0;
  for (int d = 0; d < dims.count; d++) {
    if (dims.at[d] % 2 == 0) return d;
    if (dims.at[d] > dims.at[longest]) longest = d;
  }
  return longest;
}

/* These two return how many counters they used. */
static uint64_t fill_by_threefry(const tg_tensor *out, uint64_t key, uint64_t counter) {
  tg_dtype dtype = out->type->dtype;
  int64_t count = tg_element_count(out->type);
  if (tg_bytes_of(dtype) == 8 || count <= 1) {
    for (int64_t i = 0; i < count; i++)
      tg_store_bits(dtype, out->data, i, threefry(key, counter + i));
    return count;
  }
  /* The two words of a block go to neighbours along one dimension. */
  tg_lines lines = tg_lines_of(tg_dims(out->type), paired_dimension(tg_dims(out->type)));
  tg_lines pairs = {lines.count, tg_ceil_div(lines.length, 2), lines.stride};
  for (int64_t line = 0; line < lines.count; line++) {
    uint64_t block = 0;
    for (int64_t i = 0; i < lines.length; i++) {
      block = i % 2 ? block >> 32 : threefry(key, counter + tg_line_element(pairs, line, i / 2));
      tg_store_bits(dtype, out->data, tg_line_element(lines, line, i), block);
    }
  }
  return pairs.count * pairs.length;
}

static uint64_t fill_by_philox(const tg_tensor *out, uint64_t key, uint128 counter) {
  tg_dtype dtype = out->type->dtype;
  int width = tg_bytes_of(dtype) == 8 ? 64 : 32;
  uint64_t used = 0;
  uint128 block = 0;
  for (int64_t i = 0, count = tg_element_count(out->type); i < count; i++) {
    block = i % (128 / width) ? block >> width : philox(key, counter + used++);
    tg_store_bits(dtype, out->data, i, (uint64_t)block);
  }
  return used;
}

void tg_eval_rng_bit_generator(const tg_call *call) {
  uint64_t state[3]; /* the key, then the counter */
  int64_t bytes = tg_byte_count(call->in->type);
  if ((bytes != 16 && bytes != 24) || tg_is_complex(call->out[1].type->dtype))
    tg_raise(
        call->scratch, TG_UNSUPPORTED, call->op->location,
        "rng_bit_generator needs a state of 128 or 192 bits, and a result that is not complex");
  memcpy(state, call->in->data, bytes);
  if (tg_get_int(call->op, TG_KEY_RNG_ALGORITHM) == TG_RNG_THREE_FRY) {
    state[1] += fill_by_threefry(&call->out[1], state[0], state[1]);
  } else {
    uint128 counter = (uint128)state[bytes == 24 ? 2 : 0] << 64 | state[1];
    counter += fill_by_philox(&call->out[1], state[0], counter);
    state[1] = (uint64_t)counter;
    state[2] = (uint64_t)(counter >> 64);
  }
  memcpy(call->out->data, state, bytes);
}

/* In [0, 1), and a multiple of 2^-digits. */
static double unit_interval(uint64_t bits, int digits) {
  return ldexp((double)(bits >> (64 - digits)), -digits);
}

static tg_scalar draw(const tg_call *call, bool normal, uint128 bits) {
  tg_dtype dtype = call->out->type->dtype;
  tg_scalar a = tg_element(&call->in[0], 0), b = tg_element(&call->in[1], 0);
  if (!tg_is_float(dtype))
    return (tg_scalar){.bits = a.bits + (a.bits == b.bits ? 0 : bits % (b.bits - a.bits))};
  double u = unit_interval((uint64_t)bits, 53);
  if (normal) {
    double angle = 2 * M_PI * unit_interval(bits >> 64, 53);
    return (tg_scalar){.real = a.real + b.real * sqrt(-2 * log1p(-u)) * cos(angle)};
  }
  double x = tg_decode_float(dtype, tg_encode_float(dtype, a.real + (b.real - a.real) * u));
  return (tg_scalar){.real = x < b.real ? x : a.real}; /* rounding must not reach the limit */
}

/* The op has no seed. All calls in a process draw from one stream, so each gives new numbers. */
void tg_eval_rng(const tg_call *call) {
  static atomic_uint_fast64_t drawn;
  int64_t count = tg_element_count(call->out->type);
  uint64_t first = atomic_fetch_add(&drawn, count);
  bool normal = tg_get_int(call->op, TG_KEY_RNG_DISTRIBUTION) == TG_RNG_NORMAL;
  for (int64_t i = 0; i < count; i++)
    tg_set_element(call->out, i, draw(call, normal, philox(0, first + i)));
}
