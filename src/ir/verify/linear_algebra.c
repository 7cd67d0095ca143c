/* Products, factorisations, transforms and batch norms. */
#include "ir/verify/checker.h"

/* Pairs up two lists of dimensions, and adds them to each side's set. */
static tg_ints pair_dims(const tg_checker *c, tg_key left_key, tg_key right_key,
                         unsigned taken[2]) {
  tg_ints left = tg_require_dims(c, left_key, tg_input(c, 0)->rank, &taken[0]);
  tg_ints right = tg_require_dims(c, right_key, tg_input(c, 1)->rank, &taken[1]);
  tg_require_list(c, right_key, left.count);
  for (int i = 0; i < left.count; i++) tg_require_same_size(c, 0, left.at[i], 1, right.at[i]);
  return left;
}

/* Completes a product's shape. `right_groups` are dimensions of the right operand to leave out. */
static void expect_product(const tg_checker *c, tg_sizes shape, unsigned right_groups) {
  unsigned taken[2] = {0, right_groups};
  tg_ints batch =
      pair_dims(c, TG_KEY_LHS_BATCHING_DIMENSIONS, TG_KEY_RHS_BATCHING_DIMENSIONS, taken);
  pair_dims(c, TG_KEY_LHS_CONTRACTING_DIMENSIONS, TG_KEY_RHS_CONTRACTING_DIMENSIONS, taken);
  for (int i = 0; i < batch.count; i++)
    tg_append_size(c, &shape, tg_input(c, 0)->dims[batch.at[i]]);
  for (int side = 0; side < 2; side++)
    for (int d = 0; d < tg_input(c, side)->rank; d++)
      if (!(taken[side] >> d & 1)) tg_append_size(c, &shape, tg_input(c, side)->dims[d]);
  tg_expect_result(c, 0, tg_declared_element(c, 0), tg_sizes_as_ints(&shape));
}

/* The ragged dimension may be a free, a contracting or a batch dimension of the left operand. */
static void check_ragged_dot(const tg_checker *c) {
  const tg_type *left = tg_input(c, 0), *sizes = tg_input(c, 2);
  tg_require_same_element(c, 1, 0);
  tg_require_element(c, 2, TG_INTEGERS);
  tg_require_rank(c, 2, 1, TG_MAX_RANK);
  tg_require_list(c, TG_KEY_LHS_RAGGED_DIMENSIONS, 1);
  int64_t ragged =
      tg_require_dims(c, TG_KEY_LHS_RAGGED_DIMENSIONS, left->rank, &(unsigned){}).at[0];
  unsigned paired = 0, right_groups = 0;
  tg_ints batch = tg_require_dims(c, TG_KEY_LHS_BATCHING_DIMENSIONS, left->rank, &paired);
  tg_ints contracting = tg_require_dims(c, TG_KEY_LHS_CONTRACTING_DIMENSIONS, left->rank, &paired);
  bool is_free = !(paired >> ragged & 1);
  tg_require_list(c, TG_KEY_RHS_GROUP_DIMENSIONS, is_free);
  tg_ints groups =
      tg_require_dims(c, TG_KEY_RHS_GROUP_DIMENSIONS, tg_input(c, 1)->rank, &right_groups);
  if (is_free) tg_require_same_size(c, 1, groups.at[0], 2, sizes->rank - 1);

  /* Group sizes are shared, or given for each index of the dimensions before the ragged one. */
  tg_sizes outer = {}, shape = {};
  int batch_at = tg_ints_find(batch, ragged), contracting_at = tg_ints_find(contracting, ragged);
  for (int i = 0; i < (batch_at < 0 ? batch.count : batch_at); i++)
    tg_append_size(c, &outer, left->dims[batch.at[i]]);
  for (int i = 0; i < contracting_at; i++) tg_append_size(c, &outer, left->dims[contracting.at[i]]);
  for (int d = 0; is_free && d < ragged; d++)
    if (!(paired >> d & 1)) tg_append_size(c, &outer, left->dims[d]);
  tg_append_size(c, &outer, TG_DYNAMIC);
  if (sizes->rank > 1) tg_require_shape(c, 2, tg_sizes_as_ints(&outer));
  if (contracting_at >= 0) tg_append_size(c, &shape, sizes->dims[sizes->rank - 1]);
  expect_product(c, shape, right_groups);
}

static int require_square_matrices(const tg_checker *c) {
  int rank = tg_input(c, 0)->rank;
  tg_require_element(c, 0, TG_INEXACT);
  tg_require_rank(c, 0, 2, TG_MAX_RANK);
  tg_require_same_size(c, 0, rank - 2, 0, rank - 1);
  return rank;
}

static void check_triangular_solve(const tg_checker *c) {
  int rank = require_square_matrices(c);
  tg_require_same_element(c, 1, 0);
  tg_require_rank(c, 1, rank, rank);
  tg_require_int(c, TG_KEY_TRANSPOSE_A, TG_NO_TRANSPOSE, TG_ADJOINT);
  for (int d = 0; d < rank - 2; d++) tg_require_same_size(c, 0, d, 1, d);
  tg_require_same_size(c, 0, rank - 1, 1,
                       tg_get_int(c->op, TG_KEY_LEFT_SIDE) ? rank - 2 : rank - 1);
  tg_expect_shape(c, tg_dims(tg_input(c, 1)));
}

static void check_fft(const tg_checker *c) {
  int64_t kind = tg_require_int(c, TG_KEY_FFT_TYPE, TG_FFT, TG_IRFFT);
  tg_dtype element = tg_element_of(tg_input(c, 0));
  tg_require_element(c, 0, kind == TG_RFFT ? TG_FLOATS : TG_COMPLEXES);
  TG_REQUIRE(c, tg_dtypes[element].bits >= 32, "it takes f32 or f64");
  tg_ints lengths = tg_get_ints(c->op, TG_KEY_FFT_LENGTH);
  TG_REQUIRE(c, lengths.count >= 1 && lengths.count <= 3, "fft_length needs 1 to 3 entries");
  tg_require_rank(c, 0, lengths.count, TG_MAX_RANK);
  tg_sizes full = tg_sizes_of(tg_input(c, 0));
  for (int i = 0; i < lengths.count; i++) {
    TG_REQUIRE(c, lengths.at[i] >= 0, "fft_length must not be negative");
    full.dims[full.rank - lengths.count + i] = lengths.at[i];
  }
  tg_sizes half = full;
  int64_t *last = &half.dims[half.rank - 1];
  if (*last) *last = *last / 2 + 1;
  tg_require_shape(c, 0, tg_sizes_as_ints(kind == TG_IRFFT ? &half : &full));
  if (kind == TG_RFFT) element = element == TG_F32 ? TG_C64 : TG_C128;
  if (kind == TG_IRFFT) element = tg_part_dtype(element);
  tg_expect_result(c, 0, element, tg_sizes_as_ints(kind == TG_RFFT ? &half : &full));
}

static void check_batch_norm(const tg_checker *c) {
  const tg_op *op = c->op;
  const tg_type *x = tg_input(c, 0);
  tg_require_element(c, 0, TG_FLOATS);
  tg_ints features = {&x->dims[tg_require_int(c, TG_KEY_FEATURE_INDEX, 0, x->rank - 1)], 1};
  for (int i = 1; i < op->operand_count; i++) {
    bool is_output_gradient = op->code == TG_OP_BATCH_NORM_GRAD && i == 4;
    tg_require_same_element(c, i, 0);
    tg_require_shape(c, i, is_output_gradient ? tg_dims(x) : features);
  }
  for (int i = 0; i < op->result_count; i++)
    tg_expect_result(c, i, tg_element_of(x), i ? features : tg_dims(x));
}

bool tg_check_linear_algebra(const tg_checker *c) {
  switch (c->op->code) {
  /* JAX mixes the operands' types, so tg_normalise converts those that differ. */
  case TG_OP_DOT_GENERAL: expect_product(c, (tg_sizes){}, 0); break;
  case TG_OP_CHLO_RAGGED_DOT: check_ragged_dot(c); break;
  case TG_OP_TRIANGULAR_SOLVE: check_triangular_solve(c); break;
  case TG_OP_FFT: check_fft(c); break;
  case TG_OP_CHOLESKY:
    require_square_matrices(c);
    tg_expect_shape(c, tg_dims(tg_input(c, 0)));
    break;
  case TG_OP_BATCH_NORM_GRAD:
  case TG_OP_BATCH_NORM_INFERENCE:
  case TG_OP_BATCH_NORM_TRAINING: check_batch_norm(c); break;
  default: return false;
  }
  return true;
}
