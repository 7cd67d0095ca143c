/* Each task is one tile, or as many elements. */
#include "plan/card.h"
#include "runtime/parallel.h"

typedef struct card_job {
  const tg_card_step *card;
  char *to, *from, *right;
  const tg_view *matrices; /* whichever view is not of tiles */
  int64_t rows, columns, tile_rows, tile_columns;
} card_job;

static tg_matrix_patch patch_of(const card_job *j, char *data, int64_t tile) {
  int64_t size = tg_bytes_of(j->matrices->dtype), matrix = tile / (j->tile_rows * j->tile_columns);
  int64_t y = tile / j->tile_columns % j->tile_rows * TG_TILE, x = tile % j->tile_columns * TG_TILE;
  return (tg_matrix_patch){data + ((matrix * j->rows + y) * j->columns + x) * size,
                           tg_min(TG_TILE, j->rows - y), tg_min(TG_TILE, j->columns - x),
                           j->columns * size};
}

static void multiply_tile(const card_job *j, int64_t tile) {
  const tg_card_step *card = j->card;
  int64_t depth = card->from.dims[2], bytes = tg_tile_bytes(card->format);
  int64_t matrix = tile / (j->tile_rows * j->tile_columns);
  int64_t row = tile / j->tile_columns % j->tile_rows, column = tile % j->tile_columns;
  const char *left = j->from + (matrix % card->from.dims[0] * j->tile_rows + row) * depth * bytes;
  const char *right =
      j->right + (matrix % card->right.dims[0] * depth * j->tile_columns + column) * bytes;
  alignas(TG_ALIGNMENT) float sums[TG_TILE_ELEMENTS] = {};
  for (int64_t k = 0; k < depth; k++)
    TG_KERNELS(tg_card_kernels)
        ->multiply(left + k * bytes, right + k * j->tile_columns * bytes, sums, card->passes,
                   card->sums_in_f32);
  tg_untilize(card->format, (const uint8_t *)sums, patch_of(j, j->to, tile));
}

static void run_tiles(void *context, int64_t begin, int64_t end, int) {
  const card_job *j = context;
  tg_tile_format format = j->card->format;
  for (int64_t tile = begin; tile < end; tile++) {
    int64_t offset = tile * tg_tile_bytes(format);
    if (j->card->code == TG_OP_CARD_TILIZE)
      tg_tilize(format, patch_of(j, j->from, tile), (uint8_t *)j->to + offset);
    else if (j->card->code == TG_OP_CARD_UNTILIZE)
      tg_untilize(format, (const uint8_t *)j->from + offset, patch_of(j, j->to, tile));
    else
      multiply_tile(j, tile);
  }
}

static void round_elements(void *context, int64_t begin, int64_t end, int) {
  const card_job *j = context;
  const tg_view *to = &j->card->to;
  int64_t first = begin * TG_TILE_ELEMENTS,
          count = tg_min(end * TG_TILE_ELEMENTS, tg_view_count(to)) - first;
  TG_KERNELS(tg_card_kernels)
      ->round(j->from + first * 4, j->to + first * tg_bytes_of(to->dtype), count,
              to->dtype == TG_BF16);
}

void tg_run_card(const tg_step *step, tg_frame *frame) {
  const tg_card_step *card = step->detail;
  const tg_view *matrices = card->code == TG_OP_CARD_TILIZE ? &card->from : &card->to;
  card_job j = {.card = card,
                .to = tg_view_address(frame, &card->to),
                .from = tg_view_address(frame, &card->from),
                .right = card->right.buffer ? tg_view_address(frame, &card->right) : nullptr,
                .matrices = matrices,
                .rows = matrices->rank > 1 ? matrices->dims[matrices->rank - 2] : 1,
                .columns = matrices->rank ? matrices->dims[matrices->rank - 1] : 1};
  j.tile_rows = tg_ceil_div(j.rows, TG_TILE);
  j.tile_columns = tg_ceil_div(j.columns, TG_TILE);
  int64_t count = tg_view_count(matrices);
  double nanoseconds = step->bytes / 20 + step->flops * card->passes / 100;
  if (card->code == TG_OP_CARD_ROUND)
    tg_parallel_for(frame, tg_ceil_div(count, TG_TILE_ELEMENTS), nanoseconds, round_elements, &j);
  else
    tg_parallel_for(frame, count / (j.rows * j.columns) * j.tile_rows * j.tile_columns, nanoseconds,
                    run_tiles, &j);
}
