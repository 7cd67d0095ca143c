#include "plan/matmul.h"
#include "runtime/parallel.h"

typedef struct pack_run {
  const tg_pack *pack;
  const char *from;
  char *to;
  int64_t depth, columns, panels;
} pack_run;

static void pack_panels(void *context, int64_t begin, int64_t end, int) {
  const pack_run *run = context;
  const tg_gemm_kernel *kernel = run->pack->kernel;
  const tg_view *from = &run->pack->from;
  for (int64_t task = begin, count; task < end; task += count) {
    int64_t batch = task / run->panels, panel = task % run->panels;
    /* A few at once read longer runs of a row-major matrix. */
    count = tg_min(tg_min(end - task, run->panels - panel), 8);
    int64_t column = panel * kernel->panel_columns;
    int64_t source = tg_matrix_offset(from, batch) + column * tg_column_stride(from);
    char *matrix = run->to + tg_matrix_offset(&run->pack->to, batch) * kernel->element_bytes;
    kernel->pack(matrix + tg_panel_bytes(kernel, run->depth, column),
                 run->from + source * kernel->element_bytes, run->depth,
                 tg_min(count * kernel->panel_columns, run->columns - column), tg_row_stride(from),
                 tg_column_stride(from));
  }
}

void tg_run_pack(const tg_step *step, tg_frame *frame) {
  const tg_pack *pack = step->detail;
  const tg_view *from = &pack->from;
  pack_run run = {.pack = pack,
                  .from = tg_view_address(frame, from),
                  .to = tg_view_address(frame, &pack->to),
                  .depth = from->dims[from->rank - 2],
                  .columns = from->dims[from->rank - 1]};
  run.panels = tg_ceil_div(run.columns, pack->kernel->panel_columns);
  int64_t batches = tg_view_count(from) / (run.depth * run.columns);
  tg_parallel_for(frame, batches * run.panels, step->bytes / 40, pack_panels, &run);
}
