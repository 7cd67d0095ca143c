#include "ir/print.h"
#include "support/reading.h"
#include "support/test.h"

#include <string.h>

static void assert_prints_as_itself(tg_scope *scope, const char *text) {
  assert_string_equal(printed(scope, read_text(scope, text)), text);
}

TEST(stablehlo_reads_back) {
  assert_prints_as_itself(
      scope, "module {\n"
             "  func.func private @\"a b\"(%0: tensor<?xi32> {tf.aliasing_output = 0 : i32} "
             "loc(\"x\\22\")) -> tensor<?xi32> {\n"
             "    %1 = \"stablehlo.constant\"() {value = dense<[1.000000e+00, -1.00000012e+00, "
             "0x7FC00001]> : tensor<3xf32>} : () -> tensor<3xf32> loc(\"n\"(\"c:/a.py\":1:2))\n"
             "    %2 = \"stablehlo.sort\"(%0) ({\n"
             "    ^bb0(%3: tensor<i32>, %4: tensor<i32>):\n"
             "      %5 = \"stablehlo.compare\"(%3, %4) {comparison_direction = "
             "#stablehlo<comparison_direction LT>} : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
             "      stablehlo.return %5 : tensor<i1>\n"
             "    }) {dimension = 0 : i64, is_stable = true} : (tensor<?xi32>) -> tensor<?xi32>\n"
             "    \"stablehlo.custom_call\"() {called_computations = [@f], call_target_name = "
             "\"t\", mhlo.backend_config = {k = 3 : i64, s = \"v\"}} : () -> ()\n"
             "    return %2 : tensor<?xi32>\n"
             "  }\n}\n");
}

static const char ttnn[] = "module {\n"
                           "  func.func public @main() -> tensor<3xsi32> {\n"
                           "    %0 = \"ttnn.full\"() <{fill_value = -7 : i32, shape = "
                           "#ttnn.shape<1x3>}> : () -> tensor<1x3xsi32>\n"
                           "    %1 = \"ttnn.repeat\"(%0) <{repeat_dims = #ttnn.shape<2x1>}> : "
                           "(tensor<1x3xsi32>) -> tensor<2x3xsi32>\n"
                           "    %2 = \"ttnn.sum\"(%1) <{keep_dim = false, dim_arg = [0 : i32]}> : "
                           "(tensor<2x3xsi32>) -> tensor<3xsi32>\n"
                           "    return %2 : tensor<3xsi32>\n"
                           "  }\n}\n";

TEST(ttnn_reads_back) { assert_prints_as_itself(scope, ttnn); }

static const char *by_rank(void *scope, const tg_value *value) {
  return tg_format(scope, "#rank%d", value->type->rank);
}

TEST(encodings_come_from_the_caller) {
  tg_text text = {.scope = scope};
  tg_print_encoded_module(&text, read_text(scope, ttnn), by_rank, scope);
  assert_non_null(strstr(text.data, "(tensor<2x3xsi32, #rank2>) -> tensor<3xsi32, #rank1>"));
  assert_string_equal(printed(scope, read_text(scope, text.data)), ttnn);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(stablehlo_reads_back),
      cmocka_unit_test(ttnn_reads_back),
      cmocka_unit_test(encodings_come_from_the_caller),

  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
