/* The types and layouts that each TTNN op takes on a card, and the ops around it that make up for
 * options that ttnn lacks. */
#include "ir/card.h"
#include "ir/ttnn_builder.h"
#include "target/placer.h"

#include <math.h>

static bool card_holds(const tg_type *type) {
  return type->kind == TG_TYPE_TENSOR && tg_is_computable(type->dtype) && tg_element_count(type);
}

bool tg_runs_on_card(const tg_op *op) {
  if (!tg_is_ttnn(op->code) || op->code > TG_OP_TTNN_TO_LAYOUT) return false;
  bool narrows = false;
  for (int i = 0; i < op->operand_count + op->result_count; i++) {
    const tg_type *type =
        i < op->operand_count ? tg_operand_type(op, i) : op->results[i - op->operand_count]->type;
    if (!card_holds(type)) return false;
    narrows |= tg_card_dtype(type->dtype) != type->dtype;
  }
  if (op->code == TG_OP_TTNN_SORT || op->code == TG_OP_TTNN_TOPK)
    return tg_is_float(tg_result_type(op)->dtype);
  if (op->code == TG_OP_TTNN_AVG_POOL2D) return tg_ints_all(tg_get_ints(op, TG_KEY_DILATION), 1);
  return !(narrows && op->code == TG_OP_TTNN_BITCAST);
}

static tg_value *operand_as(tg_placer *p, const tg_op *op, int i, tg_dtype dtype,
                            tg_layout layout) {
  return tg_converted(p, tg_mapped(&p->rewriter, op->operands[i]), dtype, layout);
}

static tg_dtype narrowed(const tg_value *old) { return tg_card_dtype(old->type->dtype); }

/* Ops that only compute in floats take integers as f32. */
static tg_dtype as_float(const tg_value *old) {
  return tg_is_float(narrowed(old)) ? narrowed(old) : TG_F32;
}

static tg_value *tiled(tg_placer *p, const tg_op *op, int i) {
  return operand_as(p, op, i, narrowed(op->operands[i]), TG_TILES);
}

static tg_value *in_layout(tg_placer *p, tg_value *value, tg_layout layout) {
  tg_residence_of(p, value)->layout = layout;
  return value;
}

/* The op again, on new operands, with a result of `dtype` in tiles. A second one holds indices. */
static tg_op *remake(tg_placer *p, const tg_op *op, tg_values operands, tg_dtype dtype) {
  tg_builder *b = &p->rewriter.builder;
  const tg_type *types[2];
  for (int i = 0; i < op->result_count; i++)
    types[i] = tg_with_dtype(b->scope, op->results[i]->type, i ? TG_U32 : dtype);
  tg_op *made = tg_emit_like(b, op, operands, op->result_count, types);
  for (int i = 0; i < op->result_count; i++)
    tg_map_value(&p->rewriter, op->results[i], in_layout(p, made->results[i], TG_TILES));
  return made;
}

static tg_op *remake_in(tg_placer *p, const tg_op *op, tg_dtype operand_dtype, tg_dtype dtype) {
  tg_values operands = {};
  for (int i = 0; i < op->operand_count; i++)
    TG_PUSH(p->rewriter.builder.scope, operands, operand_as(p, op, i, operand_dtype, TG_TILES));
  return remake(p, op, operands, dtype);
}

static tg_value *elementwise(tg_placer *p, tg_opcode code, tg_dtype dtype, tg_values operands) {
  return in_layout(p, tg_ttnn_elementwise(&p->rewriter.builder, code, dtype, operands), TG_TILES);
}

static tg_value *scalar(tg_placer *p, tg_dtype dtype, double value) {
  tg_builder *b = &p->rewriter.builder;
  return in_layout(p,
                   tg_is_float(dtype) ? tg_ttnn_real(b, dtype, value)
                                      : tg_ttnn_integer(b, dtype, (int64_t)value),
                   TG_TILES);
}

static tg_value *reshaped(tg_placer *p, tg_value *x, tg_ints dims) {
  if (tg_ints_equal(tg_dims(x->type), dims)) return x;
  tg_builder *b = &p->rewriter.builder;
  tg_layout layout = tg_residence_of(p, x)->layout;
  tg_value *y =
      tg_emit(b, TG_OP_TTNN_RESHAPE, tg_tensor_type(b->scope, x->type->dtype, dims), TG_VALUES(x));
  tg_set_ints(b, y->op, TG_KEY_SHAPE, dims);
  return in_layout(p, y, layout);
}

static void place_typecast(tg_placer *p, const tg_op *op) {
  tg_value *x = tiled(p, op, 0);
  if (tg_result_type(op)->dtype == TG_I1)
    x = elementwise(p, TG_OP_TTNN_NE, TG_BF16, TG_VALUES(x, scalar(p, x->type->dtype, 0)));
  tg_map_value(&p->rewriter, op->results[0],
               tg_converted(p, x, narrowed(op->results[0]), TG_TILES));
}

/* Signed integers of 8 and 16 bits are unsigned on a card, and so never negative. */
static void place_abs_or_sign(tg_placer *p, const tg_op *op) {
  tg_value *x = tiled(p, op, 0);
  tg_dtype dtype = x->type->dtype;
  if (!tg_is_unsigned(dtype))
    remake(p, op, TG_VALUES(x), dtype);
  else if (op->code == TG_OP_TTNN_ABS)
    tg_map_value(&p->rewriter, op->results[0], x);
  else
    tg_map_value(&p->rewriter, op->results[0],
                 elementwise(p, TG_OP_TTNN_NE, dtype, TG_VALUES(x, scalar(p, dtype, 0))));
}

static void place_arange(tg_placer *p, const tg_op *op) {
  tg_dtype dtype = narrowed(op->results[0]);
  /* The reports that have collapsed tiles also count in ui32. */
  if (p->target->collapses && tg_is_integer(dtype) && tg_get_int(op, TG_KEY_START) >= 0 &&
      tg_get_int(op, TG_KEY_STEP) > 0)
    dtype = TG_U32;
  in_layout(p, remake(p, op, (tg_values){}, dtype)->results[0], TG_ROWS);
}

static void place_pad(tg_placer *p, const tg_op *op) {
  tg_builder *b = &p->rewriter.builder;
  const tg_tensor *fill = tg_get_tensor(op, TG_KEY_FILL_VALUE);
  tg_value *filler = tg_ttnn_full(b, fill->type, tg_load_bits(fill->type->dtype, fill->data, 0));
  tg_value *x = tiled(p, op, 0);
  filler = tg_converted(p, filler, x->type->dtype, TG_TILES);
  tg_set_tensor(b, remake(p, op, TG_VALUES(x), x->type->dtype), TG_KEY_FILL_VALUE,
                *tg_ttnn_fill_of(filler));
}

/* The card takes a matrix of ui32 indices and a table of bf16, both in rows, and does not clamp. */
static void place_embedding(tg_placer *p, const tg_op *op) {
  tg_builder *b = &p->rewriter.builder;
  tg_value *table = operand_as(p, op, 1, TG_BF16, TG_ROWS),
           *indices = tg_mapped(&p->rewriter, op->operands[0]);
  int64_t count = tg_element_count(indices->type), width = table->type->dims[1];
  if (tg_is_signed(tg_operand_type(op, 0)->dtype)) {
    tg_value *last = scalar(p, TG_I32, (double)tg_min(table->type->dims[0] - 1, INT32_MAX));
    indices = tg_converted(p, indices, TG_I32, TG_TILES);
    indices = elementwise(p, TG_OP_TTNN_CLAMP_TENSOR, TG_I32,
                          TG_VALUES(indices, scalar(p, TG_I32, 0), last));
  }
  indices = tg_converted(p, indices, TG_U32, TG_ROWS);
  int64_t columns = indices->type->rank ? indices->type->dims[indices->type->rank - 1] : 1;
  indices = reshaped(p, indices, TG_INTS(count / columns, columns));
  const tg_type *type = tg_tensor_type(b->scope, TG_BF16, TG_INTS(count / columns, columns, width));
  tg_value *rows = in_layout(p, tg_emit(b, op->code, type, TG_VALUES(indices, table)), TG_TILES);
  tg_map_value(&p->rewriter, op->results[0], reshaped(p, rows, tg_dims(tg_result_type(op))));
}

static tg_weight_format format_of(tg_placer *p, const tg_op *op, int i) {
  bool is_weight = tg_residence_of(p, tg_mapped(&p->rewriter, op->operands[i]))->is_weight;
  if (!is_weight || !tg_is_float(tg_operand_type(op, i)->dtype)) return TG_WEIGHTS_AS_GIVEN;
  return (tg_weight_format)tg_choice_for(p->target->weight_formats, op);
}

static int8_t magnitude_bits(tg_weight_format format) {
  return (int8_t)(format == TG_WEIGHTS_BFLOAT8_B ? 7 : format == TG_WEIGHTS_BFLOAT4_B ? 3 : 0);
}

/* A convolution's kernel stays on the host, from where ttnn tiles and packs it. */
static void place_product(tg_placer *p, const tg_op *op) {
  tg_builder *b = &p->rewriter.builder;
  bool is_convolution = op->code != TG_OP_TTNN_MATMUL;
  tg_value *factors[2];
  for (int i = 0; i < 2; i++) {
    tg_weight_format format = is_convolution && !i ? TG_WEIGHTS_AS_GIVEN : format_of(p, op, i);
    tg_layout layout = {true, true, magnitude_bits(format)};
    factors[i] =
        operand_as(p, op, i, format == TG_WEIGHTS_BF16 ? TG_BF16 : as_float(op->operands[i]),
                   is_convolution && i ? TG_HOST : layout);
  }
  tg_op *made = remake(p, op, TG_VALUES(factors[0], factors[1]), as_float(op->results[0]));
  tg_set_int(b, made, TG_KEY_COMPUTE_CONFIG,
             tg_compute_config(tg_choice_for(p->target->passes, op),
                               tg_choice_for(p->target->sums_in_f32, op)));
  if (is_convolution && magnitude_bits(format_of(p, op, 1)))
    tg_set_int(b, made, TG_KEY_CONV2D_CONFIG, magnitude_bits(format_of(p, op, 1)));
}

static void drop_attr(tg_op *op, tg_key key) {
  const tg_attr *attr = tg_find_attr(op, key);
  if (attr) op->attrs.items[attr - op->attrs.items] = op->attrs.items[--op->attrs.count];
}

/* Zeroes the results of the rows of `scores` that are all -infinity. */
static void zero_masked_rows(tg_placer *p, const tg_op *op, tg_op *made, tg_value *scores,
                             int64_t dim) {
  drop_attr(made, TG_KEY_ZERO_MASKED_ROWS);
  if (!scores || !tg_get_int(op, TG_KEY_ZERO_MASKED_ROWS)) return;
  tg_dtype dtype = scores->type->dtype;
  tg_value *peak =
      in_layout(p, tg_ttnn_reduce(&p->rewriter.builder, TG_OP_TTNN_MAX, scores, TG_INTS(dim), true),
                TG_TILES);
  tg_value *is_live =
      elementwise(p, TG_OP_TTNN_NE, dtype, TG_VALUES(peak, scalar(p, dtype, -INFINITY)));
  tg_map_value(&p->rewriter, op->results[0],
               elementwise(p, TG_OP_TTNN_WHERE, dtype,
                           TG_VALUES(is_live, made->results[0], scalar(p, dtype, 0))));
}

static tg_value *positions(tg_placer *p, int64_t count, tg_ints dims) {
  tg_value *x = in_layout(p, tg_ttnn_arange(&p->rewriter.builder, TG_I32, count), TG_ROWS);
  return tg_converted(p, reshaped(p, x, dims), TG_I32, TG_TILES);
}

/* The card's mask is bf16 to add, with every row and column, and cannot be causal as well. */
static tg_value *additive_mask(tg_placer *p, const tg_op *op) {
  int64_t rows = tg_operand_type(op, 0)->dims[2], columns = tg_operand_type(op, 1)->dims[2];
  tg_value *mask = operand_as(p, op, 3, TG_BF16, TG_TILES);
  tg_value *fill = scalar(p, TG_BF16, tg_get_real(op, TG_KEY_MASK_FILL));
  if (tg_operand_type(op, 3)->dtype == TG_I1)
    mask = elementwise(p, TG_OP_TTNN_WHERE, TG_BF16, TG_VALUES(mask, scalar(p, TG_BF16, 0), fill));
  if (tg_get_int(op, TG_KEY_IS_CAUSAL)) {
    tg_value *row = positions(p, rows, TG_INTS(rows, 1)),
             *column = positions(p, columns, TG_INTS(1, columns));
    tg_value *is_seen = elementwise(p, TG_OP_TTNN_GE, TG_BF16, TG_VALUES(row, column));
    mask = elementwise(p, TG_OP_TTNN_WHERE, TG_BF16, TG_VALUES(is_seen, mask, fill));
  }
  const int64_t *dims = mask->type->dims;
  return in_layout(
      p, tg_ttnn_broadcast(&p->rewriter.builder, mask, TG_INTS(dims[0], dims[1], rows, columns)),
      TG_TILES);
}

static void place_attention(tg_placer *p, const tg_op *op) {
  tg_builder *b = &p->rewriter.builder;
  tg_value *operands[4] = {};
  for (int i = 0; i < 3; i++) operands[i] = operand_as(p, op, i, TG_BF16, TG_TILES);
  if (op->operand_count == 4) operands[3] = additive_mask(p, op);
  tg_op *made = remake(p, op, (tg_values){.items = operands, .count = op->operand_count}, TG_BF16);
  tg_set_int(b, made, TG_KEY_IS_CAUSAL, !operands[3] && tg_get_int(op, TG_KEY_IS_CAUSAL));
  tg_set_real(b, made, TG_KEY_MASK_FILL, -INFINITY);
  zero_masked_rows(p, op, made, operands[3], 3);
}

void tg_place_card_op(tg_placer *p, const tg_op *op) {
  tg_dtype result = narrowed(op->results[0]);
  switch (op->code) {
  case TG_OP_TTNN_TYPECAST: place_typecast(p, op); break;
  case TG_OP_TTNN_ABS:
  case TG_OP_TTNN_SIGN: place_abs_or_sign(p, op); break;
  case TG_OP_TTNN_ARANGE: place_arange(p, op); break;
  case TG_OP_TTNN_PAD: place_pad(p, op); break;
  case TG_OP_TTNN_EMBEDDING: place_embedding(p, op); break;
  case TG_OP_TTNN_SCALED_DOT_PRODUCT_ATTENTION: place_attention(p, op); break;
  case TG_OP_TTNN_MATMUL:
  case TG_OP_TTNN_CONV2D:
  case TG_OP_TTNN_CONV_TRANSPOSE2D: place_product(p, op); break;
  case TG_OP_TTNN_SORT:
  case TG_OP_TTNN_TOPK:
  case TG_OP_TTNN_MAX_POOL2D:
  case TG_OP_TTNN_AVG_POOL2D: remake_in(p, op, TG_BF16, TG_BF16); break;
  case TG_OP_TTNN_WHERE:
  case TG_OP_TTNN_SUM:
  case TG_OP_TTNN_PROD:
  case TG_OP_TTNN_MAX:
  case TG_OP_TTNN_MIN:
  case TG_OP_TTNN_CUMSUM:
  case TG_OP_TTNN_CUMPROD:
    remake_in(p, op, as_float(op->results[0]), as_float(op->results[0]));
    break;
  case TG_OP_TTNN_ARGMAX: {
    tg_value *x = operand_as(p, op, 0, narrowed(op->operands[0]), TG_ROWS);
    in_layout(p, remake(p, op, TG_VALUES(x), TG_U32)->results[0], TG_ROWS);
    break;
  }
  case TG_OP_TTNN_SOFTMAX: {
    tg_op *made = remake_in(p, op, result, result);
    zero_masked_rows(p, op, made, made->operands[0], tg_get_int(op, TG_KEY_DIMENSION));
    break;
  }
  default: remake_in(p, op, narrowed(op->operands[0]), result);
  }
}
