/* Cholesky factors and triangular solves, both by forward substitution. */
#include "reference/call.h"

#include <math.h>

static tg_scalar unary(tg_opcode code, tg_dtype dtype, tg_scalar x) {
  return tg_scalar_op(code, dtype, x, x);
}

/* x - sum(a[k] * b[k]) */
static tg_scalar less_products(tg_dtype dtype, tg_scalar x, const tg_scalar *a, const tg_scalar *b,
                               int64_t count) {
  tg_scalar sum = {};
  for (int64_t k = 0; k < count; k++) sum = tg_add_product(dtype, sum, a[k], b[k]);
  return tg_scalar_op(TG_OP_SUBTRACT, dtype, x, sum);
}

/* Turns the lower triangle into its factor. False if the matrix is not positive definite. */
static bool factor(tg_dtype dtype, tg_scalar *matrix, int64_t n, tg_scalar *conjugates) {
  for (int64_t i = 0; i < n; i++) {
    tg_scalar *row = &matrix[i * n];
    for (int64_t j = 0; j < i; j++) {
      tg_scalar rest = less_products(dtype, unary(TG_OP_CHLO_CONJ, dtype, row[j]), conjugates,
                                     &matrix[j * n], j);
      conjugates[j] = tg_scalar_op(TG_OP_DIVIDE, dtype, rest, matrix[j * n + j]);
      row[j] = unary(TG_OP_CHLO_CONJ, dtype, conjugates[j]);
    }
    double pivot = less_products(dtype, row[i], row, conjugates, i).real;
    if (!(pivot > 0)) return false;
    row[i] = (tg_scalar){.z = sqrt(pivot)};
  }
  return true;
}

/* As in XLA, a matrix with no factor gives NaNs. */
void tg_eval_cholesky(const tg_call *call) {
  const tg_type *type = call->out->type;
  int64_t n = type->dims[type->rank - 1], count = tg_element_count(type);
  bool lower = tg_get_int(call->op, TG_KEY_LOWER);
  tg_scalar *matrix = TG_NEW_ARRAY(call->scratch, tg_scalar, n * n + n);
  for (int64_t base = 0; base < count; base += n * n) {
    /* The transpose of a Hermitian matrix has the transpose of its upper factor as its lower. */
    for (int64_t i = 0; i < n * n; i++)
      matrix[i] = tg_element(call->in, base + (lower ? i : i % n * n + i / n));
    bool found = factor(type->dtype, matrix, n, matrix + n * n);
    for (int64_t i = 0; i < n * n; i++) {
      tg_scalar x = i % n > i / n ? (tg_scalar){} : matrix[i];
      tg_set_element(call->out, base + (lower ? i : i % n * n + i / n),
                     found ? x : (tg_scalar){.z = __builtin_complex((double)NAN, (double)NAN)});
    }
  }
}

/* Every variant is a lower triangular system, once it is transposed or read backward. */
typedef struct triangular_system {
  int64_t n;
  bool transposed, backward, conjugated, unit_diagonal;
} triangular_system;

static int64_t place(const triangular_system *s, int64_t i) {
  return s->backward ? s->n - 1 - i : i;
}

static void load_triangle(const triangular_system *s, const tg_tensor *a, int64_t base,
                          tg_scalar *matrix) {
  for (int64_t i = 0; i < s->n; i++)
    for (int64_t j = 0; j <= i; j++) {
      int64_t row = place(s, s->transposed ? j : i), column = place(s, s->transposed ? i : j);
      tg_scalar x = tg_element(a, base + row * s->n + column);
      matrix[i * s->n + j] = s->conjugated ? unary(TG_OP_CHLO_CONJ, a->type->dtype, x) : x;
    }
}

void tg_eval_triangular_solve(const tg_call *call) {
  const tg_op *op = call->op;
  const tg_type *type = call->out->type;
  bool left = tg_get_int(op, TG_KEY_LEFT_SIDE);
  int64_t rows = type->dims[type->rank - 2], columns = type->dims[type->rank - 1];
  int64_t transpose = tg_get_int(op, TG_KEY_TRANSPOSE_A), n = left ? rows : columns;
  triangular_system s = {.n = n,
                         .transposed = (transpose != TG_NO_TRANSPOSE) == left,
                         .conjugated = transpose == TG_ADJOINT,
                         .unit_diagonal = tg_get_int(op, TG_KEY_UNIT_DIAGONAL)};
  s.backward = (bool)tg_get_int(op, TG_KEY_LOWER) == s.transposed;
  tg_scalar *matrix = TG_NEW_ARRAY(call->scratch, tg_scalar, n * n + n), *x = matrix + n * n;
  for (int64_t batch = 0; batch < tg_element_count(type) / (rows * columns); batch++) {
    load_triangle(&s, call->in, batch * n * n, matrix);
    for (int64_t side = 0; side < (left ? columns : rows); side++)
      for (int64_t i = 0; i < n; i++) {
        int64_t at = batch * rows * columns +
                     (left ? place(&s, i) * columns + side : side * columns + place(&s, i));
        x[i] = less_products(type->dtype, tg_element(&call->in[1], at), &matrix[i * n], x, i);
        if (!s.unit_diagonal)
          x[i] = tg_scalar_op(TG_OP_DIVIDE, type->dtype, x[i], matrix[i * n + i]);
        tg_set_element(call->out, at, x[i]);
      }
  }
}
