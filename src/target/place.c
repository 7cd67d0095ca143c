/* What stays on the host, and the conversions between there and the card. */
#include "ir/card.h"
#include "ir/ttnn_builder.h"
#include "target/placer.h"

#include <string.h>

tg_residence *tg_residence_of(tg_placer *p, const tg_value *value) {
  while (p->residences.count <= value->id)
    TG_PUSH(p->rewriter.builder.scope, p->residences, (tg_residence){});
  return &p->residences.items[value->id];
}

static tg_value *residing(tg_placer *p, tg_value *value, tg_layout layout, bool is_weight) {
  *tg_residence_of(p, value) = (tg_residence){layout, is_weight};
  return value;
}

static bool layouts_equal(tg_layout a, tg_layout b) { return !memcmp(&a, &b, sizeof a); }

/* A fill that the narrower type cannot hold, such as a mask's lowest integer, saturates. */
static tg_value *filled_on_card(tg_placer *p, const tg_value *full, tg_dtype dtype,
                                tg_layout layout) {
  tg_builder *b = &p->rewriter.builder;
  const tg_tensor *fill = tg_ttnn_fill_of(full);
  tg_dtype given = fill->type->dtype;
  uint64_t bits = 0;
  if (tg_is_float(dtype))
    bits = tg_encode_float(dtype, tg_load_real(given, fill->data, 0));
  else if (given == TG_I64 && dtype == TG_I32)
    bits = tg_clamp(tg_load_integer(given, fill->data, 0), INT32_MIN, INT32_MAX);
  else
    bits = tg_load_integer(given, fill->data, 0);
  return residing(p, tg_ttnn_full(b, tg_with_dtype(b->scope, full->type, dtype), bits), layout,
                  false);
}

static tg_value *convert(tg_placer *p, tg_value *value, tg_dtype dtype, tg_layout layout) {
  tg_builder *b = &p->rewriter.builder;
  tg_residence from = *tg_residence_of(p, value);
  bool keeps_type = value->type->dtype == dtype;
  if (layout.on_device && !layout.magnitude_bits && tg_ttnn_fill_of(value) &&
      (tg_is_float(dtype) || !tg_is_float(value->type->dtype)))
    return filled_on_card(p, value, dtype, layout);
  tg_dtype held = tg_card_dtype(value->type->dtype);
  if (layout.on_device && tg_is_signed(value->type->dtype) && tg_is_unsigned(held) && dtype != held)
    return tg_converted(p, tg_converted(p, value, held, TG_TILES), dtype, layout);
  /* Integers that went through floats become integers again on the card. */
  if (from.layout.on_device && !layout.on_device && tg_is_float(value->type->dtype) &&
      tg_is_integer(dtype))
    return tg_converted(p, tg_converted(p, value, tg_card_dtype(dtype), TG_TILES), dtype, layout);
  /* Other types change on the host if the tensor is there at either end, or else in tiles. */
  tg_layout casts_in = from.layout.on_device && layout.on_device ? TG_TILES : TG_HOST;
  if (!keeps_type && layouts_equal(layout, casts_in)) {
    value = tg_converted(p, value, value->type->dtype, layout);
    return residing(p, tg_ttnn_typecast(b, value, dtype), layout,
                    from.is_weight && !layout.on_device);
  }
  if (!keeps_type) value = tg_converted(p, value, dtype, casts_in);
  tg_value *moved = tg_emit(b, TG_OP_TTNN_TO_LAYOUT, value->type, TG_VALUES(value));
  tg_set_int(b, moved->op, TG_KEY_LAYOUT, layout.is_tiled);
  return residing(p, moved, layout, from.is_weight && !from.layout.on_device);
}

tg_value *tg_converted(tg_placer *p, tg_value *value, tg_dtype dtype, tg_layout layout) {
  tg_builder *b = &p->rewriter.builder;
  if (value->type->dtype == dtype && layouts_equal(tg_residence_of(p, value)->layout, layout))
    return value;
  const intptr_t key[] = {(intptr_t)b->block, value->id,       dtype,
                          layout.on_device,   layout.is_tiled, layout.magnitude_bits};
  tg_value *result = tg_map_get(&p->conversions, key, sizeof key);
  if (!result) result = convert(p, value, dtype, layout);
  *tg_map_slot(b->scope, &p->conversions, key, sizeof key) = result;
  return result;
}

static tg_values on_host(tg_placer *p, tg_values old) {
  tg_values values = tg_mapped_values(&p->rewriter, old);
  for (int i = 0; i < old.count; i++)
    values.items[i] = tg_converted(p, values.items[i], old.items[i]->type->dtype, TG_HOST);
  return values;
}

static void place_block(tg_placer *p, const tg_block *block, tg_block *into,
                        const bool *is_weight) {
  tg_rewriter *r = &p->rewriter;
  tg_builder outer = r->builder;
  r->builder.block = into;
  TG_EACH(old, block->arguments) {
    tg_value *argument = tg_add_argument(&r->builder, into, (*old)->type);
    tg_map_value(r, *old, residing(p, argument, TG_HOST, is_weight && is_weight[(*old)->index]));
  }
  tg_rewrite_ops(r, block);
  if (block->ops.count) r->builder.location = block->ops.items[block->ops.count - 1]->location;
  into->results = on_host(p, block->results);
  r->builder = outer;
}

static void place_control_flow(tg_placer *p, const tg_op *op) {
  tg_rewriter *r = &p->rewriter;
  tg_op *copy =
      tg_emit_like(&r->builder, op, on_host(p, tg_operands(op)), op->result_count, nullptr);
  TG_EACH(region, op->regions) place_block(p, *region, tg_add_region(&r->builder, copy), nullptr);
  tg_map_values(r, tg_results_of(op), tg_results_of(copy));
}

static tg_op *place_on_host(tg_placer *p, const tg_op *op) {
  tg_rewriter *r = &p->rewriter;
  tg_values inputs = tg_inputs_of(r->builder.scope, op), placed = tg_mapped_values(r, inputs);
  tg_map_values(r, inputs, on_host(p, inputs));
  tg_rule *rule = r->rule;
  r->rule = nullptr;
  tg_op *copy = tg_copy_op(r, op);
  r->rule = rule;
  tg_map_values(r, inputs, placed);
  return copy;
}

static bool only_rearranges(const tg_op *op) {
  return op->code == TG_OP_TTNN_RESHAPE || op->code == TG_OP_TTNN_PERMUTE ||
         op->code == TG_OP_TTNN_SLICE_STATIC || op->code == TG_OP_REVERSE ||
         (op->code == TG_OP_TTNN_TYPECAST && tg_is_float(tg_result_type(op)->dtype));
}

/* Weights are rearranged on the host, once, and a fill is made where it is wanted. */
static bool place_op(tg_rewriter *r, const tg_op *op) {
  tg_placer *p = (tg_placer *)r;
  bool is_weight =
      op->code == TG_OP_TTNN_CONSTANT ||
      (only_rearranges(op) && tg_residence_of(p, tg_mapped(r, op->operands[0]))->is_weight);
  if (tg_is_control_flow(op))
    place_control_flow(p, op);
  else if (is_weight)
    residing(p, place_on_host(p, op)->results[0], TG_HOST, true);
  else if (op->code == TG_OP_TTNN_FULL || !tg_runs_on_card(op) || p->ends_loop[op->results[0]->id])
    place_on_host(p, op);
  else
    tg_place_card_op(p, op);
  return true;
}

/* The argument that a product's matrix, a convolution's kernel or a table is a view of, or NULL. */
static const tg_value *weight_argument(const tg_op *op) {
  if (!tg_is_product(op->code) && op->code != TG_OP_TTNN_EMBEDDING) return nullptr;
  const tg_value *x = op->operands[1];
  for (int views = 0; x->op && only_rearranges(x->op) && views < 8; views++) x = x->op->operands[0];
  return x->op || (op->code == TG_OP_TTNN_MATMUL && x->type->rank > 2) ? nullptr : x;
}

static const bool *find_weights(tg_scope *scope, const tg_target *target,
                                const tg_function *function) {
  bool *is_weight = TG_NEW_ARRAY(scope, bool, function->body->arguments.count),
       any = target->never_guesses_weights;
  for (int i = 0; i < function->body->arguments.count; i++)
    any |= is_weight[i] = function->parameters[i].is_frozen;
  TG_EACH(op, function->body->ops)
    if (!any && weight_argument(*op)) is_weight[weight_argument(*op)->index] = true;
  return is_weight;
}

tg_card_program tg_place_on_card(tg_scope *scope, const tg_target *target,
                                 const tg_module *module) {
  tg_module *placed = TG_NEW(scope, tg_module);
  tg_placer p = {.rewriter = {.builder = {.scope = scope, .module = placed},
                              .mapped = TG_NEW_ARRAY(scope, tg_value *, module->value_count),
                              .rule = place_op},
                 .target = target,
                 .ends_loop = tg_find_loop_ends(scope, module)};
  const tg_function *entry = module->functions.items[0];
  tg_function *function = tg_duplicate(scope, entry, 1, sizeof *entry);
  function->body = TG_NEW(scope, tg_block);
  TG_PUSH(scope, placed->functions, function);
  place_block(&p, entry->body, function->body, find_weights(scope, target, entry));
  tg_prune(scope, placed);
  tg_residence_of(&p, &(tg_value){.id = placed->value_count});
  return (tg_card_program){target, placed, p.residences.items};
}
