/* The ops that programs run as, and the attributes that only they have. See ir/ops.h for the
 * columns. Shapes are static. Ops compute on tg_is_computable types; those that only move data,
 * and `where`, take tg_is_movable ones. */
#pragma once

#define TG_TTNN_OPS(X)                                                                        \
  /* Operands broadcast as in NumPy. Each means what its StableHLO twin means. */             \
  X(TTNN_ABS, "ttnn.abs", 1, 1, 0, TG_ELEMENTWISE)                                            \
  X(TTNN_NEG, "ttnn.neg", 1, 1, 0, TG_ELEMENTWISE)                                            \
  X(TTNN_SIGN, "ttnn.sign", 1, 1, 0, TG_ELEMENTWISE)                                          \
  X(TTNN_CEIL, "ttnn.ceil", 1, 1, 0, TG_ELEMENTWISE)                                          \
  X(TTNN_FLOOR, "ttnn.floor", 1, 1, 0, TG_ELEMENTWISE)                                        \
  X(TTNN_ROUND, "ttnn.round", 1, 1, 0, TG_ELEMENTWISE)                                        \
  X(TTNN_SQRT, "ttnn.sqrt", 1, 1, 0, TG_ELEMENTWISE)                                          \
  X(TTNN_RSQRT, "ttnn.rsqrt", 1, 1, 0, TG_ELEMENTWISE)                                        \
  X(TTNN_CBRT, "ttnn.cbrt", 1, 1, 0, TG_ELEMENTWISE)                                          \
  X(TTNN_EXP, "ttnn.exp", 1, 1, 0, TG_ELEMENTWISE)                                            \
  X(TTNN_EXPM1, "ttnn.expm1", 1, 1, 0, TG_ELEMENTWISE)                                        \
  X(TTNN_LOG, "ttnn.log", 1, 1, 0, TG_ELEMENTWISE)                                            \
  X(TTNN_LOG1P, "ttnn.log1p", 1, 1, 0, TG_ELEMENTWISE)                                        \
  X(TTNN_SIN, "ttnn.sin", 1, 1, 0, TG_ELEMENTWISE)                                            \
  X(TTNN_COS, "ttnn.cos", 1, 1, 0, TG_ELEMENTWISE)                                            \
  X(TTNN_TAN, "ttnn.tan", 1, 1, 0, TG_ELEMENTWISE)                                            \
  X(TTNN_TANH, "ttnn.tanh", 1, 1, 0, TG_ELEMENTWISE)                                          \
  X(TTNN_ERF, "ttnn.erf", 1, 1, 0, TG_ELEMENTWISE)                                            \
  X(TTNN_ERFC, "ttnn.erfc", 1, 1, 0, TG_ELEMENTWISE)                                          \
  X(TTNN_SIGMOID, "ttnn.sigmoid", 1, 1, 0, TG_ELEMENTWISE)                                    \
  X(TTNN_RELU, "ttnn.relu", 1, 1, 0, TG_ELEMENTWISE)                                          \
  X(TTNN_SILU, "ttnn.silu", 1, 1, 0, TG_ELEMENTWISE)                                          \
  X(TTNN_ISFINITE, "ttnn.isfinite", 1, 1, 0, TG_ELEMENTWISE)                                  \
  X(TTNN_LOGICAL_NOT, "ttnn.logical_not", 1, 1, 0, TG_ELEMENTWISE)                            \
  X(TTNN_BITWISE_NOT, "ttnn.bitwise_not", 1, 1, 0, TG_ELEMENTWISE)                            \
  X(TTNN_TYPECAST, "ttnn.typecast", 1, 1, 0, TG_ELEMENTWISE)                                  \
  /* Between types of one width. */                                                           \
  X(TTNN_BITCAST, "ttnn.bitcast", 1, 1, 0, TG_ELEMENTWISE)                                    \
  /* fast_and_approximate_mode picks the tanh form. */                                        \
  X(TTNN_GELU, "ttnn.gelu", 1, 1, 0, TG_ELEMENTWISE)                                          \
  X(TTNN_ADD, "ttnn.add", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                              \
  X(TTNN_MULTIPLY, "ttnn.multiply", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                    \
  X(TTNN_MINIMUM, "ttnn.minimum", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                      \
  X(TTNN_MAXIMUM, "ttnn.maximum", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                      \
  X(TTNN_EQ, "ttnn.eq", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                                \
  X(TTNN_NE, "ttnn.ne", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                                \
  X(TTNN_LOGICAL_AND, "ttnn.logical_and", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)              \
  X(TTNN_LOGICAL_OR, "ttnn.logical_or", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                \
  X(TTNN_LOGICAL_XOR, "ttnn.logical_xor", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)              \
  X(TTNN_BITWISE_AND, "ttnn.bitwise_and", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)              \
  X(TTNN_BITWISE_OR, "ttnn.bitwise_or", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)                \
  X(TTNN_BITWISE_XOR, "ttnn.bitwise_xor", 2, 1, 0, TG_ELEMENTWISE | TG_COMMUTES)              \
  X(TTNN_SUBTRACT, "ttnn.subtract", 2, 1, 0, TG_ELEMENTWISE)                                  \
  X(TTNN_DIVIDE, "ttnn.divide", 2, 1, 0, TG_ELEMENTWISE)                                      \
  X(TTNN_FMOD, "ttnn.fmod", 2, 1, 0, TG_ELEMENTWISE)                                          \
  X(TTNN_POW_TENSOR, "ttnn.pow_tensor", 2, 1, 0, TG_ELEMENTWISE)                              \
  X(TTNN_ATAN2, "ttnn.atan2", 2, 1, 0, TG_ELEMENTWISE)                                        \
  X(TTNN_LT, "ttnn.lt", 2, 1, 0, TG_ELEMENTWISE)                                              \
  X(TTNN_LE, "ttnn.le", 2, 1, 0, TG_ELEMENTWISE)                                              \
  X(TTNN_GT, "ttnn.gt", 2, 1, 0, TG_ELEMENTWISE)                                              \
  X(TTNN_GE, "ttnn.ge", 2, 1, 0, TG_ELEMENTWISE)                                              \
  X(TTNN_LOGICAL_LEFT_SHIFT, "ttnn.logical_left_shift", 2, 1, 0, TG_ELEMENTWISE)              \
  X(TTNN_LOGICAL_RIGHT_SHIFT, "ttnn.logical_right_shift", 2, 1, 0, TG_ELEMENTWISE)            \
  /* The arithmetic shift. */                                                                 \
  X(TTNN_BITWISE_RIGHT_SHIFT, "ttnn.bitwise_right_shift", 2, 1, 0, TG_ELEMENTWISE)            \
  X(TTNN_WHERE, "ttnn.where", 3, 1, 0, TG_ELEMENTWISE)                                        \
  /* (input, min, max) */                                                                     \
  X(TTNN_CLAMP_TENSOR, "ttnn.clamp_tensor", 3, 1, 0, TG_ELEMENTWISE)                          \
  /* value: any tensor */                                                                     \
  X(TTNN_CONSTANT, "ttnn.constant", 0, 1, 0, 0)                                               \
  /* fill_value: a scalar tensor */                                                           \
  X(TTNN_FULL, "ttnn.full", 0, 1, 0, 0)                                                       \
  /* start, end, step; rank 1 */                                                              \
  X(TTNN_ARANGE, "ttnn.arange", 0, 1, 0, 0)                                                   \
  /* shape */                                                                                 \
  X(TTNN_RESHAPE, "ttnn.reshape", 1, 1, 0, 0)                                                 \
  /* permutation */                                                                           \
  X(TTNN_PERMUTE, "ttnn.permute", 1, 1, 0, 0)                                                 \
  /* repeat_dims */                                                                           \
  X(TTNN_REPEAT, "ttnn.repeat", 1, 1, 0, 0)                                                   \
  /* begins, ends, steps (positive) */                                                        \
  X(TTNN_SLICE_STATIC, "ttnn.slice_static", 1, 1, 0, 0)                                       \
  /* padding (not negative), fill_value */                                                    \
  X(TTNN_PAD, "ttnn.pad", 1, 1, 0, 0)                                                         \
  /* dim */                                                                                   \
  X(TTNN_CONCAT, "ttnn.concat", TG_ANY, 1, 0, 0)                                              \
  /* (indices, table of rank 2). Indices of any rank and integer type clamp to the table. */  \
  X(TTNN_EMBEDDING, "ttnn.embedding", 2, 1, 0, 0)                                             \
  /* dim_arg, keep_dim. On i1, max is "any" and min is "all". */                              \
  X(TTNN_SUM, "ttnn.sum", 1, 1, 0, 0)                                                         \
  X(TTNN_PROD, "ttnn.prod", 1, 1, 0, 0)                                                       \
  X(TTNN_MAX, "ttnn.max", 1, 1, 0, 0)                                                         \
  X(TTNN_MIN, "ttnn.min", 1, 1, 0, 0)                                                         \
  /* dim, keep_dim */                                                                         \
  X(TTNN_ARGMAX, "ttnn.argmax", 1, 1, 0, 0)                                                   \
  /* dim, reverse_order */                                                                    \
  X(TTNN_CUMSUM, "ttnn.cumsum", 1, 1, 0, 0)                                                   \
  X(TTNN_CUMPROD, "ttnn.cumprod", 1, 1, 0, 0)                                                 \
  /* dim, descending, stable; gives values and indices */                                     \
  X(TTNN_SORT, "ttnn.sort", 1, 2, 0, 0)                                                       \
  /* k, dim, largest; gives values and indices */                                             \
  X(TTNN_TOPK, "ttnn.topk", 1, 2, 0, 0)                                                       \
  /* transpose_a, transpose_b. Ranks are equal and at least 2; batch dimensions of 1 */       \
  /* broadcast. The operands share a type; the result may be wider. */                        \
  X(TTNN_MATMUL, "ttnn.matmul", 2, 1, 0, 0)                                                   \
  /* (NHWC input, OIHW weight): stride, padding, dilation, groups */                          \
  X(TTNN_CONV2D, "ttnn.conv2d", 2, 1, 0, 0)                                                   \
  /* (NHWC input, IOHW weight): the same, and output_padding */                               \
  X(TTNN_CONV_TRANSPOSE2D, "ttnn.conv_transpose2d", 2, 1, 0, 0)                               \
  /* NHWC: kernel_size, stride, padding, dilation; divisor_override for the average */        \
  X(TTNN_MAX_POOL2D, "ttnn.max_pool2d", 1, 1, 0, 0)                                           \
  X(TTNN_AVG_POOL2D, "ttnn.avg_pool2d", 1, 1, 0, 0)                                           \
  /* dimension. With zero_masked_rows, a row that is all -infinity gives zeros. */            \
  X(TTNN_SOFTMAX, "ttnn.softmax", 1, 1, 0, 0)                                                 \
  /* (input[, weight[, bias]]) over the last dimension: epsilon */                            \
  X(TTNN_LAYER_NORM, "ttnn.layer_norm", TG_ANY, 1, 0, 0)                                      \
  X(TTNN_RMS_NORM, "ttnn.rms_norm", TG_ANY, 1, 0, 0)                                          \
  /* (query, key, value[, mask]), each [batch, head, row, column]: is_causal, scale, */       \
  /* mask_fill, zero_masked_rows. Neighbouring query heads may share a key and value head. */ \
  /* Sizes of 1 in the mask broadcast. A float mask is added. Then the score is mask_fill */  \
  /* where an i1 mask is false, or if is_causal, where the column is past the row. */         \
  X(TTNN_SCALED_DOT_PRODUCT_ATTENTION, "ttnn.scaled_dot_product_attention", TG_ANY, 1, 0, 0)

#define TG_TTNN_ATTRS(X)                                          \
  X(DIM, "dim", INT)                                              \
  X(START, "start", INT)                                          \
  X(END, "end", INT)                                              \
  X(STEP, "step", INT)                                            \
  X(GROUPS, "groups", INT)                                        \
  X(DIVISOR_OVERRIDE, "divisor_override", INT)                    \
  X(KEEP_DIM, "keep_dim", BOOL)                                   \
  X(REVERSE_ORDER, "reverse_order", BOOL)                         \
  X(DESCENDING, "descending", BOOL)                               \
  X(STABLE, "stable", BOOL)                                       \
  X(LARGEST, "largest", BOOL)                                     \
  X(TRANSPOSE_B, "transpose_b", BOOL)                             \
  X(FAST_AND_APPROXIMATE_MODE, "fast_and_approximate_mode", BOOL) \
  X(IS_CAUSAL, "is_causal", BOOL)                                 \
  X(ZERO_MASKED_ROWS, "zero_masked_rows", BOOL)                   \
  X(SCALE, "scale", REAL)                                         \
  X(MASK_FILL, "mask_fill", REAL)                                 \
  X(SHAPE, "shape", INTS)                                         \
  X(REPEAT_DIMS, "repeat_dims", INTS)                             \
  X(BEGINS, "begins", INTS)                                       \
  X(ENDS, "ends", INTS)                                           \
  X(DIM_ARG, "dim_arg", INTS)                                     \
  X(STRIDE, "stride", INTS)                                       \
  X(DILATION, "dilation", INTS)                                   \
  X(KERNEL_SIZE, "kernel_size", INTS)                             \
  X(OUTPUT_PADDING, "output_padding", INTS)                       \
  X(FILL_VALUE, "fill_value", TENSOR)                             \
  X(TRANSPOSE_LHS, "transpose_a", BOOL)                           \
  X(STEPS, "step", INTS)
