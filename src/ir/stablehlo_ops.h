/* The ops that programs arrive in, and their attributes. See ir/ops.h for the columns. */
#pragma once

#define TG_STABLEHLO_OPS(X)                                                              \
  X(ABS, "stablehlo.abs", 1, 1, 0, TG_ELEMENTWISE)                                       \
  X(CBRT, "stablehlo.cbrt", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(CEIL, "stablehlo.ceil", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(CONVERT, "stablehlo.convert", 1, 1, 0, TG_ELEMENTWISE)                               \
  X(COSINE, "stablehlo.cosine", 1, 1, 0, TG_ELEMENTWISE)                                 \
  X(COUNT_LEADING_ZEROS, "stablehlo.count_leading_zeros", 1, 1, 0, TG_ELEMENTWISE)       \
  X(EXPONENTIAL, "stablehlo.exponential", 1, 1, 0, TG_ELEMENTWISE)                       \
  X(EXPONENTIAL_MINUS_ONE, "stablehlo.exponential_minus_one", 1, 1, 0, TG_ELEMENTWISE)   \
  X(FLOOR, "stablehlo.floor", 1, 1, 0, TG_ELEMENTWISE)                                   \
  X(IMAG, "stablehlo.imag", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(IS_FINITE, "stablehlo.is_finite", 1, 1, 0, TG_ELEMENTWISE)                           \
  X(LOG, "stablehlo.log", 1, 1, 0, TG_ELEMENTWISE)                                       \
  X(LOG_PLUS_ONE, "stablehlo.log_plus_one", 1, 1, 0, TG_ELEMENTWISE)                     \
  X(LOGISTIC, "stablehlo.logistic", 1, 1, 0, TG_ELEMENTWISE)                             \
  X(NEGATE, "stablehlo.negate", 1, 1, 0, TG_ELEMENTWISE)                                 \
  X(NOT, "stablehlo.not", 1, 1, 0, TG_ELEMENTWISE)                                       \
  X(POPCNT, "stablehlo.popcnt", 1, 1, 0, TG_ELEMENTWISE)                                 \
  X(REAL, "stablehlo.real", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(REDUCE_PRECISION, "stablehlo.reduce_precision", 1, 1, 0, TG_ELEMENTWISE)             \
  X(ROUND_NEAREST_AFZ, "stablehlo.round_nearest_afz", 1, 1, 0, TG_ELEMENTWISE)           \
  X(ROUND_NEAREST_EVEN, "stablehlo.round_nearest_even", 1, 1, 0, TG_ELEMENTWISE)         \
  X(RSQRT, "stablehlo.rsqrt", 1, 1, 0, TG_ELEMENTWISE)                                   \
  X(SIGN, "stablehlo.sign", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(SINE, "stablehlo.sine", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(SQRT, "stablehlo.sqrt", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(TAN, "stablehlo.tan", 1, 1, 0, TG_ELEMENTWISE)                                       \
  X(TANH, "stablehlo.tanh", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(UNIFORM_DEQUANTIZE, "stablehlo.uniform_dequantize", 1, 1, 0, TG_ELEMENTWISE)         \
  X(UNIFORM_QUANTIZE, "stablehlo.uniform_quantize", 1, 1, 0, TG_ELEMENTWISE)             \
  X(ADD, "stablehlo.add", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                         \
  X(AND, "stablehlo.and", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                         \
  X(MAXIMUM, "stablehlo.maximum", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                 \
  X(MINIMUM, "stablehlo.minimum", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                 \
  X(MULTIPLY, "stablehlo.multiply", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)               \
  X(OR, "stablehlo.or", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                           \
  X(XOR, "stablehlo.xor", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                         \
  X(ATAN2, "stablehlo.atan2", 2, 1, 0, TG_ELEMENTWISE)                                   \
  X(COMPARE, "stablehlo.compare", 2, 1, 0, TG_ELEMENTWISE)                               \
  X(COMPLEX, "stablehlo.complex", 2, 1, 0, TG_ELEMENTWISE)                               \
  X(DIVIDE, "stablehlo.divide", 2, 1, 0, TG_ELEMENTWISE)                                 \
  X(POWER, "stablehlo.power", 2, 1, 0, TG_ELEMENTWISE)                                   \
  X(REMAINDER, "stablehlo.remainder", 2, 1, 0, TG_ELEMENTWISE)                           \
  X(SHIFT_LEFT, "stablehlo.shift_left", 2, 1, 0, TG_ELEMENTWISE)                         \
  X(SHIFT_RIGHT_ARITHMETIC, "stablehlo.shift_right_arithmetic", 2, 1, 0, TG_ELEMENTWISE) \
  X(SHIFT_RIGHT_LOGICAL, "stablehlo.shift_right_logical", 2, 1, 0, TG_ELEMENTWISE)       \
  X(SUBTRACT, "stablehlo.subtract", 2, 1, 0, TG_ELEMENTWISE)                             \
  X(CLAMP, "stablehlo.clamp", 3, 1, 0, TG_ELEMENTWISE)                                   \
  X(SELECT, "stablehlo.select", 3, 1, 0, TG_ELEMENTWISE)                                 \
  X(CONSTANT, "stablehlo.constant", 0, 1, 0, 0)                                          \
  X(IOTA, "stablehlo.iota", 0, 1, 0, 0)                                                  \
  X(PARTITION_ID, "stablehlo.partition_id", 0, 1, 0, 0)                                  \
  X(REPLICA_ID, "stablehlo.replica_id", 0, 1, 0, 0)                                      \
  X(CREATE_TOKEN, "stablehlo.create_token", 0, 1, 0, 0)                                  \
  X(BITCAST_CONVERT, "stablehlo.bitcast_convert", 1, 1, 0, 0)                            \
  X(BROADCAST_IN_DIM, "stablehlo.broadcast_in_dim", 1, 1, 0, 0)                          \
  X(CHOLESKY, "stablehlo.cholesky", 1, 1, 0, 0)                                          \
  X(DYNAMIC_IOTA, "stablehlo.dynamic_iota", 1, 1, 0, 0)                                  \
  X(FFT, "stablehlo.fft", 1, 1, 0, 0)                                                    \
  X(GET_DIMENSION_SIZE, "stablehlo.get_dimension_size", 1, 1, 0, 0)                      \
  X(GET_TUPLE_ELEMENT, "stablehlo.get_tuple_element", 1, 1, 0, 0)                        \
  X(RESHAPE, "stablehlo.reshape", 1, 1, 0, 0)                                            \
  X(REVERSE, "stablehlo.reverse", 1, 1, 0, 0)                                            \
  X(SLICE, "stablehlo.slice", 1, 1, 0, 0)                                                \
  X(TRANSPOSE, "stablehlo.transpose", 1, 1, 0, 0)                                        \
  X(CONVOLUTION, "stablehlo.convolution", 2, 1, 0, 0)                                    \
  X(DOT_GENERAL, "stablehlo.dot_general", 2, 1, 0, 0)                                    \
  X(DYNAMIC_BROADCAST_IN_DIM, "stablehlo.dynamic_broadcast_in_dim", 2, 1, 0, 0)          \
  X(DYNAMIC_RESHAPE, "stablehlo.dynamic_reshape", 2, 1, 0, 0)                            \
  X(GATHER, "stablehlo.gather", 2, 1, 0, 0)                                              \
  X(PAD, "stablehlo.pad", 2, 1, 0, 0)                                                    \
  X(TRIANGULAR_SOLVE, "stablehlo.triangular_solve", 2, 1, 0, 0)                          \
  X(DYNAMIC_CONV, "stablehlo.dynamic_conv", 3, 1, 0, 0)                                  \
  X(DYNAMIC_GATHER, "stablehlo.dynamic_gather", 3, 1, 0, 0)                              \
  X(REAL_DYNAMIC_SLICE, "stablehlo.real_dynamic_slice", 4, 1, 0, 0)                      \
  X(DYNAMIC_PAD, "stablehlo.dynamic_pad", 5, 1, 0, 0)                                    \
  X(BATCH_NORM_INFERENCE, "stablehlo.batch_norm_inference", 5, 1, 0, 0)                  \
  X(BATCH_NORM_TRAINING, "stablehlo.batch_norm_training", 3, 3, 0, 0)                    \
  X(BATCH_NORM_GRAD, "stablehlo.batch_norm_grad", 5, 3, 0, 0)                            \
  X(RNG, "stablehlo.rng", 3, 1, 0, TG_HAS_EFFECT)                                        \
  X(RNG_BIT_GENERATOR, "stablehlo.rng_bit_generator", 1, 2, 0, 0)                        \
  X(AFTER_ALL, "stablehlo.after_all", TG_ANY, 1, 0, 0)                                   \
  X(CONCATENATE, "stablehlo.concatenate", TG_ANY, 1, 0, 0)                               \
  X(DYNAMIC_SLICE, "stablehlo.dynamic_slice", TG_ANY, 1, 0, 0)                           \
  X(DYNAMIC_UPDATE_SLICE, "stablehlo.dynamic_update_slice", TG_ANY, 1, 0, 0)             \
  X(TUPLE, "stablehlo.tuple", TG_ANY, 1, 0, 0)                                           \
  X(OPTIMIZATION_BARRIER, "stablehlo.optimization_barrier", TG_ANY, TG_ANY, 0, 0)        \
  X(COMPOSITE, "stablehlo.composite", TG_ANY, TG_ANY, 0, 0)                              \
  X(ALL_GATHER, "stablehlo.all_gather", TG_ANY, TG_ANY, 0, 0)                            \
  X(ALL_TO_ALL, "stablehlo.all_to_all", TG_ANY, TG_ANY, 0, 0)                            \
  X(COLLECTIVE_BROADCAST, "stablehlo.collective_broadcast", 1, 1, 0, 0)                  \
  X(COLLECTIVE_PERMUTE, "stablehlo.collective_permute", 1, 1, 0, 0)                      \
  X(ALL_REDUCE, "stablehlo.all_reduce", TG_ANY, TG_ANY, 1, 0)                            \
  X(REDUCE, "stablehlo.reduce", TG_ANY, TG_ANY, 1, 0)                                    \
  X(REDUCE_WINDOW, "stablehlo.reduce_window", TG_ANY, TG_ANY, 1, 0)                      \
  X(SCATTER, "stablehlo.scatter", TG_ANY, TG_ANY, 1, 0)                                  \
  X(SORT, "stablehlo.sort", TG_ANY, TG_ANY, 1, 0)                                        \
  X(REDUCE_SCATTER, "stablehlo.reduce_scatter", 1, 1, 1, 0)                              \
  X(MAP, "stablehlo.map", TG_ANY, 1, 1, 0)                                               \
  X(SELECT_AND_SCATTER, "stablehlo.select_and_scatter", 3, 1, 2, 0)                      \
  X(IF, "stablehlo.if", 1, TG_ANY, 2, 0)                                                 \
  X(CASE, "stablehlo.case", 1, TG_ANY, TG_ANY, 0)                                        \
  X(WHILE, "stablehlo.while", TG_ANY, TG_ANY, 2, 0)                                      \
  X(CUSTOM_CALL, "stablehlo.custom_call", TG_ANY, TG_ANY, 0, TG_HAS_EFFECT)              \
  X(CALL, "func.call", TG_ANY, TG_ANY, 0, 0)                                             \
  X(CHLO_ACOS, "chlo.acos", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(CHLO_ACOSH, "chlo.acosh", 1, 1, 0, TG_ELEMENTWISE)                                   \
  X(CHLO_ASIN, "chlo.asin", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(CHLO_ASINH, "chlo.asinh", 1, 1, 0, TG_ELEMENTWISE)                                   \
  X(CHLO_ATAN, "chlo.atan", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(CHLO_ATANH, "chlo.atanh", 1, 1, 0, TG_ELEMENTWISE)                                   \
  X(CHLO_BESSEL_I1E, "chlo.bessel_i1e", 1, 1, 0, TG_ELEMENTWISE)                         \
  X(CHLO_CONJ, "chlo.conj", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(CHLO_COSH, "chlo.cosh", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(CHLO_DIGAMMA, "chlo.digamma", 1, 1, 0, TG_ELEMENTWISE)                               \
  X(CHLO_ERF, "chlo.erf", 1, 1, 0, TG_ELEMENTWISE)                                       \
  X(CHLO_ERF_INV, "chlo.erf_inv", 1, 1, 0, TG_ELEMENTWISE)                               \
  X(CHLO_ERFC, "chlo.erfc", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(CHLO_IS_INF, "chlo.is_inf", 1, 1, 0, TG_ELEMENTWISE)                                 \
  X(CHLO_IS_NEG_INF, "chlo.is_neg_inf", 1, 1, 0, TG_ELEMENTWISE)                         \
  X(CHLO_IS_POS_INF, "chlo.is_pos_inf", 1, 1, 0, TG_ELEMENTWISE)                         \
  X(CHLO_LGAMMA, "chlo.lgamma", 1, 1, 0, TG_ELEMENTWISE)                                 \
  X(CHLO_SINH, "chlo.sinh", 1, 1, 0, TG_ELEMENTWISE)                                     \
  X(CHLO_SQUARE, "chlo.square", 1, 1, 0, TG_ELEMENTWISE)                                 \
  X(CHLO_MULHI, "chlo.mulhi", 2, 1, 0, TG_ELEMENTWISE)                                   \
  X(CHLO_NEXT_AFTER, "chlo.next_after", 2, 1, 0, TG_ELEMENTWISE)                         \
  X(CHLO_POLYGAMMA, "chlo.polygamma", 2, 1, 0, TG_ELEMENTWISE)                           \
  X(CHLO_ZETA, "chlo.zeta", 2, 1, 0, TG_ELEMENTWISE)                                     \
  X(CHLO_TOP_K, "chlo.top_k", 1, 2, 0, 0)                                                \
  X(CHLO_RAGGED_DOT, "chlo.ragged_dot", 3, 1, 0, 0)                                      \
  X(CHECK_EXPECT_ALMOST_EQ, "check.expect_almost_eq", 2, 0, 0, TG_HAS_EFFECT)            \
  X(CHECK_EXPECT_CLOSE, "check.expect_close", 2, 0, 0, TG_HAS_EFFECT)                    \
  X(CHECK_EXPECT_EQ, "check.expect_eq", 2, 0, 0, TG_HAS_EFFECT)

/* Named as in the spec's tables of inputs, so dimension numbers are flat. An absent attribute has
 * the spec's default; ir/attr_views.h applies those that are not zero or empty. */
#define TG_STABLEHLO_ATTRS(X)                                                     \
  X(DIMENSION, "dimension", INT)                                                  \
  X(IOTA_DIMENSION, "iota_dimension", INT)                                        \
  X(INDEX, "index", INT)                                                          \
  X(INDEX_VECTOR_DIM, "index_vector_dim", INT)                                    \
  X(EXPONENT_BITS, "exponent_bits", INT)                                          \
  X(MANTISSA_BITS, "mantissa_bits", INT)                                          \
  X(FEATURE_INDEX, "feature_index", INT)                                          \
  X(FEATURE_GROUP_COUNT, "feature_group_count", INT)                              \
  X(BATCH_GROUP_COUNT, "batch_group_count", INT)                                  \
  X(INPUT_BATCH_DIMENSION, "input_batch_dimension", INT)                          \
  X(INPUT_FEATURE_DIMENSION, "input_feature_dimension", INT)                      \
  X(KERNEL_INPUT_FEATURE_DIMENSION, "kernel_input_feature_dimension", INT)        \
  X(KERNEL_OUTPUT_FEATURE_DIMENSION, "kernel_output_feature_dimension", INT)      \
  X(OUTPUT_BATCH_DIMENSION, "output_batch_dimension", INT)                        \
  X(OUTPUT_FEATURE_DIMENSION, "output_feature_dimension", INT)                    \
  X(ALL_GATHER_DIM, "all_gather_dim", INT)                                        \
  X(SCATTER_DIMENSION, "scatter_dimension", INT)                                  \
  X(SPLIT_DIMENSION, "split_dimension", INT)                                      \
  X(CONCAT_DIMENSION, "concat_dimension", INT)                                    \
  X(SPLIT_COUNT, "split_count", INT)                                              \
  X(K, "k", INT)                                                                  \
  X(MAX_ULP_DIFFERENCE, "max_ulp_difference", INT)                                \
  X(MIN_ULP_DIFFERENCE, "min_ulp_difference", INT)                                \
  X(INDICES_ARE_SORTED, "indices_are_sorted", BOOL)                               \
  X(UNIQUE_INDICES, "unique_indices", BOOL)                                       \
  X(IS_STABLE, "is_stable", BOOL)                                                 \
  X(LOWER, "lower", BOOL)                                                         \
  X(LEFT_SIDE, "left_side", BOOL)                                                 \
  X(UNIT_DIAGONAL, "unit_diagonal", BOOL)                                         \
  X(HAS_SIDE_EFFECT, "has_side_effect", BOOL)                                     \
  X(EPSILON, "epsilon", REAL)                                                     \
  X(TOLERANCE, "tolerance", REAL)                                                 \
  X(COMPARISON_DIRECTION, "comparison_direction", ENUM)                           \
  X(COMPARE_TYPE, "compare_type", ENUM)                                           \
  X(FFT_TYPE, "fft_type", ENUM)                                                   \
  X(TRANSPOSE_A, "transpose_a", ENUM)                                             \
  X(RNG_ALGORITHM, "rng_algorithm", ENUM)                                         \
  X(RNG_DISTRIBUTION, "rng_distribution", ENUM)                                   \
  X(DIMENSIONS, "dimensions", INTS)                                               \
  X(BROADCAST_DIMENSIONS, "broadcast_dimensions", INTS)                           \
  X(PERMUTATION, "permutation", INTS)                                             \
  X(START_INDICES, "start_indices", INTS)                                         \
  X(LIMIT_INDICES, "limit_indices", INTS)                                         \
  X(STRIDES, "strides", INTS)                                                     \
  X(SLICE_SIZES, "slice_sizes", INTS)                                             \
  X(EDGE_PADDING_LOW, "edge_padding_low", INTS)                                   \
  X(EDGE_PADDING_HIGH, "edge_padding_high", INTS)                                 \
  X(INTERIOR_PADDING, "interior_padding", INTS)                                   \
  X(FFT_LENGTH, "fft_length", INTS)                                               \
  X(OFFSET_DIMS, "offset_dims", INTS)                                             \
  X(COLLAPSED_SLICE_DIMS, "collapsed_slice_dims", INTS)                           \
  X(OPERAND_BATCHING_DIMS, "operand_batching_dims", INTS)                         \
  X(START_INDICES_BATCHING_DIMS, "start_indices_batching_dims", INTS)             \
  X(START_INDEX_MAP, "start_index_map", INTS)                                     \
  X(UPDATE_WINDOW_DIMS, "update_window_dims", INTS)                               \
  X(INSERTED_WINDOW_DIMS, "inserted_window_dims", INTS)                           \
  X(INPUT_BATCHING_DIMS, "input_batching_dims", INTS)                             \
  X(SCATTER_INDICES_BATCHING_DIMS, "scatter_indices_batching_dims", INTS)         \
  X(SCATTER_DIMS_TO_OPERAND_DIMS, "scatter_dims_to_operand_dims", INTS)           \
  X(LHS_BATCHING_DIMENSIONS, "lhs_batching_dimensions", INTS)                     \
  X(RHS_BATCHING_DIMENSIONS, "rhs_batching_dimensions", INTS)                     \
  X(LHS_CONTRACTING_DIMENSIONS, "lhs_contracting_dimensions", INTS)               \
  X(RHS_CONTRACTING_DIMENSIONS, "rhs_contracting_dimensions", INTS)               \
  X(LHS_RAGGED_DIMENSIONS, "lhs_ragged_dimensions", INTS)                         \
  X(RHS_GROUP_DIMENSIONS, "rhs_group_dimensions", INTS)                           \
  X(WINDOW_DIMENSIONS, "window_dimensions", INTS)                                 \
  X(WINDOW_STRIDES, "window_strides", INTS)                                       \
  X(BASE_DILATIONS, "base_dilations", INTS)                                       \
  X(WINDOW_DILATIONS, "window_dilations", INTS)                                   \
  X(LHS_DILATION, "lhs_dilation", INTS)                                           \
  X(RHS_DILATION, "rhs_dilation", INTS)                                           \
  X(WINDOW_REVERSAL, "window_reversal", INTS)                                     \
  X(PADDING, "padding", INTS) /* low and high of each dimension in turn */        \
  X(INPUT_SPATIAL_DIMENSIONS, "input_spatial_dimensions", INTS)                   \
  X(KERNEL_SPATIAL_DIMENSIONS, "kernel_spatial_dimensions", INTS)                 \
  X(OUTPUT_SPATIAL_DIMENSIONS, "output_spatial_dimensions", INTS)                 \
  X(REPLICA_GROUPS, "replica_groups", INTS)                                       \
  X(SOURCE_TARGET_PAIRS, "source_target_pairs", INTS)                             \
  X(CALLEE, "callee", STRING) /* also a decomposition, or a called computation */ \
  X(NAME, "name", STRING)                                                         \
  X(CALL_TARGET_NAME, "call_target_name", STRING)                                 \
  X(BACKEND_CONFIG, "backend_config", STRING)                                     \
  X(ERROR_MESSAGE, "error_message", STRING)                                       \
  X(VALUE, "value", TENSOR)                                                       \
  X(CONFIG, "config", DICTIONARY) /* composite_attributes, or a backend_config dictionary */

/* The values of the ENUM attributes. */
typedef enum tg_direction { TG_EQ, TG_NE, TG_GE, TG_GT, TG_LE, TG_LT } tg_direction;
typedef enum tg_compare_type {
  TG_COMPARE_NOTYPE,
  TG_COMPARE_FLOAT,
  TG_COMPARE_TOTALORDER,
  TG_COMPARE_SIGNED,
  TG_COMPARE_UNSIGNED
} tg_compare_type;
typedef enum tg_fft_type { TG_FFT, TG_IFFT, TG_RFFT, TG_IRFFT } tg_fft_type;
typedef enum tg_transpose_kind { TG_NO_TRANSPOSE, TG_TRANSPOSE, TG_ADJOINT } tg_transpose_kind;
typedef enum tg_rng_algorithm { TG_RNG_DEFAULT, TG_RNG_THREE_FRY, TG_RNG_PHILOX } tg_rng_algorithm;
typedef enum tg_rng_distribution { TG_RNG_UNIFORM, TG_RNG_NORMAL } tg_rng_distribution;
