/* The ops that test values, and raise TG_CHECK_FAILED. */
#include "reference/call.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

static const char *element_text(tg_scope *scope, const tg_tensor *tensor, int64_t index) {
  tg_dtype dtype = tensor->type->dtype;
  tg_scalar x = tg_element(tensor, index);
  int digits = tg_part_dtype(dtype) == TG_F64 ? 17 : 9;
  switch (tg_dtypes[dtype].kind) {
  case TG_BOOLEAN: return x.bits ? "true" : "false";
  case TG_SIGNED: return tg_format(scope, "%" PRId64, x.integer);
  case TG_UNSIGNED: return tg_format(scope, "%" PRIu64, x.bits);
  case TG_FLOAT: return tg_format(scope, "%.*g", digits, x.real);
  default: return tg_format(scope, "(%.*g, %.*g)", digits, creal(x.z), digits, cimag(x.z));
  }
}

static const char *index_text(tg_scope *scope, const tg_type *type, int64_t offset) {
  int64_t index[TG_MAX_RANK];
  for (int d = type->rank; d--; offset /= type->dims[d]) index[d] = offset % type->dims[d];
  return tg_ints_text(scope, (tg_ints){index, type->rank});
}

/* How many floats apart two are. The zeros are one number, and so are the NaNs. */
static uint64_t ulp_distance(tg_dtype dtype, const void *a, const void *b, int64_t index) {
  double x = tg_load_real(dtype, a, index), y = tg_load_real(dtype, b, index);
  if (x == y || (isnan(x) && isnan(y))) return 0;
  if (!isfinite(x) || !isfinite(y)) return UINT64_MAX;
  int64_t first = tg_order_key(dtype, a, index), second = tg_order_key(dtype, b, index);
  return (uint64_t)tg_max(first, second) - tg_min(first, second) - ((first < 0) != (second < 0));
}

typedef struct expectation {
  double tolerance;
  uint64_t fewest_ulps, most_ulps;
} expectation;

static expectation expectation_of(const tg_op *op) {
  const tg_attr *tolerance = tg_find_attr(op, TG_KEY_TOLERANCE);
  const tg_attr *most = tg_find_attr(op, TG_KEY_MAX_ULP_DIFFERENCE);
  switch (op->code) {
  case TG_OP_CHECK_EXPECT_ALMOST_EQ:
    return (expectation){tolerance ? tolerance->real : 1e-4, 0, UINT64_MAX};
  case TG_OP_CHECK_EXPECT_CLOSE:
    return (expectation){INFINITY, tg_get_int(op, TG_KEY_MIN_ULP_DIFFERENCE),
                         most ? most->integer : 1};
  default: return (expectation){INFINITY, 0, 0};
  }
}

static bool is_met(const tg_call *call, expectation e, int64_t index) {
  const void *actual = call->in[0].data, *expected = call->in[1].data;
  tg_dtype dtype = call->in->type->dtype, part = tg_part_dtype(dtype);
  if (!tg_is_float(part))
    return tg_load_bits(dtype, actual, index) == tg_load_bits(dtype, expected, index);
  int parts = dtype == part ? 1 : 2;
  uint64_t ulps = 0;
  for (int64_t i = index * parts; i < (index + 1) * parts; i++) {
    uint64_t distance = ulp_distance(part, actual, expected, i);
    double difference = fabs(tg_load_real(part, actual, i) - tg_load_real(part, expected, i));
    if (distance && isfinite(e.tolerance) && !(difference <= e.tolerance)) return false;
    if (distance > ulps) ulps = distance;
  }
  return ulps >= e.fewest_ulps && ulps <= e.most_ulps;
}

void tg_eval_expect(const tg_call *call) {
  tg_scope *scope = call->scratch;
  expectation e = expectation_of(call->op);
  for (int64_t i = 0, count = tg_element_count(call->in->type); i < count; i++)
    if (!is_met(call, e, i))
      tg_raise(scope, TG_CHECK_FAILED, call->op->location,
               "%s failed at index %s: got %s, expected %s", tg_ops[call->op->code].name,
               index_text(scope, call->in->type, i), element_text(scope, &call->in[0], i),
               element_text(scope, &call->in[1], i));
}

/* In the message, {n} stands for the nth operand after the condition. */
void tg_eval_shape_assertion(const tg_call *call) {
  if (tg_element(call->in, 0).bits) return;
  const char *message = tg_get_string(call->op, TG_KEY_ERROR_MESSAGE);
  tg_text text = {.scope = call->scratch};
  tg_print(&text, "shape assertion failed: ");
  for (const char *at = message ? message : ""; *at; at++) {
    const char *end = at + 1;
    int n = 0;
    while (*at == '{' && isdigit((unsigned char)*end) && n < 1000) n = n * 10 + *end++ - '0';
    if (end > at + 1 && *end == '}' && n + 1 < call->op->operand_count) {
      tg_print(&text, "%s", element_text(call->scratch, &call->in[n + 1], 0));
      at = end;
    } else {
      tg_write(&text, at, 1);
    }
  }
  tg_raise(call->scratch, TG_CHECK_FAILED, call->op->location, "%s", text.data);
}
