#include "base/text.h"
#include "support/trial.h"

typedef struct layout {
  const char *target, *indices, *updates, *numbers;
  int highest_index;
} layout;

#define ROWS                                                                                   \
  "update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], " \
  "index_vector_dim = 1"

static const layout layouts[] = {
    {"7x19", "11x1", "11x19", ROWS, 8},
    {"9", "40", "40",
     "inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1", 10},
    /* Columns, points, batches, and windows that overlap and stick out. */
    {"20x6", "5x1", "20x5",
     "update_window_dims = [0], inserted_window_dims = [1], scatter_dims_to_operand_dims = [1], "
     "index_vector_dim = 1",
     6},
    {"5x6", "2x30", "30",
     "inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [1, 0], index_vector_dim = 0",
     6},
    {"4x7x3", "5x4x1", "5x3x4",
     "update_window_dims = [1], inserted_window_dims = [1], input_batching_dims = [0], "
     "scatter_indices_batching_dims = [1], scatter_dims_to_operand_dims = [1], index_vector_dim = "
     "2",
     7},
    {"6x8x5", "9x2", "9x3x4x2",
     "update_window_dims = [1, 2, 3], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1",
     5},
};

static void check(tg_scope *scope, layout l, const char *dtype, const char *index,
                  const char *operator) {
  const char *text =
      FILL(scope,
           "func.func @main(%x: tensor<$Xx$T>, %i: tensor<$Ix$J>, %u: tensor<$Ux$T>) -> "
           "tensor<$Xx$T> {\n"
           "  %y = \"stablehlo.scatter\"(%x, %i, %u) <{scatter_dimension_numbers = "
           "#stablehlo.scatter<$N>}> ({\n"
           "  ^bb0(%a: tensor<$T>, %b: tensor<$T>):\n"
           "    %c = stablehlo.$O %a, %b : tensor<$T>\n"
           "    stablehlo.return $R : tensor<$T>\n"
           "  }) : (tensor<$Xx$T>, tensor<$Ix$J>, tensor<$Ux$T>) -> tensor<$Xx$T>\n"
           "  return %y : tensor<$Xx$T>\n}",
           'X', l.target, 'I', l.indices, 'U', l.updates, 'N', l.numbers, 'T', dtype, 'J', index,
           'O', operator ? operator : "add", 'R', operator ? "%c" : "%b");
  /* With indices that stray at both ends, and then with ones that the first two layouts all keep.
   */
  for (int stray = 1; stray >= 0; stray--) {
    trial t = start_trial(scope, text, -stray, stray ? l.highest_index : l.highest_index / 2);
    expect_reference(&t, tg_shape_count(&t.inputs[2].shape) ? "scatter" : nullptr, 0);
  }
}

TEST(every_type_and_combiner_matches_the_reference) {
  static const char *const dtypes[] = {"f32", "f64",  "bf16", "f16",  "i8", "ui16",
                                       "i32", "ui32", "i64",  "ui64", "i1"};
  static const char *const operators[] = {nullptr, "add", "multiply", "maximum", "minimum"};
  static const char *const indices[] = {"i32", "i64", "ui8", "ui64"};
  size_t turn = 0;
  for (size_t l = 0; l < TG_COUNT_OF(layouts); l++)
    for (size_t d = 0; d < TG_COUNT_OF(dtypes); d++)
      for (size_t o = 0; o < TG_COUNT_OF(operators); o++)
        check(scope, layouts[l], dtypes[d], indices[turn++ % TG_COUNT_OF(indices)], operators[o]);
}

TEST(complex_numbers_are_added_and_replaced) {
  for (size_t l = 0; l < TG_COUNT_OF(layouts); l++) {
    check(scope, layouts[l], "complex<f32>", "i32", "add");
    check(scope, layouts[l], "complex<f64>", "i32", nullptr);
  }
}

TEST(threads_keep_the_order_of_updates) {
  check(scope, (layout){"50x33", "3000x1", "3000x33", ROWS, 52}, "f32", "i32", nullptr);
  check(scope, (layout){"50x33", "3000x1", "3000x33", ROWS, 52}, "bf16", "i64", "add");
  check(scope, (layout){"40x9", "600x1", "40x600", layouts[2].numbers, 9}, "i32", "i32", nullptr);
}

TEST(many_additions_are_summed_in_parts) {
  check(scope, (layout){"50x33", "3001x1", "3001x33", ROWS, 52}, "f32", "i32", "add");
  check(scope, (layout){"9", "70001", "70001", layouts[1].numbers, 10}, "i64", "i64", "add");
  check(scope, (layout){"5x3", "20000x1", "20000x3", ROWS, 5}, "complex<f64>", "i32", "add");
}

TEST(no_updates_leave_the_operand) {
  check(scope, (layout){"4x3", "0x1", "0x3", ROWS, 3}, "f32", "i32", "add");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_type_and_combiner_matches_the_reference),
      cmocka_unit_test(complex_numbers_are_added_and_replaced),
      cmocka_unit_test(threads_keep_the_order_of_updates),
      cmocka_unit_test(many_additions_are_summed_in_parts),
      cmocka_unit_test(no_updates_leave_the_operand),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
