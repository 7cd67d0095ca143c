#include "support/api.h"

#include <string.h>

void assert_refused(tg_status status, tg_status expected, const char *part_of_message) {
  if (status != expected || !strstr(tg_last_error(), part_of_message))
    fail_msg("status %d: %s", status, status == TG_OK ? "" : tg_last_error());
}

tg_executable *compile_text(const char *text, const tg_options *options) {
  tg_program *program;
  tg_executable *executable;
  assert_ok(tg_program_read("test", text, strlen(text), &program));
  assert_ok(tg_compile(program, options, &executable));
  tg_program_release(program);
  return executable;
}

const char donating_program[] =
    "func.func @main(%x: tensor<4xf32> {tf.aliasing_output = 0 : i32} loc(\"x\"),\n"
    "                %w: tensor<4xf32> loc(\"params['w']\")) -> tensor<4xf32> {\n"
    "  %0 = stablehlo.multiply %x, %w : tensor<4xf32>\n"
    "  %1 = stablehlo.reverse %x, dims = [0] : tensor<4xf32>\n"
    "  %2 = stablehlo.add %0, %1 : tensor<4xf32>\n"
    "  return %2 : tensor<4xf32>\n"
    "}";

const char dynamic_program[] =
    "func.func @main(%x: tensor<?xf32>) -> tensor<f32> {\n"
    "  %zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
    "  %0 = stablehlo.multiply %x, %x : tensor<?xf32>\n"
    "  %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [0]\n"
    "      : (tensor<?xf32>, tensor<f32>) -> tensor<f32>\n"
    "  return %1 : tensor<f32>\n"
    "}";

const char endless_program[] =
    "func.func @main(%x: tensor<i32>) -> tensor<i32> {\n"
    "  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
    "  %0 = stablehlo.while(%i = %x) : tensor<i32> cond {\n"
    "    %c = stablehlo.compare NE, %i, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "    stablehlo.return %c : tensor<i1>\n"
    "  } do {\n"
    "    %n = stablehlo.negate %i : tensor<i32>\n"
    "    stablehlo.return %n : tensor<i32>\n"
    "  }\n"
    "  return %0 : tensor<i32>\n"
    "}";

const char threaded_program[] =
    "func.func @main(%x: tensor<256x256xf32>) -> tensor<256x256xf32> {\n"
    "  %zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
    "  %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]\n"
    "      : (tensor<256x256xf32>, tensor<256x256xf32>) -> tensor<256x256xf32>\n"
    "  %1 = stablehlo.exponential %0 : tensor<256x256xf32>\n"
    "  %2 = stablehlo.reduce(%1 init: %zero) applies stablehlo.add across dimensions = [1]\n"
    "      : (tensor<256x256xf32>, tensor<f32>) -> tensor<256xf32>\n"
    "  %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<256xf32>) -> tensor<256x256xf32>\n"
    "  %4 = stablehlo.divide %1, %3 : tensor<256x256xf32>\n"
    "  return %4 : tensor<256x256xf32>\n"
    "}";
