/* Every triangular solve is a lower one from the left, and every Cholesky factor an upper one, once
 * its matrices are transposed or read backward. */
#include "plan/triangular.h"
#include "schedule/scheduler.h"

static void reverse(tg_view *view, int dim) {
  view->offset += (view->dims[dim] - 1) * view->strides[dim];
  view->strides[dim] = -view->strides[dim];
}

static void add_triangular_step(tg_scheduler *s, const tg_triangular *triangular) {
  const tg_view *target = &triangular->target;
  tg_step *step = tg_add_step(s, TG_STEP_TRIANGULAR,
                              tg_duplicate(tg_plan_scope(s), triangular, 1, sizeof *triangular));
  tg_step_reads(s, step, target);
  tg_step_writes(s, step, target);
  if (triangular->matrices.buffer) tg_step_reads(s, step, &triangular->matrices);
  step->flops = (double)tg_view_count(target) * (double)target->dims[target->rank - 2] /
                (triangular->matrices.buffer ? 1 : 3);
}

static void add_matrices(tg_scheduler *s, const tg_op *op, tg_triangular *triangular) {
  bool is_transposed = (tg_get_int(op, TG_KEY_TRANSPOSE_A) != TG_NO_TRANSPOSE) ==
                       (bool)tg_get_int(op, TG_KEY_LEFT_SIDE);
  tg_view matrices = tg_operand_view(s, op->operands[0]);
  triangular->matrices = is_transposed ? tg_transpose_view(matrices) : matrices;
  triangular->has_unit_diagonal = tg_get_int(op, TG_KEY_UNIT_DIAGONAL);
  if (is_transposed != (bool)tg_get_int(op, TG_KEY_LOWER)) return;
  reverse(&triangular->matrices, matrices.rank - 1);
  reverse(&triangular->matrices, matrices.rank - 2);
  reverse(&triangular->target, matrices.rank - 2);
}

bool tg_plan_triangular(tg_scheduler *s, const tg_op *op) {
  tg_dtype dtype = tg_result_type(op)->dtype;
  if (dtype != TG_F32 && dtype != TG_F64) return false;
  bool is_solve = op->code == TG_OP_TRIANGULAR_SOLVE;
  bool is_transposed = is_solve ? !tg_get_int(op, TG_KEY_LEFT_SIDE) : tg_get_int(op, TG_KEY_LOWER);
  tg_view from = tg_operand_view(s, op->operands[is_solve]);
  if (is_transposed) from = tg_transpose_view(from);
  tg_view work = is_transposed ? tg_temporary(s, dtype, tg_view_dims(&from))
                               : tg_dense_result(s, op->results[0]);
  tg_add_copy(s, &work, &from);

  const struct tg_triangular_kernels *kernels = TG_KERNELS(tg_triangular_kernels);
  tg_triangular triangular = {.target = work,
                              .kernel = dtype == TG_F32 ? kernels->f32 : kernels->f64};
  if (is_solve) add_matrices(s, op, &triangular);
  add_triangular_step(s, &triangular);
  if (is_transposed) {
    tg_view result = tg_transpose_view(tg_result_view(s, op->results[0]));
    tg_add_copy(s, &result, &work);
  }
  return true;
}
