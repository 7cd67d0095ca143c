#include "custom/custom.h"
#include "support/reading.h"
#include "support/test.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef struct attempt {
  const char *call, *result_types;
  void *input, *outputs[3];
} attempt;

/* Runs a call on one 2x2 matrix of f64. */
static void run(tg_scope *scope, void *context) {
  const attempt *a = context;
  const char *text = tg_format(scope,
                               "func.func @main(%%a: tensor<2x2xf64>) { stablehlo.custom_call %s : "
                               "(tensor<2x2xf64>) -> (%s) return }",
                               a->call, a->result_types);
  const tg_op *op = read_text(scope, text)->functions.items[0]->body->ops.items[0];
  tg_tensor input = {.type = tg_operand_type(op, 0), .data = a->input}, outputs[3];
  for (int i = 0; i < op->result_count; i++)
    outputs[i] = (tg_tensor){.type = op->results[i]->type, .data = a->outputs[i]};
  if (!tg_can_run_custom_call(op)) tg_raise(scope, TG_UNSUPPORTED, nullptr, "unknown");
  tg_run_custom_call(scope, op, &input, outputs);
}

static void assert_fails(tg_scope *scope, attempt a, tg_status status, const char *cause) {
  assert_int_equal(tg_try(scope, run, &a), status);
  assert_non_null(strstr(scope->message, cause));
}

static bool scaled_trace(void *scale, const tg_custom_call *call) {
  const double *matrix = call->inputs[0].data;
  if (*call->backend_config)
    return snprintf(call->message, call->message_bytes, "no %s", call->backend_config), false;
  *(double *)call->outputs[0].data = *(double *)scale * (matrix[0] + matrix[3]);
  return true;
}

TEST(handlers_run_and_may_fail) {
  static double scale = 10;
  double matrix[] = {1, 2, 3, 4}, trace = 0;
  attempt a = {"@trace(%a)", "tensor<f64>", matrix, {&trace}};
  assert_fails(scope, a, TG_UNSUPPORTED, "unknown");
  assert_int_equal(tg_register_custom_call("trace", scaled_trace, &scale), TG_OK);
  run(scope, &a);
  assert_true(trace == 50);
  a.call = "@trace(%a) {backend_config = \"luck\"}";
  assert_fails(scope, a, TG_CHECK_FAILED, "@trace failed: no luck");
}

static void *find_nothing(const char *) { return nullptr; }

#define LU_TYPES "tensor<2x2xf64>, tensor<2xi32>, tensor<i32>"

TEST(a_missing_lapack_is_named) {
  tg_set_lapack_finder(find_nothing);
  assert_fails(scope, (attempt){.call = "@lapack_dgetrf_ffi(%a)", LU_TYPES}, TG_UNSUPPORTED,
               "needs LAPACK's dgetrf");
  tg_set_lapack_finder(nullptr);
}

TEST(shapes_are_checked_before_lapack_sees_them) {
  assert_fails(scope, (attempt){.call = "@lapack_sgetrf_ffi(%a)", LU_TYPES}, TG_BAD_PROGRAM,
               "does not have the operands");
  assert_fails(
      scope,
      (attempt){.call = "@lapack_dgetrf_ffi(%a)", "tensor<2x1xf64>, tensor<2xi32>, tensor<i32>"},
      TG_BAD_PROGRAM, "does not have the operands");
}

TEST(the_systems_lapack_factors_a_row_major_matrix) {
  if (!dlopen("liblapack.so.3", RTLD_LAZY)) skip();
  double matrix[] = {1, 3, 4, 8}, factors[4];
  int pivots[2], info = -1;
  run(scope, &(attempt){"@lapack_dgetrf_ffi(%a)", LU_TYPES, matrix, {factors, pivots, &info}});
  assert_memory_equal(factors, ((double[]){4, 8, 0.25, 1}), sizeof factors);
  assert_memory_equal(pivots, ((int[]){2, 2}), sizeof pivots);
  assert_int_equal(info, 0);
  assert_fails(scope,
               (attempt){"@lapack_dpotrf_ffi(%a) {mhlo.backend_config = {uplo = 88 : ui8}}",
                         "tensor<2x2xf64>, tensor<i32>",
                         matrix,
                         {factors, &info}},
               TG_BAD_PROGRAM, "attributes");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(handlers_run_and_may_fail),
      cmocka_unit_test(a_missing_lapack_is_named),
      cmocka_unit_test(shapes_are_checked_before_lapack_sees_them),
      cmocka_unit_test(the_systems_lapack_factors_a_row_major_matrix),

  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
