/* The register tile: rows of the left operand, broadcast, times vectors of a panel. */
#pragma once

#include "kernels/vector/finish.h"
#include "kernels/vector/gemm/format.h"

enum {
  WIDE_TILE_ROWS = 6,
  MAX_TILE_ROWS = 8,
  /* What a step of depth fetches ahead. Two tiles then keep up with the panel that they share. */
  AHEAD_BYTES = PANEL_VECTORS == 4 ? 2 * TG_ALIGNMENT : TG_ALIGNMENT,
};

typedef vsum tile_sums[MAX_TILE_ROWS][PANEL_VECTORS];

/* A call, with its defaults filled in, and how far it has come. */
typedef struct tile_walk {
  const tg_gemm *gemm;
  int64_t row, left_step, panel_stride;
  /* Each step of depth fetches from `ahead`, and moves it on. After `run_steps` it also jumps. */
  const char *ahead;
  int64_t ahead_step, run_steps, ahead_jump;
} tile_walk;

#define EACH_SUM(r, v) \
  UNROLL for (int r = 0; r < rows; r++) UNROLL for (int v = 0; v < vectors; v++)

/* Only AVX-512 reads and writes part of a vector without a call, which would spill the sums. */
TG_INLINE bool moves_in_registers(const tg_gemm *gemm, int vectors) {
  return VECTOR_BYTES == 64 || gemm->columns == vectors * LANES;
}

[[gnu::noinline]] static void read_edge(const tg_gemm *gemm, int64_t row, int rows,
                                        tile_sums edge) {
  memset(edge, 0, sizeof(tile_sums));
  for (int r = 0; r < rows; r++)
    memcpy(edge[r], gemm->initial + (row + r) * gemm->initial_stride, gemm->columns * SUM_BYTES);
}

[[gnu::noinline]] static void write_edge(const tg_gemm *gemm, int64_t row, int rows,
                                         tile_sums edge) {
  for (int r = 0; r < rows; r++) {
    char *out = gemm->out + (row + r) * gemm->out_stride;
    if (ELEMENT_BYTES == 2 && gemm->narrows)
      for (int64_t c = 0; c < gemm->columns; c += LANES)
        store_narrowed(out + c * 2, edge[r][c / LANES], tg_min(LANES, gemm->columns - c));
    else
      memcpy(out, edge[r], gemm->columns * SUM_BYTES);
  }
}

TG_INLINE void start_sums(const tg_gemm *gemm, int64_t row, const int rows, const int vectors,
                          tile_sums sums) {
  if (!gemm->initial) {
    EACH_SUM(r, v) sums[r][v] = (vsum){};
  } else if (moves_in_registers(gemm, vectors)) {
    const char *initial = gemm->initial + row * gemm->initial_stride;
    int64_t last_bytes = (gemm->columns - (vectors - 1) * LANES) * SUM_BYTES;
    EACH_SUM(r, v) {
      const char *from = initial + r * gemm->initial_stride + v * VECTOR_BYTES;
      bool is_masked = VECTOR_BYTES == 64 && v == vectors - 1;
      sums[r][v] = (vsum)(is_masked ? load_part(from, last_bytes) : load(from));
    }
  } else {
    tile_sums edge;
    read_edge(gemm, row, rows, edge);
    EACH_SUM(r, v) sums[r][v] = edge[r][v];
  }
}

TG_INLINE void write_sums(const tg_gemm *gemm, int64_t row, const int rows, const int vectors,
                          tile_sums sums) {
  const int64_t stride = gemm->out_stride, last = gemm->columns - (vectors - 1) * LANES;
  char *out = gemm->out + row * stride;
  bool narrows = ELEMENT_BYTES == 2 && gemm->narrows;
  if (FORMAT == FORMAT_BF16_PAIRS && narrows && last == LANES) {
    EACH_SUM(r, v) store_narrowed(out + r * stride + v * LANES * 2, sums[r][v], LANES);
  } else if (!narrows && moves_in_registers(gemm, vectors)) {
    EACH_SUM(r, v) {
      char *to = out + r * stride + v * VECTOR_BYTES;
      if (VECTOR_BYTES == 64 && v == vectors - 1)
        store_part(to, (vu32)sums[r][v], last * SUM_BYTES);
      else
        store(to, (vu32)sums[r][v]);
    }
  } else {
    tile_sums edge;
    EACH_SUM(r, v) edge[r][v] = sums[r][v];
    write_edge(gemm, row, rows, edge);
  }
}

/* A shallow product would otherwise wait for its stores, if another core last held their lines. */
TG_INLINE void claim_lines(const tg_gemm *gemm, int64_t row, const int rows, const int vectors) {
  const char *out = gemm->out + row * gemm->out_stride;
  UNROLL for (int r = 0; r < rows; r++, out += gemm->out_stride) {
    UNROLL for (int i = 0; i < vectors * LANES * ELEMENT_BYTES; i += TG_ALIGNMENT)
        __builtin_prefetch(out + i, 1);
  }
}

TG_INLINE void add_outer_product(const char *const *left, int64_t at, const int left_bytes,
                                 const char *panel, const int rows, const int vectors,
                                 tile_sums sums) {
  vu32 right[PANEL_VECTORS];
  UNROLL for (int v = 0; v < vectors; v++) right[v] = load_factors(panel + v * PANEL_VECTOR_BYTES);
  UNROLL for (int r = 0; r < rows; r++) {
    vu32 factors = splat_factors(left[r] + at, left_bytes);
    UNROLL for (int v = 0; v < vectors; v++) sums[r][v] =
        multiply_add(factors, right[v], sums[r][v]);
  }
}

TG_INLINE tg_finish_at finish_of(const tg_gemm *gemm, int64_t row) {
  return (tg_finish_at){gemm->finish.finish, gemm->finish.row + row, gemm->finish.column};
}
TG_INLINE sum_block block_of(const tg_gemm *gemm, int rows, int vectors, vf32 *sums) {
  return (sum_block){ELEMENT_BYTES == 2 ? TG_BF16 : TG_F32, sums, rows, vectors, PANEL_VECTORS,
                     gemm->columns - (vectors - 1) * LANES};
}

TG_INLINE void multiply_tile(tile_walk *walk, const int rows, const int vectors) {
  const tg_gemm *gemm = walk->gemm;
  const int64_t row = walk->row, step = walk->left_step, steps = gemm->depth / GROUP;
  const int64_t panel_stride = walk->panel_stride, ahead_step = walk->ahead_step;
  const char *panel = gemm->panel, *ahead = walk->ahead;
  tile_sums sums;
  const bool finishes =
      (FORMAT == FORMAT_F32 || FORMAT == FORMAT_BF16 || FORMAT == FORMAT_BF16_PAIRS) &&
      gemm->finish.finish;
  if (finishes) fetch_addend(finish_of(gemm, row), block_of(gemm, rows, vectors, nullptr));
  claim_lines(gemm, row, rows, vectors);
  start_sums(gemm, row, rows, vectors, sums);
  int64_t segment = 0;
  do {
    const char *left[MAX_TILE_ROWS];
    if (gemm->pointers) {
      const char *const *pointers = gemm->pointers + segment * gemm->pointer_stride + row;
      UNROLL for (int r = 0; r < rows; r++) left[r] = pointers[r] + gemm->left_offset;
    } else {
      UNROLL for (int r = 0; r < rows; r++) left[r] = gemm->left + (row + r) * gemm->left_stride;
    }
    int64_t at = 0;
    for (int64_t left_over = steps; left_over > 0; left_over -= walk->run_steps) {
      const int64_t end = at + tg_min(left_over, walk->run_steps) * step;
      do {
        UNROLL for (int i = 0; i < AHEAD_BYTES; i += TG_ALIGNMENT) __builtin_prefetch(ahead + i);
        add_outer_product(left, at, LANE_BYTES, panel, rows, vectors, sums);
        panel += panel_stride, ahead += ahead_step;
      } while ((at += step) != end);
      ahead += walk->ahead_jump;
    }
    if (gemm->depth % GROUP) {
      add_outer_product(left, at, ELEMENT_BYTES, panel, rows, vectors, sums);
      panel += panel_stride;
    }
  } while (++segment < gemm->segments);
  if (finishes) finish_sums(finish_of(gemm, row), block_of(gemm, rows, vectors, (vf32 *)sums));
  write_sums(gemm, row, rows, vectors, sums);
}

#define TILES_OF_ROWS(X, vectors) \
  X(1, vectors) X(2, vectors) X(3, vectors) X(4, vectors) X(5, vectors) X(6, vectors)
#define TALL_TILES(X, vectors) TILES_OF_ROWS(X, vectors) X(7, vectors) X(8, vectors)
#if VECTOR_REGISTERS == 32
#define TILES(X) TALL_TILES(X, 1) TALL_TILES(X, 2) TALL_TILES(X, 3) TILES_OF_ROWS(X, 4)
#else
#define TILES(X) TALL_TILES(X, 1) TILES_OF_ROWS(X, 2)
#endif

#define DEFINE_TILE(rows, vectors) \
  static void tile_##rows##_by_##vectors(tile_walk *walk) { multiply_tile(walk, rows, vectors); }
TILES(DEFINE_TILE)

#define LIST_TILE(rows, vectors) [(vectors) - 1][(rows) - 1] = tile_##rows##_by_##vectors,
static void (*const tile_kernels[PANEL_VECTORS][MAX_TILE_ROWS])(tile_walk *) = {TILES(LIST_TILE)};

/* Tiles share their rows evenly, as a thin one waits on the cache and on its own sums. */
typedef struct row_shares {
  int64_t tiles, rows, taller;
} row_shares;

TG_INLINE row_shares share_rows(int64_t rows, const int64_t most) {
  if (rows <= most) return (row_shares){rows > 0, rows, 0};
  int64_t tiles = tg_ceil_div(rows, most), missing = tiles * most - rows;
  if (missing <= tiles) return (row_shares){tiles, most - 1, tiles - missing};
  return (row_shares){tiles, rows / tiles, rows % tiles};
}

/* How many tiles fetch ahead, and how far apart their shares start. */
typedef struct tile_share {
  int64_t tiles, stride;
} tile_share;

/* Fetching goes in the order of memory and at an even pace. Tiles share one run, or take whole
 * runs each. */
TG_INLINE tile_share share_ahead(const tg_gemm *gemm, int64_t tiles, tile_walk *walk) {
  const tg_runs *runs = &gemm->ahead;
  const int64_t steps = gemm->depth / GROUP;
  if (!runs->count || !runs->bytes || !tiles || !steps) return (tile_share){};
  if (runs->count == 1 || runs->stride == runs->bytes) {
    const int64_t tile_steps = steps * tg_max(gemm->segments, 1);
    walk->run_steps = steps;
    walk->ahead_step =
        tg_min(AHEAD_BYTES, tg_ceil_div(runs->count * runs->bytes, tile_steps * tiles));
    return (tile_share){tiles, tile_steps * walk->ahead_step};
  }
  const int64_t each = tg_ceil_div(runs->count, tiles);
  walk->run_steps = tg_ceil_div(steps, each);
  walk->ahead_step = tg_min(AHEAD_BYTES, tg_ceil_div(runs->bytes, walk->run_steps));
  walk->ahead_jump = runs->stride - walk->run_steps * walk->ahead_step;
  return (tile_share){tg_ceil_div(runs->count, each), each * runs->stride};
}

static void multiply(const tg_gemm *gemm) {
  const int64_t vectors = tg_ceil_div(gemm->columns, LANES);
  const row_shares shares = vectors == PANEL_VECTORS ? share_rows(gemm->rows, WIDE_TILE_ROWS)
                                                     : share_rows(gemm->rows, MAX_TILE_ROWS);
  tile_walk walk = {
      .gemm = gemm,
      .left_step = gemm->left_step && GROUP == 1 ? gemm->left_step : LANE_BYTES,
      .panel_stride = gemm->panel_stride ? gemm->panel_stride : vectors * PANEL_VECTOR_BYTES,
  };
  const tile_share share = share_ahead(gemm, shares.tiles, &walk);
  for (int64_t t = 0; t < shares.tiles; t++) {
    const int64_t rows = shares.rows + (t < shares.taller);
    if (t < share.tiles) {
      walk.ahead = gemm->ahead.start + t * share.stride;
    } else {
      walk.ahead = (const char *)&walk;
      walk.ahead_step = walk.ahead_jump = 0;
      walk.run_steps = gemm->depth;
    }
    tile_kernels[vectors - 1][rows - 1](&walk);
    walk.row += rows;
  }
}
