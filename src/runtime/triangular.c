#include "plan/triangular.h"
#include "runtime/parallel.h"

typedef struct triangular_job {
  const tg_triangular *triangular;
  const tg_frame *frame;
  int64_t size, columns, strips;
} triangular_job;

static void factor_matrices(void *context, int64_t begin, int64_t end, int) {
  const triangular_job *j = context;
  for (int64_t i = begin; i < end; i++)
    j->triangular->kernel->factor(
        tg_element_address(j->frame, &j->triangular->target, i * j->size * j->size), j->size);
}

static void solve_strips(void *context, int64_t begin, int64_t end, int) {
  const triangular_job *j = context;
  const tg_triangular *t = j->triangular;
  int rank = t->target.rank, width = t->kernel->strip_columns;
  for (int64_t task = begin; task < end; task++) {
    int64_t matrix = task / j->strips, column = task % j->strips * width;
    t->kernel->solve(&(tg_triangular_system){
        j->size, tg_element_address(j->frame, &t->matrices, matrix * j->size * j->size),
        t->matrices.strides[rank - 2], t->matrices.strides[rank - 1], t->has_unit_diagonal,
        tg_element_address(j->frame, &t->target, matrix * j->size * j->columns + column),
        t->target.strides[rank - 2], tg_min(width, j->columns - column)});
  }
}

void tg_run_triangular(const tg_step *step, tg_frame *frame) {
  const tg_triangular *t = step->detail;
  int rank = t->target.rank;
  triangular_job j = {t, frame, t->target.dims[rank - 2], t->target.dims[rank - 1], 1};
  int64_t matrices = tg_ints_product((tg_ints){t->target.dims, rank - 2});
  double nanoseconds = step->flops / 100 + 10.0 * (double)(matrices * j.size);
  if (t->matrices.buffer) j.strips = tg_ceil_div(j.columns, t->kernel->strip_columns);
  tg_parallel_for(frame, matrices * j.strips, nanoseconds,
                  t->matrices.buffer ? solve_strips : factor_matrices, &j);
}
