/* Recognising the epilogues that kernels can apply in registers. */
#include "plan/finish.h"
#include "schedule/fusion/fusion.h"

#include <math.h>

typedef struct matcher {
  const tg_fusion *nest;
  const tg_node *product;
  int column;
  tg_dtype dtype; /* of the result */
} matcher;

static bool applies(const tg_node *node, tg_opcode code) {
  return node->kind == TG_NODE_APPLY && node->code == code;
}

static const tg_node *unwidened(const tg_node *node) {
  const bool widens = applies(node, TG_OP_TTNN_TYPECAST) && node->dtype == TG_F32 &&
                      node->inputs[0]->dtype == TG_BF16;
  return widens ? node->inputs[0] : node;
}

static tg_view start_of(const tg_node *load) {
  return (tg_view){.buffer = load->buffer, .dtype = load->dtype, .offset = load->map->offset[0]};
}

static bool is_column_vector(const matcher *m, const tg_node *node) {
  return node->kind == TG_NODE_LOAD && node->buffer != m->product->buffer &&
         (node->dtype == TG_F32 || node->dtype == m->dtype) &&
         tg_moving_loops(m->nest, node->map) == tg_loop_bit(m->column) &&
         node->map->step[m->column] == 1;
}

/* If the node applies `code` to a vector along the columns: notes it, gives the other input. */
static const tg_node *peel_vector(const matcher *m, const tg_node *node, tg_opcode code,
                                  tg_view *vector) {
  for (int side = 0; side < 2 && applies(node, code); side++) {
    if (!is_column_vector(m, unwidened(node->inputs[side]))) continue;
    *vector = start_of(unwidened(node->inputs[side]));
    return unwidened(node->inputs[!side]);
  }
  return node;
}

/* The load that the node is an affine function of, if that is laid out as the product is. */
static const tg_node *match_affine(const matcher *m, const tg_node *node, tg_affine_plan *plan,
                                   tg_affine *affine) {
  *plan = (tg_affine_plan){};
  node = peel_vector(m, unwidened(node), TG_OP_TTNN_ADD, &plan->shift);
  node = peel_vector(m, node, TG_OP_TTNN_MULTIPLY, &plan->scale);
  if (plan->scale.buffer && plan->shift.buffer && plan->scale.dtype != plan->shift.dtype)
    return nullptr;
  affine->is_narrow = (plan->scale.buffer ? plan->scale : plan->shift).dtype == TG_BF16;
  const bool is_addend =
      node->kind == TG_NODE_LOAD && node->dtype == m->dtype && node->map == m->product->map;
  return node == m->product || is_addend ? node : nullptr;
}

/* If the node applies `code` to a constant, notes that and gives its other input. */
static const tg_node *peel_bound(const tg_node *node, tg_opcode code, bool *has_bound,
                                 float *bound) {
  for (int side = 0; side < 2 && applies(node, code) && !*has_bound; side++) {
    if (node->inputs[side]->kind != TG_NODE_CONSTANT) continue;
    *bound = (float)tg_decode_float(node->dtype, node->inputs[side]->bits);
    *has_bound = true;
    return unwidened(node->inputs[!side]);
  }
  return node;
}

static const tg_node *peel_clamp(const tg_node *node, tg_finish *f) {
  node = peel_bound(node, TG_OP_TTNN_MINIMUM, &f->has_high, &f->high);
  node = peel_bound(node, TG_OP_TTNN_MAXIMUM, &f->has_low, &f->low);
  if (!f->has_low && applies(node, TG_OP_TTNN_RELU)) {
    f->has_low = true;
    node = unwidened(node->inputs[0]);
  }
  return peel_bound(node, TG_OP_TTNN_MINIMUM, &f->has_high, &f->high);
}

static bool match_sum(const matcher *m, const tg_node *node, tg_finish_plan *plan) {
  tg_finish *f = &plan->constants;
  if (match_affine(m, node, &plan->own, &f->own) == m->product) return true;
  for (int side = 0; side < 2 && applies(node, TG_OP_TTNN_ADD); side++) {
    const tg_node *addend = match_affine(m, node->inputs[!side], &plan->other, &f->other);
    if (!addend || addend->buffer == m->product->buffer ||
        match_affine(m, node->inputs[side], &plan->own, &f->own) != m->product)
      continue;
    plan->addend = start_of(addend);
    f->addend_stride = m->nest->extents[m->column] * tg_bytes_of(addend->dtype);
    return true;
  }
  return false;
}

const tg_finish_plan *tg_match_finish(tg_scheduler *s, const tg_fusion *nest,
                                      const tg_node *product, int column) {
  const tg_output *output = &nest->outputs.items[0];
  const tg_node *node = output->node;
  if (nest->outputs.count != 1 || output->address != product->map ||
      (product->dtype != node->dtype && product->dtype != TG_F32) ||
      (node->dtype != TG_F32 && node->dtype != TG_BF16) || column < 0)
    return nullptr;
  tg_finish_plan plan = {.result = {.buffer = output->buffer, .dtype = node->dtype}};
  tg_finish *f = &plan.constants;
  /* Rounding keeps order, so it may follow a clamp that it came before. */
  node = peel_clamp(node, f);
  if (applies(node, TG_OP_TTNN_TYPECAST) && node->dtype == TG_BF16 &&
      node->inputs[0]->dtype == TG_F32)
    node = peel_clamp(node->inputs[0], f);
  const bool has_plain_bounds =
      !isnan(f->low) &&
      (!f->has_high || (f->high != 0 && (f->has_low ? f->low : -INFINITY) < f->high));
  if (!has_plain_bounds ||
      !match_sum(&(matcher){nest, product, column, plan.result.dtype}, node, &plan))
    return nullptr;
  return tg_duplicate(s->scope, &plan, 1, sizeof plan);
}
