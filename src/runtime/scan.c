#include "plan/scan.h"
#include "runtime/parallel.h"

typedef struct scan_job {
  const tg_scan *scan;
  const char *from;
  char *to;
  void *carries; /* what each piece of a long row starts from, in the order of the scan */
} scan_job;

static tg_scan_tile tile_at(const scan_job *j, int64_t first, int64_t rows, int64_t columns,
                            int64_t row_stride) {
  tg_scan_tile tile = j->scan->tile;
  tile.rows = rows;
  tile.columns = columns;
  tile.row_stride = row_stride;
  tile.from = j->from + first * tg_bytes_of(tile.dtype);
  tile.to = j->to + first * tg_bytes_of(tile.dtype);
  return tile;
}

static void scan_rows(void *context, int64_t begin, int64_t end, int) {
  const scan_job *j = context;
  int64_t length = j->scan->lines.length;
  tg_scan_tile tile = tile_at(j, begin * length, end - begin, length, length);
  j->scan->kernel.along_rows(&tile);
}

/* A task is a strip of columns, and neighbouring strips are scanned together. */
enum { STRIP_COLUMNS = 128 };

static void scan_strips(void *context, int64_t begin, int64_t end, int) {
  const scan_job *j = context;
  tg_lines lines = j->scan->lines;
  int64_t strips = tg_ceil_div(lines.inner, STRIP_COLUMNS);
  for (int64_t columns; begin < end; begin += tg_ceil_div(columns, STRIP_COLUMNS)) {
    int64_t column = begin % strips * STRIP_COLUMNS;
    columns =
        tg_min(tg_min((end - begin) * STRIP_COLUMNS, TG_SCAN_MOST_COLUMNS), lines.inner - column);
    tg_scan_tile tile = tile_at(j, begin / strips * lines.length * lines.inner + column,
                                lines.length, columns, lines.inner);
    j->scan->kernel.down_columns(&tile);
  }
}

static tg_scan_tile piece_tile(const scan_job *j, int64_t piece) {
  const tg_scan *scan = j->scan;
  if (scan->tile.is_reversed) piece = scan->pieces - 1 - piece;
  int64_t length = scan->lines.length / scan->pieces & -TG_ALIGNMENT, first = piece * length;
  return tile_at(j, first, 1, piece == scan->pieces - 1 ? scan->lines.length - first : length, 0);
}

static void total_pieces(void *context, int64_t begin, int64_t end, int) {
  const scan_job *j = context;
  for (int64_t piece = begin; piece < end; piece++) {
    tg_scan_tile tile = piece_tile(j, piece);
    tile.to = nullptr;
    tile.carry = tile.identity;
    uint64_t total = j->scan->kernel.along_rows(&tile);
    tg_store_bits(tg_scan_carry_dtype(tile.dtype), j->carries, piece + 1, total);
  }
}

static void scan_pieces(void *context, int64_t begin, int64_t end, int) {
  const scan_job *j = context;
  for (int64_t piece = begin; piece < end; piece++) {
    tg_scan_tile tile = piece_tile(j, piece);
    tile.carry = tg_load_bits(tg_scan_carry_dtype(tile.dtype), j->carries, piece);
    j->scan->kernel.along_rows(&tile);
  }
}

static void scan_long_rows(scan_job j, const tg_frame *frame) {
  const tg_scan *scan = j.scan;
  uint64_t carries[TG_SCAN_MOST_PIECES + 1];
  j.carries = carries;
  tg_scan_tile totals = {tg_scan_carry_dtype(scan->tile.dtype),
                         .rows = 1,
                         .columns = scan->pieces,
                         .identity = scan->tile.identity,
                         .carry = scan->tile.identity,
                         .from = j.carries,
                         .to = j.carries};
  int64_t row_bytes = scan->lines.length * tg_bytes_of(scan->tile.dtype);
  double nanoseconds = scan->nanoseconds / (double)scan->lines.outer;
  for (int64_t row = 0; row < scan->lines.outer; row++, j.from += row_bytes, j.to += row_bytes) {
    tg_store_bits(totals.dtype, carries, 0, scan->tile.carry);
    tg_parallel_for(frame, scan->pieces, nanoseconds, total_pieces, &j);
    scan->carry_kernel.along_rows(&totals);
    tg_parallel_for(frame, scan->pieces, nanoseconds, scan_pieces, &j);
  }
}

void tg_run_scan(const tg_step *step, tg_frame *frame) {
  const tg_scan *scan = step->detail;
  scan_job j = {scan, tg_view_address(frame, &scan->from), tg_view_address(frame, &scan->to),
                nullptr};
  tg_lines lines = scan->lines;
  if (scan->pieces)
    scan_long_rows(j, frame);
  else if (scan->is_along_rows)
    tg_parallel_for(frame, lines.outer, scan->nanoseconds, scan_rows, &j);
  else
    tg_parallel_for(frame, lines.outer * tg_ceil_div(lines.inner, STRIP_COLUMNS), scan->nanoseconds,
                    scan_strips, &j);
}
