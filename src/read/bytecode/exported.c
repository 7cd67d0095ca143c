/* Exported.serialize() writes a FlatBuffer. Only one field of its root table matters here. */
#include "read/bytecode/bytecode.h"

enum { ARTIFACT_FIELD = 13, VTABLE_HEADER_BYTES = 4 };

/* A little-endian field, or 0 if it lies outside. */
static uint32_t field(tg_span bytes, int64_t at, int size) {
  uint32_t value = 0;
  if (at >= 0 && at + size <= (int64_t)bytes.length) memcpy(&value, bytes.at + at, size);
  return value;
}

tg_span tg_unwrap_exported(tg_span bytes) {
  int64_t table = field(bytes, 0, 4), vtable = table - (int32_t)field(bytes, table, 4);
  int64_t entry = VTABLE_HEADER_BYTES + 2 * ARTIFACT_FIELD;
  if (tg_is_bytecode(bytes) || field(bytes, vtable, 2) <= entry) return bytes;
  int64_t pointer = table + field(bytes, vtable + entry, 2);
  int64_t vector = pointer + field(bytes, pointer, 4), start = vector + 4;
  if (start > (int64_t)bytes.length) return bytes;
  tg_span artifact = {bytes.at + start,
                      tg_min(field(bytes, vector, 4), (int64_t)bytes.length - start)};
  return tg_is_bytecode(artifact) ? artifact : bytes;
}
