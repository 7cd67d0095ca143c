#include "read/bytecode/decoder.h"

void tg_corrupt(tg_decoder *d, const char *what) {
  tg_raise(d->reader->scope, TG_BAD_PROGRAM, nullptr, "the bytecode is truncated or corrupt: %s",
           what);
}

tg_span tg_take_bytes(tg_decoder *d, tg_span *in, uint64_t count) {
  if (count > in->length) tg_corrupt(d, "it ends too soon");
  tg_span taken = {in->at, count};
  if (count) *in = (tg_span){in->at + count, in->length - count};
  return taken;
}

uint8_t tg_take_byte(tg_decoder *d, tg_span *in) { return *tg_take_bytes(d, in, 1).at; }

/* The first byte's trailing zeros count the bytes that follow. */
uint64_t tg_take_varint(tg_decoder *d, tg_span *in) {
  uint8_t first = tg_take_byte(d, in);
  if (first & 1) return first >> 1;
  int more = first ? __builtin_ctz(first) : 8;
  uint64_t rest = 0;
  memcpy(&rest, tg_take_bytes(d, in, more).at, more);
  return first ? (rest << 8 | first) >> (more + 1) : rest;
}

uint64_t tg_take_flagged(tg_decoder *d, tg_span *in, bool *flag) {
  uint64_t value = tg_take_varint(d, in);
  *flag = value & 1;
  return value >> 1;
}

int64_t tg_take_signed(tg_decoder *d, tg_span *in) {
  bool is_negative;
  uint64_t value = tg_take_flagged(d, in, &is_negative);
  return (int64_t)(is_negative ? ~value : value);
}

int tg_take_count(tg_decoder *d, tg_span *in) {
  uint64_t count = tg_take_varint(d, in);
  if (count > in->length || count > INT32_MAX) tg_corrupt(d, "a list is longer than its section");
  return (int)count;
}

int tg_checked_index(tg_decoder *d, uint64_t index, int count) {
  if (index >= (uint64_t)count) tg_corrupt(d, "an index is out of range");
  return (int)index;
}

tg_span tg_take_section(tg_decoder *d, tg_span *in, int *id) {
  enum { IS_ALIGNED = 0x80, PADDING = 0xCB };
  uint8_t header = tg_take_byte(d, in);
  uint64_t length = tg_take_varint(d, in);
  *id = header & ~IS_ALIGNED;
  if (header & IS_ALIGNED) { /* only resources are, and they start with no such byte */
    tg_take_varint(d, in);
    while (in->length > length && (uint8_t)*in->at == PADDING) tg_take_byte(d, in);
  }
  return tg_take_bytes(d, in, length);
}

void tg_enter_nested(tg_decoder *d) {
  if (++d->depth > TG_MAX_NESTING)
    tg_raise(d->reader->scope, TG_OVER_LIMIT, nullptr, "nesting is deeper than the limit of %d",
             TG_MAX_NESTING);
}
