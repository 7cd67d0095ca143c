#include "plan/argmax.h"
#include "kernels/sort.h"
#include "runtime/parallel.h"

enum { BLOCK = TG_KEY_MOST_COLUMNS };

typedef struct argmax_job {
  const tg_argmax *argmax;
  const tg_frame *frame;
  const char *from;
  char *to;
} argmax_job;

static void store_block(const argmax_job *j, int64_t first, const int32_t *positions,
                        int64_t count) {
  int bytes = tg_bytes_of(j->argmax->to.dtype);
  tg_store_positions(bytes, j->to + first * bytes, 1, positions, count);
}

static void search_rows(void *context, int64_t begin, int64_t end, int worker) {
  const argmax_job *j = context;
  const tg_key_format *format = &j->argmax->format;
  int64_t length = j->argmax->lines.length;
  for (int32_t positions[BLOCK]; begin < end; begin += BLOCK) {
    int64_t rows = tg_min(BLOCK, end - begin);
    const char *from = j->from + begin * length * format->bytes;
    if (j->argmax->transpose) {
      char *columns = tg_scratch(j->frame, worker);
      j->argmax->transpose(length, rows, columns, (tg_tile_strides){BLOCK, 1}, from,
                           (tg_tile_strides){1, length});
      tg_key_kernel_for(format)->first_in_columns(format, columns, length, rows, BLOCK, positions);
    } else {
      tg_key_kernel_for(format)->first_in_rows(format, from, rows, length, positions);
    }
    store_block(j, begin, positions, rows);
  }
}

static void search_strips(void *context, int64_t begin, int64_t end, int) {
  const argmax_job *j = context;
  const tg_key_format *format = &j->argmax->format;
  tg_lines lines = j->argmax->lines;
  int64_t strips = tg_ceil_div(lines.inner, BLOCK);
  for (int32_t positions[BLOCK]; begin < end; begin++) {
    int64_t outer = begin / strips, column = begin % strips * BLOCK;
    int64_t columns = tg_min(BLOCK, lines.inner - column);
    const char *from = j->from + (outer * lines.length * lines.inner + column) * format->bytes;
    tg_key_kernel_for(format)->first_in_columns(format, from, lines.length, columns, lines.inner,
                                                positions);
    store_block(j, outer * lines.inner + column, positions, columns);
  }
}

void tg_run_argmax(const tg_step *step, tg_frame *frame) {
  const tg_argmax *argmax = step->detail;
  argmax_job j = {argmax, frame, tg_view_address(frame, &argmax->from),
                  tg_view_address(frame, &argmax->to)};
  tg_lines lines = argmax->lines;
  double nanoseconds = step->bytes / 80 + 3.0 * (double)lines.outer;
  if (lines.inner == 1)
    tg_parallel_for(frame, lines.outer, nanoseconds, search_rows, &j);
  else
    tg_parallel_for(frame, lines.outer * tg_ceil_div(lines.inner, BLOCK), nanoseconds,
                    search_strips, &j);
}
