#include "support/reading.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define T "tensor<2x3xf32>"
#define S "tensor<f32>"

static const char *in_function(tg_scope *scope, const char *ops) {
  return tg_format(
      scope, "func.func @main(%%a: " T ", %%s: " S ", %%i: tensor<i32>) {\n%s\nreturn\n}", ops);
}

static const tg_op *first_op(tg_scope *scope, const char *ops) {
  return read_text(scope, in_function(scope, ops))->functions.items[0]->body->ops.items[0];
}

static const tg_tensor *constant(tg_scope *scope, const char *value) {
  return tg_get_tensor(first_op(scope, tg_format(scope, "%%0 = stablehlo.constant %s", value)),
                       TG_KEY_VALUE);
}

static void assert_op_refused(tg_scope *scope, const char *ops, tg_status status,
                              const char *cause) {
  const char *text = in_function(scope, ops);
  assert_unreadable(text, strlen(text), status, cause);
}

TEST(other_forms_read_as_the_generic_ones) {
  static const char *const pairs[][2] = {
      {"%0 = stablehlo.compare LT, %a, %a, FLOAT : (" T ", " T ") -> tensor<2x3xi1>",
       "%0 = \"stablehlo.compare\"(%a, %a) <{comparison_direction = "
       "#stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type FLOAT>}> : "
       "(" T ", " T ") -> tensor<2x3xi1>"},
      {"%0 = stablehlo.slice %a [0:1, 1:3:2] : (" T ") -> tensor<1x1xf32>",
       "%0 = \"stablehlo.slice\"(%a) {start_indices = array<i64: 0, 1>, limit_indices = dense<[1, "
       "3]> : tensor<2xi64>, strides = [1, 2]} : (" T ") -> tensor<1x1xf32>"},
      {"%0 = stablehlo.dot %a, %a : (" T ", " T ") -> " T,
       "%0 = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0], precision = [DEFAULT, "
       "HIGH], algorithm = <lhs_precision_type = tf32> : (" T ", " T ") -> " T},
      {"%0 = stablehlo.reduce(%a init: %s) applies stablehlo.add across dimensions = [0, 1] : (" T
       ", " S ") -> " S,
       "%0 = \"stablehlo.reduce\"(%a, %s) ({^bb0(%x: " S ", %y: " S
       "): %z = stablehlo.add %x, %y : " S " stablehlo.return %z : " S
       "}) {dimensions = array<i64: 0, 1>} : (" T ", " S ") -> " S},
      {"%0 = stablehlo.convolution(%a, %a) dim_numbers = [b, 0, f]x[o, i, 0]->[0, b, f], window = "
       "{stride = [2], pad = [[1, -1]], reverse = [true]} : (" T ", " T ") -> " T,
       "%0 = \"stablehlo.convolution\"(%a, %a) {dimension_numbers = #stablehlo.conv<raw "
       "input_feature_dimension = 2, input_spatial_dimensions = [1], "
       "kernel_input_feature_dimension = 1, kernel_spatial_dimensions = [2], "
       "output_batch_dimension = 1, output_feature_dimension = 2, output_spatial_dimensions = "
       "[0]>, window_strides = array<i64: 2>, padding = dense<[[1, -1]]> : tensor<1x2xi64>, "
       "window_reversal = array<i1: true>} : (" T ", " T ") -> " T},
      {"%0 = chlo.broadcast_add %a, %s : (" T ", " S ") -> " T,
       "%0 = stablehlo.broadcast %s, sizes = [2, 3] : (" S ") -> " T
       "\n%1 = stablehlo.add %a, %0 : " T},
      {"%0 = sdy.sharding_constraint %a <@mesh, [{}, {\"x\"}]> : " T
       "\n%1 = stablehlo.custom_call @Sharding(%0) {mhlo.sharding = \"{replicated}\"} : (" T
       ") -> " T "\n%2 = chlo.tan %1 : " T " -> " T,
       "%0 = stablehlo.tan %a {odd = #odd.one<(d0) -> (d0), \"}>\">, unit, type = (i1) -> f32} "
       ": " T},
      {"check.expect_almost_eq_const %s, dense<1.0> : " S,
       "%0 = stablehlo.constant dense<1.0> : " S
       "\ncheck.expect_almost_eq %s, %0, tolerance = 1.0e-4 : " S},
      {"stablehlo.custom_call @check.expect_close(%s, %s) {has_side_effect = true} : (" S ", " S
       ") -> ()",
       "check.expect_close %s, %s, max_ulp_difference = 3 : " S ", " S},
      {"%0 = arith.constant 2 : index\n%1 = arith.muli %0, %0 overflow<nsw> : index",
       "%0 = stablehlo.constant dense<2> : tensor<i64>\n%1 = stablehlo.multiply %0, %0 : "
       "tensor<i64>"},
      {"%d = \"ttnn.get_device\"() <{mesh_shape = #ttnn<mesh_shape 1x1>}> : () -> !ttnn.device\n"
       "%0 = \"ttnn.arange\"(%d) <{end = 7 : si64, start = 0 : si64, step = 1 : si64}> : "
       "(!ttnn.device) -> tensor<7xsi32, #ttnn.ttnn_layout<(d0) -> (0, d0), <1x1>, "
       "memref<1x7xsi32, #dram>, <interleaved>>>\n"
       "%1 = \"ttnn.moreh_cumsum\"(%a, %a) <{dim = 1 : i64}> : (" T ", " T ") -> " T,
       "%0 = \"ttnn.arange\"() {start = 0, end = 7, step = 1} : () -> tensor<7xi32>\n%1 = "
       "\"ttnn.cumsum\"(%a) {dim = 1} : (" T ") -> " T},
  };
  for (size_t i = 0; i < TG_COUNT_OF(pairs); i++)
    assert_string_equal(printed(scope, read_text(scope, in_function(scope, pairs[i][0]))),
                        printed(scope, read_text(scope, in_function(scope, pairs[i][1]))));
}

TEST(keys_that_share_a_spelling_go_by_kind) {
  const tg_op *op = first_op(
      scope,
      "%0 = \"ttnn.slice_static\"(%a) <{step = [1 : i32, 2 : i32], transpose_a = true}> : (" T
      ") -> " T);
  assert_true(tg_ints_equal(tg_get_ints(op, TG_KEY_STEPS), TG_INTS(1, 2)));
  assert_true(tg_get_int(op, TG_KEY_TRANSPOSE_LHS));
  assert_null(tg_find_attr(op, TG_KEY_STEP));
}

TEST(constants_have_their_values) {
  assert_memory_equal(
      constant(scope, "dense<[[1.5, -0.0], [0x7F800000, 2]]> : tensor<2x2xf32>")->data,
      ((float[]){1.5f, -0.0f, INFINITY, 2}), 16);
  assert_memory_equal(constant(scope, "dense<[-8, // a > b\r 7]> : tensor<2xi4>")->data, "\x08\x07",
                      2);
  assert_memory_equal(constant(scope, "dense<\"0x05\"> : tensor<3xi1>")->data, "\1\0\1", 3);
  assert_memory_equal(constant(scope, "dense<\"0x010001\"> : tensor<3xi1>")->data, "\1\0\1", 3);
  assert_memory_equal(constant(scope, "dense<(1.0,-2.0)> : tensor<complex<f64>>")->data,
                      ((double[]){1, -2}), 16);
  assert_int_equal(*(uint64_t *)constant(scope, "dense<18446744073709551615> : tensor<ui64>")->data,
                   UINT64_MAX);
  assert_true(constant(scope, "dense<\"0x803F\"> : tensor<9xbf16>")->is_splat);
  assert_int_equal(constant(scope, "dense<> : tensor<0x3xf32>")->type->dims[1], 3);
}

TEST(decimals_round_as_strtod_does) {
  uint64_t state = 1;
  for (int i = 0; i < 3000; i++) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    double value = ldexp((double)(state >> 11),
                         (int)(state >> 20 & 1023) % (i % 2 ? 90 : 1000) - (i % 2 ? 100 : 1100));
    const char *digits = tg_format(scope, "%.*e", 1 + i % 25, value);
    double wanted = strtod(digits, nullptr);
    assert_memory_equal(constant(scope, tg_format(scope, "dense<%s> : tensor<f64>", digits))->data,
                        &wanted, sizeof wanted);
  }
}

static const char whole[] =
    "\xef\xbb\xbf#first = loc(\"params['w']\")\r\n!v = tensor<2xf32>\r\n"
    "module @m attributes {a.b = 1 : i32} {\r\n"
    "  func.func public @main(%w: !v {tf.aliasing_output = 0 : i32} loc(#first)) -> (!v {n = "
    "\"r\"}) {\r\n"
    "    %0 = stablehlo.constant dense_resource<blob> : !v loc(#late)\r\n"
    "    return %0 : !v\r\n  }\r\n}\r\n"
    "#late = loc(\"jit(f)/caf\\C3\\A9\"(callsite(\"f\"(\"a.py\":3:4 to :9) at unknown)))\r\n"
    "{-# dialect_resources: {builtin: {blob: \"0x040000000000803F00000040\"}} #-}";

TEST(names_locations_and_resources_are_kept) {
  const tg_function *function = read_text(scope, whole)->functions.items[0];
  const tg_op *op = function->body->ops.items[0];
  assert_string_equal(function->parameters[0].name, "params['w']");
  assert_int_equal(function->parameters[0].aliased_result, 0);
  assert_string_equal(op->location->name, "jit(f)/caf\xc3\xa9");
  assert_string_equal(op->location->source, "a.py:3:4");
  assert_int_equal(op->location->line, 5);
  assert_int_equal(op->location->column, 10);
  assert_memory_equal(tg_get_tensor(op, TG_KEY_VALUE)->data, ((float[]){1, 2}), 8);
}

TEST(a_cut_file_is_called_truncated) {
  for (size_t length = strchr(whole, '{') + 1 - whole; length < strlen(whole); length++)
    assert_unreadable(whole, length, TG_BAD_PROGRAM, "truncated");
}

TEST(faults_are_named_and_placed) {
  static const char *const cases[][2] = {
      {"%0 = stablehlo.abs %b : " T, "t.mlir:2:20: error: %b is not defined"},
      {"%a = stablehlo.abs %a : " T, "t.mlir:2:1: error: %a is defined twice"},
      {"%0 = stablehlo.abs %a#1 : " T, "%a has no result #1"},
      {"%0 = stablehlo.abs %a : (" S ") -> " S, "operand 0 is " T ", but is written as " S},
      {"%0:2 = stablehlo.abs %a : " T, "types for 1 results, but names for 2"},
      {"\"stablehlo.case\"(%i) ({%0 = stablehlo.abs %a : " T
       " stablehlo.return}) : (tensor<i32>) -> ()\n%1 = stablehlo.abs %0 : " T,
       "%0 is not defined"},
      {"%0 = stablehlo.iota dim = \"x\" : " T, "bad value for its attribute iota_dimension"},
      {"%0 = stablehlo.constant dense<[1.0, 2.0]> : " T, "do not have the shape of " T},
      {"%0 = stablehlo.constant dense<[1]> : tensor<99999999999xi8>", "do not have the shape"},
      {"%0 = stablehlo.constant dense<256> : tensor<i8>", "does not fit in i8"},
      {"%0 = stablehlo.constant dense<\"0x0000\"> : " T, "has 2 bytes"},
      {"%0 = stablehlo.constant dense_resource<__elided__> : " T, "elided"},
      {"%0 = stablehlo.constant dense<...> : " T, "elided"},
      {"%0 = stablehlo.abs %a : tensor<*xf32>", "unknown rank"},
  };
  for (size_t i = 0; i < TG_COUNT_OF(cases); i++)
    assert_op_refused(scope, cases[i][0], TG_BAD_PROGRAM, cases[i][1]);
  assert_unreadable("\x93NUMPY\1\0", 8, TG_BAD_PROGRAM, "a NumPy array");
  assert_unreadable("", 0, TG_BAD_PROGRAM, "the file is empty");
  assert_unreadable("hello there", 11, TG_BAD_PROGRAM, "expected MLIR text");
}

TEST(all_unknown_ops_are_listed) {
  assert_op_refused(
      scope,
      "%0 = foo.one %a {\n} : " T "\n%1 = \"foo.two\"(%0) : (" T ") -> " T "\n%2 = foo.one %1 : " T,
      TG_UNSUPPORTED, "t.mlir:2:6: error: unknown ops: foo.one (line 2), foo.two (line 4)");
  assert_op_refused(
      scope,
      "%0 = \"ttnn.layer_norm\"(%a, %a) <{operandSegmentSizes = array<i32: 1, 0, 1>}> : (" T ", " T
      ") -> " T,
      TG_UNSUPPORTED, "not supported");
}

TEST(limits_hold) {
  tg_text deep = {.scope = scope}, wide = {.scope = scope};
  tg_print(&deep, "#a = ");
  for (int i = 0; i < 100000; i++) tg_write(&deep, "[", 1);
  assert_unreadable(deep.data, deep.length, TG_OVER_LIMIT, "nesting");
  tg_print(&wide, "!t0 = " S);
  for (int i = 0; i < 60; i++) tg_print(&wide, "\n!t%d = tuple<!t%d, !t%d>", i + 1, i, i);
  assert_unreadable(wide.data, wide.length, TG_OVER_LIMIT, "a tuple has over");
  assert_op_refused(scope, "%0 = stablehlo.abs %a : tensor<9999999x9999999xf32>", TG_OVER_LIMIT,
                    "t.mlir:2:");
  assert_op_refused(scope,
                    "%0 = stablehlo.reverse %a, dims = dense<0> : tensor<9999999999xi8> : " T,
                    TG_OVER_LIMIT, "too large");
}

TEST(sections_keep_their_lines) {
  static const char text[] = "a\n// -----\r\nb\n// ---------- a rule\n// -----";
  tg_sources sections =
      tg_split_sections(scope, (tg_source){.bytes = text, .length = strlen(text)});
  assert_int_equal(sections.count, 2);
  assert_int_equal(sections.items[1].lines_before, 2);
  assert_int_equal(*sections.items[1].bytes, 'b');
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(other_forms_read_as_the_generic_ones),
      cmocka_unit_test(keys_that_share_a_spelling_go_by_kind),
      cmocka_unit_test(constants_have_their_values),
      cmocka_unit_test(decimals_round_as_strtod_does),
      cmocka_unit_test(names_locations_and_resources_are_kept),
      cmocka_unit_test(a_cut_file_is_called_truncated),
      cmocka_unit_test(faults_are_named_and_placed),
      cmocka_unit_test(all_unknown_ops_are_listed),
      cmocka_unit_test(limits_hold),
      cmocka_unit_test(sections_keep_their_lines),

  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
