/* Programs that break one rule each, of the verifier or of tg_normalise. */
#include "ir/verify.h"
#include "simplify/simplify.h"
#include "support/reading.h"
#include "support/test.h"

#include <string.h>

static void admit(tg_scope *scope, void *text) {
  tg_module *module = read_text(scope, text);
  tg_verify(scope, module);
  tg_normalise(scope, module, tg_find_function(module, "main"), nullptr);
}

static void expect_refusal(tg_scope *scope, const char *text, const char *cause) {
  if (tg_try(scope, admit, (void *)text) == TG_OK) fail_msg("accepted:\n%s", text);
  if (!strstr(scope->message, cause)) fail_msg("expected '%s' in: %s", cause, scope->message);
}

#define X "tensor<4x6xf32>"
#define V "tensor<6xf32>"
#define I "tensor<3x1xi32>"
#define S "tensor<f32>"
#define N "tensor<1x4x4x2xf32>"
#define ADD \
  "({^bb0(%a: " S ", %b: " S "): %c = stablehlo.add %a, %b : " S " stablehlo.return %c : " S "})"
#define GATHER(numbers, sizes, result)                                           \
  "\"stablehlo.gather\"(%x, %i) {dimension_numbers = #stablehlo.gather<" numbers \
  ">, slice_sizes = array<i64: " sizes ">} : (" X ", " I ") -> " result
#define ROWS "offset_dims = [1], collapsed_slice_dims = [0], index_vector_dim = 1, "

static const struct {
  const char *op, *cause;
} faults[] = {
    {"\"stablehlo.add\"(%x, %v) : (" X ", " V ") -> " X,
     ":2:8: error: stablehlo.add: operand 1 is " V ", but its shape must be [4, 6]"},
    {"stablehlo.sine %i : " I, "its elements must be float or complex"},
    {"\"stablehlo.abs\"(%x) : (" X ") -> tensor<4x6xf64>", "its elements must be f32"},
    {"stablehlo.select %x, %x, %x : " X ", " X, "must be i1"},
    {"stablehlo.reshape %x : (" X ") -> " V, "different numbers of elements"},
    {"stablehlo.transpose %x, dims = [1, 1] : (" X ") -> " X, "already used"},
    {"stablehlo.broadcast_in_dim %v, dims = [0] : (" V ") -> " X, "cannot become"},
    {"stablehlo.broadcast_in_dim %v, dims = [2] : (" V ") -> " X, "the rank is 2"},
    {"stablehlo.slice %v [1:7] : (" V ") -> " V, "1:7 is not a range"},
    {"stablehlo.slice %v [0:6:9223372036854775807] : (" V ") -> tensor<1xf32>", "too large"},
    {"stablehlo.pad %v, %s, low = [-7], high = [0], interior = [0] : (" V ", " S ") -> " V,
     "negative size"},
    {"stablehlo.concatenate %x, %x, dim = 2 : (" X ", " X ") -> " X, "must be at most 1"},
    {"stablehlo.iota dim = -1 : " V, "iota_dimension is -1"},
    {"stablehlo.bitcast_convert %x : (" X ") -> tensor<4xf64>", "must have size 2"},
    {"stablehlo.dot_general %x, %v, contracting_dims = [0] x [0] : (" X ", " V ") -> " V,
     "must have one size"},
    {GATHER(ROWS "start_index_map = [0]", "1, 7", "tensor<3x7xf32>"), "do not fit"},
    {GATHER(ROWS "start_index_map = [0]", "0, 6", "tensor<3x6xf32>"), "the slices are empty"},
    {GATHER(ROWS "start_index_map = [0, 1]", "1, 6", "tensor<3x6xf32>"), "an index has 1"},
    {GATHER(ROWS "start_index_map = [0]", "1, 6", "tensor<4x6xf32>"), "must be [3, 6]"},
    {"\"stablehlo.dynamic_slice\"(%x) {slice_sizes = array<i64: 1, 1>} : (" X
     ") -> tensor<1x1xf32>",
     "takes 3"},
    {"\"stablehlo.reduce\"(%x, %v) " ADD " {dimensions = array<i64: 0>} : (" X ", " V ") -> " V,
     "its rank must be 0"},
    {"\"stablehlo.sort\"(%v) " ADD " {dimension = 0 : i64} : (" V ") -> " V, "must be tensor<i1>"},
    {"\"stablehlo.reduce_window\"(%v, %s) " ADD
     " {window_dimensions = array<i64: 1>, window_strides = array<i64: 0>} : (" V ", " S ") -> " V,
     "at least 1"},
    {"\"stablehlo.reduce_window\"(%v, %s) " ADD
     " {window_dimensions = array<i64: 1>, base_dilations = array<i64: 1000000000000000>} : (" V
     ", " S ") -> " V,
     "too large"},
    {"\"stablehlo.case\"(%s) ({stablehlo.return %v : " V "}) : (" S ") -> " V, "one tensor<i32>"},
    {"func.call @absent() : () -> " V, "no function @absent"},
    {"stablehlo.dynamic_reshape %x, %d : (" X ", tensor<1xi32>) -> tensor<?xf32>",
     "must follow from constants"},
    {"\"stablehlo.all_gather\"(%v) {all_gather_dim = 0 : i64, replica_groups = dense<[[0, 1]]> : "
     "tensor<1x2xi64>} : (" V ") -> tensor<12xf32>",
     "several devices"},
    {"\"ttnn.add\"(%x, %n) : (" X ", " N ") -> " N, "does not broadcast"},
    {"\"ttnn.embedding\"(%i, %v) : (" I ", " V ") -> " V, "its rank must be 2"},
    {"\"ttnn.matmul\"(%x, %x) : (" X ", " X ") -> " X, "must have one size"},
    {"\"ttnn.cumsum\"(%v) <{dim = 1 : si32}> : (" V ") -> " V, "at most 0"},
    {"\"ttnn.arange\"() <{start = 0 : si64, end = 5 : si64, step = 1 : si64}> : () -> " V,
     "must be [5]"},
    {"\"ttnn.max_pool2d\"(%n) <{kernel_size = array<i32: 2, 2>}> : (" N ") -> " N, "but needs"},
};

TEST(each_fault_is_named) {
  for (size_t i = 0; i < TG_COUNT_OF(faults); i++)
    expect_refusal(scope,
                   tg_format(scope,
                             "func.func @main(%%x: " X ", %%v: " V ", %%i: " I ", %%s: " S
                             ", %%n: " N ", %%d: tensor<1xi32>) {\n  %%r = %s\n  return\n}",
                             faults[i].op),
                   faults[i].cause);
}

/* Each of `depth` functions calls the next `calls` times, and the last calls `last`. */
static const char *call_chain(tg_scope *scope, int depth, int calls, const char *last) {
  tg_text text = {.scope = scope};
  tg_print(&text, "func.func @end() { return }\nfunc.func @main() {\n");
  for (int i = 0; i < depth; i++) {
    for (int call = 0; call < calls; call++) tg_print(&text, "func.call @f%d() : () -> ()\n", i);
    tg_print(&text, "return }\nfunc.func @f%d() {\n", i);
  }
  tg_print(&text, "func.call @%s() : () -> ()\nreturn }", last);
  return text.data;
}

TEST(inlining_is_bounded) {
  admit(scope, (void *)call_chain(scope, 10, 2, "end"));
  expect_refusal(scope, call_chain(scope, 3, 1, "f1"), "@f1 calls itself");
  expect_refusal(scope, call_chain(scope, 50, 2, "end"), "over the limit");
  expect_refusal(scope, call_chain(scope, 5000, 1, "end"), "nest more than");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_fault_is_named),
      cmocka_unit_test(inlining_is_bounded),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
