/* How a card stores a tensor: as a matrix of elements or of tiles, whose rows are all its
 * dimensions but the last. */
#include "kernels/tiles.h"
#include "target/target.h"

#include <inttypes.h>

tg_dtype tg_card_dtype(tg_dtype dtype) {
  switch (dtype) {
  case TG_F64: return TG_F32;
  case TG_I1:
  case TG_F16: return TG_BF16;
  case TG_I64: return TG_I32;
  case TG_U64: return TG_U32;
  case TG_I16: return TG_U16;
  case TG_I8: return TG_U8;
  default: return dtype;
  }
}

typedef struct storage {
  int rank;
  int64_t dims[TG_MAX_RANK]; /* padded, if the rule pads */
  int64_t rows, columns;     /* in tiles, if it is tiled */
} storage;

static storage storage_of(const tg_target *target, const tg_type *type, tg_layout layout) {
  storage s = {.rank = type->rank, .rows = 1, .columns = 1};
  for (int d = 0; d < s.rank; d++) {
    bool is_padded = layout.is_tiled && !target->collapses && d >= s.rank - 2;
    s.dims[d] = tg_round_up(type->dims[d], is_padded ? TG_TILE : 1);
    *(d < s.rank - 1 ? &s.rows : &s.columns) *= s.dims[d];
  }
  if (layout.is_tiled) {
    s.rows = tg_ceil_div(s.rows, TG_TILE);
    s.columns = tg_ceil_div(s.columns, TG_TILE);
  }
  return s;
}

static int64_t tile_bytes(const tg_type *type, tg_layout layout) {
  return tg_tile_bytes((tg_tile_format){tg_bytes_of(type->dtype), layout.magnitude_bits, false});
}

int64_t tg_logical_bytes(const tg_type *type, tg_layout layout) {
  if (!layout.magnitude_bits) return tg_byte_count(type);
  return tg_ceil_div(tg_element_count(type) * tile_bytes(type, layout), TG_TILE_ELEMENTS);
}

int64_t tg_allocated_bytes(const tg_target *target, const tg_type *type, tg_layout layout) {
  storage s = storage_of(target, type, layout);
  if (layout.is_tiled) return s.rows * s.columns * tile_bytes(type, layout);
  return s.rows * tg_round_up(s.columns * tg_bytes_of(type->dtype),
                              layout.on_device ? target->row_alignment : 1);
}

static void print_indices(tg_text *text, int rank) {
  tg_print(text, "(");
  for (int d = 0; d < rank; d++) tg_print(text, "%sd%d", d ? ", " : "", d);
  tg_print(text, ")");
}

static void print_mapping(tg_text *text, const storage *s) {
  tg_print(text, s->rank < 2 ? "(0" : "(");
  for (int d = 0; d < s->rank - 1; d++) {
    int64_t factor = tg_ints_product((tg_ints){s->dims + d + 1, s->rank - 2 - d});
    tg_print(text, "%sd%d", d ? " + " : "", d);
    if (factor != 1) tg_print(text, " * %" PRId64, factor);
  }
  if (s->rank)
    tg_print(text, ", d%d)", s->rank - 1);
  else
    tg_print(text, ", 0)");
}

static const char *element_text(tg_scope *scope, tg_dtype dtype, tg_layout layout) {
  const char *name = tg_dtypes[dtype].name;
  if (layout.magnitude_bits)
    return tg_format(scope, "tile<32x32, bfp_bf%d>", layout.magnitude_bits + 1);
  if (tg_is_signed(dtype)) name = tg_format(scope, "s%s", name);
  if (layout.is_tiled && tg_is_unsigned(dtype))
    name = tg_format(scope, "u%d", tg_dtypes[dtype].bits);
  return layout.is_tiled ? tg_format(scope, "tile<32x32, %s>", name) : name;
}

const char *tg_layout_text(tg_scope *scope, const tg_target *target, const tg_type *type,
                           tg_layout layout) {
  storage s = storage_of(target, type, layout);
  tg_text text = {.scope = scope};
  tg_print(&text, "mapping_from: ");
  print_indices(&text, s.rank);
  tg_print(&text, ", mapping_to: ");
  print_mapping(&text, &s);
  tg_print(&text, ", memory_config: (%" PRId64 ", %" PRId64 ", '%s', '%s')", s.rows, s.columns,
           element_text(scope, type->dtype, layout), layout.on_device ? "dram" : "system_memory");
  return text.data;
}

const char *tg_layout_encoding(tg_scope *scope, const tg_target *target, const tg_type *type,
                               tg_layout layout) {
  storage s = storage_of(target, type, layout);
  tg_text text = {.scope = scope};
  tg_print(&text, "#ttnn.ttnn_layout<");
  print_indices(&text, s.rank);
  tg_print(&text, " -> ");
  print_mapping(&text, &s);
  tg_print(&text, ", <1x1>, memref<%" PRId64 "x%" PRId64 "x%s%s, %s>", s.rows, s.columns,
           layout.is_tiled ? "!ttcore." : "", element_text(scope, type->dtype, layout),
           layout.on_device ? "#dram>, <interleaved>" : "#system_memory>");
  return text.data;
}
