#include "plan/scan.h"
#include "schedule/combiners.h"
#include "schedule/scheduler.h"

enum { PIECE_LENGTH = 16384, FEWEST_PIECES = 8, ROWS_ENOUGH_FOR_THREADS = 4 };

static struct tg_scan_kernel kernel_for(tg_region_kind kind, tg_dtype dtype) {
  tg_combiner combiner;
  return tg_combiner_for(kind, &combiner) ? TG_KERNELS(tg_scan_kernels)->combining(combiner, dtype)
                                          : TG_KERNELS(tg_scan_kernels)->logaddexp(dtype);
}

static uint64_t as_carry(tg_dtype dtype, const void *element) {
  if (tg_bytes_of(dtype) >= 4) return tg_load_bits(dtype, element, 0);
  if (tg_is_float(dtype)) return tg_encode_float(TG_F32, tg_load_real(dtype, element, 0));
  return (uint32_t)tg_load_integer(dtype, element, 0);
}

/* `init` may be NULL. */
static void add_scan(tg_scheduler *s, const tg_op *op, tg_region_kind kind, tg_prefix_window window,
                     const tg_tensor *init) {
  tg_scan *scan = TG_NEW(tg_plan_scope(s), tg_scan);
  scan->to = tg_dense_result(s, op->results[0]);
  scan->from = tg_dense_operand(s, op->operands[0]);
  scan->dim = window.dim;
  scan->operation = tg_region_name(kind);
  tg_lines lines = scan->lines = tg_lines_along(tg_view_dims(&scan->to), window.dim);
  tg_dtype dtype = scan->to.dtype, carry_dtype = tg_scan_carry_dtype(dtype);
  uint64_t identity = tg_identity_bits(kind, carry_dtype);
  scan->tile = (tg_scan_tile){dtype, window.is_reversed, .identity = identity,
                              .carry = init ? as_carry(dtype, init->data) : identity};
  if (dtype == TG_I1 && !init) scan->tile.carry = tg_identity_bits(kind, dtype);
  scan->kernel = kernel_for(kind, dtype);
  scan->carry_kernel = kernel_for(kind, carry_dtype);
  bool rounds_each_step =
      tg_is_float(dtype) && dtype != carry_dtype && lines.length <= TG_SHORT_SCAN;
  scan->is_along_rows = lines.inner == 1 && !rounds_each_step;
  int64_t pieces = tg_min(lines.length / PIECE_LENGTH, TG_SCAN_MOST_PIECES);
  if (lines.inner == 1 && lines.outer < ROWS_ENOUGH_FOR_THREADS && pieces >= FEWEST_PIECES)
    scan->pieces = pieces;

  tg_step *step = tg_add_step(s, TG_STEP_SCAN, scan);
  tg_step_reads(s, step, &scan->from);
  tg_step_writes(s, step, &scan->to);
  step->flops = (double)tg_view_count(&scan->to);
  scan->nanoseconds = kind == TG_REGION_LOGADDEXP ? step->flops * 2 : step->bytes / 100;
  if (scan->from.offset == scan->to.offset)
    TG_PUSH(tg_plan_scope(s), step->overlaps,
            (struct tg_overlap){scan->from.buffer, scan->to.buffer});
}

bool tg_plan_scan(tg_scheduler *s, const tg_op *op) {
  tg_dtype dtype = tg_result_type(op)->dtype;
  if (op->code != TG_OP_REDUCE_WINDOW) {
    tg_region_kind kind = op->code == TG_OP_TTNN_CUMSUM ? TG_REGION_ADD : TG_REGION_MULTIPLY;
    if (dtype == TG_I1) kind = kind == TG_REGION_ADD ? TG_REGION_MAX : TG_REGION_MIN;
    tg_prefix_window window = {(int)tg_get_int(op, TG_KEY_DIM),
                               tg_get_int(op, TG_KEY_REVERSE_ORDER)};
    add_scan(s, op, kind, window, nullptr);
    return true;
  }
  tg_region_kind kind = tg_region_kind_of(op);
  if (kind == TG_REGION_OTHER || kind == TG_REGION_SECOND) return false;
  const tg_tensor *init = tg_scalar_constant(op->operands[1]);
  tg_prefix_window window;
  if (!init || !tg_is_computable(dtype) || dtype != tg_operand_type(op, 0)->dtype ||
      !tg_match_prefix_window(op, &window))
    return false;
  add_scan(s, op, kind, window, init);
  return true;
}
