/* VHLO's ops are StableHLO's, with a version in the name and every attribute spelled out. */
#include "read/bytecode/decoder.h"

#define CONVOLUTION(padding)                                                                 \
  "batch_group_count feature_group_count input_batch_dimension input_feature_dimension "     \
  "input_spatial_dimensions kernel_input_feature_dimension kernel_output_feature_dimension " \
  "kernel_spatial_dimensions lhs_dilation output_batch_dimension output_feature_dimension "  \
  "output_spatial_dimensions " padding "- rhs_dilation window_reversal window_strides "
#define GATHER "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims "
#define SCATTER "index_vector_dim indices_are_sorted "

/* Properties are stored in the order of their names. The first match counts, and a name with no
 * version stands for all of them. */
static const struct {
  const char *op, *properties;
} layouts[] = {
    {"all_gather", "all_gather_dim - replica_groups "},
    {"all_reduce", "- replica_groups "},
    {"all_to_all", "- concat_dimension replica_groups split_count split_dimension "},
    {"batch_norm_grad", "epsilon feature_index "},
    {"batch_norm_inference", "epsilon feature_index "},
    {"batch_norm_training", "epsilon feature_index "},
    {"broadcast_in_dim", "broadcast_dimensions "},
    {"call", "callee "},
    {"cholesky", "lower "},
    {"collective_broadcast_v1", "- replica_groups "},
    {"collective_broadcast", "- - replica_groups "},
    {"collective_permute", "- source_target_pairs "},
    {"compare", "compare_type comparison_direction "},
    {"composite", "composite_attributes decomposition name "},
    {"concatenate", "dimension "},
    {"constant", "value "},
    {"convolution", CONVOLUTION("padding ")},
    {"custom_call", "- backend_config call_target_name called_computations has_side_effect "},
    {"dot_general_v1", "lhs_batching_dimensions lhs_contracting_dimensions - "
                       "rhs_batching_dimensions rhs_contracting_dimensions "},
    {"dot_general", "- - lhs_batching_dimensions - lhs_contracting_dimensions - - - "
                    "rhs_batching_dimensions - rhs_contracting_dimensions "},
    {"dynamic_broadcast_in_dim", "broadcast_dimensions "},
    {"dynamic_conv_v1", CONVOLUTION("- ")},
    {"dynamic_conv", CONVOLUTION("")},
    {"dynamic_gather_v1", GATHER "start_index_map "},
    {"dynamic_gather", GATHER "operand_batching_dims start_index_map start_indices_batching_dims "},
    {"dynamic_iota", "iota_dimension "},
    {"dynamic_slice", "slice_sizes "},
    {"fft", "fft_length fft_type "},
    {"func", "arg_attrs - - sym_name sym_visibility "},
    {"gather_v1", GATHER "slice_sizes start_index_map "},
    {"gather",
     GATHER "operand_batching_dims slice_sizes start_index_map start_indices_batching_dims "},
    {"get_dimension_size", "dimension "},
    {"get_tuple_element", "index "},
    {"iota", "iota_dimension "},
    {"map", "dimensions "},
    {"pad", "edge_padding_high edge_padding_low interior_padding "},
    {"reduce", "dimensions "},
    {"reduce_precision", "exponent_bits mantissa_bits "},
    {"reduce_scatter", "- replica_groups scatter_dimension "},
    {"reduce_window", "base_dilations padding window_dilations window_dimensions window_strides "},
    {"reverse", "dimensions "},
    {"rng", "rng_distribution "},
    {"rng_bit_generator", "rng_algorithm "},
    {"scatter_v1", SCATTER
     "inserted_window_dims scatter_dims_to_operand_dims unique_indices update_window_dims "},
    {"scatter", SCATTER "input_batching_dims inserted_window_dims scatter_dims_to_operand_dims "
                        "scatter_indices_batching_dims unique_indices update_window_dims "},
    {"select_and_scatter", "padding window_dimensions window_strides "},
    {"slice", "limit_indices start_indices strides "},
    {"sort", "dimension is_stable "},
    {"transpose", "permutation "},
    {"triangular_solve", "left_side lower transpose_a unit_diagonal "},
};

tg_op_name tg_name_op(tg_decoder *d, tg_span dialect, tg_span name) {
  tg_op_name op = {.properties = ""};
  tg_span stem = name;
  if (tg_span_is(dialect, "vhlo") && name.length > 3) {
    stem.length -= strlen("_v1");
    dialect =
        tg_span_of(tg_span_is(stem, "func") || tg_span_is(stem, "call") ? "func" : "stablehlo");
    for (size_t i = 0; i < TG_COUNT_OF(layouts) && !*op.properties; i++)
      if (tg_span_is(name, layouts[i].op) || tg_span_is(stem, layouts[i].op))
        op.properties = layouts[i].properties;
  }
  op.name =
      tg_span_of(tg_format(d->reader->scratch, "%.*s.%.*s", TG_SHOWN(dialect), TG_SHOWN(stem)));
  return op;
}
