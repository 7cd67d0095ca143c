/* TTNN ops as calls of the ttnn package. */
#include "ir/card.h"
#include "ir/ttnn_builder.h"
#include "report/python/writer.h"

#include <inttypes.h>
#include <string.h>

/* What follows "ttnn." in a call. $0 is an operand, ${name} an attribute, $d and $l the result's
 * dtype and layout, $s its shape, and $c the compute config. Elementwise ops need no entry. */
static const char *const templates[TG_OP_COUNT] = {
    [TG_OP_TTNN_TYPECAST] = "typecast($0, $d)",
    [TG_OP_TTNN_BITCAST] = "bitcast($0, $d)",
    [TG_OP_TTNN_GELU] = "gelu($0, fast_and_approximate_mode=${fast_and_approximate_mode})",
    [TG_OP_TTNN_POW_TENSOR] = "pow($0, $1)",
    [TG_OP_TTNN_CLAMP_TENSOR] = "clamp($0, $1, $2)",
    [TG_OP_TTNN_FULL] = "full($s, ${fill_value}, dtype=$d, layout=$l, device=device)",
    [TG_OP_TTNN_ARANGE] = "arange(${start}, ${end}, ${step}, dtype=$d, layout=$l, device=device)",
    [TG_OP_TTNN_RESHAPE] = "reshape($0, $s)",
    [TG_OP_TTNN_PERMUTE] = "permute($0, ${permutation})",
    [TG_OP_TTNN_REPEAT] = "repeat($0, ${repeat_dims})",
    [TG_OP_TTNN_SLICE_STATIC] = "slice($0, ${begins}, ${ends}, ${step})",
    [TG_OP_TTNN_EMBEDDING] = "embedding($0, $1, layout=$l)",
    [TG_OP_TTNN_SUM] = "sum($0, dim=${dim_arg}, keepdim=${keep_dim})",
    [TG_OP_TTNN_PROD] = "prod($0, ${dim_arg}, keepdim=${keep_dim})",
    [TG_OP_TTNN_MAX] = "max($0, dim=${dim_arg}, keepdim=${keep_dim})",
    [TG_OP_TTNN_MIN] = "min($0, dim=${dim_arg}, keepdim=${keep_dim})",
    [TG_OP_TTNN_ARGMAX] = "argmax($0, dim=${dim}, keepdim=${keep_dim})",
    [TG_OP_TTNN_CUMSUM] = "cumsum($0, ${dim}, reverse_order=${reverse_order})",
    [TG_OP_TTNN_CUMPROD] = "cumprod($0, ${dim}, reverse_order=${reverse_order})",
    [TG_OP_TTNN_SORT] = "sort($0, dim=${dim}, descending=${descending}, stable=${stable})",
    [TG_OP_TTNN_TOPK] = "topk($0, k=${k}, dim=${dim}, largest=${largest})",
    [TG_OP_TTNN_SOFTMAX] = "softmax($0, dim=${dimension}, numeric_stable=True)",
    [TG_OP_TTNN_TO_LAYOUT] = "to_layout($0, $l)",
};

const char *tg_config_name(tg_scope *scope, int64_t config) {
  const char *sums = tg_sums_in_f32(config) ? "f32" : "bf16";
  int passes = tg_passes_of(config);
  return passes == 1 ? tg_format(scope, "lofi_%s", sums)
                     : tg_format(scope, "hifi%d_%s", passes, sums);
}

/* An absent attribute is a Boolean that is false, a dimension that is 0, or an empty list. */
static const char *attribute(tg_python *p, const tg_op *op, const char *name, size_t length) {
  tg_attr found = {};
  for (tg_key key = 0; key < TG_KEY_COUNT; key++) {
    if (strncmp(tg_keys[key].name, name, length) != 0 || tg_keys[key].name[length]) continue;
    const tg_attr *attr = tg_find_attr(op, key);
    found = attr ? *attr : (tg_attr){.key = key};
    if (attr) break;
  }
  switch (tg_keys[found.key].kind) {
  case TG_ATTR_BOOL: return found.integer ? "True" : "False";
  case TG_ATTR_REAL: return tg_python_real(p->scope, found.real);
  case TG_ATTR_INTS: return tg_ints_text(p->scope, found.ints);
  case TG_ATTR_TENSOR: return tg_python_element(p->scope, &found.tensor, 0);
  default: return tg_format(p->scope, "%" PRId64, found.integer);
  }
}

static bool is_scalar(const tg_value *x) { return !x->type->rank && tg_ttnn_fill_of(x); }

static bool takes_number(const tg_op *op, int i) {
  switch (op->code) {
  case TG_OP_TTNN_CLAMP_TENSOR:
    return i && is_scalar(op->operands[1]) && is_scalar(op->operands[2]);
  case TG_OP_TTNN_ATAN2:
  case TG_OP_TTNN_FMOD: return false;
  default:
    return i && tg_ops[op->code].traits & TG_ELEMENTWISE && is_scalar(op->operands[i]) &&
           (op->code != TG_OP_TTNN_WHERE || !is_scalar(op->operands[3 - i]));
  }
}

static const char *operand(tg_python *p, const tg_op *op, int i) {
  const tg_value *x = op->operands[i];
  return takes_number(op, i) ? tg_python_element(p->scope, tg_ttnn_fill_of(x), 0) : p->names[x->id];
}

static const char *fill_in(tg_python *p, const tg_op *op, const char *template) {
  const tg_type *type = tg_result_type(op);
  tg_layout layout = tg_layout_of(p->program, op->results[0]);
  tg_text text = {.scope = p->scope};
  for (const char *at = template; *at; at++) {
    if (*at != '$') {
      tg_write(&text, at, 1);
      continue;
    }
    const char *part = nullptr;
    switch (*++at) {
    case 'd': part = tg_ttnn_dtype(p->scope, type->dtype, layout.magnitude_bits); break;
    case 'l': part = layout.is_tiled ? "ttnn.TILE_LAYOUT" : "ttnn.ROW_MAJOR_LAYOUT"; break;
    case 's': part = tg_ints_text(p->scope, tg_dims(type)); break;
    case 'c':
      p->configs |= 1U << tg_get_int(op, TG_KEY_COMPUTE_CONFIG);
      part = tg_config_name(p->scope, tg_get_int(op, TG_KEY_COMPUTE_CONFIG));
      break;
    case '{':
      part = attribute(p, op, at + 1, strcspn(at + 1, "}"));
      at = strchr(at, '}');
      break;
    default: part = operand(p, op, *at - '0');
    }
    tg_print(&text, "%s", part);
  }
  return text.data;
}

static const char *elementwise_template(tg_python *p, const tg_op *op) {
  static const char *const operands[] = {"", "$0", "$0, $1", "$0, $1, $2"};
  const char *call =
      tg_format(p->scope, "%s(%s", tg_ops[op->code].name, operands[op->operand_count]);
  if (!tg_gives_truth(op->code) || tg_operand_type(op, 0)->dtype == tg_result_type(op)->dtype)
    return tg_format(p->scope, "%s)", call);
  return tg_format(p->scope, "ttnn.typecast(%s), $d)", call);
}

/* ttnn's convolutions and pools give images as [1, 1, pixels, channels], and its pools take them
 * so. */
static const char *convolution_template(tg_python *p, const tg_op *op) {
  const int64_t *input = tg_operand_type(op, 0)->dims;
  const tg_type *kernel = tg_operand_type(op, 1);
  return tg_format(p->scope,
                   "ttnn.reshape(%s(input_tensor=$0, weight_tensor=ttnn.from_torch($1, dtype=%s), "
                   "device=device, "
                   "batch_size=%" PRId64 ", input_height=%" PRId64 ", input_width=%" PRId64
                   ", in_channels=%" PRId64 ", out_channels=%" PRId64
                   ", kernel_size=%s, stride=${stride}, padding=${padding}, %s"
                   "dilation=${dilation}, groups=${groups}, dtype=$d, "
                   "conv_config=ttnn.Conv2dConfig(weights_dtype=%s), "
                   "compute_config=$c, memory_config=ttnn.DRAM_MEMORY_CONFIG), $s)",
                   tg_ops[op->code].name, tg_ttnn_dtype(p->scope, kernel->dtype, 0), input[0],
                   input[1], input[2], input[3], tg_result_type(op)->dims[3],
                   tg_ints_text(p->scope, (tg_ints){kernel->dims + 2, 2}),
                   op->code == TG_OP_TTNN_CONV2D ? "" : "output_padding=${output_padding}, ",
                   tg_ttnn_dtype(p->scope, kernel->dtype, tg_get_int(op, TG_KEY_CONV2D_CONFIG)));
}

static const char *pool_template(tg_python *p, const tg_op *op) {
  const int64_t *input = tg_operand_type(op, 0)->dims;
  const char *options = op->code == TG_OP_TTNN_MAX_POOL2D ? "dilation=${dilation}"
                        : tg_get_int(op, TG_KEY_DIVISOR_OVERRIDE)
                            ? "divisor_override=${divisor_override}"
                            : "count_include_pad=True";
  return tg_format(p->scope,
                   "ttnn.reshape(%s(ttnn.reshape($0, %s), batch_size=%" PRId64 ", input_h=%" PRId64
                   ", input_w=%" PRId64 ", channels=%" PRId64
                   ", kernel_size=${kernel_size}, stride=${stride}, padding=${padding}, %s, "
                   "output_layout=$l, memory_config=ttnn.DRAM_MEMORY_CONFIG), $s)",
                   tg_ops[op->code].name,
                   tg_ints_text(p->scope, TG_INTS(1, 1, input[0] * input[1] * input[2], input[3])),
                   input[0], input[1], input[2], input[3], options);
}

static const char *pad_template(tg_python *p, const tg_op *op) {
  tg_ints padding = tg_get_ints(op, TG_KEY_PADDING);
  tg_text text = {.scope = p->scope};
  tg_print(&text, "ttnn.pad($0, [");
  for (int i = 0; i < padding.count; i += 2)
    tg_print(&text, "%s(%" PRId64 ", %" PRId64 ")", i ? ", " : "", padding.at[i],
             padding.at[i + 1]);
  tg_print(&text, "], ${fill_value})");
  return text.data;
}

static const char *template_of(tg_python *p, const tg_op *op) {
  static const char *const affine[] = {"", "", ", weight=$1", ", weight=$1, bias=$2"};
  if (templates[op->code]) return tg_format(p->scope, "ttnn.%s", templates[op->code]);
  switch (op->code) {
  case TG_OP_TTNN_CONV2D:
  case TG_OP_TTNN_CONV_TRANSPOSE2D: return convolution_template(p, op);
  case TG_OP_TTNN_MAX_POOL2D:
  case TG_OP_TTNN_AVG_POOL2D: return pool_template(p, op);
  case TG_OP_TTNN_MATMUL:
    return "ttnn.matmul($0, $1, transpose_a=${transpose_a}, transpose_b=${transpose_b}, dtype=$d, "
           "compute_kernel_config=$c)";
  case TG_OP_TTNN_PAD: return pad_template(p, op);
  case TG_OP_TTNN_LAYER_NORM:
  case TG_OP_TTNN_RMS_NORM:
    return tg_format(p->scope, "%s($0, epsilon=${epsilon}%s)", tg_ops[op->code].name,
                     affine[op->operand_count]);
  case TG_OP_TTNN_SCALED_DOT_PRODUCT_ATTENTION:
    return tg_format(p->scope,
                     "ttnn.transformer.scaled_dot_product_attention($0, $1, $2%s, "
                     "is_causal=${is_causal}, scale=${scale})",
                     op->operand_count == 4 ? ", attn_mask=$3" : "");
  default: return elementwise_template(p, op);
  }
}

static const char *concatenation(tg_python *p, const tg_op *op) {
  tg_text text = {.scope = p->scope};
  for (int i = 0; i < op->operand_count; i++)
    tg_print(&text, "%s%s", i ? ", " : "ttnn.concat([", p->names[op->operands[i]->id]);
  tg_print(&text, "], dim=%" PRId64 ")", tg_get_int(op, TG_KEY_DIM));
  return text.data;
}

const char *tg_ttnn_call(tg_python *p, const tg_op *op) {
  if (op->code == TG_OP_TTNN_CONCAT) return concatenation(p, op);
  if (op->code == TG_OP_TTNN_TO_LAYOUT && !tg_layout_of(p->program, op->results[0]).on_device)
    return fill_in(p, op, "ttnn.to_torch($0)");
  if (op->code == TG_OP_TTNN_TO_LAYOUT && !tg_layout_of(p->program, op->operands[0]).on_device)
    return fill_in(p, op, "ttnn.from_torch($0, dtype=$d, layout=$l, device=device)");
  return fill_in(p, op, template_of(p, op));
}
